//! Walks `for`.
//!
//! A loop over a known list is unrolled, and one that only a jump ends becomes an [`Action::Loop`].
//! Any other is walked for one round, which may not run.

use super::Tracer;
use super::branches::{Weight, weight};
use super::statements::Flow;
use crate::runtime::go::package::LIFECYCLE_WORDS;
use crate::runtime::go::plan::{Action, EventId};
use crate::runtime::go::trace::value::Value;
use crate::scan::{Kind, Node, Role};

/// The number of items of a known list for which the body of a loop is walked.
pub(super) const ITEM_LIMIT: usize = 32;

impl<'a> Tracer<'a> {
    /// Walks any kind of `for`.
    pub(super) fn for_loop(&mut self, node: Node<'a>) -> Flow {
        let Some(body) = node.part(Role::Body) else {
            return Flow::Next;
        };

        let range = node.part(Role::Right).map(|range| self.evaluate(range));
        let variables: Vec<&str> = node.parts(Role::Left).map(Node::text).collect();
        for variable in &variables {
            self.scopes.define(variable, Value::Unknown);
        }

        if let Some((counter, positions)) = self.counted_list(node, body) {
            self.unroll(body, counter, positions);
            return Flow::Next;
        }

        if let Some(context) = self.polled_context(node) {
            self.plan.receive(context, node.span());
            return Flow::Next;
        }

        match (range, variables.as_slice()) {
            (Some(channel @ Value::Channel(_)), _) => {
                if let Some(variable) = variables.first() {
                    self.scopes.define(variable, self.heap.payload(channel));
                }
                self.endless_loop(body, Some(channel));
            }
            (Some(list @ Value::List(_)), [_index, variable]) => {
                let items = self.heap.items(list).iter().take(ITEM_LIMIT);
                self.unroll(body, variable, items.copied().collect());
            }
            (Some(list @ Value::List(_)), []) => {
                let count = self.heap.items(list).len().min(ITEM_LIMIT);
                self.unroll(body, "_", vec![Value::Unknown; count]);
            }
            (None, _) if is_endless(node, body) => self.endless_loop(body, None),
            _ => self.one_round(|tracer| {
                let round = tracer.branch(|tracer| {
                    tracer.statements(node);
                    tracer.block(body)
                });
                // Each further round may wait for one more result, and the last may be the drain's.
                if round.receives() {
                    let why = "it is not clear how many results it waits for";
                    tracer.plan.may_wait(why, node.span());
                }
                tracer.take_one_of(vec![round], node.span())
            }),
        }
        Flow::Next
    }

    /// The context in `for ctx.Err() == nil`, if the loop only works until that has ended.
    fn polled_context(&mut self, node: Node<'a>) -> Option<EventId> {
        let condition = node.part(Role::Condition)?;
        if !condition.text().ends_with(".Err() == nil") || LIFECYCLE_WORDS.is_in(node.text()) {
            return None;
        }
        match self.evaluate_part(condition.part(Role::Left)?, Role::Receiver) {
            Value::Context(context)
                if node.all(Kind::Break).all(|jump| jump.operator() != "break") =>
            {
                Some(context)
            }
            _ => None,
        }
    }

    /// The counter of a loop that goes through a known list by index, and its values in order.
    fn counted_list(
        &mut self,
        node: Node<'a>,
        body: Node<'a>,
    ) -> Option<(&'a str, Vec<Value<'a>>)> {
        let head = node.text().get(..body.start() - node.start())?;
        let counter = head.split([' ', ',']).nth(1)?;
        let mut elements = body.all(Kind::Index);
        let list = elements.find_map(|element| {
            let list = element.part(Role::Receiver)?;
            let is_counted = element.part(Role::Value)?.text() == counter;
            (is_counted && head.contains(list.text())).then_some(list)
        })?;
        // A loop that also names the item is walked as any other range is.
        if node.parts(Role::Left).count() > 1 || list.is(Kind::Call) {
            return None;
        }

        let list = self.evaluate(list);
        let length = self.heap.items(list).len().min(ITEM_LIMIT);
        let mut positions: Vec<Value> = (0..length)
            .map(|position| Value::Number(position as f64, node.span()))
            .collect();
        if head.contains("--") {
            positions.reverse();
        }
        (length > 0).then_some((counter, positions))
    }

    /// Walks the body of a loop once for each value of its variable.
    fn unroll(&mut self, body: Node<'a>, variable: &'a str, values: Vec<Value<'a>>) {
        for value in values {
            self.scopes.define(variable, value);
            self.one_round(|tracer| tracer.block(body));
        }
    }

    /// Walks a loop that only a jump ends. Each round starts with a receive from `channel`, if any.
    fn endless_loop(&mut self, body: Node<'a>, channel: Option<Value<'a>>) {
        let outer = std::mem::replace(&mut self.frame.is_in_endless_loop, true);
        let actions = self.capture(|tracer| {
            if let Some(channel) = channel {
                let receive = Action::receive(channel.as_trigger(), body.span());
                tracer.plan.push(receive);
            }
            tracer.block(body);
        });
        self.frame.is_in_endless_loop = outer;
        self.plan.push(Action::Loop(actions));
    }

    /// Adds one round as a loop of its own, so that a `break` or a `continue` ends just that round.
    fn one_round(&mut self, walk: impl FnOnce(&mut Self) -> Flow) {
        let outer = std::mem::replace(&mut self.frame.is_in_endless_loop, false);
        let mut actions = self.capture(|tracer| {
            walk(tracer);
        });
        self.frame.is_in_endless_loop = outer;

        if weight(&actions) > Weight::Nothing {
            actions.push(Action::Break);
            self.plan.push(Action::Loop(actions));
        }
    }
}

/// Whether a loop goes on until the shutdown. One that only retries until it succeeds does not.
fn is_endless(node: Node, body: Node) -> bool {
    let has_jump = body
        .walk()
        .any(|node| node.is(Kind::Return) || (node.is(Kind::Break) && node.operator() == "break"));
    let receives = body.all(Kind::Unary).any(|node| node.operator() == "<-");
    let accepts = body.calls().any(|call| call.name().starts_with("Accept"));
    node.part(Role::Condition).is_none() && (receives || accepts || !has_jump)
}
