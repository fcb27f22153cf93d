//! Evaluates the builtins that test something, jump, or change the shell's state.
//!
//! `trap`, `wait`, `kill` and `exit` are not among them. They are recorded as calls, because those
//! who read a trace need to see them.

use std::ops::Range;
use std::rc::Rc;

use super::Evaluator;
use super::variables::Export;
use crate::shell::condition::{self, Brackets};
use crate::shell::flow::{Flow, Jump, Status};
use crate::shell::script::Script;
use crate::source::{Text, UNKNOWN, paths};
use crate::syntax::{shell, words};

/// The endings of files that scripts source to find their tools, and not to configure the app.
const SHELL_SETUP_FILES: [&str; 4] = ["activate", "profile", "bashrc", "nvm.sh"];

impl Evaluator<'_> {
    /// Runs the builtin `name`, given its operands both expanded and as written. Returns `None` if
    /// there is no such builtin, or if it lacks an operand that is needed to follow it.
    pub(super) fn run_builtin(
        &mut self,
        name: &str,
        operands: &[Text],
        written: &[Range<usize>],
    ) -> Option<Flow> {
        let flow = match name {
            "false" => Ok(Status::Failure),
            "[" | "test" => Ok(test_single_brackets(operands)),
            "[[" => Ok(self.test_double_brackets(written)),
            "break" => Err(Jump::Break),
            "continue" => Err(Jump::Continue),
            "return" => Err(Jump::Return),
            "eval" => self.eval(operands, written)?,
            "." | "source" => self.source_file(operands.first()?),
            "let" => {
                self.forget_arithmetic_targets(operands);
                Ok(Status::Unknown)
            }
            "read" | "getopts" => {
                // These set variables from input. Every operand is taken for the name of one.
                for variable in operands {
                    self.assign_unknown(variable.clone(), variable.span);
                }
                Ok(Status::Unknown)
            }
            _ => {
                self.run_succeeding_builtin(name, operands, written)?;
                Ok(Status::Success)
            }
        };
        Some(flow)
    }

    /// Runs one of the builtins that are taken always to succeed. Returns `None` in the same cases
    /// as `run_builtin`.
    fn run_succeeding_builtin(
        &mut self,
        name: &str,
        operands: &[Text],
        written: &[Range<usize>],
    ) -> Option<()> {
        match name {
            ":" => {
                // `:` does nothing, but expanding its operands does: `: "${PORT:=8080}"` is the
                // idiom that gives `PORT` a default.
                for word in written {
                    self.assign_default(word);
                }
            }
            "export" => self.declare(written, Export::Always),
            "local" | "readonly" | "declare" | "typeset" => self.declare(written, Export::AsBefore),
            "unset" => self.unset(operands),
            "cd" | "pushd" | "popd" => {
                let target = self.target_directory(operands)?;
                self.change_directory(&target);
            }
            "shift" => self.shift(operands),
            "set" => self.set(operands),
            // Aliases are not expanded here, so from now on any name may mean something else.
            "alias" => self.state.has_unseen_definitions = true,
            // These change nothing that is followed here.
            "echo" if self.machine.traces_echo() => return None,
            "true" | "echo" | "printf" | "umask" | "ulimit" | "shopt" | "hash" => {}
            _ => return None,
        }
        Some(())
    }

    /// Runs `let`. Arithmetic is not evaluated, so the variable that each expression starts with,
    /// which is the one that it sets, becomes unknown.
    fn forget_arithmetic_targets(&mut self, operands: &[Text]) {
        for operand in operands {
            for name in operand.split(',').filter_map(leading_name) {
                self.assign_unknown(Text::new(name, operand.span), operand.span);
            }
        }
    }

    /// Removes variables. With `-f` the operands are functions, whose removal is not followed.
    fn unset(&mut self, operands: &[Text]) {
        if operands.iter().any(|operand| operand.as_str() == "-f") {
            return;
        }
        for variable in operands {
            self.state.environment.remove(variable);
        }
    }

    /// Answers `[[`, which does not split its words into fields as other commands do.
    fn test_double_brackets(&self, written: &[Range<usize>]) -> Status {
        let expanded: Vec<String> = written
            .iter()
            .map(|word| words::expand(self.script.slice(word), &self.state))
            .collect();
        test(expanded.iter().map(String::as_str), Brackets::Double)
    }

    /// Runs the operands of `eval` as a script. Returns `None` if none are written.
    fn eval(&mut self, operands: &[Text], written: &[Range<usize>]) -> Option<Flow> {
        let first = self.script.span(written.first()?);
        let last = self.script.span(written.last()?);
        let words: Vec<&str> = operands.iter().map(Text::as_str).collect();

        Some(self.run_text(Text::new(words.join(" "), first.to(last))))
    }

    /// Runs a file in this shell or, if it cannot be read, allows for the variables that it sets.
    fn source_file(&mut self, path: &Text) -> Flow {
        let absolute_path = paths::join(&self.state.directory, path);
        if let Some(text) = self.machine.read(&absolute_path) {
            return self.run_text(text);
        }

        // A file that cannot be read may set any variable, so the environment is `open` either way.
        // A setup file is not worth naming as a doubt in a finding, so that is all for it.
        if SHELL_SETUP_FILES.iter().any(|name| path.ends_with(name)) {
            self.state.environment.open = true;
        } else {
            // Any other file may also define functions, so a command's name no longer shows that
            // it is a program. And it may configure the app, so findings name it as a doubt.
            self.state.has_unseen_definitions = true;
            self.note_hand_over();
            self.allow_unseen_variables("a file that the script sources", path.span);
        }
        Ok(Status::Success)
    }

    /// Parses text and runs it in this shell.
    fn run_text(&mut self, text: Text) -> Flow {
        let block = self.store.parsed(&text, shell::parse);
        self.run_nested(&block, Rc::new(Script::new(text, self.store)))
    }

    /// Returns where `cd`, `pushd` or `popd` goes. No stack of directories is kept: without a path,
    /// each of them goes back to the previous directory, as `cd -` does.
    fn target_directory(&self, operands: &[Text]) -> Option<Text> {
        match operands.last() {
            Some(path) if path.as_str() != "-" => Some(path.clone()),
            _ => self.state.environment.value("OLDPWD").cloned(),
        }
    }

    /// Moves to `target`, and keeps the old directory in `OLDPWD` for a later `cd -`.
    fn change_directory(&mut self, target: &Text) {
        let previous = Text::new(&*self.state.directory, target.span);
        self.state.directory = paths::join(&previous, target).into();
        self.assign(Text::new("OLDPWD", target.span), previous, Export::AsBefore);
    }

    /// Drops the first arguments, one unless an operand says how many.
    fn shift(&mut self, operands: &[Text]) {
        let arguments = Rc::clone(&self.state.arguments);
        let positional = &arguments.positional;

        // An unknown argument may stand for any number of words, so it is never used up.
        let first_is_known = positional
            .first()
            .is_some_and(|first| !first.starts_with(UNKNOWN));
        if !first_is_known {
            return;
        }

        let count = operands.first().and_then(|count| count.parse().ok());
        let remaining = positional.get(count.unwrap_or(1)..).unwrap_or_default();
        self.state.set_positional(remaining);
    }

    /// Runs `set`, which takes options and then new values for `$1` onwards.
    fn set(&mut self, mut operands: &[Text]) {
        while let [option, rest @ ..] = operands {
            if option.as_str() == "--" {
                self.state.set_positional(rest);
                return;
            }
            if !option.starts_with(['-', '+']) {
                self.state.set_positional(operands);
                return;
            }

            // In `set -eo pipefail`, the word after the `o` is the long name of a further option.
            let mut long_name = None;
            operands = rest;
            if option.ends_with('o')
                && let [name, after_name @ ..] = rest
            {
                long_name = Some(name.as_str());
                operands = after_name;
            }

            let turns_on = option.starts_with('-');
            if option.contains('e') || long_name == Some("errexit") {
                self.state.exits_on_error = turns_on;
            }
            if option.contains('a') || long_name == Some("allexport") {
                self.state.exports_all = turns_on;
            }
        }
    }
}

