//! The time that one container needs from pod deletion on.

use super::Hook;
use crate::image::launch::Launch;
use crate::runtime::{Behaviour, Lane, Step, Tier};
use crate::source::Fact;

/// The steps of one container's shutdown: the hook's, then the start script's, then the app's.
#[derive(Clone, Default)]
pub(crate) struct Budget {
    /// In the order in which they run.
    pub steps: Vec<Step>,
}

impl Budget {
    pub(super) fn new(hook: &Hook, launch: &Launch, behaviour: &Behaviour) -> Self {
        let mut steps = hook.steps.clone();

        // A script's trap sleeps before it passes the signal on, so the app is still serving.
        for seconds in &launch.trap_sleeps {
            steps.push(Step::delay("sleep in the trap", seconds.clone()));
        }

        steps.extend(behaviour.delay_by_flag.clone());
        match &behaviour.app {
            Some(app) => steps.extend_from_slice(&app.steps),
            None => {
                let why =
                    "its runtime is not one that gracelint models, or its source was not found";
                let seconds = Fact::unknown(why, None);
                steps.push(Step::new("the app's own shutdown", Tier::Drain, seconds));
            }
        }
        Self { steps }
    }

    /// The steps that make up the total of a tier: those of the hook, and then those of the longest
    /// thread, since the process exits when its last thread is done. A tier says how sure a step is
    /// to take its time, and includes the surer tiers.
    pub(crate) fn counted(&self, tier: Tier) -> Vec<&Step> {
        let mut longest = self.in_lane(Lane::App, tier);
        let parallel = self.in_lane(Lane::Parallel, tier);
        for thread in parallel.chunk_by(|step, next| step.thread == next.thread) {
            if sum(thread) > sum(&longest) {
                longest = thread.to_vec();
            }
        }

        let mut steps = self.in_lane(Lane::Hook, tier);
        steps.extend(longest);
        steps
    }

    /// The steps of one lane that add to the total of a tier. A lane is where a step runs: in the
    /// hook, in the app's own sequence, or on a parallel thread.
    fn in_lane(&self, lane: Lane, tier: Tier) -> Vec<&Step> {
        self.steps
            .iter()
            .filter(|step| step.lane == lane && step.tier <= tier && step.counted() > 0.0)
            .collect()
    }

    /// The seconds that a tier needs. It is a lower bound, since unknown steps count 0.
    pub(crate) fn total(&self, tier: Tier) -> f64 {
        sum(&self.counted(tier))
    }

    /// The first tier whose total does not fit in the grace period. The worst case is left out,
    /// since any grace period is too short for work that is stuck.
    pub(crate) fn overflow(&self, grace: f64) -> Option<Tier> {
        // Sleeps that take exactly all the time leave none for the app to stop in.
        let certain = self.total(Tier::Certain);
        if certain > 0.0 && certain >= grace {
            return Some(Tier::Certain);
        }

        [Tier::Drain, Tier::Configured]
            .into_iter()
            .find(|&tier| self.total(tier) > grace)
    }

    /// Whether the budget fits in the grace period, but leaves less than `margin` seconds of it.
    pub(crate) fn is_tight(&self, grace: f64, margin: f64) -> bool {
        let total = self.total(Tier::Configured);
        let takes_time = total > 0.0 || self.has_unlimited_drain();
        takes_time && grace - total < margin && self.overflow(grace).is_none()
    }

    /// Whether the app is known to drain with no limit of its own, and so until SIGKILL if need be.
    pub(crate) fn has_unlimited_drain(&self) -> bool {
        let mut steps = self.steps.iter();
        steps.any(|step| step.tier == Tier::Drain && step.is_unlimited())
    }

    /// Whether the files leave it open if an ordinary shutdown fits in the grace period. A drain
    /// with no limit does not, as long as any time is left for it.
    pub(crate) fn is_undecided(&self, grace: f64) -> bool {
        let has_time_left = self.total(Tier::Drain) < grace;
        self.steps.iter().any(|step| match step.tier {
            Tier::Drain if step.is_unlimited() => !has_time_left,
            Tier::Certain | Tier::Drain => step.limit().is_none(),
            Tier::Configured | Tier::WorstCase => false,
        })
    }

    /// The seconds that it needs if all work is stuck, or `None` if a step has no limit.
    pub(crate) fn worst_case(&self) -> Option<f64> {
        if self.steps.iter().any(Step::is_unlimited) {
            return None;
        }
        Some(self.total(Tier::WorstCase))
    }

    /// Whether an ordinary shutdown may need time that the totals do not show.
    pub(crate) fn is_open_ended(&self) -> bool {
        self.steps
            .iter()
            .any(|step| step.tier <= Tier::Drain && step.limit().is_none())
    }

    /// The steps during which the app still takes new requests.
    pub(crate) fn serving(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| step.keeps_serving)
    }

    /// How long the port stays open after deletion, or `None` if some of that time is unknown.
    pub(crate) fn delay(&self) -> Option<f64> {
        self.serving().map(|step| step.seconds.value()).sum()
    }

    /// Whether the port is known to close as soon as the pod is deleted.
    pub(crate) fn has_no_delay(&self) -> bool {
        self.delay() == Some(0.0)
    }
}

/// Adds steps up to the microsecond, so that 0.1 s and 0.2 s do not overflow 0.3 s.
fn sum(steps: &[&Step]) -> f64 {
    const MICROSECONDS: f64 = 1e6;

    let seconds = steps.iter().fold(0.0, |total, step| total + step.counted());
    (seconds * MICROSECONDS).round() / MICROSECONDS
}
