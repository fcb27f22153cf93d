//! Everything that a run observed, before it is judged.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use serde::Serialize;

use super::load::{Counts, Tally};
use super::old_pod::{OldContainer, OldPod};
use super::problem::Problem;

/// The observations of a whole run.
#[derive(Default)]
pub(super) struct Evidence {
    pub(super) target: Target,
    pub(super) rounds: Vec<Round>,
    /// What ended the run early, if anything did.
    pub(super) problem: Option<Problem>,
    pub(super) restart: Restart,
    /// How the workload was left, if that could be found out.
    pub(super) state: Option<String>,
    pub(super) blind_spots: BlindSpots,
}

/// What was tested, in text that is safe to print.
#[derive(Default, Serialize)]
pub(super) struct Target {
    pub(super) workload: String,
    pub(super) context: String,
    /// `None` if it was left to the context and the workload could not be fetched.
    pub(super) namespace: Option<String>,
    /// `None` if the command line describes no valid request.
    pub(super) request: Option<String>,
    pub(super) rate: u32,
}

/// Whether the run has restarted the workload. In JSON it is `false`, `null` or `true`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(into = "Option<bool>")]
pub(super) enum Restart {
    #[default]
    NotMade,
    /// kubectl was asked, but failed or was interrupted. The request may have reached the cluster.
    Unconfirmed,
    Made,
}

impl From<Restart> for Option<bool> {
    fn from(restart: Restart) -> Self {
        match restart {
            Restart::NotMade => Some(false),
            Restart::Unconfirmed => None,
            Restart::Made => Some(true),
        }
    }
}

/// A kind of news that may have been missed, because the kubectl that brings it failed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum BlindSpot {
    HookFailures,
    PodChanges,
    LogLines,
}

/// Each blind spot, with the problem that caused it.
pub(super) type BlindSpots = BTreeMap<BlindSpot, Problem>;

impl fmt::Display for BlindSpot {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::HookFailures => "hook failures",
            Self::PodChanges => "pod changes",
            Self::LogLines => "shutdown log lines",
        })
    }
}

/// The observations of one baseline and the rollout after it. Times are seconds from the restart.
#[derive(Default)]
pub(super) struct Round {
    pub(super) baseline: Counts,
    /// The requests from the restart on.
    pub(super) load: Tally,
    /// The old pods, in the order of their deletion.
    pub(super) pods: Vec<OldPod>,
    /// The periods in which no pod was ready.
    pub(super) outages: Vec<Range<f64>>,
}

impl Round {
    /// Whether the round proves that the shutdown is faulty.
    pub(super) fn has_failed(&self) -> bool {
        // An aborted drain counts even if none of our requests failed: it cut off someone else's.
        self.load.counts.failed > 0
            || self.containers().any(OldContainer::is_killed)
            || self.containers().any(OldContainer::has_aborted_drain)
    }

    /// The containers of all old pods.
    pub(super) fn containers(&self) -> impl Iterator<Item = &OldContainer> {
        self.pods.iter().flat_map(|pod| &pod.containers)
    }

    /// How many requests the round has sent, its baseline included.
    pub(super) fn requests_sent(&self) -> u64 {
        self.baseline.sent + self.load.counts.sent
    }
}
