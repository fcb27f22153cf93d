use super::{Check, Finding, Level, Seat, rule};
use crate::model::ImageModel;

rule!(
    "shutdown-endpoint-exposed",
    Error,
    Check::Image(|running, seat| check(running, seat).into_iter().collect())
);

fn check(running: &ImageModel, seat: Option<Seat>) -> Option<Finding> {
    let app = running.app.as_ref()?;
    let endpoint = app.endpoints.shutdown.as_ref()?;
    let on_traffic_port = endpoint.port == app.endpoints.port
        && seat.is_none_or(|(pod, _)| pod.workload.receives_traffic());
    let (level, who) = match (on_traffic_port, endpoint.is_secured) {
        (true, false) => (Level::Error, "anybody who can send it a request"),
        (false, false) => (Level::Warning, "anybody who can reach the pod"),
        (_, true) => (
            Level::Warning,
            "anybody whom its security rules let through",
        ),
    };
    let finding = Finding::labelled(
        level,
        endpoint.labels.clone(),
        format!("can be shut down by {who}, with POST {}", endpoint.path),
    )?;
    // A config server commonly narrows what is exposed, whatever the jar says.
    let doubt = app.doubt.as_ref().filter(|_| level == Level::Error);
    Some(
        finding
            .unless(doubt)
            .help("turn the endpoint off: SIGTERM already shuts the app down in the same way"),
    )
}
