//! Judges from the events of an app's handlers whether it drains.

use super::handlers::Handler;
use super::timeline::{Action, DrainWait, Event, shorter};
use crate::source::{Fact, Phrase, Span};

/// What an app does on a signal.
#[derive(Clone)]
pub(crate) enum Outcome {
    NoHandler,
    /// The handler that is set here neither closes the server nor exits.
    HandlerDoesNothing(Span),
    Cuts(Cut),
    Drains(Drain),
    Undecided(Undecided),
}

/// Why it is not known what an app does.
#[derive(Clone)]
pub(crate) struct Undecided {
    /// The reason, as a clause.
    pub why: Phrase,
    pub at: Option<Span>,
    /// A timer that may keep the port open for a while.
    pub possible_delay: Option<Span>,
}

/// An end to the requests in flight, right after the signal.
#[derive(Clone)]
pub(crate) struct Cut {
    pub at: Span,
    pub kind: CutKind,
    /// Where the server is closed, if it is.
    pub close: Option<Span>,
}

/// How the requests are ended.
#[derive(Clone, Copy)]
pub(crate) enum CutKind {
    Exit,
    DropConnections,
}

/// A close of the server, after which the app waits for its requests.
#[derive(Clone)]
pub(crate) struct Drain {
    /// Where the server is closed.
    pub close: Span,
    /// The seconds from the signal to the close.
    pub delay: Fact<f64>,
    /// The seconds from the signal until requests are cut, which are infinite if they never are.
    pub deadline: Fact<f64>,
}

impl Drain {
    /// A drain that starts with no delay.
    pub(crate) fn at_once(close: Span, deadline: Fact<f64>) -> Self {
        Self {
            close,
            delay: Fact::default_of(0.0, "Node", None),
            deadline,
        }
    }

    /// The drain of a server that closes at once, and waits for as long as its requests take.
    pub(crate) fn unlimited(server: &'static str, at: Span) -> Self {
        Self::at_once(at, Fact::default_of(f64::INFINITY, server, Some(at)))
    }
}

impl Outcome {
    /// An outcome that is not known. `why` is a clause.
    pub(crate) fn undecided(why: impl Into<Phrase>, at: impl Into<Option<Span>>) -> Self {
        Self::Undecided(Undecided {
            why: why.into(),
            at: at.into(),
            possible_delay: None,
        })
    }
}

/// An event that ends the requests in flight, and the seconds after the signal at which it does.
struct Cutoff<'e> {
    event: &'e Event,
    kind: CutKind,
    seconds: &'e Fact<f64>,
}

impl<'e> Cutoff<'e> {
    /// The cutoff that an event is, unless it cuts nothing or comes only after the drain.
    fn of(event: &'e Event) -> Option<Self> {
        let kind = match event.action {
            Action::Exit => CutKind::Exit,
            Action::DropConnections => CutKind::DropConnections,
            Action::Close | Action::Unfollowed | Action::Assignment => return None,
        };
        Some(Self {
            event,
            kind,
            seconds: event.moment.cutoff()?,
        })
    }

    /// Whether it surely happens, and surely at that time.
    fn is_certain(&self) -> bool {
        !self.event.is_conditional() && self.event.moment.unclear_wait.is_none()
    }

    /// Whether it comes with no time for the requests at all.
    fn is_immediate(&self) -> bool {
        self.seconds.value() == Some(0.0)
    }

    /// Whether it does so on some paths, as after a sleep that stands under a condition.
    fn may_be_immediate(&self) -> bool {
        let moment = &self.event.moment;
        self.is_immediate()
            || (moment.may_not_have_slept && matches!(moment.drain, DrainWait::NotAwaited))
    }
}

/// Judges the events of all handlers together.
pub(super) fn judge(events: &[Event], first_handler: &Handler) -> Outcome {
    match outcome_of(events, first_handler) {
        Outcome::Undecided(undecided) => Outcome::Undecided(Undecided {
            possible_delay: possible_delay(events),
            ..undecided
        }),
        decided => decided,
    }
}

/// The timer that may keep the port open, as in `setTimeout(() => app.stop(), 5000)`. It is the
/// first one before anything that may close the server. If nothing may, any timer counts.
fn possible_delay(events: &[Event]) -> Option<Span> {
    let may_close = |event: &Event| matches!(event.action, Action::Close | Action::Unfollowed);
    let nothing_may_close = !events.iter().any(may_close);

    let delayed = events
        .iter()
        .filter(|event| nothing_may_close || may_close(event))
        .find(|event| event.moment.slept.value() != Some(0.0))?;
    delayed.moment.slept.span()
}

/// Decides the outcome. Requests that are cut at once weigh more than any close of the server.
fn outcome_of(events: &[Event], first_handler: &Handler) -> Outcome {
    // A close that is sure to happen comes before one under a condition.
    let close = events
        .iter()
        .filter(|event| event.action == Action::Close)
        .min_by_key(|close| close.is_conditional());
    let cutoffs: Vec<Cutoff> = events.iter().filter_map(Cutoff::of).collect();

    let mut immediate = cutoffs.iter().filter(|cutoff| cutoff.is_immediate());
    if let Some(cutoff) = immediate.find(|cutoff| cutoff.is_certain()) {
        return Outcome::Cuts(Cut {
            at: cutoff.event.at,
            kind: cutoff.kind,
            close: close.map(|close| close.at),
        });
    }
    if let Some(cutoff) = cutoffs.iter().find(|cutoff| cutoff.may_be_immediate()) {
        let why = "its handler may or may not wait for its requests";
        return Outcome::undecided(why, cutoff.event.at);
    }

    let handler_at = first_handler.call.span_from_name();
    match close {
        Some(close) if close.is_conditional() => {
            let why = "whether it closes its server depends on a condition";
            Outcome::undecided(why, close.at)
        }
        Some(close) => drain(close, &cutoffs),
        None if events.is_empty() && !first_handler.is_conditional => {
            Outcome::HandlerDoesNothing(handler_at)
        }
        None => {
            let why = "its handler cannot be followed to a call that closes its server";
            Outcome::undecided(why, handler_at)
        }
    }
}

/// The drain that starts at `close`, and ends at the first of the cutoffs.
fn drain(close: &Event, cutoffs: &[Cutoff]) -> Outcome {
    let mut deadline = Fact::default_of(f64::INFINITY, "Node", Some(close.at));
    for cutoff in cutoffs {
        let unsure = Fact::unknown(
            "whether its deadline applies cannot be told",
            Some(cutoff.event.at),
        );
        let seconds = if cutoff.is_certain() {
            cutoff.seconds
        } else {
            &unsure
        };
        deadline = shorter(&deadline, seconds).clone();
    }

    let delay = close.moment.slept.clone();
    if let (Some(delay), Some(seconds)) = (delay.value(), deadline.value())
        && seconds <= delay
    {
        return Outcome::undecided("its deadline comes before it closes its server", close.at);
    }
    Outcome::Drains(Drain {
        close: close.at,
        delay,
        deadline,
    })
}
