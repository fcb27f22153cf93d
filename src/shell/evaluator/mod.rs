//! Walks a script's syntax tree as a shell would, and records each command in place of running it.
//!
//! This file holds the evaluator's state and the ways in which it enters a part of a script. Each
//! file beside it evaluates one kind of syntax.

mod branching;
mod builtins;
mod compound;
mod lists;
mod simple;
mod variables;

use std::ops::Range;
use std::rc::Rc;

use super::branches::Branches;
use super::flow::{Flow, Jump, Status};
use super::machine::Machine;
use super::script::Script;
use super::state::State;
use super::trace::{Call, Place, Trace};
use crate::source::{Store, Text, UNKNOWN};
use crate::syntax::shell::{self, Block, Command};

/// Evaluation stops after this many commands, so that no script keeps the linter busy.
const STEP_LIMIT: usize = 20_000;

/// Evaluation stops at this depth of nested commands, so that recursion cannot overflow the stack.
const DEPTH_LIMIT: usize = 100;

/// Entering other text costs a step for this many bytes, since it may have had to be parsed.
const BYTES_PER_STEP: usize = 1000;

/// Returns the commands that the script in `text` may run, if it starts in `state` on `machine`.
pub(crate) fn evaluate(store: &Store, machine: &dyn Machine, text: &Text, state: State) -> Trace {
    let block = store.parsed(text, shell::parse);
    let mut evaluator = Evaluator {
        store,
        machine,
        state,
        script: Rc::new(Script::new(text.clone(), store)),
        is_outermost_script: true,
        place: Place::default(),
        has_fallback: false,
        calls: Vec::new(),
        calls_before_hand_over: None,
        branches: Branches::new(),
        steps: 0,
        depth: 0,
        loop_exits: 0,
    };

    // The calls are the same however the script ends.
    let _ending = evaluator.run_block(&block);

    Trace {
        hands_over: evaluator.calls_before_hand_over == Some(evaluator.calls.len()),
        calls: evaluator.calls,
        script: block,
        branches: evaluator.branches,
    }
}

/// A shell in the middle of a script.
struct Evaluator<'a> {
    store: &'a Store,
    machine: &'a dyn Machine,
    state: State,
    /// The text that the ranges in the current syntax tree refer to.
    script: Rc<Script>,
    /// Whether the current command is outside all functions, `eval`s and sourced files.
    is_outermost_script: bool,
    /// The constructs around the current command.
    place: Place,
    /// Whether the current command is, or ends, the left side of an `||`.
    has_fallback: bool,
    calls: Vec<Call>,
    /// The number of calls that had been made when [`Self::note_hand_over`] was last called.
    calls_before_hand_over: Option<usize>,
    branches: Branches,
    /// The work done so far, which `STEP_LIMIT` bounds.
    steps: usize,
    /// The number of commands that enclose the current one, which `DEPTH_LIMIT` bounds.
    depth: usize,
    /// A count that grows whenever `break` or `return` is reached on any path. A loop watches it to
    /// learn whether it can be left.
    loop_exits: usize,
}

impl Evaluator<'_> {
    /// Notes a command that may start a program which the files do not show.
    fn note_hand_over(&mut self) {
        self.calls_before_hand_over = Some(self.calls.len());
    }

    /// Runs one command of any form, unless a limit has been reached.
    fn run_command(&mut self, command: &Command) -> Flow {
        self.steps += 1;
        // The unknown call shows those who read the trace that the rest was not followed.
        if self.steps > STEP_LIMIT || self.depth > DEPTH_LIMIT {
            self.record_unknown(command);
            return Err(Jump::Exit);
        }

        self.depth += 1;
        let flow = self.in_scope(|shell| {
            shell.place.redirected |= command.redirected;
            shell.run_form(command)
        });
        self.depth -= 1;

        if matches!(flow, Err(Jump::Break | Jump::Return)) {
            self.loop_exits += 1;
        }
        flow
    }

    /// Runs something that may set `place` and `has_fallback` for its parts, and restores both.
    fn in_scope(&mut self, run: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let outer_place = self.place;
        let outer_has_fallback = self.has_fallback;

        let flow = run(self);

        self.place = outer_place;
        self.has_fallback = outer_has_fallback;
        flow
    }

    /// Runs something in a scope and a process of its own, so that neither its changes to the state
    /// nor its `exit` reach this shell.
    fn in_child_process(&mut self, run: impl FnOnce(&mut Self) -> Flow) -> Status {
        let outer_state = self.state.clone();
        let flow = self.in_scope(run);
        self.state = outer_state;

        flow.unwrap_or(Status::Unknown)
    }

    /// Runs the body of a function, an `eval` or a sourced file, whose ranges refer to `script`.
    fn run_nested(&mut self, body: &Block, script: Rc<Script>) -> Flow {
        self.steps += script.text.len() / BYTES_PER_STEP;
        let outer_script = std::mem::replace(&mut self.script, script);
        let was_outermost = std::mem::replace(&mut self.is_outermost_script, false);

        let flow = self.run_block(body);

        self.script = outer_script;
        self.is_outermost_script = was_outermost;
        match flow {
            Err(Jump::Return) => Ok(Status::Unknown),
            flow => flow,
        }
    }

    /// Returns the call that the command in `range` makes from the current place, without `exec`.
    fn call(&self, argv: Vec<Text>, range: &Range<usize>, state: State) -> Call {
        Call {
            argv,
            span: self.script.span(range),
            offset: self.is_outermost_script.then_some(range.start),
            says_exec: false,
            is_behind_builtin: false,
            has_fallback: self.has_fallback,
            place: self.place,
            state,
        }
    }

    /// Records a command that is not understood as a call of an unknown program.
    fn record_unknown(&mut self, command: &Command) {
        let program = Text::new(UNKNOWN.to_string(), self.script.span(&command.range));
        let call = self.call(vec![program], &command.range, self.state.clone());
        self.calls.push(call);
    }
}
