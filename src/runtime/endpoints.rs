//! What an app answers on the URLs that probes and hooks call.

use crate::source::{Label, Span, UNKNOWN};

/// The URLs that an app's framework serves for it.
#[derive(Default)]
pub(crate) struct Endpoints {
    /// The port that takes traffic.
    pub port: Option<i64>,
    /// What precedes the paths of the app's own handlers.
    pub context_path: String,
    pub health: Vec<Health>,
    /// Whether those URLs are served only if a library that we cannot see into brings them.
    pub health_is_assumed: bool,
    pub shutdown: Option<ShutdownEndpoint>,
    /// The paths of other endpoints that are not exposed.
    pub hidden: Vec<String>,
    pub loopback: Vec<LoopbackPort>,
    /// Set if the app is known to have no health URLs but those in `health`.
    pub complete: Option<CompleteList>,
    /// The path of a health URL in older versions, if a probe names it and nothing can answer it.
    pub retired: Option<RetiredPath>,
    /// The store that the app's own code calls to answer the liveness probe.
    pub behind_own_liveness: Option<OwnLivenessCheck>,
}

/// A path that a framework served in an older version.
pub(crate) struct RetiredPath {
    pub path: String,
    /// Why it is not served, as a clause.
    pub cause: &'static str,
}

/// A check for liveness that the app has written itself, and that calls a store or broker.
pub(crate) struct OwnLivenessCheck {
    /// The dependency in users' words, such as "the database".
    pub what: &'static str,
    /// The code that uses its client.
    pub at: Span,
}

/// A port that takes connections only from inside the pod.
pub(crate) struct LoopbackPort {
    pub port: i64,
    /// The setting that binds it to the loopback address.
    pub address: Label,
}

/// The grounds on which an app's list of health URLs is complete.
pub(crate) struct CompleteList {
    /// The settings that decide where the URLs are.
    pub labels: Vec<Label>,
    /// Why the app has no health URL at all, as a clause, if it has none.
    pub why_empty: Option<&'static str>,
}

/// A URL that reports on a group of health indicators.
#[derive(Clone)]
pub(crate) struct Health {
    pub port: Option<i64>,
    pub path: String,
    /// The group's name, which is empty for the aggregate of all indicators.
    pub group: String,
    pub indicators: Vec<String>,
    /// The indicators whose failure fails this URL on every replica at once.
    pub shared: Vec<SharedDependency>,
    /// The setting that decides its members.
    pub defined_by: Option<Label>,
}

/// A store or broker that all replicas use, and the health indicator that checks it.
#[derive(Clone)]
pub(crate) struct SharedDependency {
    pub indicator: String,
    /// The dependency in users' words, such as "the database".
    pub what: &'static str,
    /// The line that brings the indicator in.
    pub at: Span,
    /// False if the files only suggest it.
    pub is_proven: bool,
}

/// A URL that stops the app on POST.
pub(crate) struct ShutdownEndpoint {
    pub port: Option<i64>,
    pub path: String,
    /// The lines that enable it, then those that expose it.
    pub labels: Vec<Label>,
    pub protection: Protection,
}

/// What stands between a request and an endpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Protection {
    None,
    /// The app has a security library, or may have one.
    Possible,
    /// The app's code asks for credentials there.
    Credentials,
}

/// What a request gets from the framework.
pub(crate) enum Answer<'a> {
    Health(&'a Health),
    /// The path is meant for the framework, which does not serve it.
    NotServed {
        /// The settings that decide where the framework's URLs are.
        labels: &'a [Label],
        /// Why it is not served, if there is more to say than that the path is wrong.
        cause: Option<&'static str>,
        /// The URL that was probably meant.
        instead: Option<&'a Health>,
    },
    /// The path may be one of the app's own.
    Other,
}

/// A path with its first slash, and without its query, fragment and final slash.
pub(super) fn bare(path: &str) -> String {
    let path = path.split(['?', '#']).next().unwrap_or("");
    format!("/{}", path.trim_matches('/'))
}

impl Endpoints {
    /// What a request to this port and path gets. A port that is not known matches any.
    pub(crate) fn answer(&self, port: Option<i64>, path: &str) -> Answer<'_> {
        let path = bare(path);
        let served = self.health.iter().find(|health| {
            let is_on_port = port.is_none() || health.port.is_none() || port == health.port;
            is_on_port && health.path == path
        });
        if let Some(health) = served {
            return Answer::Health(health);
        }

        // Only a complete list can prove that a URL is missing from it.
        let Some(CompleteList { labels, why_empty }) = &self.complete else {
            return Answer::Other;
        };
        if self.hidden.contains(&path) {
            return Answer::NotServed {
                labels,
                cause: why_empty.or(Some("that endpoint is not exposed")),
                instead: None,
            };
        }
        if !self.is_meant_for_health(&path) {
            return Answer::Other;
        }
        Answer::NotServed {
            labels,
            cause: *why_empty,
            instead: self.group(group_meant_by(&path)),
        }
    }

    /// The health URL of the group with this name.
    pub(crate) fn group(&self, name: &str) -> Option<&Health> {
        self.health.iter().find(|health| health.group == name)
    }

    /// Whether a path that is not served was written for a health URL, not for the app's own.
    fn is_meant_for_health(&self, path: &str) -> bool {
        // The root is the app's own page, and a path that is partly unknown cannot be judged.
        if path == "/" || path.contains(UNKNOWN) {
            return false;
        }

        let is_conventional = path.contains("/actuator/health")
            || path.ends_with("/livez")
            || path.ends_with("/readyz");
        // A bare `/health` is the end of the aggregate's path, but is as often the app's own.
        let names_a_group = !group_meant_by(path).is_empty();
        let differs_only_in_prefix = self.health.iter().any(|health| {
            path.ends_with(&health.path) || (names_a_group && health.path.ends_with(path))
        });
        is_conventional || differs_only_in_prefix
    }
}

/// The health group that the last part of a path asks for. That of the aggregate has the empty
/// name.
fn group_meant_by(path: &str) -> &str {
    match path.rsplit('/').next().unwrap_or("") {
        "livez" => "liveness",
        "readyz" => "readiness",
        "health" => "",
        last => last,
    }
}
