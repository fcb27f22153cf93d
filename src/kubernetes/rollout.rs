//! Works out how many replicas a rollout takes down at once, and how often it waits for them.

use super::cluster::{Cluster, Placed};
use super::values::first_present;
use crate::deploy::Object;
use crate::deploy::kinds::Update;
use crate::source::Span;
use crate::syntax::yaml::Node;

/// A Deployment's default for both `maxSurge` and `maxUnavailable`.
const ROLLING_DEFAULT: Amount = Amount::Percent(25.0);
/// OpenKruise's defaults for a CloneSet.
const CLONE_SET_DEFAULT_SURGE: Amount = Amount::Percent(0.0);
const CLONE_SET_DEFAULT_UNAVAILABLE: Amount = Amount::Percent(20.0);

/// An update strategy that lets every replica go at once.
pub(crate) struct Outage {
    /// The setting that allows it.
    pub at: Span,
    pub cause: OutageCause,
    /// The replica count, if another file sets it, as an overlay does.
    pub count_at: Option<Span>,
    /// A volume that only one pod can hold at a time, and that so rules out a surge.
    pub forced_by: Option<Span>,
}

/// The reason why no replica is left during a rollout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OutageCause {
    /// The strategy is `Recreate`.
    Recreate,
    /// A rolling update may take as many replicas down as there are.
    AllUnavailable { replicas: i64 },
    /// A StatefulSet, which never surges, has one replica.
    SingleStatefulReplica,
    /// A DaemonSet has `maxUnavailable: 100%`.
    EveryNodeAtOnce,
}

impl Outage {
    /// Finds what takes all of a workload's replicas down. `replicas` is `None` if it is unknown.
    pub(super) fn find<'a>(
        cluster: &Cluster<'a>,
        workload: Placed<'a>,
        pod_spec: &Node,
        replicas: Option<i64>,
    ) -> Option<Self> {
        // A workload with no replicas serves nothing that a rollout could interrupt.
        if replicas == Some(0) {
            return None;
        }

        let object = workload.object;
        let spec = object.spec();
        let mut outage = match object.workload_kind()?.update {
            Update::Surging(_) if is_recreated(object) => {
                Self::new(OutageCause::Recreate, spec["strategy"]["type"].span)
            }
            Update::Surging(path) => Self::of_rolling_update(spec.at(path), replicas?)?,
            Update::CloneSet => Self::of_clone_set(object, replicas?)?,
            Update::InTurn => Self::of_stateful_set(object, replicas?)?,
            Update::PerNode => Self::of_daemon_set(object)?,
            Update::None => return None,
        };

        let count = &spec["replicas"];
        // A count from another file is kept, since the setting alone would not explain the outage.
        if count.str().is_some() && count.span.file != outage.at.file {
            outage.count_at = Some(count.span);
        }
        outage.forced_by = exclusive_claim(cluster, workload, pod_spec)
            .or_else(|| spec.key_span("volumeClaimTemplates"));
        Some(outage)
    }

    fn new(cause: OutageCause, at: Span) -> Self {
        Self {
            at,
            cause,
            count_at: None,
            forced_by: None,
        }
    }

    /// Finds the outage of a rolling update that may stop every replica. `strategy` is the mapping
    /// with `maxUnavailable` and `maxSurge`, which round down and up as in Kubernetes.
    fn of_rolling_update(strategy: &Node, replicas: i64) -> Option<Self> {
        let max_unavailable = &strategy["maxUnavailable"];
        let max_surge = &strategy["maxSurge"];
        let unavailable = Amount::read(max_unavailable, ROLLING_DEFAULT)?.rounded_down(replicas);
        let surge = Amount::read(max_surge, ROLLING_DEFAULT)?.rounded_up(replicas);

        // With both at 0 the rollout could never start, so the controller takes one pod down.
        let (stopped, at) = if unavailable == 0 && surge == 0 {
            (1, max_surge.span)
        } else {
            (unavailable, max_unavailable.span)
        };
        if stopped < replicas {
            return None;
        }

        Some(Self::new(OutageCause::AllUnavailable { replicas }, at))
    }

    /// Finds the outage of an OpenKruise CloneSet that may stop every replica.
    fn of_clone_set(object: &Object, replicas: i64) -> Option<Self> {
        let strategy = &object.spec()["updateStrategy"];
        let max_unavailable = &strategy["maxUnavailable"];
        let surge = Amount::read(&strategy["maxSurge"], CLONE_SET_DEFAULT_SURGE)?;
        let unavailable = Amount::read(max_unavailable, CLONE_SET_DEFAULT_UNAVAILABLE)?;

        // OpenKruise rounds up when it may not surge, so that the rollout can make progress.
        let stopped = if surge.rounded_up(replicas) > 0 {
            unavailable.rounded_down(replicas)
        } else {
            unavailable.rounded_up(replicas)
        };
        if stopped < replicas {
            return None;
        }

        let setting = first_present([max_unavailable, &object.spec()["replicas"]]);
        let at = setting.map_or(object.at, |setting| setting.span);
        Some(Self::new(OutageCause::AllUnavailable { replicas }, at))
    }

    /// Finds the outage of a StatefulSet with one replica, which stops before its successor starts.
    fn of_stateful_set(object: &Object, replicas: i64) -> Option<Self> {
        // With `OnDelete` a change restarts nothing, and the owner picks the moment.
        if replicas != 1 || object.spec()["updateStrategy"]["type"].is("OnDelete") {
            return None;
        }

        let count = &object.spec()["replicas"];
        let at = if count.is_null() {
            object.at
        } else {
            count.span
        };
        Some(Self::new(OutageCause::SingleStatefulReplica, at))
    }

    /// Finds the outage of a DaemonSet. The number of nodes is unknown, so only `100%` proves one.
    fn of_daemon_set(object: &Object) -> Option<Self> {
        let max_unavailable = &object.spec()["updateStrategy"]["rollingUpdate"]["maxUnavailable"];
        if !max_unavailable.is("100%") {
            return None;
        }

        Some(Self::new(
            OutageCause::EveryNodeAtOnce,
            max_unavailable.span,
        ))
    }
}

