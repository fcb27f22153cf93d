//! A liveness probe that fails on every replica at once when a store or broker is down.

use super::{Applicability, Check, Confidence, Finding, Fix, Level, Rule};
use crate::model::{ContainerModel, Pod, ProbeRequest};
use crate::runtime::{Health, OwnLivenessCheck, SharedDependency, urls};
use crate::source::{Change, Label};

pub(crate) static RULE: Rule = Rule {
    id: "liveness-shared-dependency",
    level: Level::Error,
    page: include_str!("../../rules/liveness-shared-dependency.md"),
    check: Check::Container(check),
};

fn check(pod: &Pod, container: &ContainerModel) -> Option<Finding> {
    let probed = container.liveness_request()?;
    if !container.has_source() {
        return check_path_alone(pod, probed);
    }

    if let Some(own) = &container.app()?.endpoints.behind_own_liveness {
        return Some(own_check(probed, own));
    }

    let health = container.liveness_health()?;
    let finding = finding(pod, container, probed, health)?;

    let repair = container.running.behaviour.liveness_repair(health)?;
    let mut fix = None;
    // The URL of an exec probe is part of a command, which has to be changed by hand.
    if probed.is_http_get()
        && let Some(path) = repair.path
    {
        let change = Change::set(probed.request.path.span, path);
        fix = Some(Fix::new(Applicability::Unsafe, vec![change]));
    }
    Some(finding.help(repair.advice).fix(fix))
}

/// Reports a probe of an app whose source is not here. The only evidence is then a path that by
/// convention checks every indicator.
fn check_path_alone(pod: &Pod, probed: &ProbeRequest) -> Option<Finding> {
    let path = &probed.request.path;
    let instead = urls::liveness_path_for(path)?;

    let label = "checks every indicator, and no source was found to say which";
    let message = "restarts every replica at once when any of its health indicators fails, \
                   such as that of a database";
    // A guess is not worth a warning where there are no other replicas to lose.
    let level = if pod.workload.has_one_replica {
        Level::Note
    } else {
        Level::Warning
    };
    let finding = RULE
        .finding(level, Label::new(path.span, label), message)
        .confidence(Confidence::Low)
        .help(format!("probe `{instead}` instead"));
    Some(finding)
}

/// Reports a probe that the app's own code answers by calling a store. The types in that code are
/// not resolved, so this is never proven.
fn own_check(probed: &ProbeRequest, own: &OwnLivenessCheck) -> Finding {
    let label = Label::new(probed.request.path.span, format!("fails with {}", own.what));
    let message = format!(
        "may restart every replica at once when {} is down: its liveness probe checks it",
        own.what
    );
    RULE.finding(Level::Warning, label, message)
        .confidence(Confidence::Low)
        .related([Label::new(own.at, "answers the probe with this")])
        .help("check only the app itself for liveness; stores belong in readiness, if anywhere")
}

/// Names the proven dependencies behind a health URL, or else those that the files only suggest.
fn finding(
    pod: &Pod,
    container: &ContainerModel,
    probed: &ProbeRequest,
    health: &Health,
) -> Option<Finding> {
    // A store in the pod itself belongs to one replica, so the others do not fail with it.
    let dependencies = health.shared.iter();
    let shared = dependencies.filter(|shared| !pod.runs_store(shared.what));
    let is_proven = shared.clone().any(|shared| shared.is_proven);
    let mut names: Vec<&str> = shared
        .clone()
        .filter(|shared| shared.is_proven == is_proven)
        .map(|shared| shared.what)
        .collect();
    names.dedup();

    let primary = Label::new(
        probed.request.path.span,
        format!("fails with {}", names.first()?),
    );
    let effect = format!(
        "every replica at once when {} is down: its liveness probe checks it",
        names.join(" or ")
    );
    let finding = if is_proven {
        RULE.finding(Level::Error, primary, format!("restarts {effect}"))
    } else {
        RULE.finding(Level::Warning, primary, format!("may restart {effect}"))
            .confidence(Confidence::Low)
    };

    let finding = finding
        .related(health.defined_by.clone())
        .related(shared.map(indicator_label));
    // An unproven finding has been lowered already, so unseen config does not lower it again.
    if !is_proven {
        return Some(finding);
    }
    Some(finding.unless_overridden_by(container.running.unseen_config()))
}

fn indicator_label(shared: &SharedDependency) -> Label {
    Label::new(
        shared.at,
        format!("brings the `{}` indicator", shared.indicator),
    )
}
