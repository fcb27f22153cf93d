//! The result of a run, as `--format json` prints it. Its text is safe to print.

use serde::{Serialize, Serializer};

use super::load::Counts;
use super::pods::OldPod;
use crate::source::printable;

/// The discriminant is the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Verdict {
    Passed = 0,
    Failed = 1,
    Inconclusive = 2,
}

#[derive(Serialize)]
pub(super) struct Report {
    pub(super) version: u32,
    pub(super) verdict: Verdict,
    #[serde(flatten)]
    pub(super) target: Target,
    pub(super) problem: Option<String>,
    pub(super) restarted: Option<bool>,
    pub(super) state: Option<String>,
    pub(super) causes: Vec<Cause>,
    pub(super) routing_lag_seconds: Option<f64>,
    pub(super) suggested_prestop_seconds: Option<f64>,
    pub(super) budget: Vec<Comparison>,
    pub(super) notes: Vec<String>,
    pub(super) rounds: Vec<RoundReport>,
}

#[derive(Default, Serialize)]
pub(super) struct Target {
    pub(super) workload: String,
    pub(super) context: String,
    pub(super) namespace: Option<String>,
    pub(super) request: Option<String>,
    pub(super) rate: u32,
}

#[derive(Serialize)]
pub(super) struct Cause {
    /// `None` if no rule covers what was seen.
    pub(super) rule: Option<&'static str>,
    /// Other rules that would look the same from outside the pod.
    pub(super) alternatives: Vec<&'static str>,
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

#[derive(Serialize)]
pub(super) struct RoundReport {
    pub(super) baseline: Counts,
    pub(super) requests: Counts,
    pub(super) failures: Vec<Burst>,
    pub(super) pods: Vec<OldPod>,
}

/// Requests that failed in the same way, close together.
#[derive(Serialize)]
pub(super) struct Burst {
    pub(super) reason: String,
    pub(super) from: f64,
    pub(super) to: f64,
    pub(super) fresh: u64,
    pub(super) kept_alive: u64,
}

/// To the millisecond.
pub(super) fn rounded(seconds: f64) -> f64 {
    (seconds * 1000.0).round() / 1000.0
}

pub(super) fn safely<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&printable(text))
}
