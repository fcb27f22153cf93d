//! The time that one container needs from pod deletion on.

use super::Hook;
use crate::image::launch::Launch;
use crate::runtime::{App, Lane, Step, Tier};
use crate::source::Fact;

#[derive(Clone, Default)]
pub struct Budget {
    /// In the order in which they run.
    pub steps: Vec<Step>,
}

impl Budget {
    pub fn new(hook: &Hook, launch: &Launch, app: Option<&App>) -> Self {
        let unknown = || {
            vec![Step::new(
                "the app's own shutdown",
                Tier::Drain,
                Fact::unknown(
                    "its runtime is not one that gracelint models, or its source is not here",
                    None,
                ),
            )]
        };
        let in_trap = |seconds: &Fact<f64>| Step {
            keeps_serving: true,
            ..Step::new("sleep in the trap", Tier::Certain, seconds.clone())
        };
        let trap = launch.trap_sleeps.iter().map(in_trap).collect();
        Self {
            steps: [
                hook.steps.clone(),
                trap,
                app.map_or_else(unknown, |app| app.steps.clone()),
            ]
            .concat(),
        }
    }

    /// The steps that make up a total. Of the app's own steps and each parallel one, only the longest counts.
    pub fn counted(&self, tier: Tier) -> Vec<&Step> {
        let within = self
            .steps
            .iter()
            .filter(|step| step.tier <= tier && step.counted() > 0.0);
        let in_lane = |lane| within.clone().filter(move |step| step.lane == lane);
        // The waits of one shutdown hook follow one another.
        let parallel: Vec<&Step> = in_lane(Lane::Parallel).collect();
        let threads = parallel.chunk_by(|a, b| a.thread == b.thread);
        let longer = |best: Vec<_>, thread: &[_]| {
            if sum(thread) > sum(&best) {
                thread.to_vec()
            } else {
                best
            }
        };
        let longest = threads.fold(in_lane(Lane::App).collect(), longer);
        in_lane(Lane::Hook).chain(longest).collect()
    }

    /// A lower bound, since unknown steps count 0.
    pub fn total(&self, tier: Tier) -> f64 {
        sum(&self.counted(tier))
    }

    /// The first total that does not fit. A sleep that takes all the time leaves none, so it counts.
    pub fn overflow(&self, grace: f64) -> Option<Tier> {
        let exceeds = |tier: &Tier| match self.total(*tier) {
            total if *tier == Tier::Certain => total >= grace && total > 0.0,
            total => total > grace,
        };
        [Tier::Certain, Tier::Drain, Tier::Configured]
            .into_iter()
            .find(exceeds)
    }

    /// Whether it fits, with less than the margin left.
    pub fn is_tight(&self, grace: f64, margin: f64) -> bool {
        let total = self.total(Tier::Configured);
        total > 0.0 && grace - total < margin && self.overflow(grace).is_none()
    }

    /// `None` if a step has no limit.
    pub fn worst_case(&self) -> Option<f64> {
        self.steps
            .iter()
            .all(|step| step.seconds.value() != Some(f64::INFINITY))
            .then(|| self.total(Tier::WorstCase))
    }

    /// Whether the app may need time that the totals do not show.
    pub fn is_open_ended(&self) -> bool {
        self.steps.iter().any(|step| {
            step.tier <= Tier::Drain && step.seconds.value().is_none_or(f64::is_infinite)
        })
    }

    /// The steps during which the app still takes new requests.
    pub fn serving(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| step.keeps_serving)
    }

    /// How long the port stays open after deletion. `None` if some of that time is unknown.
    pub fn delay(&self) -> Option<f64> {
        self.serving().map(|step| step.seconds.value()).sum()
    }
}

fn sum(steps: &[&Step]) -> f64 {
    (steps.iter().fold(0.0, |total, step| total + step.counted()) * 1e6).round() / 1e6
}
