//! How many replicas a rollout takes down at once.

use super::cluster::{Key, Placed};
use super::{Cluster, Object};
use crate::deploy::kinds::Update;
use crate::source::Span;
use crate::syntax::yaml::Node;

/// A strategy that lets every replica go at once.
pub struct Outage {
    pub at: Span,
    pub cause: String,
    /// The replica count, where an overlay sets it.
    pub count_at: Option<Span>,
    pub advice: &'static str,
    /// A volume that only one pod can hold at a time.
    pub forced_by: Option<Span>,
}

/// The fewest replicas that it runs with.
pub(super) fn replicas<'a>(cluster: &Cluster<'a>, placed: Placed<'a>) -> Option<i64> {
    let object = placed.object;
    let referring = object
        .names()
        .flat_map(|name| cluster.lookup(Key::RefersTo(placed.variant, name), placed));
    let mut scalers = referring.filter(|other| {
        let target = &other.spec()["scaleTargetRef"];
        target["kind"].str().unwrap_or("Deployment") == object.kind()
            && object.names().any(|name| target["name"].is(name))
    });
    let count = match scalers.next() {
        Some(scaler) if scaler.kind() == "ScaledObject" => &scaler.spec()["minReplicaCount"],
        Some(scaler) => &scaler.spec()["minReplicas"],
        None => &object.spec()["replicas"],
    };
    if count.is_null() {
        object.doubt.is_none().then_some(1)
    } else {
        count.integer()
    }
}

/// A count, or a percentage of the replicas.
fn amount(node: &Node, default_percent: f64, replicas: i64, round: fn(f64) -> f64) -> Option<i64> {
    let percent = match node.str() {
        None => default_percent,
        Some(text) if let Some(percent) = text.strip_suffix('%') => percent.parse().ok()?,
        Some(_) => return node.integer(),
    };
    Some(round(percent * replicas as f64 / 100.0) as i64)
}

pub(super) fn outage<'a>(
    cluster: &Cluster<'a>,
    placed: Placed<'a>,
    pod: &Node,
    replicas: Option<i64>,
) -> Option<Outage> {
    const SURGE: &str = "use a rolling update with `maxUnavailable: 0` and `maxSurge: 1`";
    let (object, spec) = (placed.object, placed.object.spec());
    let update = object.workload_kind()?.update;
    let or_else = |node: &Node| {
        [node, &spec["replicas"]]
            .into_iter()
            .find(|node| !node.is_null())
            .map_or(object.at, |node| node.span)
    };
    let all_of = |count| {
        if count == 1 {
            "its only replica".into()
        } else {
            format!("all {count} replicas")
        }
    };
    let (at, cause, advice) = match (update, replicas) {
        (_, Some(0)) => return None,
        (Update::Surging(_), _) if spec["strategy"]["type"].is("Recreate") => (
            spec["strategy"]["type"].span,
            "the Recreate strategy stops every pod before it starts one".into(),
            SURGE,
        ),
        (Update::Surging(path), Some(count)) => {
            let (unavailable, surge) =
                (&spec.at(path)["maxUnavailable"], &spec.at(path)["maxSurge"]);
            let (down, extra) = (
                amount(unavailable, 25.0, count, f64::floor)?,
                amount(surge, 25.0, count, f64::ceil)?,
            );
            // With both at 0 the controller takes one pod down.
            let (down, at) = if down == 0 && extra == 0 {
                (1, surge.span)
            } else {
                (down, unavailable.span)
            };
            (down >= count).then(|| {
                (
                    at,
                    format!(
                        "the update may stop {} before a new one is ready",
                        all_of(count)
                    ),
                    SURGE,
                )
            })?
        }
        (Update::CloneSet, Some(count)) => {
            let strategy = &spec["updateStrategy"];
            let round = if amount(&strategy["maxSurge"], 0.0, count, f64::ceil)? > 0 {
                f64::floor
            } else {
                f64::ceil
            };
            let cause = format!(
                "the update may stop {} before a new one is ready",
                all_of(count)
            );
            (amount(&strategy["maxUnavailable"], 20.0, count, round)? >= count)
                .then(|| (or_else(&strategy["maxUnavailable"]), cause, SURGE))?
        }
        (Update::InTurn, Some(1)) if !spec["updateStrategy"]["type"].is("OnDelete") => (
            or_else(&spec["replicas"]),
            "a StatefulSet stops its only replica before it starts the next".into(),
            "run at least 2 replicas",
        ),
        (Update::PerNode, _)
            if spec
                .at("updateStrategy.rollingUpdate.maxUnavailable")
                .is("100%") =>
        {
            (
                spec.at("updateStrategy.rollingUpdate.maxUnavailable").span,
                "the update may stop the pod of every node at once".into(),
                "lower `maxUnavailable`",
            )
        }
        _ => return None,
    };
    let is_exclusive = |claim: &&Node| {
        let found = claim
            .str()
            .map(|name| cluster.find(placed, "PersistentVolumeClaim", name));
        let shared = |claim: &&Object| {
            claim.spec()["accessModes"]
                .items()
                .iter()
                .any(|mode| mode.str().is_some_and(|mode| mode.ends_with("Many")))
        };
        found.is_some_and(|found| !found.iter().any(shared))
    };
    let claim = pod["volumes"]
        .items()
        .iter()
        .map(|volume| &volume["persistentVolumeClaim"]["claimName"])
        .find(is_exclusive);
    Some(Outage {
        at,
        cause,
        advice,
        count_at: spec["replicas"]
            .text()
            .map(|count| count.span)
            .filter(|count| count.file != at.file),
        forced_by: claim
            .map(|claim| claim.span)
            .or(spec.key_span("volumeClaimTemplates")),
    })
}

/// A surging update never waits for old pods. A DaemonSet waits once per node, which we cannot count.
pub(super) fn waits(object: &Object, replicas: Option<i64>) -> Option<u32> {
    match object.workload_kind()?.update {
        Update::Surging(_) => Some(object.spec()["strategy"]["type"].is("Recreate").into()),
        Update::InTurn => replicas?.try_into().ok(),
        Update::PerNode | Update::CloneSet => None,
        Update::None => Some(0),
    }
}
