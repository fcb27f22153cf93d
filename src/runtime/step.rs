//! One stretch of time between a pod's deletion and a container's exit.

use serde::Serialize;

use crate::source::{Fact, Label, Phrase, Seconds, Span};

/// How sure it is that a step takes its time. Each total includes the tiers before its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Tier {
    /// On every termination.
    Certain,
    /// While a request is in flight.
    Drain,
    /// A stated wait for other work.
    Configured,
    /// Only if work is stuck.
    WorstCase,
}

/// When a step runs, as seen from the stop signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Lane {
    /// Before the stop signal.
    Hook,
    /// After it, one step after another.
    App,
    /// From the stop signal on, beside the app's steps.
    Parallel,
}

/// A sleep, drain or wait, with the lines that say how long it takes.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub name: Phrase,
    pub tier: Tier,
    pub lane: Lane,
    /// For a step in the parallel lane, the place that starts its thread. The steps of one thread
    /// follow one another, while threads run side by side.
    pub thread: Option<Span>,
    /// Infinite for a step with no limit.
    pub seconds: Fact<f64>,
    /// Whether the app still takes new requests during it.
    pub keeps_serving: bool,
    /// Further lines that make it count.
    pub because: Vec<Label>,
    /// Whether it takes place only because of a default, even if its length is stated.
    pub is_by_default: bool,
}

impl Step {
    /// A step of the app itself, during which it takes no new requests.
    pub(crate) fn new(name: impl Into<Phrase>, tier: Tier, seconds: Fact<f64>) -> Self {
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

    /// A sleep of the app before it closes its port, during which it still takes new requests.
    pub(crate) fn delay(name: impl Into<Phrase>, seconds: Fact<f64>) -> Self {
        Self {
            keeps_serving: true,
            ..Self::new(name, Tier::Certain, seconds)
        }
    }

    /// Whether a sleep in code that is not understood may be meant as a delay. One of a second or less
    /// only lets other work finish, and would hide that the app has no delay.
    pub(super) fn may_be_delay(sleep: &Fact<f64>) -> bool {
        sleep.value().is_none_or(|seconds| seconds > 1.0)
    }

    /// Its length, unless that is unknown or has no limit.
    pub(crate) fn limit(&self) -> Option<f64> {
        self.seconds.value().filter(|seconds| seconds.is_finite())
    }

    /// Whether it is known to have no limit.
    pub(crate) fn is_unlimited(&self) -> bool {
        self.seconds.value() == Some(f64::INFINITY)
    }

    /// What it adds to a total. Unknown and unlimited steps count 0, so totals are lower bounds.
    pub(crate) fn counted(&self) -> f64 {
        self.limit().unwrap_or(0.0)
    }

    /// Whether config that we do not see could remove or shorten it by overriding a default.
    pub(crate) fn rests_on_default(&self) -> bool {
        self.is_by_default || self.seconds.is_default()
    }

    /// The lines that give its length, as in "10s preStop", and those that make it count.
    pub(crate) fn labels(&self) -> Vec<Label> {
        let text = format!("{} {}", Seconds(self.counted()), self.name);
        let mut labels = self.seconds.labels(text);
        labels.extend_from_slice(&self.because);
        labels
    }
}
