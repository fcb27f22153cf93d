//! The record of how a pod from before the restart stopped. Times are seconds from the restart,
//! and are `None` for what was not seen.

use serde::{Serialize, Serializer};

use super::pod::{Container, Pod, Terminated};
use super::seconds::rounded;
use crate::source::printable;

/// The exit code of a process that got SIGKILL: 128 plus the signal's number.
const KILLED_EXIT_CODE: i32 = 137;

/// A step of the drain, in which an app finishes its active requests before it exits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Drain {
    Started,
    Complete,
    /// The app's drain timeout ran out while requests were still active.
    Aborted,
}

impl Drain {
    /// The step that a line of Spring Boot's log announces, if any.
    pub(super) fn from_log_line(line: &str) -> Option<Self> {
        if line.contains("Commencing graceful shutdown") {
            Some(Self::Started)
        } else if line.contains("Graceful shutdown complete") {
            Some(Self::Complete)
        } else if line.contains("Graceful shutdown aborted") {
            Some(Self::Aborted)
        } else {
            None
        }
    }
}

/// A pod that ran when the restart began.
#[derive(Serialize)]
pub(super) struct OldPod {
    #[serde(serialize_with = "serialize_printable")]
    pub(super) name: String,
    pub(super) grace_seconds: f64,
    /// When the pod was told to stop, which is when its grace period began.
    pub(super) deleted_at: Option<f64>,
    /// When the pod was removed from the API server.
    pub(super) gone_at: Option<f64>,
    /// The likeliest app comes first.
    pub(super) containers: Vec<OldContainer>,
}

/// A container of an old pod.
#[derive(Default, Serialize)]
pub(super) struct OldContainer {
    #[serde(serialize_with = "serialize_printable")]
    pub(super) name: String,
    pub(super) hook_failed_at: Option<f64>,
    /// How far the drain got, according to the log.
    pub(super) drain: Option<Drain>,
    pub(super) drain_started_at: Option<f64>,
    pub(super) drain_ended_at: Option<f64>,
    pub(super) exited_at: Option<f64>,
    pub(super) exit_code: Option<i32>,
    pub(super) out_of_memory: bool,
    #[serde(skip)]
    pub(super) spec: Container,
}

impl OldPod {
    /// Starts the record of a pod that still runs.
    pub(super) fn new(pod: &Pod) -> Self {
        let containers = pod.containers().into_iter().map(OldContainer::new);
        Self {
            name: pod.metadata.name.clone(),
            grace_seconds: pod.spec.termination_grace_period_seconds,
            deleted_at: None,
            gone_at: None,
            containers: containers.collect(),
        }
    }

    /// The seconds from this pod's deletion to `time`, if both were seen.
    pub(super) fn since_deletion(&self, time: Option<f64>) -> Option<f64> {
        Some(rounded(time? - self.deleted_at?).max(0.0))
    }

    /// Whether the container's preStop hook failed by itself. The kubelet also reports a hook as
    /// failed when it overruns the grace period and dies with its container.
    pub(super) fn hook_failed_early(&self, container: &OldContainer) -> bool {
        let failed_after = self.since_deletion(container.hook_failed_at);
        failed_after.is_some_and(|seconds| seconds < self.grace_seconds)
    }

    /// How long the container's preStop hook is known to have held back the stop signal.
    pub(super) fn hook_delay(&self, container: &OldContainer) -> f64 {
        // A hook that failed may not have slept at all.
        if self.hook_failed_early(container) {
            return 0.0;
        }
        let sleep = container.spec.hook_sleep_seconds().unwrap_or(0.0);
        sleep.min(self.grace_seconds)
    }

    /// Whether any of the pod's containers was killed.
    pub(super) fn is_killed(&self) -> bool {
        self.containers.iter().any(OldContainer::is_killed)
    }

    pub(super) fn has_unseen_exit(&self) -> bool {
        let mut containers = self.containers.iter();
        containers.any(|container| container.exit_code.is_none())
    }

