use super::{Check, Finding, Level, rule};
use crate::kubernetes::Role;
use crate::model::Pod;
use crate::runtime::Tier;
use crate::source::{Label, Seconds};

rule!(
    "grace-exceeds-node-limit",
    Note,
    Check::Workload(|pod| check(pod).into_iter().collect())
);

fn check(pod: &Pod) -> Option<Finding> {
    let workload = pod.workload;
    let limit = pod.node_limit();
    let when = if workload.node_limit.is_some() {
        "its spot node is taken back"
    } else {
        "the autoscaler removes its node"
    };
    let grace = workload
        .grace
        .value()
        .filter(|grace| *grace > limit && workload.kind.role != Role::Knative)?;
    let needed = pod
        .members
        .iter()
        .map(|member| member.budget.total(Tier::Configured))
        .fold(0.0, f64::max);
    let at = workload.grace.stated_at().or(workload.pod_spec_key())?;
    let message = format!(
        "has a grace period of {}, but gets only {} when {when}",
        Seconds(grace),
        Seconds(limit)
    );
    let help = match needed > limit {
        true => format!(
            "shorten its {} shutdown to {}, or keep it off such nodes",
            Seconds(needed),
            Seconds(limit)
        ),
        false => format!("make sure that it can stop within {}", Seconds(limit)),
    };
    let spot = workload
        .node_limit
        .map(|(_, at)| Label::new(at, "a spot node"));
    Some(
        Finding::new(Level::Note, at, "not always honoured", message)
            .and(spot)
            .help(help),
    )
}
