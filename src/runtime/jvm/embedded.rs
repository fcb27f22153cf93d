//! How an app shuts down that embeds one of the servers in [`LIBRARIES`].

use super::code::{
    ADVISED_LIMIT, Code, Embedded, LIBRARIES, Library, Mark, Moment, Releases, StopCall, Wait,
};
use super::plain::{RUNTIME, undecided};
use super::steps::HookSteps;
use crate::build::Classpath;
use crate::runtime::{App, Evidence, Failure, FailureKind, Remedy};
use crate::source::{Fact, Label};

/// The servers that other libraries are built on, and that an app then sets up for them.
const ENGINES: [&str; 2] = ["Jetty", "Undertow"];

/// Describes the app if its code creates such a server.
pub(super) fn describe(evidence: &Evidence) -> Option<App> {
    let code = evidence.code;
    let servers = code.embedded_servers(evidence.context.store);
    let (server, others) = servers.split_first()?;

    let is_engine = |other: &Embedded| ENGINES.contains(&other.library.name);
    if !code.servers.is_empty() || !others.iter().all(is_engine) {
        return Some(undecided("it starts several servers", code));
    }
    Some(of_server(server, evidence))
}

fn of_server(server: &Embedded, evidence: &Evidence) -> App {
    let (code, store) = (evidence.code, evidence.context.store);
    let name = server.library.name;
    let unclear = || undecided(format!("it is not clear how it stops {name}"), code);
    if code.mentions(store, server.library.unread_words) {
        return unclear();
    }

    let release = row_of_release(server.library, &evidence.classpath);
    if server.own_hook.is_none() && !code.uses(Mark::CustomShutdownHook) {
        // An app that sets a limit counts on a hook, which may be in a library.
        if server.limit.is_some() {
            return unclear();
        }
        let label = Label::new(server.created_at, "is never drained");
        let reason = format!("no shutdown hook waits for {name}");
        return cutting(release.unwrap_or(server.library), reason, label);
    }

    let Some(library) = release else {
        return undecided(format!("its version of {name} is not known"), code);
    };
    let default = Fact::default_of(library.default_limit, name, Some(server.created_at));
    let limit = server.limit.clone().unwrap_or(default);
    let lacks_counter = library
        .counter
        .is_some_and(|class| !code.mentions(store, &[class]));

    if lacks_counter || limit.value() == Some(0.0) {
        // The wait in a hook may be a drain of the app's own making.
        if code.waits.iter().any(is_own_wait_in_hook) {
            return unclear();
        }
        let label = Label::new(server.created_at, "is not set up to drain");
        let reason = format!("{name} closes its connections as soon as it is stopped");
        return cutting(library, reason, label);
    }

    let limit = limit.and_then(|seconds| {
        if seconds > library.longest_plain_limit {
            return Err("its config may cut it short");
        }
        Ok(seconds)
    });
    draining(server, limit, code).unwrap_or_else(unclear)
}

/// The row for the app's version of a library.
fn row_of_release(library: &Library, classpath: &Classpath) -> Option<&'static Library> {
    let covers = |releases: &Releases| {
        let artifact = classpath.find(releases.artifacts);
        let version = artifact.and_then(|artifact| classpath.version_of(artifact, "jetty-bom"));
        version.is_some_and(|version| {
            version.at_least(&[releases.majors.start]) && !version.at_least(&[releases.majors.end])
        })
    };
    let mut rows = LIBRARIES.iter().filter(|row| row.name == library.name);
    rows.find(|row| row.releases.as_ref().is_none_or(covers))
}

fn is_own_wait_in_hook(wait: &Wait) -> bool {
    matches!(wait.moment, Moment::Hook(_)) && wait.stop.is_none()
}

/// Describes a server that waits for `limit` when it is stopped, if a hook is seen to stop it.
fn draining(server: &Embedded, limit: Fact<f64>, code: &Code) -> Option<App> {
    let mut waits = code.waits.iter();
    let stop_call = match server.own_hook {
        // The library's own hook does not wait for any other.
        Some(_) => None,
        None => waits.find(|wait| wait.stop == Some(StopCall::LibraryStop)),
    };
    let stopped_at = server.own_hook.or(stop_call.map(|call| call.at))?;

    let graceful = Fact::stated(true, stopped_at);
    let app = App::draining(RUNTIME, graceful, "stop timeout", limit);
    Some(App {
        steps: HookSteps::split(&code.waits, stop_call).around(app.steps.clone()),
        ..app
    })
}

fn cutting(library: &Library, reason: String, primary: Label) -> App {
    let remedy = Remedy {
        adds: ADVISED_LIMIT,
        ..Remedy::advice(library.advice)
    };
    let failure = Failure::new(FailureKind::Cuts, reason, primary);
    App::failing(RUNTIME, failure, remedy)
}
