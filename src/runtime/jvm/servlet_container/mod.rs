//! Tomcat and Jetty as programs of their own. Whatever framework a WAR is built on, the container
//! that runs it decides what becomes of its requests.

mod jetty;
mod tomcat;

use crate::runtime::{App, Evidence, Tier};
use crate::source::{Fact, Text};
use crate::syntax::range_of;

const RUNTIME: &str = "jvm";

/// Whether the app is deployed into one of these containers.
pub(super) fn runs_app(evidence: &Evidence) -> bool {
    tomcat::is_started(evidence) || jetty::is_started(evidence)
}

/// Describes the container that runs the app, if one does.
pub(super) fn describe(evidence: &Evidence) -> Option<App> {
    if tomcat::is_started(evidence) {
        return Some(tomcat::describe(evidence));
    }
    jetty::is_started(evidence).then(|| jetty::describe(evidence))
}

/// Puts an app's own shutdown behind the drain of its container.
pub(super) fn deploy(mut app: App, container: App) -> App {
    app.steps.retain(|step| step.tier != Tier::Drain);
    // The container takes no more requests by the time that it stops the app.
    for step in &mut app.steps {
        step.keeps_serving = false;
    }

    App {
        graceful: container.graceful,
        drain_timeout: container.drain_timeout,
        failure: container.failure,
        drain_remedy: container.drain_remedy,
        unknown: container.unknown,
        steps: [container.steps, app.steps].concat(),
        ..app
    }
}

/// Reads the seconds from `NAME=MILLISECONDS`, in quotes or not, if a config file has that.
fn milliseconds_in(evidence: &Evidence, config: &Text, name: &str) -> Option<Fact<f64>> {
    let is_comment = |line: &str| line.starts_with('#') || line.starts_with("<!--");
    let mut lines = config.lines().filter(|line| !is_comment(line.trim_start()));
    let (_, rest) = lines.find_map(|line| line.split_once(name))?;

    let rest = rest.trim_start_matches([' ', '=', '"', '\'']);
    let value = rest.split([' ', '"', '\'']).next().unwrap_or_default();
    let locator = evidence.context.store.locator(config);
    let at = locator.span(range_of(value, config));
    Some(match value.parse::<u32>() {
        Ok(milliseconds) => Fact::stated(f64::from(milliseconds) / 1e3, at),
        Err(_) => Fact::unknown(format!("its `{name}` is not a plain number"), Some(at)),
    })
}
