//! A live workload, as far as `verify` reads it. The API may leave out any field.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::metadata::{Condition, Metadata};
use super::pod::Pod;
use super::problem::Problem;

/// A Deployment, StatefulSet or DaemonSet.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Workload {
    kind: String,
    pub(super) metadata: Metadata,
    spec: Spec,
    status: Status,
}

/// A workload's `spec`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    /// A DaemonSet has none.
    replicas: Option<u64>,
    paused: bool,
    selector: Selector,
    update_strategy: UpdateStrategy,
}

/// The labels by which a workload finds its pods.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Selector {
    match_labels: BTreeMap<String, String>,
    match_expressions: Vec<Requirement>,
}

/// One of a selector's `matchExpressions`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Requirement {
    key: String,
    operator: String,
    values: Vec<String>,
}

/// How a StatefulSet or DaemonSet replaces its pods.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct UpdateStrategy {
    r#type: String,
    rolling_update: RollingUpdate,
}

/// The settings of a rolling update.
#[derive(Default, Deserialize)]
#[serde(default)]
struct RollingUpdate {
    /// A StatefulSet does not replace the pods whose ordinal is below this.
    partition: u64,
}

/// A workload's `status`. The aliases are a DaemonSet's names for the same counts.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    observed_generation: u64,
    desired_number_scheduled: u64,
    #[serde(alias = "currentNumberScheduled")]
    replicas: u64,
    #[serde(alias = "updatedNumberScheduled")]
    updated_replicas: u64,
    #[serde(alias = "numberAvailable")]
    available_replicas: u64,
    conditions: Vec<Condition>,
}

impl Workload {
    /// Whether every pod is up to date and available.
    pub(super) fn is_settled(&self) -> bool {
        let desired = self.desired_pods();
        self.has_current_status()
            && self.status.replicas == desired
            && self.status.updated_replicas == desired
            && self.status.available_replicas == desired
    }

    /// Fails if a rollout of this workload cannot run to its end.
    pub(super) fn check_can_roll(&self) -> Result<(), Problem> {
        if self.spec.paused {
            return Err(Problem::Paused);
        }

        let strategy = &self.spec.update_strategy;
        if strategy.r#type == "OnDelete" {
            return Err(Problem::PartialUpdate("the type OnDelete"));
        }
        if strategy.rolling_update.partition > 0 {
            return Err(Problem::PartialUpdate("a partition"));
        }

        let mut conditions = self.status.conditions.iter();
        let stuck = conditions.find(|condition| condition.reason == "ProgressDeadlineExceeded");
        // A status about an older spec may tell of a rollout that has since been replaced.
        match stuck {
            Some(stuck) if self.has_current_status() => Err(Problem::Stuck(stuck.message.clone())),
            _ => Ok(()),
        }
    }

    /// Fails unless a rollout can run to its end and none is under way.
    pub(super) fn check_at_rest(&self) -> Result<(), Problem> {
        self.check_can_roll()?;
        if !self.is_settled() {
            return Err(Problem::Unsettled);
        }
        Ok(())
    }

    /// The workload's state and pod counts, in words that can follow "The workload is".
    pub(super) fn describe(&self) -> String {
        let state = if self.spec.paused {
            "paused"
        } else if self.is_settled() {
            "at rest"
        } else {
            "not at rest"
        };

        format!(
            "{state} ({} desired, {} updated, {} available)",
            self.desired_pods(),
            self.status.updated_replicas,
            self.status.available_replicas,
        )
    }

    /// The kubectl flag that selects the same pods as the workload does.
    pub(super) fn selector_flag(&self) -> String {
        let selector = &self.spec.selector;
        let labels = selector.match_labels.iter();

        let terms: Vec<String> = labels
            .map(|(key, value)| format!("{key}={value}"))
            .chain(selector.match_expressions.iter().map(Requirement::to_term))
            .collect();
        format!("--selector={}", terms.join(","))
    }

    /// Whether the pod belongs to this workload. The selector can also match the pods of a canary
    /// or a job, which a restart leaves alone.
    pub(super) fn owns(&self, pod: &Pod) -> bool {
        let name = &self.metadata.name;

        // A Deployment owns its pods through a ReplicaSet, which is named after it and the hash.
        if self.kind == "Deployment"
            && let Some(hash) = pod.metadata.labels.get("pod-template-hash")
        {
            return pod.has_owner("ReplicaSet", &format!("{name}-{hash}"));
        }
        pod.has_owner(&self.kind, name)
    }

    fn desired_pods(&self) -> u64 {
        let one_for_each_node = self.status.desired_number_scheduled;
        self.spec.replicas.unwrap_or(one_for_each_node)
    }

    /// Whether the controller has seen the latest spec. Until then, the status is about an old one.
    fn has_current_status(&self) -> bool {
        self.status.observed_generation >= self.metadata.generation
    }
}

impl Requirement {
    /// The requirement in the syntax of `--selector`.
    fn to_term(&self) -> String {
        let key = &self.key;
        match self.operator.as_str() {
            "Exists" => key.clone(),
            "DoesNotExist" => format!("!{key}"),
            operator => {
                let values = self.values.join(",");
                format!("{key} {} ({values})", operator.to_lowercase())
            }
        }
    }
}
