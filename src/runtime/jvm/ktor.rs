//! How a Ktor app on Netty or CIO shuts down.
//!
//! On Netty, Ktor does not count its requests. They have the time that Netty's acceptor takes to stop, since
//! the workers close every connection as soon as their own turn comes.

use super::code::Mark;
use super::config::files;
use super::steps;
use crate::build::{Dependency, Version};
use crate::runtime::{App, Evidence};
use crate::source::{Fact, Label, Span, paths};

const RUNTIME: &str = "ktor";
const NETTY: &str = "ktor-server-netty*";
const GRACE_PERIOD: &str = "shutdownGracePeriod";
/// The default of [`GRACE_PERIOD`], in seconds.
const DEFAULT_GRACE_PERIOD: f64 = 1.0;

/// The event that Ktor raises before it stops the engine.
const STOP_EVENT: &str = "ApplicationStopPreparing";

/// What shows that an app turns Ktor's hook off. A further hook of the app's own only runs beside it.
const OWN_SHUTDOWN_WORDS: [&str; 2] = ["engine.ShutdownHook", "misc.Signal"];

/// The oldest Ktor that is known to add a hook however it is started.
const RECORDED_SINCE: [u32; 2] = [2, 3];
/// The first Ktor whose acceptor stops without a grace period.
const CUTS_SINCE: [u32; 3] = [3, 3, 1];
/// The first Ktor that is newer than any that has been recorded.
const UNRECORDED_SINCE: [u32; 2] = [3, 7];

/// Describes the app if it depends on one of those engines.
pub(super) fn describe(evidence: &Evidence) -> Option<App> {
    let engine = engine(evidence)?;
    let version = version(evidence, engine);

    let mut app = drain(evidence, version.as_ref(), engine);
    app.steps.extend(steps::of_hooks(evidence.code));
    Some(App { version, ..app })
}

/// Returns the engine that the app runs on. Where a library brings Netty too, the code shows that.
fn engine<'a>(evidence: &Evidence<'a>) -> Option<&'a Dependency> {
    let netty = evidence.classpath.find(&[NETTY]);
    let cio = evidence.classpath.find(&["ktor-server-cio*"]);
    if netty.is_none() || cio.is_none() {
        return netty.or(cio);
    }

    let imports = |package| evidence.code.mentions(evidence.context.store, &[package]);
    match (imports("ktor.server.netty"), imports("ktor.server.cio")) {
        (true, false) => netty,
        (false, true) => cio,
        _ => None,
    }
}

/// Returns the version of the engine, or else that of Ktor's Gradle plugin, which brings the BOM.
fn version(evidence: &Evidence, engine: &Dependency) -> Option<Version> {
    if let Some(version) = evidence.classpath.version_of(engine, "ktor-bom") {
        return Some(version);
    }
    let plugin = evidence.module?.jvm.as_ref()?.plugin(&["io.ktor.plugin"])?;
    Version::parse(plugin.version.as_ref()?)
}

/// Works out what the server does with the requests in flight.
fn drain(evidence: &Evidence, version: Option<&Version>, engine: &Dependency) -> App {
    let engine_at = engine.at;
    let undecided = |why| App::undecided(RUNTIME, why, Some(engine_at));
    let Some(version) = version else {
        return undecided("the Ktor version is not known");
    };
    if !version.at_least(&RECORDED_SINCE) || version.at_least(&UNRECORDED_SINCE) {
        return undecided("this version of Ktor is not modelled");
    }
    // Arrow's SuspendApp replaces Ktor's hook with one that waits first.
    let store = evidence.context.store;
    if evidence.code.mentions(store, &OWN_SHUTDOWN_WORDS)
        || evidence.code.acts_on(store, STOP_EVENT)
        || evidence.classpath.has(&["suspendapp*"])
    {
        return undecided("it takes a hand in Ktor's shutdown");
    }

    if version.at_least(&CUTS_SINCE) && paths::wildcard(NETTY, &engine.artifact) {
        return cutting(engine_at);
    }
    let graceful = Fact::default_of(true, "Ktor", Some(engine_at));
    App::draining(
        RUNTIME,
        graceful,
        "Ktor's grace period",
        limit(evidence, engine_at),
    )
}

/// Returns the grace period. One that the app sets may be in HOCON, which we do not read.
fn limit(evidence: &Evidence, engine_at: Span) -> Fact<f64> {
    let in_code = evidence.code.first_use(Mark::KtorGracePeriod);
    if in_code.is_some() || files::any_mentions(evidence, GRACE_PERIOD) {
        return Fact::unknown(format!("its `{GRACE_PERIOD}` is not read"), in_code);
    }
    let own_hook = evidence.code.first_use(Mark::CustomShutdownHook);
    if own_hook.is_some() && evidence.code.mentions(evidence.context.store, &[".stop("]) {
        return Fact::unknown("its own hook may stop the engine first", own_hook);
    }
    Fact::default_of(DEFAULT_GRACE_PERIOD, "Ktor", Some(engine_at))
}

fn cutting(engine_at: Span) -> App {
    let reason = format!(
        "from 3.3.1, Ktor's Netty engine closes every connection at once, whatever \
         `{GRACE_PERIOD}` says"
    );
    let advice = "wait for the requests before the engine stops, as with \
                  `monitor.subscribe(ApplicationStopPreparing) { Thread.sleep(10_000) }`, and \
                  leave room for that in the grace period";
    App::cutting(RUNTIME, reason, Label::new(engine_at, "no drain"), advice)
}
