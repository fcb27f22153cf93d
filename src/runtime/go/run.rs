//! What happened when a program's plan was played through.

use super::plan::{EventId, Handler, OpenQuestion, Plan, Serving, Timer};
use crate::source::{Fact, Span};

/// What happened in one run. Times are seconds since the stop signal.
#[derive(Default)]
pub(super) struct Run<'p> {
    /// The servers that were serving when the signal came.
    pub servers: Vec<Serving>,
    /// The handlers that were in place by then.
    pub handlers: Vec<Handler>,
    /// Whether the program ended, or stopped a server, before any signal. Then something that was
    /// not understood holds it up.
    pub stopped_early: bool,
    /// The server in which `main` was serving when the signal came.
    pub main_serves: Option<Span>,
    /// A wait for something untraced, behind which a drain was still to come by then.
    pub untraced_wait_before_drain: Option<Span>,
    /// Whether any goroutine went on because of the signal.
    pub has_woken: bool,
    /// The start of the busy server's drain.
    pub drain: Option<Drain>,
    /// The closing of the busy server's connections.
    pub close: Option<Moment>,
    pub exit: Option<Exit>,
    /// The timers that ran out after the signal, in order.
    pub timers: Vec<StartedTimer<'p>>,
    /// The deadlines that were set at start-up, and have passed by the time of the signal.
    pub expired_at_start: Vec<EventId>,
    /// The deadlines that were set at start-up, and may have passed or not.
    pub running_since_start: Vec<EventId>,
    /// Why the program may wait for longer than this run shows.
    pub may_wait: Option<OpenQuestion>,
    /// Why the program may exit sooner than this run shows.
    pub may_exit: Option<OpenQuestion>,
    /// Why the program may do something else altogether.
    pub guess: Option<OpenQuestion>,
}

impl Run<'_> {
    /// Whether a channel or a context gets the signal from one of the handlers.
    pub(super) fn is_signal(&self, plan: &Plan, event: EventId) -> bool {
        let mut lineage = plan.lineage(event);
        lineage.any(|event| self.handlers.iter().any(|handler| handler.event == event))
    }

    /// When the request was lost, by a close or by the end of the process.
    pub(super) fn lost_at(&self) -> Option<f64> {
        let closed_at = self.close.map(|close| close.time);
        closed_at.or(self.exit.map(|exit| exit.time))
    }

    /// The time between two moments, stated by the timer that ran out at the second. There is none
    /// if no time has passed.
    pub(super) fn time_between(&self, start: f64, end: f64) -> Option<Fact<f64>> {
        if end <= start {
            return None;
        }
        let last = self.timers.iter().find(|started| started.end >= end)?;

        // A timer that was running already has lost whatever time went before.
        let since = start.min(last.start);
        let mut lengths = self
            .timers
            .iter()
            .filter(|started| started.end > since && started.end <= end)
            .map(|started| &started.timer.seconds);
        if let Some(unknown) = lengths.rfind(|seconds| seconds.get().is_none()) {
            return Some(unknown.clone());
        }

        // Rounding to milliseconds undoes the error of adding and subtracting fractions.
        let seconds = ((end - start) * 1000.0).round() / 1000.0;
        Some(last.timer.seconds.clone().map(|_| seconds))
    }
}

/// When something happened, and the call that did it.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub time: f64,
    pub at: Span,
}

/// The drain of the server that has the request.
#[derive(Clone, Copy)]
pub(super) struct Drain {
    pub start: Moment,
    pub deadline: Option<EventId>,
    /// When the deadline ended the wait.
    pub given_up: Option<f64>,
    /// The index of the goroutine that drains.
    pub goroutine: usize,
    /// Whether that is `main`, or is in a group that `main` waits for.
    pub is_awaited: bool,
}

/// The end of the process.
#[derive(Clone, Copy)]
pub(super) struct Exit {
    pub time: f64,
    /// The call that ends the process. There is none if `main` returns.
    pub call: Option<Span>,
    /// The serving call that the exiting goroutine came out of.
    pub after_serving: Option<Span>,
}

/// A timer that was started after the signal.
#[derive(Clone, Copy)]
pub(super) struct StartedTimer<'p> {
    pub timer: &'p Timer,
    pub start: f64,
    pub end: f64,
}