/// The value of `maxSurge` or `maxUnavailable`.
#[derive(Clone, Copy)]
enum Amount {
    Pods(i64),
    Percent(f64),
}

impl Amount {
    /// Returns `None` for a value that is neither a count nor a percentage, such as a placeholder.
    fn read(node: &Node, default: Self) -> Option<Self> {
        let Some(text) = node.str() else {
            return Some(default);
        };
        match text.strip_suffix('%') {
            Some(percent) => percent.parse().ok().map(Self::Percent),
            None => node.integer().map(Self::Pods),
        }
    }

    fn rounded_up(self, replicas: i64) -> i64 {
        self.pods(replicas, f64::ceil)
    }

    fn rounded_down(self, replicas: i64) -> i64 {
        self.pods(replicas, f64::floor)
    }

    fn pods(self, replicas: i64, round: fn(f64) -> f64) -> i64 {
        match self {
            Self::Pods(count) => count,
            Self::Percent(percent) => round(percent * replicas as f64 / 100.0) as i64,
        }
    }
}

fn is_recreated(object: &Object) -> bool {
    object.spec()["strategy"]["type"].is("Recreate")
}

/// Finds a volume claim that pods cannot share. A claim that is not in the files is taken for
/// one, since `ReadWriteOnce` is the usual mode.
fn exclusive_claim<'a>(
    cluster: &Cluster<'a>,
    workload: Placed<'a>,
    pod_spec: &Node,
) -> Option<Span> {
    for volume in pod_spec["volumes"].items() {
        let Some(name) = volume["persistentVolumeClaim"]["claimName"].text() else {
            continue;
        };
        let claims = cluster.find(workload, "PersistentVolumeClaim", &name);
        if !claims.into_iter().any(can_be_shared) {
            return Some(name.span);
        }
    }
    None
}

/// Whether a claim is `ReadWriteMany` or `ReadOnlyMany`.
fn can_be_shared(claim: &Object) -> bool {
    let modes = claim.spec()["accessModes"].items().iter();
    modes
        .filter_map(Node::str)
        .any(|mode| mode.ends_with("Many"))
}

/// Returns the fewest replicas that a workload runs with, or `None` if the files do not settle
/// that. An autoscaler overrides `replicas`, and an unset count is taken as 1.
pub(super) fn fewest_replicas<'a>(cluster: &Cluster<'a>, workload: Placed<'a>) -> Option<i64> {
    let object = workload.object;
    let autoscaler = object
        .names()
        .flat_map(|name| cluster.referring_to(workload, name))
        .find(|referrer| scales(referrer, object));

    let count = match autoscaler {
        Some(keda) if keda.kind() == "ScaledObject" => &keda.spec()["minReplicaCount"],
        Some(autoscaler) => &autoscaler.spec()["minReplicas"],
        None => &object.spec()["replicas"],
    };

    if !count.is_null() {
        count.integer()
    } else if object.doubt.is_some() {
        // Something that we do not see, such as an unfilled template action, may set the count.
        None
    } else {
        Some(1)
    }
}

/// Whether `autoscaler` has this workload as its `scaleTargetRef`.
fn scales(autoscaler: &Object, workload: &Object) -> bool {
    let target = &autoscaler.spec()["scaleTargetRef"];
    // KEDA lets the kind be left out.
    let kind = target["kind"].str().unwrap_or("Deployment");
    kind == workload.kind() && workload.names().any(|name| target["name"].is(name))
}

/// Counts how often one rollout waits for old pods to stop, if the files say.
pub(super) fn waits_for_old_pods(object: &Object, replicas: Option<i64>) -> Option<u32> {
    match object.workload_kind()?.update {
        Update::Surging(_) if is_recreated(object) => Some(1),
        // A rolling update goes on while the old pods are still stopping.
        Update::Surging(_) | Update::None => Some(0),
        // A StatefulSet replaces its pods one after another, and so waits for each.
        Update::InTurn => replicas?.try_into().ok(),
        // A DaemonSet waits once for each node, and a CloneSet may update its pods in place.
        Update::PerNode | Update::CloneSet => None,
    }
}
