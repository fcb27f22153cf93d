use super::{Check, Finding, Level, rule};
use crate::kubernetes::{ProbeKind, Request};
use crate::model::{ContainerModel, Pod};
use crate::runtime::{Health, Remedy};
use crate::source::{Change, Label};

rule!("liveness-shared-dependency", Error, Check::Container(check));

fn check(_: &Pod, member: &ContainerModel) -> Option<Finding> {
    if member.has_source() {
        with_source(member)
    } else {
        without_source(member)
    }
}

fn without_source(member: &ContainerModel) -> Option<Finding> {
    let (_, Request { path, .. }) = member
        .probe_requests
        .iter()
        .find(|(probe, _)| probe.kind == ProbeKind::Liveness)?;
    let aggregate = path.split('?').next()?.trim_end_matches('/');
    let message = "restarts every replica at once when any of its health indicators fails, such as that of a database";
    let finding = Finding::new(
        Level::Warning,
        path.span,
        "checks every indicator, and the source is not here to say which",
        message,
    );
    aggregate
        .ends_with("/actuator/health")
        .then(|| finding.help(format!("probe `{aggregate}/liveness` instead")))
}

fn with_source(member: &ContainerModel) -> Option<Finding> {
    let (app, (probe, Request { path, .. }, health)) =
        member.running.app.as_ref().zip(member.liveness())?;
    let worst = health
        .shared
        .iter()
        .find(|own| own.is_proven)
        .or(health.shared.first())?;
    let mut names: Vec<&str> = health
        .shared
        .iter()
        .filter(|own| own.is_proven == worst.is_proven)
        .map(|own| own.what)
        .collect();
    names.dedup();
    let (level, verb) = if worst.is_proven {
        (Level::Error, "restarts")
    } else {
        (Level::Warning, "may restart")
    };
    let message = format!(
        "{verb} every replica at once when {} is down: its liveness probe checks it",
        names.join(" or ")
    );
    let sources = health
        .shared
        .iter()
        .map(|own| Label::new(own.at, format!("brings the `{}` indicator", own.indicator)));
    let finding = Finding::new(
        level,
        path.span,
        format!("fails with {}", worst.what),
        message,
    )
    .and(health.defined_by.clone())
    .and(sources);
    let mut remedy = remedy(
        health,
        app.endpoints.group("liveness"),
        probe.request.as_ref(),
    );
    // A probe that the app's security rules turn away would restart it again and again.
    if member.running.code.guards_actuator() && !remedy.changes.is_empty() {
        remedy =
            Remedy::advice(remedy.advice + ", and permit that path in the app's security rules");
    }
    Some(
        finding
            .unless(app.doubt.as_ref().filter(|_| worst.is_proven))
            .remedy(remedy, false, None),
    )
}

fn remedy(probed: &Health, liveness: Option<&Health>, http_get: Option<&Request>) -> Remedy {
    let (advice, change) = match liveness {
        Some(group) if group.shared.is_empty() => {
            let change = http_get.filter(|_| group.port == probed.port).map(|request| Change::set(request.path.span, &group.path));
            (format!("probe `{}`, which checks only the app itself", group.path), change)
        }
        Some(group) if probed.group == group.group => ("set the liveness group's `include` to `livenessState`; stores belong in readiness, if anywhere".into(), None),
        Some(group) => (format!("probe `{}`, and set that group's `include` to `livenessState`", group.path), None),
        None => ("probe a URL that checks only the app itself, or use a `tcpSocket` probe; Spring Boot has a liveness group from 2.3".into(), None),
    };
    Remedy {
        advice,
        changes: change.into_iter().collect(),
        adds: 0.0,
    }
}
