//! Keeps kubectl watching the workload's pods, their hook failures and their logs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use super::cluster::Cluster;
use super::evidence::{BlindSpot, BlindSpots};
use super::kubectl::Stream;
use super::problem::Problem;
use super::seconds::rounded;
use super::sighting::{ContainerId, Reporter, Sighting, TimedSighting};
use super::tracker::Tracker;
use super::workload::Workload;

/// A watch that keeps failing is opened again no more often than this.
const RECONNECT_INTERVAL: Duration = Duration::from_secs(2);
/// Each log costs a kubectl process. Beyond this many, a log is opened when its pod is deleted.
const MAX_LOGS_OPENED_AHEAD: usize = 24;

/// The kubectl processes of one round, and what they have shown so far.
pub(super) struct Watch<'a> {
    cluster: &'a Cluster,
    workload: &'a Workload,
    pub(super) pods: Tracker,
    pub(super) blind_spots: BlindSpots,
    restarted_at: Option<Instant>,
    has_seen_a_pod: bool,

    reporter: Reporter,
    sightings: Receiver<TimedSighting>,
    pod_stream: Option<Stream>,
    event_stream: Option<Stream>,
    next_reconnect: Instant,
    logs: BTreeMap<ContainerId, Stream>,
    /// The occasions that have been used to open logs, each with the uid of its pod.
    log_attempts: BTreeSet<(String, LogOccasion)>,
}

/// The two occasions on which a pod's logs are opened. Each is used once, so that a log which
/// cannot be read does not start a new kubectl on every poll.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum LogOccasion {
    /// Before the deletion, since a pod without a hook can be gone before a log opens.
    Ahead,
    /// At the deletion, for the logs that were not opened ahead or have closed since.
    Deletion,
}

impl<'a> Watch<'a> {
    /// Prepares a watch. The first `poll` starts its processes.
    pub(super) fn new(cluster: &'a Cluster, workload: &'a Workload) -> Self {
        let (reporter, sightings) = Reporter::channel();
        Self {
            cluster,
            workload,
            pods: Tracker::default(),
            blind_spots: BlindSpots::new(),
            restarted_at: None,
            has_seen_a_pod: false,
            reporter,
            sightings,
            pod_stream: None,
            event_stream: None,
            next_reconnect: Instant::now(),
            logs: BTreeMap::new(),
            log_attempts: BTreeSet::new(),
        }
    }

    /// Whether the pod watch has delivered and is still open, so that a restart would be seen.
    pub(super) fn is_live(&self) -> bool {
        self.has_seen_a_pod && self.pod_stream.is_some()
    }

    /// Takes the pods that run now as the old ones, and counts all times from `time`.
    pub(super) fn mark_restart(&mut self, time: Instant) {
        self.restarted_at = Some(time);
        self.pods.mark_old();
    }

    /// Takes in what has happened, and reopens whatever the API server or a proxy has closed.
    pub(super) fn poll(&mut self) -> Result<(), Problem> {
        // The end of the pod watch is looked for first. All that it delivered is then recorded
        // before a new watch takes its place.
        let pod_watch_problem = remove_if_ended(&mut self.pod_stream).err();
        self.record_sightings();

        if let Some(problem) = pod_watch_problem {
            if self.restarted_at.is_none() {
                return Err(problem);
            }
            // Once the restart is under way, a watch with a gap is better than none.
            self.add_blind_spot(BlindSpot::PodChanges, problem);
        }
        if let Err(problem) = remove_if_ended(&mut self.event_stream) {
            self.add_blind_spot(BlindSpot::HookFailures, problem);
        }

        if Instant::now() >= self.next_reconnect {
            self.open_watches()?;
            self.next_reconnect = Instant::now() + RECONNECT_INTERVAL;
        }
        self.remove_ended_logs();
        self.open_logs()
    }

    /// Records the sightings that have arrived since the last call.
    pub(super) fn record_sightings(&mut self) {
        while let Ok(TimedSighting { sighting, time }) = self.sightings.try_recv() {
            if let Sighting::Changed(pod) = &sighting {
                // Any pod shows that the watch works, but the selector may also match pods of other
                // workloads, which are not tracked.
                self.has_seen_a_pod = true;
                if !self.workload.owns(pod) {
                    continue;
                }
            }
            self.pods.record(sighting, self.seconds_since_restart(time));
        }
    }

