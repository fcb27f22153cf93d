//! Simple commands: expansion, assignments, and the builtins that change the shell's own state.

use std::ops::Range;
use std::rc::Rc;

use super::run::{Flow, Jump, Shell};
use super::state::Source;
use super::{Var, condition};
use crate::source::{Doubt, Span, Text, UNKNOWN, paths};
use crate::syntax::{shell, words};

const WORD_LIMIT: usize = 1000;

/// Builtins that change nothing we follow.
const INERT: [&str; 8] = [
    "true", "echo", "printf", "umask", "ulimit", "shopt", "alias", "hash",
];

/// Files that scripts source to find their tools, not to configure the app.
const SHELL_SETUP: [&str; 4] = ["activate", "profile", "bashrc", "nvm.sh"];

impl Shell<'_> {
    /// A field that comes from a variable is located where that variable's value is written.
    pub fn fields(&self, ranges: &[Range<usize>]) -> Vec<Text> {
        let mut fields = Vec::new();
        for range in ranges {
            for (field, variable) in words::fields(self.source.slice(range), &self.state)
                .into_iter()
                .take(WORD_LIMIT)
            {
                let origin = variable
                    .and_then(|name| self.state.origin(&name))
                    .filter(|_| !field.is_empty());
                let inside = origin.and_then(|origin| {
                    let start = origin.find(&field)?;
                    Some(if field == origin.as_str() {
                        origin.span
                    } else {
                        self.store.locator(origin).span(start..start + field.len())
                    })
                });
                fields.push(Text::new(field, inside.unwrap_or_else(|| self.span(range))));
            }
        }
        fields.truncate(WORD_LIMIT);
        fields
    }

    pub fn assign(&mut self, name: Text, value: Text, export: bool) {
        let exported = export
            || self.state.exports_all
            || self
                .state
                .environment
                .get(&name)
                .is_some_and(|var| var.exported);
        self.state.environment.insert(Var {
            name,
            value,
            exported,
        });
    }

    /// `NAME=value`, or a bare `NAME` after `export`.
    fn assignment(&mut self, range: &Range<usize>, export: bool) {
        let source = self.source.clone();
        let (name, written) = source
            .slice(range)
            .split_once('=')
            .map_or((source.slice(range), None), |(n, v)| (n, Some(v)));
        let (appends, name) = (name.ends_with('+'), name.trim_end_matches('+'));
        let name = Text::new(name, self.span(&(range.start..range.start + name.len())));
        let old = self.state.environment.value(&name).cloned();
        let value = written.map(|written| {
            let new = if written.starts_with('(') {
                UNKNOWN.into()
            } else {
                words::expand(written, &self.state)
            };
            match &old {
                Some(old) if appends => Text::new(
                    words::expand(&format!("\"${name}\"{written}"), &self.state),
                    old.span,
                ),
                Some(old) if old.as_str() == new => old.clone(),
                _ => Text::new(new, self.span(&(range.end - written.len()..range.end))),
            }
        });
        if let Some(value) = value.or(old) {
            self.assign(name, value, export);
        }
    }

    pub fn simple(&mut self, assignments: &[Range<usize>], words: &[Range<usize>]) -> Flow {
        let mut argv = self.fields(words);
        let (Some(first), Some(last), false) = (words.first(), words.last(), argv.is_empty())
        else {
            assignments
                .iter()
                .for_each(|range| self.assignment(range, false));
            return Ok((!assignments.is_empty()).then_some(true));
        };
        let says_exec = argv[0].as_str() == "exec";
        if matches!(argv[0].as_str(), "exec" | "command" | "builtin") {
            let own = match argv.get(1).map(Text::as_str) {
                None => return Ok(Some(true)),
                Some("-v" | "-V") => return Ok(None),
                Some("-a") => 3,
                Some("--") => 2,
                Some(_) => 1,
            };
            argv.drain(..own.min(argv.len() - 1));
        }
        if !says_exec && let Some(flow) = self.builtin(&argv, &words[1..]) {
            return flow;
        }
        let outer = self.state.clone();
        assignments
            .iter()
            .for_each(|range| self.assignment(range, true));
        let state = std::mem::replace(&mut self.state, outer);
        let missing = self.machine.lacks(&argv[0], &state.directory);
        let leaves = argv[0].as_str() == "exit";
        let failing = missing
            || (leaves
                && argv
                    .get(1)
                    .is_some_and(|code| code.parse().is_ok_and(|code: u8| code > 0)));
        self.record(argv, first.start..last.end, says_exec, state);
        if says_exec || leaves || (missing && self.state.exits_on_error && !self.place.tested) {
            return Err(Jump::Exit { failing });
        }
        Ok(missing.then_some(false))
    }

    fn builtin(&mut self, argv: &[Text], written: &[Range<usize>]) -> Option<Flow> {
        let (name, operands) = (argv[0].as_str(), &argv[1..]);
        if let Some(function) = self
            .state
            .functions
            .iter()
            .rfind(|function| function.name == name)
            .cloned()
        {
            let outer = self.set_arguments(operands);
            let flow = self.nested(&function.body, function.source);
            self.state.arguments = outer;
            return Some(flow);
        }
        match name {
            "false" => return Some(Ok(Some(false))),
            "[" | "[[" | "test" => return Some(Ok(self.condition(name, operands, written))),
            "break" => return Some(Err(Jump::Break)),
            "continue" => return Some(Err(Jump::Continue)),
            "return" => return Some(Err(Jump::Return)),
            "eval" => {
                let text = operands
                    .iter()
                    .map(Text::as_str)
                    .collect::<Vec<_>>()
                    .join(" ");
                return Some(self.include(Text::new(
                    text,
                    self.span(written.first()?).to(self.span(written.last()?)),
                )));
            }
            "." | "source" => match self
                .machine
                .read(&paths::join(&self.state.directory, operands.first()?))
            {
                Some(text) => return Some(self.include(text)),
                None if SHELL_SETUP.iter().any(|name| operands[0].ends_with(name)) => {
                    self.state.environment.open = true
                }
                None => self.may_set_anything("a file that the script sources", operands[0].span),
            },
            ":" => written.iter().for_each(|range| self.assign_default(range)),
            "export" | "local" | "readonly" | "declare" | "typeset" => {
                written
                    .iter()
                    .for_each(|range| self.assignment(range, name == "export"));
                // As in `export $(cat .env)`.
                let computed = |range: &&Range<usize>| {
                    self.source
                        .slice(range)
                        .trim_start_matches('"')
                        .starts_with(['$', '`'])
                };
                if let Some(range) = written.iter().find(computed) {
                    self.may_set_anything("what the script exports", self.span(range));
                }
            }
            "unset" => operands
                .iter()
                .for_each(|name| self.state.environment.remove(name)),
            "read" | "getopts" | "let" => {
                for name in operands {
                    self.assign(
                        name.clone(),
                        Text::new(UNKNOWN.to_string(), name.span),
                        false,
                    );
                }
                return Some(Ok(None));
            }
            "cd" | "pushd" | "popd" => {
                let back = self.state.environment.value("OLDPWD");
                let target = operands
                    .last()
                    .filter(|target| target.as_str() != "-")
                    .or(back)?;
                let (to, at) = (paths::join(&self.state.directory, target), target.span);
                let from = std::mem::replace(&mut self.state.directory, to.into());
                self.assign(Text::new("OLDPWD", at), Text::new(&*from, at), false);
            }
            "shift" => {
                let count: usize = operands
                    .first()
                    .and_then(|count| count.parse().ok())
                    .unwrap_or(1);
                let arguments = self.state.arguments.clone();
                if arguments
                    .get(1)
                    .is_some_and(|first| !first.starts_with(UNKNOWN))
                {
                    self.set_arguments(arguments.get(count.saturating_add(1)..).unwrap_or(&[]));
                }
            }
            "set" => self.set(operands),
            _ if INERT.contains(&name) => {}
            _ => return None,
        }
        Some(Ok(Some(true)))
    }

    fn may_set_anything(&mut self, what: &'static str, at: Span) {
        self.state.environment.open = true;
        self.state
            .environment
            .unseen
            .get_or_insert(Doubt::new(what, at));
    }

    /// `${NAME:=value}`.
    fn assign_default(&mut self, range: &Range<usize>) {
        let word = self.source.slice(range);
        let name = word
            .trim_start_matches('"')
            .strip_prefix("${")
            .and_then(|rest| rest.split_once('='));
        let Some(name) = name
            .map(|(name, _)| name.trim_end_matches(':'))
            .filter(|name| !name.contains([':', '}', '-']))
        else {
            return;
        };
        let (value, at) = (words::expand(word, &self.state), self.span(range));
        if self
            .state
            .environment
            .value(name)
            .is_none_or(|old| old.as_str() != value)
        {
            self.assign(Text::new(name, at), Text::new(value, at), false);
        }
    }

    /// `[[` does not split its words.
    fn condition(&self, name: &str, operands: &[Text], written: &[Range<usize>]) -> Option<bool> {
        let mut words: Vec<String> = match name {
            "[[" => written
                .iter()
                .map(|range| words::expand(self.source.slice(range), &self.state))
                .collect(),
            _ => operands.iter().map(Text::to_string).collect(),
        };
        words.pop_if(|last| matches!(last.as_str(), "]" | "]]"));
        condition::holds(
            &words.iter().map(String::as_str).collect::<Vec<_>>(),
            name == "[[",
        )
    }

    fn include(&mut self, text: Text) -> Flow {
        let block = shell::parse(&text);
        self.nested(
            &block,
            Rc::new(Source {
                locator: self.store.locator(&text),
                text,
            }),
        )
    }

    fn set_arguments(&mut self, arguments: &[Text]) -> Rc<Vec<Text>> {
        let all = [&self.state.arguments[..1], arguments].concat();
        std::mem::replace(&mut self.state.arguments, Rc::new(all))
    }

    fn set(&mut self, operands: &[Text]) {
        let mut rest = operands;
        while let [option, after @ ..] = rest {
            if option.as_str() == "--" || !option.starts_with(['-', '+']) {
                self.set_arguments(if option.as_str() == "--" { after } else { rest });
                return;
            }
            let long = after.first().filter(|_| option.ends_with('o'));
            let state = &mut self.state;
            for (letter, name, switch) in [
                ('e', "errexit", &mut state.exits_on_error),
                ('a', "allexport", &mut state.exports_all),
            ] {
                if option.contains(letter) || long.is_some_and(|long| long.as_str() == name) {
                    *switch = option.starts_with('-');
                }
            }
            rest = &after[usize::from(long.is_some())..];
        }
    }
}
