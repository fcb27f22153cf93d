//! What a call does whose code is not the app's: one of Node, of a package, or of unknown origin.

use super::calls::Invocation;
use super::flow::Flow;
use super::libraries::APOLLO_PACKAGES;
use super::timeline::{Action, Promise};
use super::tracer::Tracer;
use crate::runtime::node::code::{Foreign, Value, makes_servers};
use crate::scan::{Node, Role};
use crate::source::Fact;

/// How the names of the functions start by which a package closes something of its own, such as a
/// pool or a tracer. They neither touch the server nor wait for its requests.
const CLEANUP_PREFIXES: [&str; 14] = [
    "$disconnect",
    "capture",
    "close",
    "destroy",
    "disconnect",
    "dispose",
    "end",
    "flush",
    "forceFlush",
    "quit",
    "shutdown",
    "stop",
    "unref",
    "unsubscribe",
];

/// The methods that do the same on any object, since no server has them.
const CLIENT_CLEANUPS: [&str; 6] = [
    "$disconnect",
    "disconnect",
    "flush",
    "forceFlush",
    "quit",
    "unref",
];

/// How the names end, in lower case, under which code keeps a client of a database or the like.
const CLIENT_NAMES: [&str; 15] = [
    "cache",
    "consumer",
    "database",
    "datasource",
    "db",
    "kafka",
    "knex",
    "mongo",
    "mongoose",
    "pool",
    "prisma",
    "producer",
    "redis",
    "sdk",
    "sequelize",
];

/// The same for the parts of an app that work in the background. One of those may own the server,
/// unless the handler has closed that by itself.
const BACKGROUND_NAMES: [&str; 8] = [
    "broker",
    "cron",
    "healthserver",
    "metricsserver",
    "queue",
    "scheduler",
    "subscriber",
    "worker",
];

/// The functions of the language that have no bearing on the shutdown.
const HARMLESS_GLOBALS: [&str; 6] = [
    "clearInterval",
    "clearTimeout",
    "Date",
    "JSON",
    "Math",
    "String",
];

/// The names of functions that sleep.
const SLEEPS: [&str; 3] = ["sleep", "delay", "wait"];

/// The names under which code keeps the sockets of its server.
const SOCKET_NAMES: [&str; 4] = ["socket", "sock", "conn", "connection"];

