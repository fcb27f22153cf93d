//! How an app shuts down that has no framework that we model. The JVM runs its hooks and exits, so
//! a server that the app starts itself drains only if a hook waits for it.

use super::code::{Code, Mark, Moment, OwnServer, ServerKind, StopCall, Wait};
use super::embedded;
use super::steps::{self, HookSteps};
use crate::runtime::{App, Evidence, Failure, FailureKind, Remedy, Tier};
use crate::source::{Fact, Label, Phrase};

pub(super) const RUNTIME: &str = "jvm";

/// The limit that the advice sets, in seconds. It leaves room in the default grace period of 30.
const SUGGESTED_LIMIT: f64 = 15.0;

/// Frameworks that start a server themselves, beside which the app's own is likely a side port.
const OTHER_FRAMEWORKS: &[&str] = &[
    "camel-*",
    "dropwizard-*",
    "helidon-*",
    "jooby*",
    "ktor-server-*",
    "micronaut-*",
    "ratpack-*",
];

/// Libraries that may start another server than the one in the app's code, or see to its shutdown.
const OTHER_LIBRARIES: &[&str] = &[
    "akka-*",
    "armeria*",
    "grizzly-*",
    "guice*",
    "http4k-*",
    "javalin*",
    "jersey-container-*",
    "jetty-*",
    "pekko-*",
    "reactor-netty*",
    "spark-core",
    "spring-*",
    "tomcat-*",
    "undertow-*",
    "vertx-*",
];

pub(super) fn describe(evidence: &Evidence) -> App {
    let code = evidence.code;
    let not_modelled = |patterns| {
        let library = evidence.classpath.find(patterns)?;
        let why = format!("what it does with `{}` is not modelled", library.artifact);
        let app = App::undecided(RUNTIME, why, Some(library.at));
        Some(with_any_hooks(app, code))
    };
    let with_library = not_modelled(OTHER_FRAMEWORKS)
        .or_else(|| embedded::describe(evidence))
        .or_else(|| not_modelled(OTHER_LIBRARIES));
    if let Some(app) = with_library {
        return app;
    }

    match code.servers[..] {
        [server] => of_server(server, code),
        [] if code.is_empty() => App::undecided(RUNTIME, "its source is not here", None),
        [] => undecided("it starts no server that gracelint knows", code),
        _ => undecided("it starts several servers", code),
    }
}

/// An app whose server may or may not drain. `why` is a clause.
pub(super) fn undecided(why: impl Into<Phrase>, code: &Code) -> App {
    let at = code.servers.first().map(|server| server.at);
    with_any_hooks(App::undecided(RUNTIME, why, at), code)
}

/// Adds the steps of the app's hooks where it is not known when its server stops. A sleep is then
/// taken for the delay that it is usually meant as.
fn with_any_hooks(mut app: App, code: &Code) -> App {
    for mut step in steps::of_hooks(code) {
        step.keeps_serving = step.tier == Tier::Certain;
        app.steps.push(step);
    }
    app
}

/// Describes an app that starts just this server.
fn of_server(server: OwnServer, code: &Code) -> App {
    let mut calls = code
        .waits
        .iter()
        .filter(|wait| wait.stop.is_some() && matches!(wait.moment, Moment::Hook(_)));
    let Some(first) = calls.next() else {
        if code.uses(Mark::CustomShutdownHook) || server.is_handed_on || server.has_stop_call {
            return undecided(
                "it is not clear whether a shutdown hook stops its server",
                code,
            );
        }
        let label = Label::new(server.at, "is never stopped");
        return cutting(server, "no shutdown hook waits for its server", label);
    };

    let then_waits = calls.find(|wait| wait.stop == Some(StopCall::GrpcAwait));
    let (app, stop_call) = match (first.stop, then_waits) {
        (Some(StopCall::JdkStop), _) => (waiting(server, first), first),
        (Some(StopCall::GrpcShutdown), Some(wait)) => (waiting(server, wait), wait),
        (Some(StopCall::GrpcShutdown), None) if !may_be_kept_alive(server, first, code) => {
            let reason = "its shutdown hook does not wait for the server, and the JVM exits when \
                          its hooks return";
            (
                cutting(server, reason, Label::new(first.at, "returns at once")),
                first,
            )
        }
        (Some(StopCall::GrpcShutdownNow), _) if first.is_proven => {
            let label = Label::new(first.at, "cancels every call");
            (
                cutting(server, "its shutdown hook cancels them", label),
                first,
            )
        }
        _ => return undecided("its shutdown hook has a shape that is not modelled", code),
    };

    App {
        steps: HookSteps::split(&code.waits, Some(stop_call)).around(app.steps.clone()),
        ..app
    }
}

/// Whether something may hold the JVM up after `stop`, and so give the calls time to finish.
fn may_be_kept_alive(server: OwnServer, stop: &Wait, code: &Code) -> bool {
    let is_in_other_hook =
        |wait: &Wait| matches!(wait.moment, Moment::Hook(_)) && wait.moment != stop.moment;
    let mut later = code
        .waits
        .iter()
        .skip_while(|wait| !std::ptr::eq(*wait, stop));

    server.is_handed_on
        || code.waits.iter().any(is_in_other_hook)
        || later.any(|wait| wait.moment == stop.moment && wait.stop.is_none())
}

/// Describes an app whose hook waits for its server in `wait`.
fn waiting(server: OwnServer, wait: &Wait) -> App {
    if wait.seconds.value() == Some(0.0) {
        let label = Label::new(wait.at, "waits for no time");
        return cutting(server, "its shutdown hook gives them no time", label);
    }

    let step = "wait for the server in the shutdown hook";
    App::draining(
        RUNTIME,
        Fact::stated(true, wait.at),
        step,
        wait.seconds.clone(),
    )
}

fn cutting(server: OwnServer, reason: &'static str, primary: Label) -> App {
    let call = match server.kind {
        ServerKind::Jdk => format!("server.stop({SUGGESTED_LIMIT})"),
        ServerKind::Grpc => {
            format!("server.shutdown().awaitTermination({SUGGESTED_LIMIT}, TimeUnit.SECONDS)")
        }
    };
    let remedy = Remedy {
        adds: SUGGESTED_LIMIT,
        ..Remedy::advice(format!(
            "call `{call}` inside a thread that is given to `Runtime.getRuntime().addShutdownHook`"
        ))
    };
    App::failing(
        RUNTIME,
        Failure::new(FailureKind::Cuts, reason, primary),
        remedy,
    )
}
