//! Follows the code that makes, chains and combines promises.

use super::calls::Invocation;
use super::flow::Flow;
use super::timeline::{Moment, Promise};
use super::tracer::Tracer;
use crate::runtime::node::code::Value;
use crate::scan::{Node, Role};
use crate::source::Span;

impl<'a> Tracer<'_, 'a> {
    /// Starts a promise that nothing has resolved yet, and returns its id.
    pub(super) fn new_promise(&mut self) -> usize {
        self.resolutions.push(None);
        self.resolutions.len() - 1
    }

    /// The promise with an id, now that the code which may resolve it has been followed. If that
    /// code did not resolve it, something out of sight does.
    pub(super) fn promise_by_id(&self, id: usize, at: Span, flow: &Flow) -> Promise {
        match self.resolutions.get(id).cloned().flatten() {
            Some(settles) => Promise { settles },
            None => flow.after_unclear(at).promise(),
        }
    }

    /// Follows a call of a promise's `resolve`. Of several calls, the earliest counts.
    pub(super) fn resolve(&mut self, id: usize, at: Span, flow: &Flow) {
        let now = if flow.is_certain() {
            flow.now.clone()
        } else {
            flow.now.after_unclear(at)
        };
        if let Some(resolution) = self.resolutions.get_mut(id) {
            *resolution = Some(match resolution.take() {
                Some(earlier) => earlier.earliest(now),
                None => now,
            });
        }
    }

    /// Follows `new Promise((resolve, reject) => ...)`. Either function ends the wait for it.
    pub(super) fn make_promise(&mut self, call: Node<'a>, flow: &Flow) -> Option<Promise> {
        let executor = self.code.value(call.arguments().next()?);
        let id = self.new_promise();
        let arguments = vec![Value::Resolver(id), Value::Resolver(id)];

        self.invoke(
            executor,
            Invocation::of_callback(call.span(), arguments),
            flow,
        );
        Some(self.promise_by_id(id, call.span(), flow))
    }

    /// Follows `then`, `catch` and `finally`, on the path on which nothing fails.
    pub(super) fn chain(&mut self, call: Node<'a>, flow: &mut Flow) -> Option<Promise> {
        let earlier = self.run(call.part(Role::Receiver)?, flow);
        let mut later = flow.fork();
        later.wait_for(earlier);

        if call.name() != "catch"
            && let Some(callback) = call.arguments().next()
        {
            let result = self.run_callback(self.code.value(callback), callback.span(), &later);
            later.wait_for(result);
        }
        Some(later.promise())
    }

    /// Follows `Promise.all` or `Promise.race`. `choose` gives the moment that counts of two.
    pub(super) fn combine(
        &mut self,
        call: Node<'a>,
        flow: &mut Flow,
        choose: fn(Moment, Moment) -> Moment,
    ) -> Option<Promise> {
        let list = call.arguments().next()?;
        let Some(promises) = self.promises_in_list(list, flow) else {
            self.run(list, flow);
            return self.give_up(list.span(), flow);
        };
        let moments = promises.into_iter().map(|promise| promise.settles);
        let settles = moments.reduce(choose)?;
        Some(Promise { settles })
    }
}
