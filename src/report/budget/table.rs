//! The table that gives each workload's budget in one row.

use std::cmp::Reverse;

use serde::Serialize;

use super::wording;
use crate::lint::{Verdict, WorkloadSummary};
use crate::runtime::Tier;
use crate::source::Seconds;

/// The text of each cell of a row.
pub(in crate::report) struct Row {
    pub workload: String,
    pub grace: String,
    pub certain: String,
    pub drain: String,
    pub waits: String,
    pub worst: String,
    pub verdict: String,
}

impl Row {
    pub(crate) fn headings() -> Self {
        Self {
            workload: "Workload".into(),
            grace: "Grace".into(),
            certain: "Certain".into(),
            drain: "Drain".into(),
            waits: "Waits".into(),
            worst: "Worst".into(),
            verdict: "Verdict".into(),
        }
    }

    pub(crate) fn of(workload: &WorkloadSummary) -> Self {
        Self {
            workload: wording::title(workload),
            grace: wording::seconds_or_unknown(workload.grace.value()),
            certain: total(workload, Tier::Certain),
            drain: total(workload, Tier::Drain),
            waits: total(workload, Tier::Configured),
            worst: total(workload, Tier::WorstCase),
            verdict: workload.verdict().text().into(),
        }
    }

    /// The cells from left to right.
    pub(crate) fn into_cells(self) -> [String; 7] {
        [
            self.workload,
            self.grace,
            self.certain,
            self.drain,
            self.waits,
            self.worst,
            self.verdict,
        ]
    }
}

/// The seconds that a tier needs, with a `+` if a step in it is unknown or has no limit. A tier
/// includes the steps of every tier before it.
fn total(workload: &WorkloadSummary, tier: Tier) -> String {
    let is_lower_bound = workload
        .containers
        .iter()
        .flat_map(|container| &container.budget.steps)
        .any(|step| step.tier <= tier && step.limit().is_none());

    let mark = if is_lower_bound { "+" } else { "" };
    format!("{}{mark}", Seconds(workload.total(tier)))
}

/// How alarming a verdict is drawn. In HTML its name is a CSS class.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub(in crate::report) enum Tone {
    Good,
    Note,
    Warning,
    Error,
}

impl Tone {
    pub(crate) fn of(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Fits => Self::Good,
            Verdict::Unknown | Verdict::Tight => Self::Note,
            Verdict::NoDelay | Verdict::NoDrain | Verdict::KilledIfBusy => Self::Warning,
            Verdict::KilledDraining | Verdict::SignalLost | Verdict::AlwaysKilled => Self::Error,
        }
    }
}

/// Orders workloads by their verdict, and then by how far they overrun their grace period.
pub(in crate::report) fn worst_first(workloads: &[WorkloadSummary]) -> Vec<&WorkloadSummary> {
    let mut ordered: Vec<&WorkloadSummary> = workloads.iter().collect();
    ordered.sort_by_cached_key(|workload| {
        // A workload whose grace period is unknown is ordered by its whole time.
        let grace = workload.grace.value().unwrap_or(0.0);
        let overrun_seconds = (workload.total(Tier::Configured) - grace) as i64;
        Reverse((workload.verdict(), overrun_seconds))
    });
    ordered
}
