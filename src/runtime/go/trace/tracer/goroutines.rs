//! Walks goroutines, and walks again those that stop a server which is made after they start.
//!
//! In `go func() { <-stop; app.Stop() }(); app.Start()`, the first walk of the goroutine comes
//! before `Start` has put the server where `Stop` looks for it.

use super::Tracer;
use crate::runtime::go::plan::{Action, any_among, count_drains, servings};
use crate::runtime::go::trace::value::{Call, Value};
use crate::scan::{Node, Role};

/// The call that a goroutine makes.
pub(super) struct GoroutineCall<'a> {
    callee: Value<'a>,
    call: Call<'a>,
    /// The number of drains that the first walk has found.
    drain_count: usize,
}

impl<'a> Tracer<'a> {
    /// Walks a `go`, whose arguments are evaluated before the goroutine starts.
    pub(super) fn go_statement(&mut self, node: Node<'a>) {
        let Some(call) = node.part(Role::Value) else {
            return;
        };
        let (callee, call) = self.prepare_call(call);
        let actions = self.capture(|tracer| {
            tracer.call_in_goroutine(callee, call);
        });
        if !actions.is_empty() {
            self.plan.push(Action::Spawn(actions));
        }
    }

    /// Walks the call of a new goroutine, and returns its result.
    pub(crate) fn call_in_goroutine(&mut self, callee: Value<'a>, call: Call<'a>) -> Value<'a> {
        let mut result = Value::Unknown;
        let mut actions = self.capture(|tracer| result = tracer.call(callee, &call));

        let waits = any_among(&actions, &mut |action| {
            matches!(action, Action::Select { .. })
        });
        if waits && servings(&actions).is_empty() {
            actions.insert(0, Action::Provisional(self.waiting_goroutines.len()));
            self.waiting_goroutines.push(GoroutineCall {
                callee,
                call,
                drain_count: count_drains(&actions),
            });
            actions = vec![Action::Call(actions)];
        }
        self.plan.actions_mut().append(&mut actions);
        result
    }

    /// Walks each waiting goroutine again, and keeps the new actions of those that now drain more.
    pub(super) fn revisit_goroutines(&mut self) {
        let waiting = std::mem::take(&mut self.waiting_goroutines);
        for (id, goroutine) in waiting.into_iter().enumerate() {
            let mut actions = self.capture(|tracer| {
                tracer.call(goroutine.callee, &goroutine.call);
            });
            if count_drains(&actions) > goroutine.drain_count
                && let Some(block) = provisional_block(self.plan.actions_mut(), id)
            {
                std::mem::swap(block, &mut actions);
            }
        }
    }
}

/// The block that starts with the `Action::Provisional` of this number.
fn provisional_block(actions: &mut Vec<Action>, id: usize) -> Option<&mut Vec<Action>> {
    if matches!(actions.first(), Some(Action::Provisional(found)) if *found == id) {
        return Some(actions);
    }
    actions.iter_mut().find_map(|action| match action {
        Action::Spawn(inner) | Action::Call(inner) | Action::Loop(inner) => {
            provisional_block(inner, id)
        }
        _ => None,
    })
}
