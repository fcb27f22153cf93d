use super::{Check, Finding, Level, rule};
use crate::kubernetes::ProbeKind;
use crate::model::{ContainerModel, Pod};

rule!("missing-readiness-probe", Warning, Check::Container(check));

fn check(pod: &Pod, member: &ContainerModel) -> Option<Finding> {
    // A startup probe also holds traffic back until the app listens.
    let is_probed = [ProbeKind::Readiness, ProbeKind::Startup]
        .into_iter()
        .any(|kind| member.container.probe(kind).is_some());
    let is_misplaced = pod
        .workload
        .misplaced
        .iter()
        .any(|own| own.field == ProbeKind::Readiness.key());
    if !pod.serves(member) || is_probed || is_misplaced || pod.workload.doubt.is_some() {
        return None;
    }
    let (level, while_) = if member.running.is_jvm() {
        (Level::Warning, "while its JVM is still starting")
    } else {
        (Level::Note, "before it listens")
    };
    let endpoints = member.running.app.as_ref().map(|app| &app.endpoints);
    let target = pod
        .workload
        .traffic
        .balancing()
        .flat_map(|service| service.target_ports())
        .next()
        .unwrap_or("8080");
    let probe = match endpoints
        .filter(|own| own.closed.is_some())
        .and_then(|own| own.group("readiness"))
    {
        Some(health) => format!(
            "httpGet: {{path: {}, port: {}}}",
            health.path,
            health.port.map_or(target.into(), |port| port.to_string())
        ),
        None => format!("tcpSocket: {{port: {target}}}"),
    };
    let finding = Finding::new(
        level,
        member.container.at,
        "has no readiness probe",
        format!("is sent requests {while_}, and the rollout moves on as if it were ready"),
    );
    Some(finding.help(format!("add `readinessProbe: {{{probe}}}`")))
}
