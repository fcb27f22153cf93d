//! A gRPC server, which drains if a handler calls `server.stop(grace)` and the process outlives
//! that.

use super::draining::draining_within;
use super::effects::{self, Effect, EffectKind};
use super::handling::Handling;
use super::plain;
use crate::image::launch::Process;
use crate::runtime::python::RUNTIME;
use crate::runtime::python::code::{Site, Value, seconds_of};
use crate::runtime::{App, Failure, FailureKind, Remedy, Step};
use crate::scan::{Kind, Role};
use crate::source::Fact;

/// The grace that the help suggests, in seconds.
const ADVISED_GRACE: f64 = 20.0;

/// Describes the server that a call starts.
pub(super) fn describe(start: Site, process: &Process, handling: &Handling) -> App {
    if let Handling::Registered(registration) = handling
        && let Some(effects) = effects::of_registration(*registration)
        && let Some(app) = describe_stop(start, process, &effects)
    {
        return app;
    }

    let server = if start.is_awaited() {
        plain::ASYNC_GRPC
    } else {
        plain::GRPC
    };
    let server = server.started_at(start);
    server.describe(start.code.evidence, process, handling)
}

/// Describes a handler that surely stops the server once. Gives `None` for any other.
fn describe_stop(start: Site, process: &Process, effects: &[Effect]) -> Option<App> {
    let position = effects.iter().position(|effect| stops(effect, start))?;
    let (before, rest) = effects.split_at_checked(position)?;
    let (stop, after) = rest.split_first()?;

    let may_exit_first = before.iter().any(|effect| effect.kind == EffectKind::Exit);
    if !stop.is_certain || may_exit_first || after.iter().any(|effect| stops(effect, start)) {
        return None;
    }

    let grace = stop.site.argument(0, "grace")?.value();
    if matches!(grace.get(), Some(Value::None | Value::Number(0.0))) {
        // A wait before it may be the app's own drain.
        return before.is_empty().then(|| cancels_calls(stop.site));
    }

    let grace = seconds_of(grace);
    if !outlives_drain(start, stop.site, after, grace.value()) {
        return None;
    }

    let graceful = Fact::stated(true, stop.site.name_span());
    let mut app = draining_within(process, graceful, "grace of `server.stop`", grace);
    let sleeps = before
        .iter()
        .filter(|effect| effect.kind == EffectKind::Sleep);
    app.steps.splice(0..0, sleeps.map(delay));
    Some(app)
}

/// Whether a step calls `stop` on the server that `start` starts. A parameter or an attribute of
/// the same name is taken to be that server.
fn stops(effect: &Effect, start: Site) -> bool {
    let server_name = |call: Site| Some(call.node.receiver()?.name().to_owned());
    let call = effect.site;
    call.node.is(Kind::Call)
        && call.node.name() == "stop"
        && server_name(call) == server_name(start)
}

/// Whether the process lives until the drain ends. `stop` itself only begins it.
fn outlives_drain(start: Site, stop: Site, after: &[Effect], grace: Option<f64>) -> bool {
    if stop.is_awaited() {
        return true;
    }

    for effect in after {
        if effect.kind == EffectKind::Exit {
            return false;
        }
        if effect.is_certain && waits_for(effect.site, stop, grace) {
            return true;
        }
    }

    // The handler returns to a main thread, which has to be waiting for the server.
    let mut calls = start.at(start.node.file()).all(Kind::Call);
    calls.any(|call| call.node.name() == "wait_for_termination" && waits_for(call, stop, grace))
}

/// Whether a call waits for the server's end, or for the event that `stop` returns, for at least
/// the grace.
fn waits_for(call: Site, stop: Site, grace: Option<f64>) -> bool {
    let waited = call.part(Role::Receiver).and_then(Site::construction);
    let is_wait = match call.node.name() {
        "wait" => waited.is_some_and(|waited| waited.node == stop.node),
        name => name == "wait_for_termination",
    };

    let is_long_enough = call.argument(0, "timeout").is_none_or(|timeout| {
        let both = timeout.seconds().value().zip(grace);
        both.is_some_and(|(timeout, grace)| timeout >= grace)
    });
    is_wait && is_long_enough
}

/// The server's own threads go on serving while the handler sleeps.
fn delay(sleep: &Effect) -> Step {
    let seconds = match sleep.site.argument(0, "delay") {
        Some(argument) if sleep.is_certain => argument.seconds(),
        _ => Fact::unknown("its code decides that", Some(sleep.site.span())),
    };
    Step::delay("sleep in the handler", seconds)
}

fn cancels_calls(stop: Site) -> App {
    let label = stop.label("cancels the running calls");
    let reason = "its handler stops the gRPC server with no grace";
    let remedy = Remedy {
        adds: ADVISED_GRACE,
        ..Remedy::advice(format!(
            "give the calls time to finish, with `server.stop(grace={ADVISED_GRACE})`, and wait \
             for that before the process exits"
        ))
    };
    App::failing(
        RUNTIME,
        Failure::new(FailureKind::Cuts, reason, label),
        remedy,
    )
}