    /// The seconds from the restart to `time`. Everything before the restart is at zero.
    fn seconds_since_restart(&self, time: Instant) -> f64 {
        let Some(restarted_at) = self.restarted_at else {
            return 0.0;
        };
        rounded(time.saturating_duration_since(restarted_at).as_secs_f64())
    }

    /// Notes a blind spot, and keeps the first problem that caused it.
    fn add_blind_spot(&mut self, blind_spot: BlindSpot, problem: Problem) {
        self.blind_spots.entry(blind_spot).or_insert(problem);
    }

    /// Opens the watches on pods and on events, where they are not open.
    fn open_watches(&mut self) -> Result<(), Problem> {
        let cluster = self.cluster;
        if self.pod_stream.is_none() {
            self.pod_stream = Some(cluster.watch_pods(self.workload, self.reporter.clone())?);
            // An earlier watch has delivered, so this one is a reconnection after a gap.
            if self.has_seen_a_pod {
                self.record_vanished_pods();
            }
        }
        if self.event_stream.is_none() {
            self.event_stream = Some(cluster.watch_hook_failures(self.reporter.clone())?);
        }
        Ok(())
    }

    /// Finds the pods that went while no watch was open, of which a new watch says nothing.
    fn record_vanished_pods(&mut self) {
        let Ok(present) = self.cluster.pods(self.workload) else {
            return;
        };
        let mut vanished: BTreeSet<String> = self.pods.current.keys().cloned().collect();
        for pod in &present {
            vanished.remove(&pod.metadata.uid);
        }

        let now = self.seconds_since_restart(Instant::now());
        for uid in vanished {
            self.pods.record(Sighting::Gone { uid }, now);
        }
    }

    /// Forgets the logs whose kubectl has ended, and notes a blind spot for any that failed.
    fn remove_ended_logs(&mut self) {
        let ended: Vec<_> = self.logs.extract_if(.., |_, log| log.has_ended()).collect();
        for (_, log) in ended {
            if let Err(problem) = log.outcome() {
                self.add_blind_spot(BlindSpot::LogLines, problem);
            }
        }
    }

    /// Opens the logs of the pods that the restart replaces, or is going to replace.
    fn open_logs(&mut self) -> Result<(), Problem> {
        for (uid, pod) in &self.pods.current {
            let is_old = match self.restarted_at {
                Some(_) => self.pods.old.contains_key(uid),
                None => pod.is_running(),
            };
            if !is_old {
                continue;
            }

            let occasion = if pod.is_deleted() {
                LogOccasion::Deletion
            } else {
                LogOccasion::Ahead
            };
            let is_new_occasion = self.log_attempts.insert((uid.clone(), occasion));
            if !is_new_occasion {
                continue;
            }

            for container in pod.containers() {
                let id = ContainerId {
                    pod_uid: uid.clone(),
                    name: container.name.clone(),
                };
                if self.should_open_log(&id, occasion) {
                    let reporter = self.reporter.clone();
                    let log = self.cluster.follow_log(&pod.metadata.name, &id, reporter)?;
                    self.logs.insert(id, log);
                }
            }
        }
        Ok(())
    }

    /// Whether a container's log is to be opened now: it is not open, and is either needed at once
    /// or within the limit on logs that are opened ahead.
    fn should_open_log(&self, container: &ContainerId, occasion: LogOccasion) -> bool {
        if self.logs.contains_key(container) {
            return false;
        }
        match occasion {
            LogOccasion::Ahead => self.logs.len() < MAX_LOGS_OPENED_AHEAD,
            LogOccasion::Deletion => true,
        }
    }
}

/// Empties `slot` if its stream has ended, and fails if that stream ended with an error.
fn remove_if_ended(slot: &mut Option<Stream>) -> Result<(), Problem> {
    match slot.take_if(|stream| stream.has_ended()) {
        Some(stream) => stream.outcome(),
        None => Ok(()),
    }
}
