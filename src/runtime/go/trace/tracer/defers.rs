//! Walks `defer`, and walks again those calls that stop a server which is made after the `defer`.
//!
//! In `defer app.Stop(); app.Start()`, the first walk of `Stop` comes before `Start` has put the
//! server where `Stop` looks for it.

use super::Tracer;
use crate::runtime::go::plan::{Action, count_drains};
use crate::runtime::go::trace::value::{Call, Value};
use crate::scan::{Kind, Node, Role};

/// A `defer` directly in the body of the function that is being walked.
pub(super) struct DeferredCall<'a> {
    callee: Value<'a>,
    call: Call<'a>,
    /// The place of its action among those of the function.
    position: usize,
    /// The number of drains in that action. There is no action if the call did nothing.
    drain_count: Option<usize>,
    servers_before: usize,
}

impl<'a> Tracer<'a> {
    /// Walks a `defer`, whose arguments are evaluated at once and whose call is not.
    pub(super) fn defer_statement(&mut self, node: Node<'a>) {
        let Some(call) = node.part(Role::Value) else {
            return;
        };
        let (callee, call) = self.prepare_call(call);
        let actions = self.capture(|tracer| {
            tracer.call(callee, &call);
        });

        let owner = node.ancestors().nth(1);
        if owner.is_some_and(|owner| owner.is(Kind::Function) || owner.is(Kind::Lambda)) {
            self.defers.push(DeferredCall {
                callee,
                call,
                position: self.plan.actions_mut().len(),
                drain_count: (!actions.is_empty()).then(|| count_drains(&actions)),
                servers_before: self.plan.server_count(),
            });
        }
        if !actions.is_empty() {
            self.plan.push(Action::Defer(actions));
        }
    }

    /// Walks the deferred calls at the end of their function, and keeps those that now drain more.
    pub(super) fn revisit_defers(&mut self) {
        // The last comes first, so that an insertion moves no action that is still to be found.
        while let Some(deferred) = self.defers.pop() {
            if deferred.servers_before == self.plan.server_count() {
                continue;
            }
            let actions = self.capture(|tracer| {
                tracer.call(deferred.callee, &deferred.call);
            });
            if count_drains(&actions) <= deferred.drain_count.unwrap_or(0) {
                continue;
            }

            let replaced = usize::from(deferred.drain_count.is_some());
            let place = deferred.position..deferred.position + replaced;
            let block = self.plan.actions_mut();
            if place.end <= block.len() {
                block.splice(place, [Action::Defer(actions)]);
            }
        }
    }
}