impl<'a> Tracer<'_, 'a> {
    /// Follows a call into Node or a package.
    pub(super) fn call_foreign(
        &mut self,
        callee: &Foreign<'a>,
        invocation: &Invocation<'a>,
        flow: &Flow,
    ) -> Option<Promise> {
        let at = invocation.at;
        match (callee.package, callee.name()) {
            ("process", "exit") => {
                self.record(Action::Exit, at, flow);
                None
            }
            // A signal to itself ends a process, unless that is PID 1 or still has a handler.
            ("process", "kill" | "abort") => {
                self.record(Action::Exit, at, &flow.conditional());
                None
            }
            // A listener that a handler adds is for a later event.
            ("process", "on" | "once" | "off" | "removeListener") => None,
            ("process", "nextTick") | ("setImmediate", _) => {
                self.call_back(invocation, flow);
                None
            }
            // This waits for the WebSockets, and leaves alone an HTTP server that it was given.
            ("ws", "close") => {
                self.call_back(invocation, &flow.after_unclear(at));
                None
            }
            ("events", "once") if awaits_close_of_server(invocation) => {
                Some(flow.after_drain().promise())
            }
            (_, "setTimeout") => self.set_timer(invocation, flow),
            ("http-terminator", "terminate") => self.terminate(callee, at, flow),
            (package, "stop") if APOLLO_PACKAGES.contains(&package) => self.stop_apollo(at, flow),
            ("Promise", "resolve") if invocation.arguments.is_empty() => Some(flow.promise()),
            (global, _) if HARMLESS_GLOBALS.contains(&global) => None,
            _ if self.is_cleanup(callee, invocation) => self.clean_up(invocation, flow),
            (_, name) => self.call_unknown(name, invocation, flow),
        }
    }

    /// Whether a call into a package closes something other than the server, as `pool.end()` does.
    fn is_cleanup(&self, callee: &Foreign<'a>, invocation: &Invocation<'a>) -> bool {
        let name = callee.name();
        if CLIENT_CLEANUPS.contains(&name) {
            return true;
        }

        // An object that is given the server may close it along with itself.
        let mut arguments = invocation.arguments.iter();
        let mut earlier_calls = callee.calls.iter();
        let is_given_the_server = arguments.any(|value| matches!(value, Value::Server(_)))
            || earlier_calls.any(|&call| self.code.is_given_a_server(call));
        // The app may have put its server on a global, or on the object of its framework.
        let is_global = !self.code.program.loads(callee.package);
        if is_given_the_server || is_global || makes_servers(callee.package) {
            return false;
        }

        is_named_like_a_cleanup(name)
    }

    /// Follows a cleanup, which is taken to be done at once.
    fn clean_up(&mut self, invocation: &Invocation<'a>, flow: &Flow) -> Option<Promise> {
        self.call_back(invocation, flow);
        Some(flow.promise())
    }

    /// Follows `setTimeout`, in the form that takes a callback and the one that returns a promise.
    fn set_timer(&mut self, invocation: &Invocation<'a>, flow: &Flow) -> Option<Promise> {
        let code = self.code;
        let fired = |milliseconds: &Node<'a>| flow.after(code.seconds(*milliseconds));

        match (&invocation.written[..], &invocation.arguments[..]) {
            // This is the `setTimeout` of `timers/promises`.
            ([milliseconds], [_]) => Some(fired(milliseconds).promise()),
            // In the first of these, `promisify` has added the callback.
            ([milliseconds], [_, callback]) | ([_, milliseconds, ..], [callback, ..]) => {
                self.run_callback(callback.clone(), invocation.at, &fired(milliseconds));
                None
            }
            _ => self.give_up(invocation.at, flow),
        }
    }

    /// Follows a call on something whose origin is not known, by what its names suggest.
    pub(super) fn call_untraced(
        &mut self,
        call: Node<'a>,
        invocation: &Invocation<'a>,
        flow: &Flow,
    ) -> Option<Promise> {
        let name = call.name();
        let receiver = call.part(Role::Receiver).map_or("", Node::name);
        let has_closed = self
            .events
            .iter()
            .any(|event| event.action == Action::Close);
        let is_not_the_server = is_named_like(receiver, &CLIENT_NAMES)
            || (has_closed && is_named_like(receiver, &BACKGROUND_NAMES));
        let is_cleanup =
            (is_not_the_server && is_named_like_a_cleanup(name)) || CLIENT_CLEANUPS.contains(&name);
        // A promise that it is given may be that of the drain.
        if is_cleanup && !call.arguments().any(|given| self.holds_promise(given)) {
            return self.clean_up(invocation, flow);
        }

        if matches!(name, "exit" | "closeAllConnections") {
            self.record(Action::Exit, call.span(), &flow.conditional());
        } else if name == "destroy" && SOCKET_NAMES.contains(&receiver) {
            self.record(Action::DropConnections, call.span(), &flow.conditional());
        }
        self.call_unknown(name, invocation, flow)
    }

    /// Follows a call of a function that may take any time, and may or may not call back.
    pub(super) fn call_unknown(
        &mut self,
        name: &str,
        invocation: &Invocation<'a>,
        flow: &Flow,
    ) -> Option<Promise> {
        let mut later = flow.conditional();
        later.wait_for(self.give_up(invocation.at, flow));
        if SLEEPS.contains(&name) {
            later.now.slept = Fact::unknown("a package does the sleeping", Some(invocation.at));
        }

        self.call_back(invocation, &later);
        Some(later.promise())
    }
}

/// Whether a method is named like one that closes its object.
fn is_named_like_a_cleanup(method: &str) -> bool {
    CLEANUP_PREFIXES
        .iter()
        .any(|prefix| method.starts_with(prefix))
}

/// Whether the name of a variable has one of some endings, as `redisClient` has `redis`.
fn is_named_like(variable: &str, endings: &[&str]) -> bool {
    let name = variable.to_ascii_lowercase();
    let stem = name
        .trim_end_matches("client")
        .trim_end_matches("connection");
    endings.iter().any(|ending| stem.ends_with(ending))
}

/// Whether the arguments of a call are a server and the name of its `close` event.
fn awaits_close_of_server(invocation: &Invocation) -> bool {
    let event = invocation.written.get(1).and_then(|event| event.string());
    matches!(invocation.arguments.first(), Some(Value::Server(_))) && event == Some("close")
}
