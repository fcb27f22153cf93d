//! Follows a call in a handler to whatever it calls.

use super::flow::Flow;
use super::timeline::{Moment, Promise};
use super::tracer::Tracer;
use crate::runtime::node::code::{Value, is_function};
use crate::scan::{Node, Role};
use crate::source::Span;

/// The methods of loggers, whoever provides them.
const LOG_METHODS: [&str; 7] = ["log", "trace", "debug", "info", "warn", "error", "fatal"];

/// A call that is being followed.
pub(super) struct Invocation<'a> {
    pub at: Span,
    /// The expressions of the arguments, as far as they are written.
    pub written: Vec<Node<'a>>,
    pub arguments: Vec<Value<'a>>,
}

impl<'a> Invocation<'a> {
    /// A call that Node or a library makes, and that is not written in the app.
    pub(super) fn of_callback(at: Span, arguments: Vec<Value<'a>>) -> Self {
        Self {
            at,
            written: Vec::new(),
            arguments,
        }
    }
}

impl<'a> Tracer<'_, 'a> {
    /// Follows a call as it is written: first its operands, and then what it calls.
    pub(super) fn call(&mut self, call: Node<'a>, flow: &mut Flow) -> Option<Promise> {
        let receiver = call.part(Role::Receiver);
        match (receiver.map(Node::text), call.name()) {
            (Some(_), name) if LOG_METHODS.contains(&name) => return None,
            (Some(_), "then" | "catch" | "finally") => return self.chain(call, flow),
            (Some("Promise"), "all" | "allSettled") => {
                return self.combine(call, flow, Moment::latest);
            }
            (Some("Promise"), "race" | "any") => return self.combine(call, flow, Moment::earliest),
            (None, "Promise") => return self.make_promise(call, flow),
            (Some(_), "forEach") if self.call_for_each(call, flow).is_some() => return None,
            (Some(_), "push") if self.push_promises(call, flow).is_some() => return None,
            // These only give a function or a module, and run nothing.
            (_, "bind" | "promisify" | "require") => return None,
            _ => {}
        }

        for operand in receiver.into_iter().chain(call.arguments()) {
            self.run(operand, flow);
        }
        let invocation = Invocation {
            at: call.span(),
            written: call.arguments().collect(),
            arguments: self.code.arguments_of(call),
        };
        match self.code.callee(call) {
            Value::Unknown => self.call_untraced(call, &invocation, flow),
            callee => self.invoke(callee, invocation, flow),
        }
    }

    /// Follows a call of a value, whose arguments have been worked out.
    pub(super) fn invoke(
        &mut self,
        callee: Value<'a>,
        mut invocation: Invocation<'a>,
        flow: &Flow,
    ) -> Option<Promise> {
        let at = invocation.at;
        match self.code.without_module(callee) {
            Value::Own(function) if is_function(function) => {
                self.enter(function, invocation.arguments, flow)
            }
            Value::Foreign(foreign) => self.call_foreign(&foreign, &invocation, flow),
            Value::ServerMethod(server, method) => {
                self.call_server(server, method, &invocation, flow)
            }
            Value::Promisified(function) => {
                let id = self.new_promise();
                invocation.arguments.push(Value::Resolver(id));
                self.invoke(*function, invocation, flow);
                Some(self.promise_by_id(id, at, flow))
            }
            Value::Resolver(id) => {
                self.resolve(id, at, flow);
                None
            }
            _ => self.give_up(at, flow),
        }
    }

    /// Follows a callback that is given no arguments that we know. `at` is what calls it.
    pub(super) fn run_callback(
        &mut self,
        callback: Value<'a>,
        at: Span,
        flow: &Flow,
    ) -> Option<Promise> {
        self.invoke(callback, Invocation::of_callback(at, Vec::new()), flow)
    }

    /// Calls each function among the arguments of a call.
    pub(super) fn call_back(&mut self, invocation: &Invocation<'a>, flow: &Flow) {
        for argument in &invocation.arguments {
            if is_callback(argument) {
                self.run_callback(argument.clone(), invocation.at, flow);
            }
        }
    }
}

/// Whether an argument is a function whose call can bear on the shutdown.
fn is_callback(value: &Value) -> bool {
    match value {
        Value::Own(node) => is_function(*node),
        Value::Foreign(foreign) => foreign.package == "process" && foreign.name() == "exit",
        Value::Resolver(_) => true,
        _ => false,
    }
}
