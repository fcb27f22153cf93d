//! Puts an outcome into the terms that all runtimes share, with the words for each fault.

use super::fault::Fault;
use super::{Drains, Fails, Outcome};
use crate::runtime::go::RUNTIME;
use crate::runtime::go::plan::Serving;
use crate::runtime::{App, Failure, FailureKind, Remedy, Step};
use crate::source::{Fact, Label, Span};

/// The first half of every repair that adds a handler.
const CATCH_THE_SIGNAL: &str = "catch the signal with \
    \"stop, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM)\"";

/// The repair for a drain that runs beside a `main` that does not wait for it.
const WAIT_FOR_THE_DRAIN: &str = "make `main` wait until the drain has returned: drain in `main` \
    and serve in a goroutine, or close a channel after the drain and end `main` with `<-done`";

/// The app that has an outcome on its stop signal, which is given without `SIG`.
pub(in crate::runtime::go) fn app_with(outcome: Outcome, signal: &str) -> App {
    let (mut app, delay) = match outcome {
        Outcome::Drains(Drains {
            at,
            delay,
            limit,
            tier,
            ..
        }) => {
            let graceful = Fact::stated(true, at);
            let mut app = App::draining(RUNTIME, graceful, "shutdown timeout", limit);
            for step in &mut app.steps {
                step.tier = tier;
            }
            (app, delay)
        }
        Outcome::Fails(Fails {
            fault,
            server,
            delay,
            ..
        }) => {
            let failure = failure(fault, server, signal);
            (App::failing(RUNTIME, failure, remedy(fault, server)), delay)
        }
        Outcome::Unknown {
            why,
            at,
            possible_delay,
        } => {
            let unknown =
                |sleep| Fact::unknown("it cannot be told whether the port stays open", Some(sleep));
            (
                App::undecided(RUNTIME, why, at),
                possible_delay.map(unknown),
            )
        }
    };

    if let Some(delay) = delay {
        let step = Step::delay("sleep before the shutdown", delay);
        app.steps.insert(0, step);
    }
    app
}

/// Says how a server fails on the stop signal, which is given without `SIG`.
fn failure(fault: Fault, server: Serving, signal: &str) -> Failure {
    let cuts = |reason: String, at: Span, label: &'static str| {
        Failure::new(FailureKind::Cuts, reason, Label::new(at, label))
    };
    let serves = [Label::new(server.at, "serves here")];
    let starts_drain = |drain| [Label::new(drain, "the drain starts here")];

    match fault {
        Fault::NoHandler => {
            let reason = format!("nothing in its code handles SIG{signal}, so Go exits at once");
            cuts(reason, server.at, "serves until the signal kills it")
        }
        Fault::InterruptOnly { handler } => {
            let reason = "its handler is for SIGINT, and on SIGTERM Go exits at once";
            cuts(reason.into(), handler, "SIGTERM is not among these signals").related(serves)
        }
        Fault::OtherStopSignal { handler } => {
            let reason = format!("its handler is for SIGTERM, and on SIG{signal} Go exits at once");
            let label = Label::new(handler, format!("SIG{signal} is not among these signals"));
            Failure::new(FailureKind::WrongSignal, reason, label)
        }
        Fault::LateHandler { handler } => {
            let reason = "it never installs its signal handler, since it starts to serve first";
            cuts(reason.into(), server.at, "does not return while it serves")
                .related([Label::new(handler, "never reached")])
        }
        Fault::NeverActedOn { handler } => {
            let reason = format!("it catches SIG{signal}, and nothing waits for it");
            let label = Label::new(handler, "catches the signal");
            Failure::new(FailureKind::Ignores, reason, label).related(serves)
        }
        Fault::NoDrain { handler, exit } => {
            let reason = format!("it catches SIG{signal}, and then exits without a drain");
            cuts(reason, server.at, "never shut down")
                .related([Label::new(handler, "catches the signal")])
                .related(exit.map(|exit| Label::new(exit, "exits here")))
        }
        Fault::HardClose { close } => {
            let reason = "its handler closes the server's connections";
            cuts(reason.into(), close, "does not wait for requests")
        }
        Fault::ExpiredDeadline { drain } => {
            let reason = "the context of its drain has ended by then, so the drain does not wait";
            cuts(reason.into(), drain, "returns at once")
        }
        Fault::MainReturns { serve, drain } => {
            let reason = "`main` returns at the start of the drain, and the process ends with it";
            cuts(reason.into(), serve, "returns as soon as the drain starts")
                .related(starts_drain(drain))
        }
        Fault::FatalError { exit, drain } => {
            let reason =
                "it exits when the serving call returns, which is at the start of the drain";
            cuts(reason.into(), exit, "ends the process").related(starts_drain(drain))
        }
        Fault::DrainNotAwaited { exit, drain } => {
            let reason = "it exits without waiting for the goroutine that drains";
            cuts(reason.into(), drain, "nothing waits for this")
                .related(exit.map(|exit| Label::new(exit, "exits here")))
        }
    }
}

/// Says how to repair a fault, in the terms of the kind of server that has it.
fn remedy(fault: Fault, server: Serving) -> Remedy {
    let recipe = server.kind.recipe;
    Remedy::advice(match fault {
        Fault::NoHandler | Fault::LateHandler { .. } => format!("{CATCH_THE_SIGNAL}; {recipe}"),
        Fault::NeverActedOn { .. } | Fault::NoDrain { .. } | Fault::HardClose { .. } => {
            format!("with a context `stop` that the signal cancels, {recipe}")
        }
        Fault::InterruptOnly { .. } => "add `syscall.SIGTERM` to these signals".into(),
        Fault::OtherStopSignal { .. } => "write \"STOPSIGNAL SIGTERM\" in the Dockerfile".into(),
        Fault::ExpiredDeadline { .. } => "make the context right before the drain, with \
            \"context.WithTimeout(context.Background(), 15*time.Second)\", and not from the one \
            that the signal cancels"
            .into(),
        Fault::FatalError { .. } => format!(
            "exit only if \"!errors.Is(err, http.ErrServerClosed)\", and {WAIT_FOR_THE_DRAIN}"
        ),
        Fault::MainReturns { .. } | Fault::DrainNotAwaited { .. } => WAIT_FOR_THE_DRAIN.into(),
    })
}
