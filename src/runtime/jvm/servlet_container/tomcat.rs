//! Tomcat, which takes no more requests on SIGTERM, and gives those in a servlet a short while.

use super::{RUNTIME, milliseconds_in};
use crate::image::launch::Process;
use crate::runtime::{App, Evidence, Step, Tier};
use crate::source::{Fact, Span, paths};
use crate::syntax::image_name::ImageName;

/// The attribute of a context that limits the wait for a servlet.
const UNLOAD_DELAY: &str = "unloadDelay";
/// Its default, in seconds.
const DEFAULT_UNLOAD_DELAY: f64 = 2.0;

/// The attribute of a service that limits an earlier wait for its connections. It is 0 by default.
const GRACEFUL_STOP: &str = "gracefulStopAwaitMillis";

/// Where the official image has Tomcat.
const DEFAULT_HOME: &str = "/usr/local/tomcat";

/// Whether the container runs Tomcat. If its command is not known, a WAR on an image that is named
/// after Tomcat shows that.
pub(super) fn is_started(evidence: &Evidence) -> bool {
    if let Some(process) = evidence.process() {
        return process.name() == "catalina.sh";
    }
    let build = evidence.module.and_then(|module| module.jvm.as_ref());
    let base = ImageName::new(&evidence.files.image.base.name);
    build.is_some_and(|build| build.is_war) && base.last_name().contains("tomcat")
}

pub(super) fn describe(evidence: &Evidence) -> App {
    let base = &evidence.files.image.base;
    let at = evidence.process().map_or(base.name.span, Process::span);

    let unload_delay = in_war(evidence)
        .or_else(|| in_config(evidence, "context.xml", UNLOAD_DELAY))
        .or_else(|| in_config(evidence, "server.xml", UNLOAD_DELAY))
        .unwrap_or_else(|| default_unload_delay(evidence, at));
    let graceful = Fact::default_of(true, "Tomcat", Some(at));
    let mut app = App::draining(RUNTIME, graceful, UNLOAD_DELAY, unload_delay);

    if let Some(wait) = in_config(evidence, "server.xml", GRACEFUL_STOP) {
        app.steps
            .insert(0, Step::new(GRACEFUL_STOP, Tier::Drain, wait));
    }
    app
}

/// The delay in the WAR's own context, which beats that in Tomcat's config.
fn in_war(evidence: &Evidence) -> Option<Fact<f64>> {
    let store = evidence.context.store;
    let folder = paths::join(evidence.module?.folder, "src/main/webapp/META-INF");
    let context = store.whole(store.find_in(&folder, "context.xml")?);
    milliseconds_in(evidence, &context, UNLOAD_DELAY)
}

/// An attribute in one of Tomcat's config files, or in a RUN that may write it there.
fn in_config(evidence: &Evidence, file: &str, attribute: &str) -> Option<Fact<f64>> {
    let mut scripts = evidence.files.run_scripts();
    if let Some(script) = scripts.find(|script| script.contains(attribute)) {
        return Some(Fact::unknown("a command sets it", Some(script.span)));
    }

    let variables = evidence.environment();
    let home = variables
        .value("CATALINA_BASE")
        .or(variables.value("CATALINA_HOME"));
    let home = home.map_or(DEFAULT_HOME, |home| home.as_str());
    // The official image starts in that folder, so a Dockerfile may copy to a relative path.
    let config = evidence
        .read(&format!("{home}/conf/{file}"))
        .or_else(|| evidence.read(&format!("conf/{file}")))?;
    milliseconds_in(evidence, &config, attribute)
}

fn default_unload_delay(evidence: &Evidence, at: Span) -> Fact<f64> {
    if evidence.files.image.base.is_known() {
        Fact::default_of(DEFAULT_UNLOAD_DELAY, "Tomcat", Some(at))
    } else {
        let why = "its config comes from a base image that is not known";
        Fact::unknown(why, Some(at))
    }
}
