//! The parts of live Kubernetes objects that `verify` reads.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::problem::Problem;

/// Declares structs of camel-case fields, every one of which the API may leave out.
macro_rules! objects {
    ($($name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Clone, Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub(super) struct $name { $($(#[$attribute])* pub(super) $field: $type),* }
    )*};
}

objects! {
    Metadata {
        name: String,
        namespace: String,
        uid: String,
        generation: u64,
        labels: BTreeMap<String, String>,
        owner_references: Vec<Reference>,
        deletion_timestamp: Option<String>,
        deletion_grace_period_seconds: u64,
    }
    Reference { kind: String, name: String, uid: String, field_path: String }
    Condition { r#type: String, status: String, reason: String, message: String }

    Workload { kind: String, metadata: Metadata, spec: WorkloadSpec, status: WorkloadStatus }
    WorkloadSpec { replicas: Option<u64>, paused: bool, selector: Selector, update_strategy: UpdateStrategy }
    Selector { match_labels: BTreeMap<String, String>, match_expressions: Vec<Requirement> }
    Requirement { key: String, operator: String, values: Vec<String> }
    UpdateStrategy { r#type: String, rolling_update: RollingUpdate }
    RollingUpdate { partition: u64 }
    // The aliases are a DaemonSet's names for the same counts.
    WorkloadStatus {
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

    PodList { items: Vec<Pod> }
    PodChange { r#type: String, object: Pod }
    Pod { metadata: Metadata, spec: PodSpec, status: PodStatus }
    PodSpec { containers: Vec<Container>, init_containers: Vec<Container>, termination_grace_period_seconds: f64 }
    Container {
        name: String,
        command: Vec<String>,
        args: Vec<String>,
        ports: Vec<Present>,
        readiness_probe: Option<Present>,
        restart_policy: String,
        lifecycle: Lifecycle,
    }
    Present {}
    Lifecycle { pre_stop: Option<Hook> }
    Hook { exec: Exec, sleep: Option<Sleep> }
    Exec { command: Vec<String> }
    Sleep { seconds: f64 }
    PodStatus {
        phase: String,
        conditions: Vec<Condition>,
        container_statuses: Vec<ContainerStatus>,
        init_container_statuses: Vec<ContainerStatus>,
    }
    ContainerStatus { name: String, state: ContainerState }
    ContainerState { terminated: Option<Terminated>, waiting: Option<Condition> }
    Terminated { exit_code: i32, reason: String, finished_at: Option<String> }

    Event { involved_object: Reference }
}

impl Workload {
    fn desired(&self) -> u64 {
        self.spec
            .replicas
            .unwrap_or(self.status.desired_number_scheduled)
    }

    fn is_observed(&self) -> bool {
        self.status.observed_generation >= self.metadata.generation
    }

    /// Whether every pod is up to date and available.
    pub(super) fn is_settled(&self) -> bool {
        let WorkloadStatus {
            replicas,
            updated_replicas,
            available_replicas,
            ..
        } = self.status;
        self.is_observed()
            && [replicas, updated_replicas, available_replicas] == [self.desired(); 3]
    }

    /// Fails if a rollout of this workload cannot run to its end.
    pub(super) fn check_can_roll(&self) -> Result<(), Problem> {
        let stuck = self
            .status
            .conditions
            .iter()
            .find(|found| found.reason == "ProgressDeadlineExceeded");
        let strategy = &self.spec.update_strategy;
        match stuck {
            _ if self.spec.paused => Err(Problem::Paused),
            _ if strategy.r#type == "OnDelete" => Err(Problem::PartialUpdate("the type OnDelete")),
            _ if strategy.rolling_update.partition > 0 => {
                Err(Problem::PartialUpdate("a partition"))
            }
            Some(condition) if self.is_observed() => Err(Problem::Stuck(condition.message.clone())),
            _ => Ok(()),
        }
    }

    pub(super) fn describe(&self) -> String {
        let WorkloadStatus {
            updated_replicas,
            available_replicas,
            ..
        } = self.status;
        let counts = format!(
            "{} desired, {updated_replicas} updated, {available_replicas} available",
            self.desired()
        );
        match () {
            () if self.spec.paused => format!("paused ({counts})"),
            () if self.is_settled() => format!("at rest ({counts})"),
            () => format!("not at rest ({counts})"),
        }
    }

    pub(super) fn selector_flag(&self) -> String {
        let Selector {
            match_labels,
            match_expressions,
        } = &self.spec.selector;
        let labels = match_labels
            .iter()
            .map(|(key, value)| format!("{key}={value}"));
        let expressions = match_expressions.iter().map(
            |Requirement {
                 key,
                 operator,
                 values,
             }| match &**operator {
                "Exists" => key.clone(),
                "DoesNotExist" => format!("!{key}"),
                _ => format!("{key} {} ({})", operator.to_lowercase(), values.join(",")),
            },
        );
        format!(
            "--selector={}",
            labels.chain(expressions).collect::<Vec<_>>().join(",")
        )
    }

    /// A selector can also match the pods of a canary or a job, which a restart leaves alone.
    pub(super) fn owns(&self, pod: &Pod) -> bool {
        let name = &self.metadata.name;
        let owner = match pod.metadata.labels.get("pod-template-hash") {
            Some(hash) if self.kind == "Deployment" => ("ReplicaSet", &format!("{name}-{hash}")),
            _ => (&*self.kind, name),
        };
        pod.metadata
            .owner_references
            .iter()
            .any(|found| (&*found.kind, &found.name) == owner)
    }
}

impl Pod {
    pub(super) fn is_running(&self) -> bool {
        self.metadata.deletion_timestamp.is_none() && self.status.phase == "Running"
    }

    pub(super) fn is_ready(&self) -> bool {
        self.is_running()
            && self
                .status
                .conditions
                .iter()
                .any(|c| c.r#type == "Ready" && c.status == "True")
    }

    /// The containers that run until the pod stops, the likeliest app first.
    pub(super) fn containers(&self) -> Vec<&Container> {
        let mut containers: Vec<_> = self.spec.containers.iter().collect();
        containers.sort_by_key(|container| {
            (container.name.contains("proxy"), container.ports.is_empty())
        });
        containers.extend(
            self.spec
                .init_containers
                .iter()
                .filter(|init| init.restart_policy == "Always"),
        );
        containers
    }

    pub(super) fn statuses(&self) -> impl Iterator<Item = &ContainerStatus> {
        self.status
            .container_statuses
            .iter()
            .chain(&self.status.init_container_statuses)
    }
}

impl Container {
    /// The sleeps that the preStop hook states. `None` if it states none, though it may still wait.
    pub(super) fn hook_sleep(&self) -> Option<f64> {
        let hook = self.lifecycle.pre_stop.as_ref()?;
        let script = hook.exec.command.join(" ");
        let words: Vec<_> = script
            .split([' ', '\n', ';', '&'])
            .filter(|word| !word.is_empty())
            .collect();
        let sleeps = words
            .windows(2)
            .filter(|pair| pair[0].rsplit('/').next() == Some("sleep"));
        let seconds = sleeps.filter_map(|pair| {
            pair[1]
                .parse()
                .ok()
                .or_else(|| Some(humantime::parse_duration(pair[1]).ok()?.as_secs_f64()))
        });
        seconds
            .chain(hook.sleep.iter().map(|sleep| sleep.seconds))
            .reduce(|a, b| a + b)
    }
}
