//! Follows the statements of a handler through its awaits, and writes down what happens when.

use super::flow::{Flow, Returned};
use super::promise_lists::PromiseList;
use super::timeline::{Action, Event, Moment, Promise};
use crate::runtime::node::code::{Code, Value, declaration_of};
use crate::scan::{Kind, Node, Role};
use crate::source::Span;

/// A walk through all the handlers of one signal.
///
/// Each method that follows an expression returns the promise that the expression gives, or `None`
/// if it gives no promise.
pub(super) struct Tracer<'c, 'a> {
    pub code: &'c Code<'a>,
    pub events: Vec<Event>,
    /// For each `new Promise` so far, the moment at which the code resolves it, if it has done so.
    pub resolutions: Vec<Option<Moment>>,
    /// The promises that have been put into variables, each with the variable's declaration.
    stored_promises: Vec<(Node<'a>, Promise)>,
    pub promise_lists: Vec<PromiseList<'a>>,
}

impl<'c, 'a> Tracer<'c, 'a> {
    pub(super) fn new(code: &'c Code<'a>) -> Self {
        Self {
            code,
            events: Vec::new(),
            resolutions: Vec::new(),
            stored_promises: Vec::new(),
            promise_lists: Vec::new(),
        }
    }

    /// Writes down that the code at `at` does something at this point of a flow.
    pub(super) fn record(&mut self, action: Action, at: Span, flow: &Flow) {
        self.events.push(Event {
            action,
            at,
            moment: flow.now.clone(),
            open_conditions: flow.open_conditions,
        });
    }

    /// Records something that cannot be followed, which may also return a promise.
    pub(super) fn give_up(&mut self, at: Span, flow: &Flow) -> Option<Promise> {
        self.record(Action::Unfollowed, at, flow);
        Some(flow.after_unclear(at).promise())
    }

    /// Follows a function of the app from its start.
    pub(super) fn enter(
        &mut self,
        function: Node<'a>,
        arguments: Vec<Value<'a>>,
        caller: &Flow,
    ) -> Option<Promise> {
        self.code.bind(function, arguments);
        let mut flow = caller.fork();
        let body = function.body();
        let value_of_body = self.run(body, &mut flow);

        // An arrow function without braces returns its body.
        let result = if body.is(Kind::Block) {
            flow.result.take()
        } else {
            value_of_body
        };
        if function.operator() != "async" {
            return result;
        }

        flow.wait_for(result);
        Some(flow.promise())
    }

    /// Follows a statement or an expression.
    pub(super) fn run(&mut self, node: Node<'a>, flow: &mut Flow) -> Option<Promise> {
        let code = self.code;
        let followed = code.step(|| self.run_by_kind(node, flow));
        followed.unwrap_or_else(|| self.give_up(node.span(), flow))
    }

    /// Does as [`Self::run`], once the step has been counted.
    fn run_by_kind(&mut self, node: Node<'a>, flow: &mut Flow) -> Option<Promise> {
        match (node.kind(), node.operator()) {
            // A function runs when it is called, and a `catch` only if something goes wrong.
            (Kind::Function | Kind::Lambda | Kind::Type | Kind::Catch, _) => None,
            (Kind::Call | Kind::Unary, "await") => {
                self.run_await(node, flow);
                None
            }
            (Kind::Call | Kind::New, _) => self.call(node, flow),
            (Kind::Cast, _) => self.run(node.part(Role::Value)?, flow),
            (Kind::Name | Kind::Member, _) => self.promise_in(node, flow),
            (Kind::If, _) | (Kind::Binary, "&&" | "||" | "??") => self.run_choice(node, flow),
            _ => {
                self.run_statement(node, flow);
                None
            }
        }
    }

    /// Follows an `await`. The grammar attaches that of a generic call to the call itself.
    fn run_await(&mut self, node: Node<'a>, flow: &mut Flow) {
        let awaited = match node.kind() {
            Kind::Call => self.call(node, flow),
            _ => node
                .part(Role::Value)
                .and_then(|value| self.run(value, flow)),
        };
        flow.wait_for(awaited);
    }

    /// Follows code that gives no promise.
    fn run_statement(&mut self, node: Node<'a>, flow: &mut Flow) {
        match node.kind() {
            Kind::Variable if self.declare_promise_list(node, flow).is_some() => {}
            Kind::Variable => self.assign(node.part(Role::Name), node.part(Role::Value), flow),
            Kind::Assignment => {
                self.record(Action::Assignment, node.span(), flow);
                self.assign(node.part(Role::Left), node.part(Role::Right), flow);
            }
            Kind::Loop if let Some(items) = self.items_of_loop(node) => {
                self.run_loop(node, &items, flow)
            }
            Kind::Loop | Kind::Case => {
                for child in node.children() {
                    self.run_perhaps(child, flow);
                }
            }
            Kind::Return | Kind::Throw => {
                let value = node.children().next();
                flow.result = value.and_then(|value| self.run(value, flow));
                flow.returned = Returned::Yes;
            }
            _ => {
                for child in node.children() {
                    if flow.returned == Returned::Yes {
                        break;
                    }
                    self.run(child, flow);
                }
            }
        }
    }

    /// Follows the value of an assignment, and keeps it for a later `await` if it is a promise.
    fn assign(&mut self, target: Option<Node<'a>>, value: Option<Node<'a>>, flow: &mut Flow) {
        let (Some(target), Some(value)) = (target, value) else {
            return;
        };
        if let Some(promise) = self.run(value, flow)
            && let Some(declared) = declaration_of(target)
        {
            self.stored_promises.push((declared, promise));
        }
    }

    /// Whether an expression is a variable into which the handler has put a promise.
    pub(super) fn holds_promise(&self, variable: Node<'a>) -> bool {
        let declared = declaration_of(variable);
        (self.stored_promises.iter()).any(|(name, _)| Some(*name) == declared)
    }

    /// The promise in a variable. One that the handler did not put there may be any promise.
    fn promise_in(&self, variable: Node<'a>, flow: &Flow) -> Option<Promise> {
        if matches!(variable.text(), "true" | "false" | "null" | "undefined") {
            return None;
        }

        let declared = declaration_of(variable);
        let mut stored = self.stored_promises.iter();
        match stored.rfind(|(name, _)| Some(*name) == declared) {
            Some((_, promise)) => Some(promise.clone()),
            None => Some(flow.after_unclear(variable.span()).promise()),
        }
    }
}
