//! An HTTP endpoint by which others can stop the app.

use super::{Check, Confidence, Finding, Level, Rule};
use crate::model::{ImageModel, PodContainer};
use crate::runtime::Protection;

pub(crate) static RULE: Rule = Rule {
    id: "shutdown-endpoint-exposed",
    level: Level::Error,
    page: include_str!("../../rules/shutdown-endpoint-exposed.md"),
    check: Check::App(|running, deployed| check(running, deployed).into_iter().collect()),
};

fn check(running: &ImageModel, deployed: Option<PodContainer>) -> Option<Finding> {
    let app = running.app()?;
    let endpoint = app.endpoints.shutdown.as_ref()?;

    // An app with no workload in these files is taken to get traffic wherever it runs.
    let gets_traffic =
        deployed.is_none_or(|deployed| deployed.pod.workload.receives_traffic() != Some(false));
    let is_on_traffic_port = gets_traffic && endpoint.port == app.endpoints.port;

    let (level, confidence, who) = match endpoint.protection {
        Protection::Credentials => (
            Level::Note,
            Confidence::Low,
            "anybody who has the credentials",
        ),
        Protection::Possible => (
            Level::Warning,
            Confidence::Low,
            "anybody whom its security rules let through",
        ),
        Protection::None if is_on_traffic_port => (
            Level::Error,
            Confidence::High,
            "anybody who can send it a request",
        ),
        Protection::None => (
            Level::Warning,
            Confidence::High,
            "anybody who can reach the pod",
        ),
    };

    let message = format!("can be shut down by {who}, with POST {}", endpoint.path);
    let finding = RULE
        .finding_on_first(level, endpoint.labels.clone(), message)?
        .confidence(confidence)
        .help("turn the endpoint off: SIGTERM already shuts the app down in the same way");

    // A config server commonly narrows what is exposed, so an error is not proved beside one.
    if level == Level::Error {
        return Some(finding.unless_overridden_by(app.doubt.as_ref()));
    }
    Some(finding)
}
