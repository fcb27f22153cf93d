//! A grace period that a node does not wait for when it is taken away.

use super::{Check, Finding, Level, Rule};
use crate::kubernetes::Role;
use crate::model::Pod;
use crate::runtime::Tier;
use crate::source::{Label, Seconds};

pub(crate) static RULE: Rule = Rule {
    id: "grace-exceeds-node-limit",
    level: Level::Note,
    page: include_str!("../../rules/grace-exceeds-node-limit.md"),
    check: Check::Workload(|pod| check(pod).into_iter().collect()),
};

fn check(pod: &Pod) -> Option<Finding> {
    let workload = pod.workload;
    let limit = pod.node_limit();
    let grace = pod.grace()?;

    // Knative derives the grace period from the request timeout, which is long for other reasons.
    if grace <= limit || pod.role() == Role::Knative {
        return None;
    }

    let spot_label = workload
        .node_limit
        .map(|(_, at)| Label::new(at, "a spot node"));
    let occasion = match spot_label {
        Some(_) => "its spot node is taken back",
        None => "the autoscaler removes its node",
    };
    let message = format!(
        "has a grace period of {}, but gets only {} when {occasion}",
        Seconds(grace),
        Seconds(limit)
    );

    let at = workload.grace.stated_at().or(workload.pod_spec_key())?;
    let finding = RULE
        .finding(Level::Note, Label::new(at, "not always honoured"), message)
        .related(spot_label)
        .help(help(pod, limit));
    Some(finding)
}

fn help(pod: &Pod, limit: f64) -> String {
    let needed = pod
        .containers
        .iter()
        .map(|container| container.budget.total(Tier::Configured))
        .fold(0.0, f64::max);

    if needed > limit {
        format!(
            "shorten its {} shutdown to {}, or keep it off such nodes",
            Seconds(needed),
            Seconds(limit)
        )
    } else {
        format!("make sure that it can stop within {}", Seconds(limit))
    }
}
