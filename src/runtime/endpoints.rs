//! What an app answers on the URLs that probes and hooks call.

use crate::source::{Label, Span, UNKNOWN};

#[derive(Default)]
pub struct Endpoints {
    /// The port that takes traffic.
    pub port: Option<i64>,
    /// What precedes the paths of the app's own handlers.
    pub context_path: String,
    pub health: Vec<Health>,
    pub shutdown: Option<ShutdownEndpoint>,
    /// The paths of other endpoints that are not exposed.
    pub hidden: Vec<String>,
    /// Ports that take connections only from inside the pod.
    pub loopback: Vec<(i64, Label)>,
    /// If the list of health URLs is complete: the lines that shape it, and why it is empty if it is.
    pub closed: Option<(Vec<Label>, Option<&'static str>)>,
}

#[derive(Clone)]
pub struct Health {
    pub port: Option<i64>,
    pub path: String,
    /// Empty for the aggregate of all indicators.
    pub group: String,
    pub indicators: Vec<String>,
    /// The indicators whose failure fails this URL on every replica at once.
    pub shared: Vec<SharedDependency>,
    /// The setting that decides its members.
    pub defined_by: Option<Label>,
}

#[derive(Clone)]
pub struct SharedDependency {
    pub indicator: String,
    pub what: &'static str,
    pub at: Span,
    /// False if the files only suggest it.
    pub is_proven: bool,
}

pub struct ShutdownEndpoint {
    pub port: Option<i64>,
    pub path: String,
    /// The lines that enable it, then those that expose it.
    pub labels: Vec<Label>,
    pub is_secured: bool,
}

pub enum Answer<'a> {
    Health(&'a Health),
    NotServed {
        labels: &'a [Label],
        cause: Option<&'static str>,
        instead: Option<&'a Health>,
    },
    /// It may be the app's own.
    Other,
}

/// A path without its query and its final slash.
pub(super) fn bare(path: &str) -> String {
    format!(
        "/{}",
        path.split(['?', '#'])
            .next()
            .unwrap_or("")
            .trim_matches('/')
    )
}

impl Endpoints {
    pub fn answer(&self, port: Option<i64>, path: &str) -> Answer<'_> {
        let path = bare(path);
        let on_port = |health: &&Health| port.zip(health.port).is_none_or(|(a, b)| a == b);
        if let Some(health) = self
            .health
            .iter()
            .filter(on_port)
            .find(|health| health.path == path)
        {
            return Answer::Health(health);
        }
        let group = match path.rsplit('/').next().unwrap_or("") {
            "livez" => "liveness",
            "readyz" => "readiness",
            "health" => "",
            last => last,
        };
        let is_actuator = path.contains("/actuator/health")
            || path.ends_with("/livez")
            || path.ends_with("/readyz")
            || self.health.iter().any(|health| {
                path.ends_with(&health.path) || health.path.ends_with(&path) && !group.is_empty()
            });
        match &self.closed {
            Some((labels, cause)) if self.hidden.contains(&path) => Answer::NotServed {
                labels,
                cause: cause.or(Some("that endpoint is not exposed")),
                instead: None,
            },
            Some((labels, cause)) if is_actuator && !path.contains(UNKNOWN) && path != "/" => {
                Answer::NotServed {
                    labels,
                    cause: *cause,
                    instead: self.health.iter().find(|health| health.group == group),
                }
            }
            _ => Answer::Other,
        }
    }

    pub fn group(&self, name: &str) -> Option<&Health> {
        self.health.iter().find(|health| health.group == name)
    }
}
