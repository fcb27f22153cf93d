//! Finds a sleep that may keep the port open, in a plan whose outcome is unknown.

use crate::runtime::Step;
use crate::runtime::go::plan::{Action, Arm, EventId, Plan, TimerKind, Trigger, collect_among};
use crate::source::Span;

/// A sleep that a goroutine comes to after it has waited for the signal, and before it stops a server.
pub(super) fn sleep_after_signal(plan: &Plan) -> Option<Span> {
    let signals = collect_among(&plan.main, |action| match action {
        Action::Notify(handler) => Some(handler.event),
        _ => None,
    });
    let search = Search { plan, signals };
    search.first_sleep(&plan.main, &mut Stage::Running)
}

/// How far a goroutine has come.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Running,
    Signalled,
    Closed,
}

struct Search<'p> {
    plan: &'p Plan,
    /// The channels and contexts that get the signal.
    signals: Vec<EventId>,
}

impl Search<'_> {
    fn first_sleep(&self, actions: &[Action], stage: &mut Stage) -> Option<Span> {
        actions
            .iter()
            .find_map(|action| self.sleep_in(action, stage))
    }

    fn sleep_in(&self, action: &Action, stage: &mut Stage) -> Option<Span> {
        match (action, *stage) {
            (Action::StartTimer(timer), Stage::Signalled)
                if timer.kind == TimerKind::Sleep && Step::may_be_delay(&timer.seconds) =>
            {
                timer.seconds.span()
            }
            (Action::Drain { .. } | Action::Close { .. }, Stage::Signalled) => {
                *stage = Stage::Closed;
                None
            }
            (Action::Select { arms, .. }, Stage::Running) => {
                let arm = arms.iter().find(|arm| self.waits_for_signal(arm))?;
                *stage = Stage::Signalled;
                self.first_sleep(&arm.actions, stage)
            }
            (Action::Spawn(inner), mut own_stage) => self.first_sleep(inner, &mut own_stage),
            (Action::Call(inner), _) => self.first_sleep(inner, stage),
            // A sleep in a loop is a worker's pause, unless it is in the arm that gets the signal.
            (Action::Loop(inner), Stage::Running) => (inner.iter())
                .filter(|action| matches!(action, Action::Select { .. }))
                .find_map(|select| self.sleep_in(select, &mut Stage::Running)),
            _ => None,
        }
    }

    fn waits_for_signal(&self, arm: &Arm) -> bool {
        let Trigger::Event(event) = arm.trigger else {
            return false;
        };
        (self.plan.lineage(event)).any(|origin| self.signals.contains(&origin))
    }
}
