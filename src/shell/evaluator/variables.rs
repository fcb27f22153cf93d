//! Evaluates the ways in which a script sets variables.

use std::ops::Range;
use std::rc::Rc;

use super::Evaluator;
use crate::shell::Var;
use crate::source::{Doubt, Span, Text, UNKNOWN};
use crate::syntax::words;

/// Whether an assignment passes its variable on to child processes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Export {
    Always,
    /// Only if the variable is exported already, or `set -a` is on.
    AsBefore,
}

impl Evaluator<'_> {
    /// Sets a variable. One that was exported stays so, as in a real shell.
    pub(super) fn assign(&mut self, name: Text, value: Text, export: Export) {
        let old = self.state.environment.get(&name);
        let was_exported = old.is_some_and(|var| var.exported);

        self.state.environment.insert(Var {
            name,
            value,
            exported: export == Export::Always || was_exported || self.state.exports_all,
        });
    }

    /// Sets a variable to a value that the files do not show, and locates that value at `span`.
    pub(super) fn assign_unknown(&mut self, name: Text, span: Span) {
        self.assign(name, Text::unknown(span), Export::AsBefore);
    }

    /// Runs `NAME=value`, `NAME+=value`, or the bare `NAME` in `export NAME`.
    pub(super) fn run_assignment(&mut self, range: &Range<usize>, export: Export) {
        let script = Rc::clone(&self.script);
        let written = script.slice(range);
        let (target, written_value) = match written.split_once('=') {
            Some((target, value)) => (target, Some(value)),
            None => (written, None),
        };
        let name = target.trim_end_matches('+');
        let appends = target.ends_with('+');
        self.assign_array(range, name, appends, written_value.unwrap_or(""));

        let value = match (written_value, self.state.environment.value(name)) {
            (None, None) => return,
            (None, Some(old)) => old.clone(),
            (Some(suffix), Some(old)) if appends => {
                let joined = words::expand(&format!("\"${name}\"{suffix}"), &self.state);
                Text::new(joined, old.span)
            }
            (Some(written_value), _) => {
                let value_range = range.end - written_value.len()..range.end;
                self.assigned_value(name, &value_range)
            }
        };

        let name_span = self.script.span(&(range.start..range.start + name.len()));
        self.assign(Text::new(name, name_span), value, export);
    }

    /// Keeps the elements of `NAME=(a b)` as the words of a variable `NAME[@]`. Any other assignment
    /// to an array makes them unknown.
    fn assign_array(&mut self, range: &Range<usize>, name: &str, appends: bool, written: &str) {
        let array = name.split('[').next().unwrap_or(name);
        let list = written
            .strip_prefix('(')
            .and_then(|rest| rest.strip_suffix(')'));
        if list.is_none() && self.state.environment.value(array).is_none() {
            return;
        }

        let name = format!("{array}{}", words::ALL_ELEMENTS);
        let old = self.state.environment.value(&name);
        let mut elements = Vec::new();
        if appends {
            elements.extend(old.map(Text::to_string));
        }
        match list {
            Some(list) => elements.extend(self.elements(list)),
            None if old.is_some() => elements = vec![UNKNOWN.to_string()],
            None => return,
        }

        let span = self.script.span(range);
        self.state.environment.insert(Var {
            name: Text::new(name, span),
            value: Text::new(elements.join(" ").trim(), span),
            exported: false,
        });
    }

    /// Expands what stands between the brackets of an array. An element that would not stay one
    /// word is unknown.
    fn elements(&self, list: &str) -> Vec<String> {
        let mut elements = Vec::new();
        for line in list.lines() {
            let written = words::split(line).into_iter().map(|range| &line[range]);
            for word in written.take_while(|word| !word.starts_with('#')) {
                for field in words::fields(word, &self.state) {
                    let is_one_word =
                        !field.text.is_empty() && !field.text.contains(char::is_whitespace);
                    elements.push(if is_one_word {
                        field.text
                    } else {
                        UNKNOWN.to_string()
                    });
                }
            }
        }
        elements
    }

    /// Expands the right side of an assignment to `name`.
    fn assigned_value(&self, name: &str, range: &Range<usize>) -> Text {
        let written = self.script.slice(range);
        // An array is known only as a whole, so `$NAME` is unknown.
        let is_array = written.starts_with('(');
        let value = if is_array {
            UNKNOWN.to_string()
        } else {
            words::expand(written, &self.state)
        };

        match self.state.environment.value(name) {
            // When `PORT=${PORT:-80}` changes nothing, the value is still written where it was.
            Some(old) if old.as_str() == value => old.clone(),
            _ => Text::new(value, self.script.span(range)),
        }
    }

    /// Runs the operands of `export`, `local` and the like.
    pub(super) fn declare(&mut self, operands: &[Range<usize>], export: Export) {
        for operand in operands {
            self.run_assignment(operand, export);
        }

        let computed = operands
            .iter()
            .find(|operand| starts_with_substitution(self.script.slice(operand)));
        // `export $(cat .env)` sets variables whose names the script does not show.
        if let Some(operand) = computed {
            self.allow_unseen_variables("what the script exports", self.script.span(operand));
        }
    }

    /// Makes the assignment in an operand of `:`, as in `: "${PORT:=80}"`, if it has one.
    pub(super) fn assign_default(&mut self, range: &Range<usize>) {
        let word = self.script.slice(range);
        let Some(name) = defaulted_variable(word) else {
            return;
        };

        let value = words::expand(word, &self.state);
        let old = self.state.environment.value(name);
        // A value that does not change keeps the place where it was written.
        if old.is_some_and(|old| old.as_str() == value) {
            return;
        }

        let span = self.script.span(range);
        self.assign(
            Text::new(name, span),
            Text::new(value, span),
            Export::AsBefore,
        );
    }

    /// Notes that from here on any variable may have been set by `source`, which is written at
    /// `span`.
    pub(super) fn allow_unseen_variables(&mut self, source: &'static str, span: Span) {
        let environment = &mut self.state.environment;
        environment.open = true;
        environment.unseen.get_or_insert(Doubt::new(source, span));
    }
}

/// Returns whether a word starts with a variable or the output of a command, and so hides its name.
fn starts_with_substitution(word: &str) -> bool {
    word.trim_start_matches('"').starts_with(['$', '`'])
}

/// Returns the `NAME` of a word that starts with `${NAME:=` or `${NAME=`.
fn defaulted_variable(word: &str) -> Option<&str> {
    let parameter = word.trim_start_matches('"').strip_prefix("${")?;
    let (before_equals, _) = parameter.split_once('=')?;
    let name = before_equals.trim_end_matches(':');

    // The `=` is not the operator in `${A:-b=c}` or `${A}=b`.
    if name.contains([':', '}', '-']) {
        return None;
    }
    Some(name)
}
