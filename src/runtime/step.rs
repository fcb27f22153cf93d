use serde::Serialize;

use crate::source::{Fact, Label, Phrase, Seconds, Span};

/// How sure it is that a step takes its time. Each total includes the tiers before its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Tier {
    /// On every termination.
    Certain,
    /// While a request is in flight.
    Drain,
    /// A stated wait for other work.
    Configured,
    /// Only if work is stuck.
    WorstCase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Lane {
    /// Before the stop signal.
    Hook,
    /// After it, one step after another.
    App,
    /// From the stop signal on, beside the app's steps.
    Parallel,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub name: Phrase,
    pub tier: Tier,
    pub lane: Lane,
    /// In the parallel lane, where its thread is added. Threads run side by side.
    pub thread: Option<Span>,
    /// Infinite for a step with no limit.
    pub seconds: Fact<f64>,
    /// Whether the app still takes new requests during it.
    pub keeps_serving: bool,
    /// Further lines that make it count.
    pub because: Vec<Label>,
    /// Whether it takes place only because of a default.
    pub is_by_default: bool,
}

impl Step {
    pub fn new(name: impl Into<Phrase>, tier: Tier, seconds: Fact<f64>) -> Self {
        Self {
            name: name.into(),
            tier,
            lane: Lane::App,
            thread: None,
            seconds: seconds.map(|seconds| seconds.max(0.0)),
            keeps_serving: false,
            because: Vec::new(),
            is_by_default: false,
        }
    }

    /// What it adds to a total: unknown and unlimited steps count 0.
    pub fn counted(&self) -> f64 {
        self.seconds
            .value()
            .filter(|seconds| seconds.is_finite())
            .unwrap_or(0.0)
    }

    pub fn rests_on_default(&self) -> bool {
        self.is_by_default || self.seconds.is_default()
    }

    pub fn labels(&self) -> Vec<Label> {
        [
            self.seconds
                .labels(format!("{} {}", Seconds(self.counted()), self.name)),
            self.because.clone(),
        ]
        .concat()
    }
}
