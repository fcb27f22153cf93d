//! Turns the sleeps and waits in an app's code into steps of its shutdown, whatever its framework.

use super::code::{Code, Moment, Wait, WaitKind};
use crate::runtime::{Lane, Step, Tier};

/// The steps of an app's JVM hooks, split at the call in one of them that stops the app's server.
#[derive(Default)]
pub(super) struct HookSteps {
    /// The steps of all other hooks, which run beside that one.
    pub parallel: Vec<Step>,
    /// What that hook does before the call.
    pub before: Vec<Step>,
    /// What it does after the call.
    pub after: Vec<Step>,
}

impl HookSteps {
    /// Splits the hooks among `waits` at `stop_call`. With none, all of them are parallel.
    pub(super) fn split<'a>(
        waits: impl IntoIterator<Item = &'a Wait>,
        stop_call: Option<&Wait>,
    ) -> Self {
        let mut steps = Self::default();
        let mut is_port_open = true;
        let mut is_past_stop_call = false;

        for wait in waits {
            if !matches!(wait.moment, Moment::Hook(_)) {
                continue;
            }
            if stop_call.is_some_and(|stop_call| std::ptr::eq(stop_call, wait)) {
                is_past_stop_call = true;
                continue;
            }

            let is_in_same_hook =
                stop_call.is_some_and(|stop_call| stop_call.moment == wait.moment);
            is_port_open &= !is_in_same_hook || wait.stop.is_none();
            if wait.stop.is_some() && wait.seconds.value() == Some(0.0) {
                continue;
            }

            if !is_in_same_hook {
                steps.parallel.push(step_of(wait));
            } else if is_past_stop_call {
                steps.after.push(in_sequence(wait));
            } else {
                steps.before.push(Step {
                    keeps_serving: is_port_open && may_be_sleep(wait),
                    ..in_sequence(wait)
                });
            }
        }
        steps
    }

    /// Puts the steps that the stopping call itself takes in their place.
    pub(super) fn around(self, stop: Vec<Step>) -> Vec<Step> {
        [self.parallel, self.before, stop, self.after].concat()
    }
}

/// The steps of an app's JVM hooks, which run beside the hook of its framework.
pub(super) fn of_hooks(code: &Code) -> Vec<Step> {
    HookSteps::split(&code.waits, None).parallel
}

/// The steps of the `@PreDestroy` methods in a framework that makes a bean only when it is needed,
/// so that none of them is sure to run.
pub(super) fn of_lazy_beans(code: &Code) -> impl Iterator<Item = Step> {
    let teardown = code
        .waits
        .iter()
        .filter(|wait| wait.moment == Moment::Teardown);
    teardown.map(step_of).map(|step| Step {
        tier: step.tier.max(Tier::Configured),
        ..step
    })
}

/// The step of a wait in the hook that stops the server, which is the app's own sequence.
fn in_sequence(wait: &Wait) -> Step {
    Step {
        lane: Lane::App,
        thread: None,
        ..step_of(wait)
    }
}

/// Whether a wait is a sleep, or has a length that we cannot read and so may be one too.
fn may_be_sleep(wait: &Wait) -> bool {
    wait.kind == WaitKind::Sleep || wait.seconds.get().is_none()
}

/// Turns a wait into a step, whose tier says how sure it is to take its time.
pub(super) fn step_of(wait: &Wait) -> Step {
    let place = match wait.moment {
        Moment::CloseListener { .. } => "the close listener",
        Moment::Hook(_) => "the JVM shutdown hook",
        Moment::FirstPhase => "a lifecycle bean",
        Moment::Teardown | Moment::Request => "a bean's teardown",
    };
    let (what, tier) = match wait.kind {
        WaitKind::Sleep => ("sleep", Tier::Certain),
        WaitKind::Limited if wait.is_optional => ("wait", Tier::WorstCase),
        WaitKind::Limited => ("wait", Tier::Configured),
        WaitKind::AfterInterrupt | WaitKind::Unlimited => ("wait", Tier::WorstCase),
        WaitKind::Exit => ("deadlock", Tier::WorstCase),
    };
    let mut step = Step::new(format!("{what} in {place}"), tier, wait.seconds.clone());

    match wait.moment {
        Moment::Hook(added_at) => {
            step.lane = Lane::Parallel;
            step.thread = Some(added_at);
        }
        // The port is still open then.
        Moment::CloseListener { .. } | Moment::FirstPhase => {
            step.keeps_serving = may_be_sleep(wait);
        }
        Moment::Teardown | Moment::Request => {}
    }
    step
}
