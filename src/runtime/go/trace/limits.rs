//! Makes every walk end, however large or recursive the program is.

use rustc_hash::FxHashSet;

use crate::source::Span;

/// The number of statements and expressions after which the walk goes no further.
const STEP_LIMIT: usize = 300_000;

/// How deep statements, expressions and calls may nest in all. It keeps the stack safe.
const DEPTH_LIMIT: usize = 150;

/// The number of steps from which on the walk saves the rest, by leaving out fruitless functions.
const SAVING_FROM: usize = STEP_LIMIT / 3;

/// The number of steps beyond which a function that adds nothing to the plan is fruitless.
const FRUITLESS_LIMIT: usize = 1000;

/// How far and how deep one walk has gone.
#[derive(Default)]
pub(super) struct Limits {
    steps: usize,
    depth: usize,
    /// The functions that are being walked, outermost first.
    functions: Vec<Span>,
    /// The functions that have taken many steps, and have added nothing to the plan.
    fruitless: FxHashSet<Span>,
}

impl Limits {
    /// Counts a step into a statement or an expression. Returns whether it may be taken.
    pub(super) fn enter_node(&mut self) -> bool {
        self.steps += 1;
        if self.steps > STEP_LIMIT || self.depth > DEPTH_LIMIT {
            return false;
        }
        self.depth += 1;
        true
    }

    /// Ends a step that `enter_node` has allowed.
    pub(super) fn leave_node(&mut self) {
        self.depth -= 1;
    }

    /// Returns whether a function may be entered. One that is being walked already may not.
    pub(super) fn enter_function(&mut self, function: Span) -> bool {
        if self.functions.contains(&function) {
            return false;
        }
        self.functions.push(function);
        true
    }

    /// The number of steps so far.
    pub(super) fn steps(&self) -> usize {
        self.steps
    }

    /// Records that a walk through a function, from step `since` on, has added nothing to the plan.
    pub(super) fn note_fruitless(&mut self, function: Span, since: usize) {
        if self.steps - since > FRUITLESS_LIMIT {
            self.fruitless.insert(function);
        }
    }

    /// Whether a function is not worth another walk.
    pub(super) fn is_fruitless(&self, function: Span) -> bool {
        self.steps > SAVING_FROM && self.fruitless.contains(&function)
    }

    /// Ends a call that `enter_function` has allowed.
    pub(super) fn leave_function(&mut self) {
        self.functions.pop();
    }
}
