//! Puts what an app does on its signal into the terms and words of the model.

use super::RUNTIME;
use super::code::ServerKind;
use super::shutdown::{Cut, CutKind, Drain, Outcome, Undecided};
use super::stop::StopContext;
use crate::runtime::{App, Failure, FailureKind, Remedy, Step};
use crate::source::{Fact, Label};

impl StopContext {
    /// The app that has this outcome, if its code starts no server of its own.
    pub(super) fn app(&self, outcome: Outcome) -> App {
        self.app_with_server(outcome, None)
    }

    /// The app that has this outcome. The help shows code for its kind of server.
    pub(super) fn app_with_server(&self, outcome: Outcome, server: Option<ServerKind>) -> App {
        let signal = &self.signal;
        let failure = match outcome {
            Outcome::Drains(drain) => return draining(drain),
            Outcome::Cuts(cut) => return cutting(&cut, signal, server),
            Outcome::Undecided(undecided) => return undecided_app(undecided),
            Outcome::NoHandler => Failure::new(
                self.with_no_handler,
                format!("nothing in its code handles {signal}"),
                Label::new(
                    self.command,
                    format!("starts {} with no handler for {signal}", self.engine),
                ),
            ),
            Outcome::HandlerDoesNothing(at) => Failure::new(
                FailureKind::Ignores,
                format!("its handler for {signal} neither closes the server nor exits"),
                Label::new(at, "does not stop the app"),
            ),
        };
        App::failing(
            RUNTIME,
            failure,
            Remedy::advice(how_to_drain(signal, server)),
        )
    }
}

/// An app whose handler ends its requests.
fn cutting(cut: &Cut, signal: &str, server: Option<ServerKind>) -> App {
    let (reason, advice) = match (cut.kind, cut.close) {
        (CutKind::Exit, Some(_)) => (
            format!("on {signal} it exits before its server has finished closing"),
            "exit only once the server has closed, here and in any other handler",
        ),
        (CutKind::Exit, None) => (
            format!("its handler for {signal} exits without closing the server"),
            "close the server first, and exit once that is done",
        ),
        (CutKind::DropConnections, _) => (
            format!("on {signal} it closes the connections that are still in use"),
            "leave this out, or do it only after a deadline, and wait for the requests",
        ),
    };
    let label = match cut.kind {
        CutKind::Exit => "exits at once",
        CutKind::DropConnections => "drops every connection",
    };

    let close = cut.close.filter(|close| !cut.at.contains(*close));
    let failure = Failure::new(FailureKind::Cuts, reason, Label::new(cut.at, label))
        .related(close.map(|close| Label::new(close, "starts the drain")));
    let advice = format!("{advice}: {}", close_then_exit(server));
    App::failing(RUNTIME, failure, Remedy::advice(advice))
}

/// The few lines that make an app drain which has no working handler.
fn how_to_drain(signal: &str, server: Option<ServerKind>) -> String {
    match server {
        Some(ServerKind::Nest) => "call `app.enableShutdownHooks()` before `app.listen()`".into(),
        Some(_) => format!(
            "close the server on the signal, and exit once it has drained: \
             process.once('{signal}', () => {})",
            close_then_exit(server)
        ),
        None => format!(
            "handle {signal} with `process.once`: stop taking work, finish what has begun, and exit"
        ),
    }
}

/// The code that drains a server. It has no backticks, since reports mask the operands of what is
/// quoted in them.
fn close_then_exit(server: Option<ServerKind>) -> &'static str {
    match server {
        Some(ServerKind::Http) | None => "server.close(() => process.exit(0))",
        Some(ServerKind::Fastify | ServerKind::Nest) => "app.close().then(() => process.exit(0))",
        Some(ServerKind::Hapi | ServerKind::Bun) => "server.stop().then(() => process.exit(0))",
        Some(ServerKind::Grpc) => "server.tryShutdown(() => process.exit(0))",
    }
}

/// An app that drains, with its sleep before the close as a delay.
fn draining(drain: Drain) -> App {
    // A deadline runs from the signal, so a sleep before the close uses up a part of it.
    let slept = drain.delay.value().unwrap_or(0.0);
    let limit = drain.deadline.map(|seconds| seconds - slept);

    let mut app = App::draining(
        RUNTIME,
        Fact::stated(true, drain.close),
        "drain deadline",
        limit,
    );
    if drain.delay.value() != Some(0.0) {
        app.steps.insert(0, delay_step(drain.delay));
    }
    app
}

/// An app whose outcome is unknown, with a delay of unknown length if it may have one.
fn undecided_app(undecided: Undecided) -> App {
    let mut app = App::undecided(RUNTIME, undecided.why, undecided.at);
    if let Some(timer) = undecided.possible_delay {
        let seconds = Fact::unknown("it cannot be told whether the port stays open", Some(timer));
        app.steps.insert(0, delay_step(seconds));
    }
    app
}

/// The step for a sleep during which the port is still open.
fn delay_step(seconds: Fact<f64>) -> Step {
    Step::delay("sleep before the close", seconds)
}
