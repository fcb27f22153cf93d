//! The result of a run, as `--format json` prints it. docs/verify.md describes the format.

use serde::Serialize;

use super::evidence::{Restart, Target};
use super::load::Counts;
use super::old_pod::OldPod;

/// The version of the JSON format.
pub(super) const FORMAT_VERSION: u32 = 1;

/// What a run proved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Verdict {
    Passed,
    Failed,
    Inconclusive,
}

impl Verdict {
    pub(super) fn exit_code(self) -> u8 {
        match self {
            Self::Passed => 0,
            Self::Failed => 1,
            Self::Inconclusive => 2,
        }
    }
}

/// The whole result. Its text is safe to print, but for the names in an `OldPod`.
#[derive(Serialize)]
pub(super) struct Report {
    pub(super) version: u32,
    pub(super) verdict: Verdict,
    #[serde(flatten)]
    pub(super) target: Target,
    /// Why the run is incomplete.
    pub(super) problem: Option<String>,
    pub(super) restarted: Restart,
    /// How the workload was left.
    pub(super) state: Option<String>,
    pub(super) causes: Vec<Cause>,
    /// For how long after its deletion requests were still sent to a pod, at least.
    pub(super) routing_lag_seconds: Option<f64>,
    pub(super) suggested_prestop_seconds: Option<f64>,
    pub(super) budget: Vec<Comparison>,
    pub(super) notes: Vec<String>,
    pub(super) rounds: Vec<RoundReport>,
}

/// The likely cause of something that went wrong.
#[derive(Serialize)]
pub(super) struct Cause {
    /// The id of the likeliest rule, or `None` if no rule covers what was seen.
    pub(super) rule: Option<&'static str>,
    /// Other rules that would look the same from outside the pod.
    pub(super) alternatives: Vec<&'static str>,
    /// What was seen.
    pub(super) evidence: String,
    /// The linter's finding for the same rule.
    pub(super) finding: Option<String>,
    pub(super) help: Option<String>,
}

/// One container's budget beside the slowest that was measured, in seconds from pod deletion.
#[derive(Serialize)]
pub(super) struct Comparison {
    pub(super) container: String,
    pub(super) prestop_seconds: Option<f64>,
    pub(super) certain_seconds: f64,
    pub(super) drain_seconds: f64,
    pub(super) worst_case_seconds: Option<f64>,
    pub(super) measured_drain_start_seconds: Option<f64>,
    pub(super) measured_exit_seconds: Option<f64>,
}

/// The requests and the old pods of one round.
#[derive(Serialize)]
pub(super) struct RoundReport {
    pub(super) baseline: Counts,
    pub(super) requests: Counts,
    pub(super) failures: Vec<Burst>,
    /// This is empty if the round ended before its restart.
    pub(super) pods: Vec<OldPod>,
}

/// Requests that failed in the same way, close together.
#[derive(Serialize)]
pub(super) struct Burst {
    pub(super) reason: String,
    /// When the first of them left, in seconds from the restart.
    pub(super) from: f64,
    /// When the last of them left.
    pub(super) to: f64,
    /// How many of them opened a connection.
    pub(super) fresh: u64,
    /// How many of them were meant to reuse one.
    pub(super) kept_alive: u64,
}
