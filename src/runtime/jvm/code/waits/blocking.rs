//! The calls that block a thread or exit the JVM: those of the JDK, of Kotlin's coroutines, and of
//! Guava, Reactor and Awaitility. Types are not resolved, so each is known by its name and shape.

use super::amounts::{MILLISECOND, seconds, unit_seconds};
use super::flow::Region;
use super::stops::stop_call;
use super::visit::Visit;
use crate::runtime::jvm::code::wait::{Wait, WaitKind};
use crate::scan::{KOTLIN, Kind, Node, Role};
use crate::source::{Fact, Span};

/// Calls that return a future which is not yet complete.
const FUTURE_MAKERS: [&str; 5] = ["submit", "runAsync", "supplyAsync", "allOf", "orTimeout"];
/// Calls after which a future may well be complete.
const FUTURE_ENDERS: [&str; 5] = [
    "isDone",
    "cancel",
    "complete",
    "awaitTermination",
    "shutdownNow",
];

/// The wait that a call is, if it is one.
pub(super) fn wait_of<'a>(call: Node<'a>, region: Region<'a>, visit: Visit<'a>) -> Option<Wait> {
    if !call.is(Kind::Call) {
        return None;
    }
    let site = CallSite {
        call,
        receiver: call.receiver(),
        arguments: call.arguments().collect(),
        region,
        visit,
    };

    site.exit()
        .or_else(|| site.sleep())
        .or_else(|| site.wait_with_timeout())
        .or_else(|| site.wait_without_timeout())
}

/// A call that may be a wait.
struct CallSite<'a> {
    call: Node<'a>,
    receiver: Option<Node<'a>>,
    arguments: Vec<Node<'a>>,
    region: Region<'a>,
    visit: Visit<'a>,
}

impl<'a> CallSite<'a> {
    /// Recognises `System.exit`, `Runtime.getRuntime().exit` and Kotlin's `exitProcess`.
    fn exit(&self) -> Option<Wait> {
        let is_on_jvm = matches!(self.receiver.map(Node::name), Some("System" | "getRuntime"));
        let is_exit = match self.call.name() {
            "exit" => is_on_jvm,
            "exitProcess" => true,
            _ => false,
        };
        // Each of these takes just the exit status, so any other shape is a namesake.
        if !is_exit || self.arguments.len() != 1 {
            return None;
        }
        Some(self.wait(WaitKind::Exit, self.forever()))
    }

    /// Recognises the sleeps of `Thread`, `TimeUnit`, Guava and coroutines.
    fn sleep(&self) -> Option<Wait> {
        let receiver_name = self.receiver.and_then(Node::value_name).unwrap_or_default();
        // A `sleep` of the class itself is followed like any other method.
        let is_on_other = self.receiver.is_some_and(|node| !node.is(Kind::This));

        let length = match (self.call.name(), &self.arguments[..]) {
            // The second argument of `Thread.sleep` is no unit, but further nanoseconds.
            ("sleep" | "sleepUninterruptibly", &[amount, unit]) if receiver_name != "Thread" => {
                self.length(amount, Some(named_unit(unit)?))
            }
            ("sleep", &[amount, ..]) if is_on_other => {
                self.length(amount, unit_of_sleeper(receiver_name))
            }
            ("delay", &[amount]) if self.receiver.is_none() && self.call.is_written_in(&KOTLIN) => {
                self.length(amount, Some(MILLISECOND))
            }
            _ => return None,
        };
        Some(self.wait(WaitKind::Sleep, length))
    }

    /// Recognises a wait for some work that is given its limit as an argument.
    fn wait_with_timeout(&self) -> Option<Wait> {
        let limit = match (self.call.name(), &self.arguments[..]) {
            ("awaitTermination" | "await" | "tryAcquire" | "get" | "atMost", &[amount, unit]) => {
                self.length(amount, Some(named_unit(unit)?))
            }
            ("atMost", &[amount]) if self.receiver.is_some() => {
                self.length(amount, Some(MILLISECOND))
            }
            ("withTimeout" | "withTimeoutOrNull", &[amount]) if self.receiver.is_none() => {
                self.length(amount, Some(MILLISECOND))
            }
            ("join", &[amount]) => {
                // Strings and paths are joined too, so only a number shows that this is a thread.
                let limit = self.length(amount, Some(MILLISECOND));
                limit.get()?;
                limit
            }
            _ => return None,
        };

        let mut wait = self.limited_wait(limit);
        if wait.kind == WaitKind::Limited && self.follows_interrupt() {
            wait.kind = WaitKind::AfterInterrupt;
        }
        Some(wait)
    }

    /// Whether the call waits for a pool whose tasks an earlier `shutdownNow` has interrupted.
    fn follows_interrupt(&self) -> bool {
        let pool = self.receiver.map(Node::text);
        let interrupts = |call: Node| {
            let block = call.ancestors().find(|node| node.is(Kind::Block));
            call.name() == "shutdownNow"
                && call.receiver().map(Node::text) == pool
                && block.is_some_and(|block| block.contains(self.call))
        };
        self.call.name() == "awaitTermination" && self.earlier_calls().any(interrupts)
    }

