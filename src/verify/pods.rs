//! Folds what the cluster reports into the story of each old pod. Times are seconds from the restart.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use serde::Serialize;

use super::objects::{Container, Metadata, Pod, Terminated};
use super::report::rounded;

const KILLED: i32 = 137;

/// Spring Boot's graceful-shutdown log lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Drain {
    Started,
    Complete,
    Aborted,
}

impl Drain {
    pub(super) fn from_log(line: &str) -> Option<Self> {
        let phrases = [
            ("Commencing graceful shutdown", Self::Started),
            ("Graceful shutdown complete", Self::Complete),
            ("Graceful shutdown aborted", Self::Aborted),
        ];
        phrases
            .into_iter()
            .find(|(phrase, _)| line.contains(phrase))
            .map(|(_, drain)| drain)
    }
}

pub(super) enum Sighting {
    Changed(Box<Pod>),
    Gone {
        uid: String,
    },
    HookFailed {
        uid: String,
        container: String,
    },
    Logged {
        uid: String,
        container: String,
        drain: Drain,
    },
}

#[derive(Default, Serialize)]
pub(super) struct OldPod {
    #[serde(serialize_with = "super::report::safely")]
    pub(super) name: String,
    pub(super) grace_seconds: f64,
    pub(super) deleted_at: Option<f64>,
    pub(super) gone_at: Option<f64>,
    /// The likeliest app comes first.
    pub(super) containers: Vec<OldContainer>,
}

#[derive(Default, Serialize)]
pub(super) struct OldContainer {
    #[serde(serialize_with = "super::report::safely")]
    pub(super) name: String,
    pub(super) hook_failed_at: Option<f64>,
    /// The last of Spring's lines that was seen.
    pub(super) drain: Option<Drain>,
    pub(super) drain_started_at: Option<f64>,
    pub(super) drain_ended_at: Option<f64>,
    pub(super) exited_at: Option<f64>,
    pub(super) exit_code: Option<i32>,
    pub(super) out_of_memory: bool,
    #[serde(skip)]
    pub(super) spec: Container,
}

impl OldContainer {
    pub(super) fn is_killed(&self) -> bool {
        self.exit_code == Some(KILLED)
    }
}

impl OldPod {
    /// Seconds from this pod's deletion to `time`.
    pub(super) fn age(&self, time: Option<f64>) -> Option<f64> {
        Some(rounded(time? - self.deleted_at?).max(0.0))
    }

    /// A hook that overruns is reported as failed too, but only when it dies with its container.
    pub(super) fn hook_broke(&self, container: &OldContainer) -> bool {
        self.age(container.hook_failed_at)
            .is_some_and(|age| age < self.grace_seconds)
    }

    /// How long the hook is known to have held back the stop signal.
    pub(super) fn hook_delay(&self, container: &OldContainer) -> f64 {
        let sleep = container
            .spec
            .hook_sleep()
            .filter(|_| !self.hook_broke(container));
        sleep.unwrap_or(0.0).min(self.grace_seconds)
    }

    pub(super) fn is_killed(&self) -> bool {
        self.containers.iter().any(OldContainer::is_killed)
    }

    /// A pod that was gone before its deadline was not killed at it, whatever its exit code.
    pub(super) fn may_be_killed(&self) -> bool {
        self.containers
            .iter()
            .any(|container| container.exit_code.is_none())
            && self.gone_at.is_some()
            && self
                .age(self.gone_at)
                .is_none_or(|age| age >= self.grace_seconds)
    }

    fn container(&mut self, name: &str) -> Option<&mut OldContainer> {
        self.containers
            .iter_mut()
            .find(|container| container.name == name)
    }

