//! How a Micronaut app shuts down. From its `GracefulShutdownConfiguration`.

mod loading;

use super::config::{Config, files};
use super::steps;
use crate::build::Version;
use crate::runtime::{App, Evidence, Remedy};
use crate::source::{Fact, Span};
use crate::syntax::duration;

const RUNTIME: &str = "micronaut";
const ENABLED: &str = "micronaut.lifecycle.graceful-shutdown.enabled";
const GRACE_PERIOD: &str = "micronaut.lifecycle.graceful-shutdown.grace-period";

/// The default of [`GRACE_PERIOD`], in seconds.
const DEFAULT_GRACE_PERIOD: f64 = 15.0;
/// The first Micronaut that can drain.
const DRAIN_SINCE: [u32; 2] = [4, 9];
/// The first Micronaut whose default has not been recorded.
const UNRECORDED_SINCE: [u32; 1] = [5];

const GRADLE_PLUGINS: [&str; 2] = [
    "io.micronaut.application",
    "io.micronaut.minimal.application",
];
/// The parents and BOMs whose version is Micronaut's.
const PLATFORMS: [&str; 3] = ["micronaut-parent", "micronaut-platform", "micronaut-bom"];

/// Describes the app if its build shows Micronaut's HTTP server.
pub(crate) fn describe(evidence: &Evidence) -> Option<App> {
    let server_at = netty_server(evidence)?;
    if is_only_a_library(evidence) {
        return None;
    }
    let (config, doubt) = loading::load(evidence);
    let version = version(evidence);

    let mut app = drain(&config, version.as_ref(), server_at);
    app.steps.extend(steps::of_lazy_beans(evidence.code));
    app.steps.extend(steps::of_hooks(evidence.code));
    Some(App {
        version,
        doubt,
        has_selectable_config: loading::other_source(evidence).is_some()
            || files::any_mentions(evidence, "graceful"),
        ..app
    })
}

/// Whether neither a command nor the code starts Micronaut. A client library often has the server
/// among its dependencies, and a name much like that of the image that it calls.
fn is_only_a_library(evidence: &Evidence) -> bool {
    let (code, store) = (evidence.code, evidence.context.store);
    evidence.process().is_none()
        && !code.is_empty()
        && !code.mentions(
            store,
            &["runtime.Micronaut", "Micronaut.run", "Micronaut.build"],
        )
}

/// Finds what brings the Netty server: a dependency, or the runtime that Gradle's plugin is given.
fn netty_server(evidence: &Evidence) -> Option<Span> {
    if let Some(server) = evidence.classpath.find(&["micronaut-http-server-netty"]) {
        return Some(server.at);
    }

    let module = evidence.module?;
    let plugin = module.jvm.as_ref()?.plugin(&GRADLE_PLUGINS)?;
    let mut lines = evidence.context.store.text(module.file).lines();
    let names_netty = lines.any(|line| {
        let mut words = line.split(|character: char| !character.is_alphanumeric());
        line.trim_start().starts_with("runtime")
            && words.any(|word| word == "netty")
            && !line.contains(':')
    });
    names_netty.then_some(plugin.at)
}

fn version(evidence: &Evidence) -> Option<Version> {
    let build = evidence.module?.jvm.as_ref()?;
    let of_platform = build
        .boms
        .iter()
        .filter(|bom| PLATFORMS.contains(&bom.artifact.as_str()))
        .filter_map(|bom| bom.version.as_ref());
    of_platform
        .chain(build.properties.get("micronautVersion"))
        .find_map(|written| Version::parse(written))
}

/// Works out what the server does with the requests in flight.
fn drain(config: &Config, version: Option<&Version>, server_at: Span) -> App {
    let off_by_default = Fact::default_of(false, "Micronaut", Some(server_at));
    if version.is_some_and(|version| !version.at_least(&DRAIN_SINCE)) {
        let advice = format!(
            "upgrade to Micronaut 4.9 or later, which is the first that can drain, and set `{ENABLED}=true`"
        );
        return without_drain(off_by_default, Remedy::advice(advice));
    }

    let graceful = match config.flag(ENABLED) {
        Some(stated) => stated,
        None if version.is_some_and(|version| version.at_least(&UNRECORDED_SINCE)) => {
            Fact::unknown(
                "the default of this Micronaut is not known",
                Some(server_at),
            )
        }
        None => off_by_default,
    };
    let limit = config
        .fact(GRACE_PERIOD, duration::spring)
        .unwrap_or_else(|| Fact::default_of(DEFAULT_GRACE_PERIOD, "Micronaut", Some(server_at)));

    if let Fact::Unknown { why, at } = graceful {
        return App::undecided(RUNTIME, why, at);
    }
    if graceful.value() == Some(true) {
        return App::draining(RUNTIME, graceful, "graceful shutdown", limit);
    }

    let mut remedy = Remedy {
        advice: format!("set `{ENABLED}=true`"),
        changes: config.change_to(ENABLED, "true", &graceful),
        adds: limit.value().unwrap_or(DEFAULT_GRACE_PERIOD),
    };
    // An older version would ignore the setting, and the finding would go away for nothing.
    if version.is_none() {
        remedy.advice += ", which needs Micronaut 4.9";
        remedy.changes.clear();
    }
    without_drain(graceful, remedy)
}

fn without_drain(graceful: Fact<bool>, drain_remedy: Remedy) -> App {
    App {
        drain_timeout: Fact::unknown("it does not drain", graceful.span()),
        graceful,
        drain_remedy,
        ..App::new(RUNTIME)
    }
}