    /// Recognises a wait for some work that is given no arguments.
    fn wait_without_timeout(&self) -> Option<Wait> {
        let receiver = self.receiver?;
        if !self.arguments.is_empty() {
            return None;
        }
        let blocks = match self.call.name() {
            "awaitTermination" | "cancelAndJoin" => true,
            // Akka's `unbind` only closes the port, and does not wait for any connection.
            "join" => !receiver.mentions(&["unbind"]),
            "await" => !self.may_be_awaitility(),
            "get" => self.is_pending_future(receiver),
            // Reactor's `block()` ends a chain.
            "block" | "blockLast" => receiver.is(Kind::Call),
            _ => false,
        };
        if !blocks {
            return None;
        }

        let limit = self.earlier_timeout().unwrap_or_else(|| self.forever());
        Some(self.limited_wait(limit))
    }

    /// Whether an `await()` may be Awaitility's, which does not block but starts a chain of calls.
    /// That one never returns null, so a `?.` after it shows another.
    fn may_be_awaitility(&self) -> bool {
        let is_null_checked = self.call.parent().map(Node::operator) == Some("?.");
        self.call.role() == Role::Receiver && !is_null_checked
    }

    /// Whether the receiver of a `get()` is a future that is probably still running.
    fn is_pending_future(&self, receiver: Node<'a>) -> bool {
        // Many types have a `get()`, so it takes a declared type, a telling name or a call that
        // makes a future.
        let is_future = match receiver.value_name() {
            Some(name) => match receiver.type_of_variable(name) {
                Some(declared) => declared.name().ends_with("Future"),
                None => name == "future",
            },
            None => FUTURE_MAKERS.contains(&receiver.name()),
        };
        is_future
            && !self
                .earlier_calls()
                .any(|call| FUTURE_ENDERS.contains(&call.name()))
    }

    /// The last limit that was put on a `CompletableFuture` before this call.
    fn earlier_timeout(&self) -> Option<Fact<f64>> {
        let timeout = self
            .earlier_calls()
            .filter(|call| matches!(call.name(), "orTimeout" | "completeOnTimeout"))
            .last()?;
        let [.., amount, unit] = timeout.arguments().collect::<Vec<_>>()[..] else {
            return None;
        };
        Some(self.length(amount, named_unit(unit)))
    }

    fn earlier_calls(&self) -> impl Iterator<Item = Node<'a>> {
        self.region.calls().take_while(|call| *call != self.call)
    }

    /// The time that an amount stands for, in a unit of so many seconds.
    fn length(&self, amount: Node<'a>, unit: Option<f64>) -> Fact<f64> {
        match unit {
            Some(unit) => seconds(amount, unit, self.span(), self.visit),
            None => Fact::unknown("its unit is not a constant", Some(self.span())),
        }
    }

    fn forever(&self) -> Fact<f64> {
        Fact::stated(f64::INFINITY, self.span())
    }

    /// Makes a wait for some work, which is unlimited if its limit is infinite, as `Long.MAX_VALUE`
    /// is taken to be.
    fn limited_wait(&self, limit: Fact<f64>) -> Wait {
        if limit.value() == Some(f64::INFINITY) {
            self.wait(WaitKind::Unlimited, limit)
        } else {
            self.wait(WaitKind::Limited, limit)
        }
    }

    fn wait(&self, kind: WaitKind, length: Fact<f64>) -> Wait {
        Wait {
            stop: stop_call(self.call, self.visit),
            ..Wait::new(self.visit.moment, kind, length, self.span())
        }
    }

    /// The place to label: the call, with only the last name of its receiver, which keeps a long
    /// chain out of the label.
    fn span(&self) -> Span {
        let call = self.call.span_from_name();
        match self.receiver {
            Some(receiver) if matches!(receiver.kind(), Kind::Name | Kind::Member | Kind::This) => {
                receiver.name_node().unwrap_or(receiver).span().to(call)
            }
            _ => call,
        }
    }
}

/// The seconds in the unit that an argument such as `TimeUnit.SECONDS` names.
fn named_unit(argument: Node) -> Option<f64> {
    let value = argument.part(Role::Value).unwrap_or(argument);
    unit_seconds(value.value_name()?)
}

/// The unit in which a receiver of this name sleeps. That of a variable such as `timeUnit` is not
/// known, and anything that is no unit at all is taken to sleep as `Thread` does.
fn unit_of_sleeper(receiver: &str) -> Option<f64> {
    match unit_seconds(receiver) {
        Some(unit) => Some(unit),
        None if receiver.to_ascii_lowercase().ends_with("unit") => None,
        None => Some(MILLISECOND),
    }
}