/// Returns the variable with which an arithmetic expression starts, as in `i=i+1` and `++i`.
fn leading_name(expression: &str) -> Option<&str> {
    let name = expression
        .trim_start_matches([' ', '+', '-'])
        .split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
        .next()?;
    let is_name = name.starts_with(|first: char| !first.is_ascii_digit());
    is_name.then_some(name)
}

/// Answers `[` or `test`.
fn test_single_brackets(operands: &[Text]) -> Status {
    test(operands.iter().map(Text::as_str), Brackets::Single)
}

/// Answers a test whose operands may end with the closing bracket.
fn test<'a>(operands: impl Iterator<Item = &'a str>, brackets: Brackets) -> Status {
    let mut words: Vec<&str> = operands.collect();
    words.pop_if(|last| matches!(*last, "]" | "]]"));
    Status::of_test(condition::holds(&words, brackets))
}

#[cfg(test)]
mod tests {
    use crate::shell::{Environment, Machine, State, evaluate};
    use crate::source::{Store, Text, UNKNOWN};

    /// Returns the words of a script's last call, with `_` for what is unknown.
    fn last_call(script: &str) -> String {
        let store = Store::of(&[("/run", script)]);
        let text = Machine::read(&store, "/run").unwrap();
        let state = State::new(Environment::default(), "/", &[Text::new("/run", text.span)]);

        let call = evaluate(&store, &store, &text, state).calls.pop().unwrap();
        let words: Vec<&str> = call.argv.iter().map(Text::as_str).collect();
        words.join(" ").replace(UNKNOWN, "_")
    }

    #[test]
    fn let_makes_only_the_variable_that_it_sets_unknown() {
        for expression in ["i=i+n", "i++", "++i", "'i += n'", "j=0,i=n"] {
            let script = format!("i=1; n=2; let {expression}; app $i $n");
            assert_eq!(last_call(&script), "app _ 2", "{expression}");
        }
    }

    #[test]
    fn unsetting_a_function_keeps_the_variable_of_its_name() {
        assert_eq!(last_call("foo=1; unset -f foo; app x$foo"), "app x1");
        assert_ne!(last_call("foo=1; unset -v foo; app x$foo"), "app x1");
    }
}