    fn update(&mut self, pod: &Pod, now: f64) {
        if pod.metadata.deletion_timestamp.is_none() {
            return;
        }
        let deleted_at = *self.deleted_at.get_or_insert(now);
        for status in pod.statuses() {
            // The kubelet makes up a 137 for a container that it has lost track of.
            if let Some(end) = status
                .state
                .terminated
                .as_ref()
                .filter(|end| end.reason != "ContainerStatusUnknown")
                && let Some(container) = self
                    .container(&status.name)
                    .filter(|found| found.exit_code.is_none())
            {
                // The kubelet reports an exit only when the whole pod has stopped, so its own time is better.
                let exited_at =
                    exit_age(&pod.metadata, end).map_or(now, |age| deleted_at + age.as_secs_f64());
                let logged_at = container
                    .drain_ended_at
                    .or(container.drain_started_at)
                    .unwrap_or(deleted_at);
                container.exited_at = Some(rounded(exited_at.max(logged_at).min(now)));
                container.exit_code = Some(end.exit_code);
                container.out_of_memory = end.reason == "OOMKilled";
            }
        }
    }
}

/// From the request to delete until the exit, in whole seconds of the cluster's clocks.
fn exit_age(pod: &Metadata, end: &Terminated) -> Option<Duration> {
    let time = |text: &Option<String>| humantime::parse_rfc3339(text.as_ref()?).ok();
    let grace = Duration::from_secs(pod.deletion_grace_period_seconds);
    time(&end.finished_at)?
        .duration_since(time(&pod.deletion_timestamp)?.checked_sub(grace)?)
        .ok()
}

/// The workload's pods, by uid: a StatefulSet reuses names.
#[derive(Default)]
pub(super) struct Pods {
    pub(super) current: BTreeMap<String, Pod>,
    pub(super) old: BTreeMap<String, OldPod>,
    /// The periods in which no pod was ready.
    pub(super) outages: Vec<Range<f64>>,
}

impl Pods {
    /// Marks the pods that run now as the ones that the restart will replace.
    pub(super) fn mark_old(&mut self) {
        let record = |spec: &Container| OldContainer {
            name: spec.name.clone(),
            spec: spec.clone(),
            ..Default::default()
        };
        for (uid, pod) in self.current.iter().filter(|(_, pod)| pod.is_running()) {
            let old = OldPod {
                name: pod.metadata.name.clone(),
                grace_seconds: pod.spec.termination_grace_period_seconds,
                containers: pod.containers().into_iter().map(record).collect(),
                ..Default::default()
            };
            self.old.insert(uid.clone(), old);
        }
        self.outages.clear();
    }

    pub(super) fn gone(&self) -> usize {
        self.old
            .values()
            .filter(|pod| pod.gone_at.is_some())
            .count()
    }

    pub(super) fn note(&mut self, sighting: Sighting, now: f64) {
        match sighting {
            Sighting::Changed(pod) => {
                if let Some(old) = self.old.get_mut(&pod.metadata.uid) {
                    old.update(&pod, now);
                }
                self.current.insert(pod.metadata.uid.clone(), *pod);
            }
            Sighting::Gone { uid } => {
                if let Some(old) = self.old.get_mut(&uid) {
                    old.gone_at.get_or_insert(now);
                }
                self.current.remove(&uid);
            }
            Sighting::HookFailed { uid, container } => {
                // A watch that reconnects repeats the failures of earlier liveness kills.
                let deleted = self
                    .old
                    .get_mut(&uid)
                    .filter(|old| old.deleted_at.is_some());
                if let Some(container) = deleted.and_then(|old| old.container(&container)) {
                    container.hook_failed_at.get_or_insert(now);
                }
            }
            Sighting::Logged {
                uid,
                container,
                drain,
            } => {
                if let Some(container) = self
                    .old
                    .get_mut(&uid)
                    .and_then(|old| old.container(&container))
                {
                    // A management server logs a drain of its own, which must not hide an aborted one.
                    if container.drain != Some(Drain::Aborted) {
                        container.drain = Some(drain);
                    }
                    container.drain_started_at.get_or_insert(now);
                    container.drain_ended_at = (drain != Drain::Started).then_some(now);
                }
            }
        }
        let serving = self.current.values().any(Pod::is_ready);
        match self
            .outages
            .last_mut()
            .filter(|outage| outage.end.is_infinite())
        {
            Some(outage) if serving => outage.end = now,
            None if !serving => self.outages.push(now..f64::INFINITY),
            _ => {}
        }
    }
}
