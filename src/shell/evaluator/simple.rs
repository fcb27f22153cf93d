//! Evaluates a simple command: expands its words, then runs a function or builtin, or records the
//! call of a program.

use std::ops::Range;
use std::rc::Rc;

use super::Evaluator;
use super::variables::Export;
use crate::shell::flow::{Flow, Jump, Status};
use crate::shell::script::Function;
use crate::shell::state::State;
use crate::shell::trace::Call;
use crate::source::{Span, Text};
use crate::syntax::words::{self, Field};

/// Words past this many are dropped, which stops a script that keeps doubling its arguments.
const WORD_LIMIT: usize = 1000;

impl Evaluator<'_> {
    /// Runs a command of the form `NAME=value program arguments`, where each part is optional.
    pub(super) fn run_simple(
        &mut self,
        assignments: &[Range<usize>],
        words: &[Range<usize>],
    ) -> Flow {
        let mut argv = self.expand_words(words);
        let (Some((first_word, later_words)), Some(program)) = (words.split_first(), argv.first())
        else {
            return Ok(self.run_assignments(assignments));
        };

        let says_exec = program.as_str() == "exec";
        let is_behind_builtin = matches!(program.as_str(), "command" | "builtin");
        if says_exec || is_behind_builtin {
            let prefix_length = match argv.get(1).map(Text::as_str) {
                // `exec >log` only redirects.
                None => {
                    if !later_words.is_empty() {
                        self.note_hand_over();
                    }
                    return Ok(Status::Success);
                }
                // `command -v java` only asks whether the program exists.
                Some("-v" | "-V") => return Ok(Status::Unknown),
                // The words before the program are dropped: the prefix, and any option that it has.
                Some("-a") => ["exec", "-a", "NAME"].len(),
                Some("--") => ["exec", "--"].len(),
                Some(_) => 1,
            };
            // The last word always stays, since a call must have a program.
            argv.drain(..prefix_length.min(argv.len() - 1));
        }

        // `exec` takes only a program, so it passes over functions and builtins.
        if !says_exec && let Some(flow) = self.run_in_shell(&argv, later_words) {
            return flow;
        }

        let range = first_word.start..later_words.last().unwrap_or(first_word).end;
        let state = self.state_with(assignments);
        let call = Call {
            says_exec,
            is_behind_builtin,
            ..self.call(argv, &range, state)
        };
        let flow = self.flow_after(&call);
        self.calls.push(call);
        flow
    }

    /// Runs a command that has no words.
    fn run_assignments(&mut self, assignments: &[Range<usize>]) -> Status {
        // What is left is arithmetic, as in `(( n > 0 ))`, or a word that expanded to nothing.
        if assignments.is_empty() {
            return Status::Unknown;
        }

        for assignment in assignments {
            self.run_assignment(assignment, Export::AsBefore);
        }
        Status::Success
    }

    /// Runs a function or a builtin. Returns `None` if the command is to be recorded as a call.
    fn run_in_shell(&mut self, argv: &[Text], written_operands: &[Range<usize>]) -> Option<Flow> {
        let (name, operands) = argv.split_first()?;
        match self.state.function(name).cloned() {
            Some(function) => Some(self.run_function(function, operands)),
            None => self.run_builtin(name, operands, written_operands),
        }
    }

    /// Runs a function's body with `arguments` as `$1` onwards, and then restores the caller's.
    fn run_function(&mut self, function: Function, arguments: &[Text]) -> Flow {
        let outer_arguments = Rc::clone(&self.state.arguments);
        self.state.set_positional(arguments);

        let flow = self.run_nested(&function.body, function.script);

        self.state.arguments = outer_arguments;
        flow
    }

    /// Returns the state for a program that has assignments before it, which hold for it alone.
    fn state_with(&mut self, assignments: &[Range<usize>]) -> State {
        let outer_state = self.state.clone();
        for assignment in assignments {
            self.run_assignment(assignment, Export::Always);
        }
        std::mem::replace(&mut self.state, outer_state)
    }

    /// Returns how the script goes on after a call. `exit` and `exec` end it. Any other program has
    /// an unknown status, unless the machine lacks it and so it is sure to fail.
    fn flow_after(&self, call: &Call) -> Flow {
        let Some((program, arguments)) = call.argv.split_first() else {
            return Ok(Status::Unknown);
        };
        let is_exit = program.as_str() == "exit";
        let ends_script = call.says_exec || is_exit;

        if self.machine.lacks(program, &call.state.directory) {
            let errexit_applies = self.state.exits_on_error && !self.place.tested;
            if ends_script || errexit_applies {
                return Err(Jump::Abort);
            }
            return Ok(Status::Failure);
        }

        if is_exit && arguments.first().is_some_and(is_failing_exit_code) {
            Err(Jump::Abort)
        } else if ends_script {
            Err(Jump::Exit)
        } else {
            Ok(Status::Unknown)
        }
    }

    /// Expands words into the fields that a program gets.
    pub(super) fn expand_words(&self, words: &[Range<usize>]) -> Vec<Text> {
        let mut expanded = Vec::new();
        for word in words {
            for field in words::fields(self.script.slice(word), &self.state) {
                if expanded.len() == WORD_LIMIT {
                    return expanded;
                }
                let span = self
                    .span_in_variable(&field)
                    .unwrap_or_else(|| self.script.span(word));
                expanded.push(Text::new(field.text, span));
            }
        }
        expanded
    }

    /// Finds a field in the value of the variable that it came from. That is where a reader would
    /// change it, so findings point there and not at `$NAME`.
    fn span_in_variable(&self, field: &Field) -> Option<Span> {
        // An empty field would be found at the start of any value, which points at nothing.
        if field.text.is_empty() {
            return None;
        }

        let value = self.state.written_value(field.variable.as_deref()?)?;
        if value.as_str() == field.text {
            return Some(value.span);
        }

        let start = value.find(&field.text)?;
        let locator = self.store.locator(value);
        Some(locator.span(start..start + field.text.len()))
    }
}

fn is_failing_exit_code(code: &Text) -> bool {
    code.parse::<u8>().is_ok_and(|code| code > 0)
}
