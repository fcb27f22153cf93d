//! A live pod, as far as `verify` reads it. The API may leave out any field.

use std::time::Duration;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::metadata::{Condition, Metadata};

/// A pod, as the API server last showed it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Pod {
    pub(super) metadata: Metadata,
    pub(super) spec: PodSpec,
    status: PodStatus,
}

/// A pod's `spec`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct PodSpec {
    containers: Vec<Container>,
    init_containers: Vec<Container>,
    pub(super) termination_grace_period_seconds: f64,
}

/// A container in a pod's `spec`. Of its ports and its probe, only the presence matters.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Container {
    pub(super) name: String,
    pub(super) command: Vec<String>,
    pub(super) args: Vec<String>,
    ports: Vec<IgnoredAny>,
    readiness_probe: Option<IgnoredAny>,
    restart_policy: String,
    lifecycle: Lifecycle,
}

/// A container's `lifecycle`.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Lifecycle {
    pre_stop: Option<Hook>,
}

/// A preStop hook. An `httpGet` hook has an empty command and no sleep.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Hook {
    pub(super) exec: ExecAction,
    sleep: Option<SleepAction>,
}

/// A hook's `exec`.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct ExecAction {
    pub(super) command: Vec<String>,
}

/// A hook's `sleep`.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct SleepAction {
    seconds: f64,
}

/// A pod's `status`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodStatus {
    phase: String,
    conditions: Vec<Condition>,
    container_statuses: Vec<ContainerStatus>,
    init_container_statuses: Vec<ContainerStatus>,
}

/// The kubelet's report on one container.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ContainerStatus {
    pub(super) name: String,
    pub(super) state: ContainerState,
}

/// The state of a container. One that runs is neither terminated nor waiting.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ContainerState {
    pub(super) terminated: Option<Terminated>,
    pub(super) waiting: Option<Waiting>,
}

/// How a container ended.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Terminated {
    pub(super) exit_code: i32,
    pub(super) reason: String,
    finished_at: Option<String>,
}

/// Why a container has not started.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Waiting {
    pub(super) reason: String,
}

impl Pod {
    /// Whether the pod has been told to stop. It may still run.
    pub(super) fn is_deleted(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
    }

    /// Whether the pod runs and has not been told to stop.
    pub(super) fn is_running(&self) -> bool {
        !self.is_deleted() && self.status.phase == "Running"
    }

    /// Whether a Service would send new requests to the pod.
    pub(super) fn is_ready(&self) -> bool {
        let mut conditions = self.status.conditions.iter();
        self.is_running()
            && conditions.any(|condition| condition.r#type == "Ready" && condition.status == "True")
    }

    pub(super) fn has_owner(&self, kind: &str, name: &str) -> bool {
        let mut owners = self.metadata.owner_references.iter();
        owners.any(|owner| owner.kind == kind && owner.name == name)
    }

    /// The containers that run until the pod stops, the likeliest app first.
    pub(super) fn containers(&self) -> Vec<&Container> {
        // Proxies go last. Among the rest, those with a port go first.
        let mut containers: Vec<&Container> = self.spec.containers.iter().collect();
        containers.sort_by_key(|container| {
            let is_proxy = container.name.contains("proxy");
            (is_proxy, container.ports.is_empty())
        });

        let init_containers = self.spec.init_containers.iter();
        let native_sidecars = init_containers.filter(|init| init.restart_policy == "Always");
        containers.extend(native_sidecars);
        containers
    }

    /// The statuses of all containers, init containers included.
    pub(super) fn statuses(&self) -> impl Iterator<Item = &ContainerStatus> {
        let of_containers = self.status.container_statuses.iter();
        of_containers.chain(&self.status.init_container_statuses)
    }

    /// The time from the request to delete this pod until one of its containers exited, in whole
    /// seconds of the cluster's clocks.
    pub(super) fn time_to_exit(&self, exit: &Terminated) -> Option<Duration> {
        // The `deletionTimestamp` is the end of the grace period, and not the time of the request.
        let deadline = self.metadata.deletion_timestamp.as_ref()?;
        let grace = Duration::from_secs(self.metadata.deletion_grace_period_seconds);
        let deleted = humantime::parse_rfc3339(deadline)
            .ok()?
            .checked_sub(grace)?;

        let finished = humantime::parse_rfc3339(exit.finished_at.as_ref()?).ok()?;
        finished.duration_since(deleted).ok()
    }
}

impl Container {
    pub(super) fn has_readiness_probe(&self) -> bool {
        self.readiness_probe.is_some()
    }

    pub(super) fn prestop_hook(&self) -> Option<&Hook> {
        self.lifecycle.pre_stop.as_ref()
    }

    /// The sum of the sleeps that the preStop hook states. A hook that states none may still wait.
    pub(super) fn hook_sleep_seconds(&self) -> Option<f64> {
        let hook = self.prestop_hook()?;

        let mut sleeps = sleeps_in_script(&hook.exec.command.join(" "));
        if let Some(sleep) = &hook.sleep {
            sleeps.push(sleep.seconds);
        }
        sleeps.into_iter().reduce(|total, seconds| total + seconds)
    }
}

/// The name of the program that a word of a command runs, without its directory.
pub(super) fn program_name(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

/// The seconds of each `sleep` in a shell script.
fn sleeps_in_script(script: &str) -> Vec<f64> {
    let words: Vec<&str> = script
        .split([' ', '\n', ';', '&'])
        .filter(|word| !word.is_empty())
        .collect();

    let mut sleeps = Vec::new();
    for pair in words.windows(2) {
        if let [program, argument] = pair
            && program_name(program) == "sleep"
            && let Some(seconds) = parse_sleep_argument(argument)
        {
            sleeps.push(seconds);
        }
    }
    sleeps
}

/// Reads a number of seconds such as `0.5`, or a time with a unit such as `1m`.
fn parse_sleep_argument(argument: &str) -> Option<f64> {
    if let Ok(seconds) = argument.parse() {
        return Some(seconds);
    }
    Some(humantime::parse_duration(argument).ok()?.as_secs_f64())
}
