use super::{Check, Finding, Level, rule};
use crate::model::Pod;
use crate::source::Label;

rule!(
    "rollout-outage",
    Warning,
    Check::Workload(|pod| check(pod).into_iter().collect())
);

fn check(pod: &Pod) -> Option<Finding> {
    let outage = pod
        .workload
        .outage
        .as_ref()
        .filter(|_| pod.members.iter().any(|member| pod.serves(member)))?;
    let level = if outage.forced_by.is_some() {
        Level::Note
    } else {
        Level::Warning
    };
    let finding = Finding::new(
        level,
        outage.at,
        "no pod is left to serve",
        format!("is down during every rollout: {}", outage.cause),
    )
    .and(outage.count_at.map(|at| Label::new(at, "the replicas")));
    Some(match outage.forced_by {
        Some(volume) => finding
            .and([Label::new(volume, "ties each pod to a volume")])
            .help(format!(
                "move its state out of the volume, then {}",
                outage.advice
            )),
        None => finding.help(outage.advice),
    })
}
