use super::{Check, Finding, Level, Seat, rule};
use crate::kubernetes::{Probe, ProbeKind, Request};
use crate::runtime::Answer;
use crate::source::Label;

rule!(
    "probe-not-served",
    Error,
    Check::Image(|_, seat| seat.map(check).unwrap_or_default())
);

fn check(seat @ (_, member): Seat) -> Vec<Finding> {
    member
        .probe_requests
        .iter()
        .filter_map(|(probe, request)| check_probe(seat, probe, request))
        .collect()
}

fn check_probe((pod, member): Seat, probe: &Probe, request: &Request) -> Option<Finding> {
    // The kubelet discards the result of a probe that it cannot send, so liveness is merely never checked.
    if probe.lacks_port && probe.kind != ProbeKind::Liveness && request.path.contains("/actuator/")
    {
        let message = "never becomes ready: its container declares no port of this name";
        return Some(
            Finding::new(Level::Error, request.port_at, "not declared", message)
                .help("write the port's number, or give the port this `name`"),
        );
    }
    let app = member.running.app.as_ref()?;
    // The kubelet connects to the pod's address, while a command runs inside.
    let loopback = app
        .endpoints
        .loopback
        .iter()
        .find(|(port, _)| request.port == Some(*port) && probe.request.is_some());
    let (labels, cause, instead) =
        match (loopback, app.endpoints.answer(request.port, &request.path)) {
            (Some((_, label)), _) => (
                std::slice::from_ref(label),
                Some("that port listens only on the loopback address"),
                None,
            ),
            (
                None,
                Answer::NotServed {
                    labels,
                    cause,
                    instead,
                },
            ) => (labels, cause, instead),
            (None, _) => return None,
        };
    // Another container may answer on that port.
    let port = request.port?.to_string();
    if pod
        .members
        .iter()
        .any(|other| !std::ptr::eq(other, member) && other.container.declares_port(&port))
    {
        return None;
    }
    let effect = if probe.kind == ProbeKind::Readiness {
        "never becomes ready"
    } else {
        "is restarted again and again"
    };
    let is_port = instead.is_some_and(|health| request.path.trim_end_matches('/') == health.path);
    let why = cause.map_or_else(
        || format!("nothing answers {} on port {port}", request.path),
        str::to_owned,
    );
    let help = match instead {
        Some(health) => format!(
            "probe `{}`{}",
            health.path,
            health
                .port
                .map(|port| format!(" on port {port}"))
                .unwrap_or_default()
        ),
        None if loopback.is_some() => "remove that address, so that the kubelet can connect".into(),
        None => "make the app serve that health URL, or probe one that it has".into(),
    };
    let (at, other) = if is_port {
        (request.port_at, request.path.span)
    } else {
        (request.path.span, request.port_at)
    };
    let finding = Finding::new(Level::Error, at, "not served", format!("{effect}: {why}"))
        .and(is_port.then(|| Label::new(other, "")));
    Some(
        finding
            .and(labels.to_vec())
            .unless(app.doubt.as_ref())
            .help(help),
    )
}
