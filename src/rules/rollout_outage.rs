//! An update strategy that leaves no pod to serve requests during a rollout.

use super::{Check, Finding, Level, Rule};
use crate::kubernetes::{Outage, OutageCause};
use crate::model::Pod;
use crate::source::Label;

pub(crate) static RULE: Rule = Rule {
    id: "rollout-outage",
    level: Level::Warning,
    page: include_str!("../../rules/rollout-outage.md"),
    check: Check::Workload(check),
};

fn check(pod: &Pod) -> Vec<Finding> {
    let Some(outage) = &pod.workload.outage else {
        return Vec::new();
    };

    // A workload that takes no requests drops none while it is down.
    let mut containers = pod.containers.iter();
    if !containers.any(|container| pod.serves(container)) {
        return Vec::new();
    }

    // The owner has most likely accepted the outage where a volume rules out a surge, or where
    // `Recreate` keeps an only replica from ever running twice.
    let is_singleton =
        outage.cause == OutageCause::Recreate && pod.workload.stops_only_replica_first();
    let level = if outage.forced_by.is_some() || is_singleton {
        Level::Note
    } else {
        Level::Warning
    };
    vec![finding(pod, outage, level)]
}

fn finding(pod: &Pod, outage: &Outage, level: Level) -> Finding {
    let depends_on_count = matches!(
        outage.cause,
        OutageCause::AllUnavailable { .. }
            | OutageCause::AllStatefulReplicas { .. }
            | OutageCause::SingleStatefulReplica
    );
    let is_down = if depends_on_count && pod.workload.is_autoscaled {
        "is down during a rollout unless its autoscaler has added replicas"
    } else {
        "is down during every rollout"
    };
    let message = format!("{is_down}: {}", reason(outage.cause));

    let primary = Label::new(outage.at, "no pod is left to serve");
    let replicas = outage.count_at.map(|at| Label::new(at, "the replicas"));
    let finding = RULE.finding(level, primary, message);
    // Recreate stops every pod however many there are, so the count is only context. In the other
    // cases it is a part of the fault.
    let mut finding = match outage.cause {
        OutageCause::Recreate => finding.related(replicas),
        _ => finding.also_caused_by(replicas),
    };

    // Overlays that share a strategy and differ in their count of replicas have one fault.
    if let OutageCause::AllUnavailable { replicas: 2.. } = outage.cause {
        finding = finding.cause(format!("{is_down}: {}", update_may_stop("all replicas")));
    }

    let advice = advice(outage.cause);
    match outage.forced_by {
        Some(volume) => finding
            .related([Label::new(volume, "ties each pod to a volume")])
            .help(format!("move its state out of the volume, then {advice}")),
        None => finding.help(advice),
    }
}

fn reason(cause: OutageCause) -> String {
    match cause {
        OutageCause::Recreate => {
            "the Recreate strategy stops every pod before it starts one".into()
        }
        OutageCause::AllUnavailable { replicas: 1 } => update_may_stop("its only replica"),
        OutageCause::AllUnavailable { replicas }
        | OutageCause::AllStatefulReplicas { replicas } => {
            update_may_stop(&format!("all {replicas} replicas"))
        }
        OutageCause::SingleStatefulReplica => {
            "a StatefulSet stops its only replica before it starts the next".into()
        }
        OutageCause::UpgradeHook => {
            "it is an upgrade hook, so Helm deletes it and then makes it again".into()
        }
        OutageCause::EveryNodeAtOnce => "the update may stop the pod of every node at once".into(),
    }
}

/// Words the reason for a rolling update, given a noun phrase for the replicas that it stops.
fn update_may_stop(replicas: &str) -> String {
    format!("the update may stop {replicas} before a new one is ready")
}

fn advice(cause: OutageCause) -> &'static str {
    match cause {
        OutageCause::Recreate | OutageCause::AllUnavailable { .. } => {
            "use a rolling update with `maxUnavailable: 0` and `maxSurge: 1`"
        }
        OutageCause::SingleStatefulReplica => "run at least 2 replicas",
        OutageCause::EveryNodeAtOnce | OutageCause::AllStatefulReplicas { .. } => {
            "lower `maxUnavailable`"
        }
        OutageCause::UpgradeHook => {
            "remove the `helm.sh/hook` annotation, and use an init container if it has to wait \
             for something"
        }
    }
}