    /// Whether the pod is gone and may have been killed at its deadline without our seeing it.
    pub(super) fn may_be_killed(&self) -> bool {
        let gone_after = self.since_deletion(self.gone_at);
        let left_in_time = gone_after.is_some_and(|seconds| seconds < self.grace_seconds);
        self.gone_at.is_some() && self.has_unseen_exit() && !left_in_time
    }

    /// Whether a container stopped although its log shows only the start of a drain. A kill is
    /// left out, since it is a fault in any case.
    pub(super) fn has_unfinished_drain(&self) -> bool {
        self.containers.iter().any(|container| {
            let has_stopped = container.exit_code.is_some() || self.gone_at.is_some();
            has_stopped && !container.is_killed() && container.drain == Some(Drain::Started)
        })
    }

    pub(super) fn container(&self, name: &str) -> Option<&OldContainer> {
        let mut containers = self.containers.iter();
        containers.find(|container| container.name == name)
    }

    /// Records the deletion and the exits that a new state of the pod shows.
    pub(super) fn record_state(&mut self, pod: &Pod, now: f64) {
        // An exit before the deletion is no part of the shutdown.
        if !pod.is_deleted() {
            return;
        }
        let deleted_at = *self.deleted_at.get_or_insert(now);

        for status in pod.statuses() {
            let Some(exit) = &status.state.terminated else {
                continue;
            };
            // The kubelet makes up a 137 for a container that it has lost track of.
            if exit.reason == "ContainerStatusUnknown" {
                continue;
            }
            let Some(container) = self.container_mut(&status.name) else {
                continue;
            };

            // The kubelet publishes an exit only when the whole pod has stopped, so the time that
            // it states is better than the time at which we hear of it.
            let stated = match pod.time_to_exit(exit) {
                Some(duration) => deleted_at + duration.as_secs_f64(),
                None => now,
            };
            // That time is coarse. The exit was after the last line of the log, and before now.
            let earliest = container.last_logged_at().unwrap_or(deleted_at);
            container.record_exit(exit, rounded(stated.max(earliest).min(now)));
        }
    }

    /// Records when a container's preStop hook first failed after the pod's deletion.
    pub(super) fn record_hook_failure(&mut self, container_name: &str, now: f64) {
        // A watch that reconnects repeats the hook failures of earlier liveness kills.
        if self.deleted_at.is_none() {
            return;
        }
        if let Some(container) = self.container_mut(container_name) {
            container.hook_failed_at.get_or_insert(now);
        }
    }

    /// Records a step of the drain that a container has logged.
    pub(super) fn record_drain(&mut self, container_name: &str, drain: Drain, now: f64) {
        let Some(container) = self.container_mut(container_name) else {
            return;
        };

        // A management server logs a second drain, which must not hide an aborted one.
        if container.has_aborted_drain() {
            return;
        }

        container.drain = Some(drain);
        container.drain_started_at.get_or_insert(now);
        container.drain_ended_at = match drain {
            Drain::Started => None,
            Drain::Complete | Drain::Aborted => Some(now),
        };
    }

    fn container_mut(&mut self, name: &str) -> Option<&mut OldContainer> {
        let mut containers = self.containers.iter_mut();
        containers.find(|container| container.name == name)
    }
}

impl OldContainer {
    fn new(spec: &Container) -> Self {
        Self {
            name: spec.name.clone(),
            spec: spec.clone(),
            ..Self::default()
        }
    }

    pub(super) fn is_killed(&self) -> bool {
        self.exit_code == Some(KILLED_EXIT_CODE)
    }

    /// Whether the app itself logged that it gave up on active requests.
    pub(super) fn has_aborted_drain(&self) -> bool {
        self.drain == Some(Drain::Aborted)
    }

    fn last_logged_at(&self) -> Option<f64> {
        self.drain_ended_at.or(self.drain_started_at)
    }

    /// Records the exit once. Every later state of the pod repeats it.
    fn record_exit(&mut self, exit: &Terminated, time: f64) {
        if self.exit_code.is_some() {
            return;
        }
        self.exited_at = Some(time);
        self.exit_code = Some(exit.exit_code);
        self.out_of_memory = exit.reason == "OOMKilled";
    }
}

/// Writes a name from the cluster with its control characters made harmless.
fn serialize_printable<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&printable(text))
}
