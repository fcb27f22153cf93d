//! The things that an app's handlers do, and when they do them.

use crate::source::{Fact, Span};

/// A point in time after the signal.
#[derive(Clone)]
pub(super) struct Moment {
    /// The seconds that timers have taken since the signal.
    pub slept: Fact<f64>,
    /// Whether that may be no time at all, since each timer so far stands under a condition.
    pub may_not_have_slept: bool,
    pub drain: DrainWait,
    /// Something that has been awaited and could not be followed. It may have been the drain.
    pub unclear_wait: Option<Span>,
}

/// Whether the code has waited for the requests in flight.
#[derive(Clone)]
pub(super) enum DrainWait {
    NotAwaited,
    /// It has, but only until this many seconds after the signal.
    AwaitedUntil(Fact<f64>),
    Awaited,
}

/// A promise of the app, of which only the time matters.
#[derive(Clone)]
pub(super) struct Promise {
    pub settles: Moment,
}

/// One thing that a handler does.
pub(super) struct Event {
    pub action: Action,
    pub at: Span,
    pub moment: Moment,
    /// How many conditions that cannot be decided it depends on.
    pub open_conditions: usize,
}

/// What a handler can do that bears on the requests in flight.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    /// The server stops taking connections, and lets its requests finish.
    Close,
    Exit,
    DropConnections,
    /// Something that could not be followed, and that may lead to any of the others.
    Unfollowed,
    /// A variable is set, which other code may be watching.
    Assignment,
}

impl Event {
    /// Whether it may not happen at all.
    pub(super) fn is_conditional(&self) -> bool {
        self.open_conditions > 0
    }
}

impl Moment {
    /// The moment at which the signal arrives.
    pub(super) fn of_signal() -> Self {
        Self {
            slept: Fact::default_of(0.0, "Node", None),
            may_not_have_slept: true,
            drain: DrainWait::NotAwaited,
            unclear_wait: None,
        }
    }

    /// The moment at which a timer that is set now fires.
    pub(super) fn after(&self, timer: Fact<f64>) -> Self {
        let delayed = |time: &Fact<f64>| match time.value() {
            Some(earlier) => timer.clone().map(|seconds| earlier + seconds),
            None => time.clone(),
        };
        let drain = match &self.drain {
            DrainWait::AwaitedUntil(limit) => DrainWait::AwaitedUntil(delayed(limit)),
            other => other.clone(),
        };
        Self {
            slept: delayed(&self.slept),
            may_not_have_slept: self.may_not_have_slept && timer.value() == Some(0.0),
            drain,
            unclear_wait: self.unclear_wait,
        }
    }

    /// The moment at which the requests in flight have finished.
    pub(super) fn after_drain(&self) -> Self {
        Self {
            drain: DrainWait::Awaited,
            ..self.clone()
        }
    }

    /// The moment at which something ends that could not be followed.
    pub(super) fn after_unclear(&self, wait: Span) -> Self {
        Self {
            unclear_wait: self.unclear_wait.or(Some(wait)),
            ..self.clone()
        }
    }

    /// The moment at which both have come, as for `Promise.all`.
    pub(super) fn latest(self, other: Self) -> Self {
        let is_other_later = match (self.slept.value(), other.slept.value()) {
            (Some(first), Some(second)) => second > first,
            // If either time is unknown, so is the later one.
            (Some(_), None) => true,
            (None, _) => false,
        };
        let drain = match (self.drain, other.drain) {
            (DrainWait::Awaited, _) | (_, DrainWait::Awaited) => DrainWait::Awaited,
            (DrainWait::NotAwaited, drain) | (drain, _) => drain,
        };
        Self {
            slept: if is_other_later {
                other.slept
            } else {
                self.slept
            },
            may_not_have_slept: self.may_not_have_slept && other.may_not_have_slept,
            drain,
            unclear_wait: self.unclear_wait.or(other.unclear_wait),
        }
    }

    /// The moment at which either has come, as for `Promise.race`.
    pub(super) fn earliest(self, other: Self) -> Self {
        let unclear_wait = self.unclear_wait.or(other.unclear_wait);
        let drain = match (self.cutoff(), other.cutoff()) {
            (None, None) => DrainWait::Awaited,
            (Some(limit), None) | (None, Some(limit)) => DrainWait::AwaitedUntil(limit.clone()),
            (Some(first), Some(second)) => DrainWait::AwaitedUntil(shorter(first, second).clone()),
        };
        Self {
            slept: shorter(&self.slept, &other.slept).clone(),
            may_not_have_slept: self.may_not_have_slept || other.may_not_have_slept,
            drain,
            unclear_wait,
        }
    }

    /// The seconds after the signal at which this moment comes though requests are still in
    /// flight. There are none if it waits for them however long they take.
    pub(super) fn cutoff(&self) -> Option<&Fact<f64>> {
        match &self.drain {
            DrainWait::NotAwaited => Some(&self.slept),
            DrainWait::AwaitedUntil(limit) => Some(limit),
            DrainWait::Awaited => None,
        }
    }
}

/// The shorter of two times. That is unknown if either is, unless the other is no time at all.
pub(crate) fn shorter<'a>(first: &'a Fact<f64>, second: &'a Fact<f64>) -> &'a Fact<f64> {
    match (first.value(), second.value()) {
        (Some(one), Some(other)) if other < one => second,
        (None, Some(0.0)) => second,
        (Some(seconds), None) if seconds > 0.0 => second,
        _ => first,
    }
}
