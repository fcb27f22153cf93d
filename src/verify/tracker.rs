//! Folds sightings into the state of the workload's pods. Times are seconds from the restart.

use std::collections::BTreeMap;
use std::ops::Range;

use super::old_pod::OldPod;
use super::pod::Pod;
use super::sighting::Sighting;

/// What is known of the workload's pods. The keys are uids, because a StatefulSet reuses names.
#[derive(Default)]
pub(super) struct Tracker {
    /// The pods that exist now.
    pub(super) current: BTreeMap<String, Pod>,
    /// The pods that the restart replaces. It is empty until `mark_old` is called.
    pub(super) old: BTreeMap<String, OldPod>,
    /// The periods in which no pod was ready. One that still lasts ends at infinity.
    pub(super) outages: Vec<Range<f64>>,
}

impl Tracker {
    /// Marks the pods that run now as the ones that the restart will replace.
    pub(super) fn mark_old(&mut self) {
        for (uid, pod) in &self.current {
            if pod.is_running() {
                self.old.insert(uid.clone(), OldPod::new(pod));
            }
        }

        // While the watch was listing the first pods, it may have looked as if none was ready.
        self.outages.clear();
    }

    /// How many of the old pods are gone.
    pub(super) fn gone_count(&self) -> usize {
        let old_pods = self.old.values();
        old_pods.filter(|pod| pod.gone_at.is_some()).count()
    }

    /// Applies a sighting to the pod that it is about, and notes whether an outage begins or ends.
    pub(super) fn record(&mut self, sighting: Sighting, now: f64) {
        match sighting {
            Sighting::Changed(pod) => {
                if let Some(old) = self.old.get_mut(&pod.metadata.uid) {
                    old.record_state(&pod, now);
                }
                self.current.insert(pod.metadata.uid.clone(), *pod);
            }
            Sighting::Gone { uid } => {
                if let Some(old) = self.old.get_mut(&uid) {
                    old.gone_at.get_or_insert(now);
                }
                self.current.remove(&uid);
            }
            Sighting::HookFailed(container) => {
                if let Some(old) = self.old.get_mut(&container.pod_uid) {
                    old.record_hook_failure(&container.name, now);
                }
            }
            Sighting::Logged { container, drain } => {
                if let Some(old) = self.old.get_mut(&container.pod_uid) {
                    old.record_drain(&container.name, drain, now);
                }
            }
        }

        self.update_outages(now);
    }

    /// Begins an outage when the last ready pod goes, and ends it when one is ready again.
    fn update_outages(&mut self, now: f64) {
        let is_serving = self.current.values().any(Pod::is_ready);
        let last_outage = self.outages.last_mut();
        let ongoing = last_outage.filter(|outage| outage.end.is_infinite());

        match ongoing {
            Some(outage) if is_serving => outage.end = now,
            None if !is_serving => self.outages.push(now..f64::INFINITY),
            _ => {}
        }
    }
}
