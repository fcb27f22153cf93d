//! Says what an app's own code does on a signal.
//!
//! Each handler is followed through its functions, promises and timers, and the events of all of
//! them are judged together. Whatever cannot be followed makes the outcome undecided if it could
//! change it.
//!
//! | Job | Files |
//! |---|---|
//! | Finding the handlers | `handlers`, `signal_names` |
//! | Following their code | `tracer`, `flow`, `branches`, `conditions`, `calls`, `lists`, `promises`, `promise_lists` |
//! | What other people's code does | `servers`, `libraries`, `plugins`, `foreign`, `packages` |
//! | Judging the events | `timeline`, `outcome` |

mod branches;
mod calls;
mod conditions;
mod flow;
mod foreign;
mod handlers;
mod libraries;
mod lists;
mod outcome;
mod packages;
mod plugins;
mod promise_lists;
mod promises;
mod servers;
mod signal_names;
mod timeline;
mod tracer;

use self::flow::Flow;
use self::handlers::{Handler, HandlerKind};
use self::outcome::judge;
pub(super) use self::outcome::{Cut, CutKind, Drain, Outcome, Undecided};
pub(super) use self::packages::may_handle_signals;
pub(super) use self::timeline::shorter;
use self::tracer::Tracer;
use super::code::{Code, ServerKind};
use super::program::{OTHER_APOLLO_DRAINS, Topic};
use crate::scan::Node;

/// An app's code, and the server that it starts.
pub(super) struct Shutdown<'c, 'a> {
    code: &'c Code<'a>,
    /// The kind of server, and the call that starts it.
    pub server: Option<(ServerKind, Node<'a>)>,
}

impl<'c, 'a> Shutdown<'c, 'a> {
    /// Finds the server that the code starts.
    pub(super) fn of(code: &'c Code<'a>) -> Self {
        Self {
            code,
            server: code.find_server(),
        }
    }

    /// What the app as a whole does on a signal such as `SIGTERM`.
    pub(super) fn on(&self, signal: &str) -> Outcome {
        let program = self.code.program;
        if let Some((package, at)) = packages::signal_handling_package(self.code) {
            return Outcome::undecided(format!("`{package}` may handle {signal} by itself"), at);
        }

        let outcome = self.of_own_handlers(signal);
        // Only the primary gets the signal, and it is not known which process runs a handler.
        if let Some(&at) = program.packages.get("cluster")
            && !matches!(outcome, Outcome::NoHandler)
        {
            return Outcome::undecided("it handles the signal in a cluster of processes", at);
        }
        if matches!(outcome, Outcome::Drains(_) | Outcome::Undecided(_)) {
            return outcome;
        }

        // That the app does not drain is only sure if nothing else can make it.
        if let Some(undecided) = packages::doubt_about_unread_code(self.code) {
            return undecided;
        }
        if let Some(at) = program.unimported_handler {
            return Outcome::undecided("it may load a file that handles the signal", at);
        }

        let is_plain_worker = matches!(outcome, Outcome::NoHandler)
            && (packages::loads_only_passive_packages(program) || self.code.makes_nest_app());
        if self.server.is_none() && !is_plain_worker {
            return Outcome::undecided(
                "its code starts no server of a kind that gracelint knows",
                None,
            );
        }
        outcome
    }

    /// What the handlers in the app's own files do, whatever else there may be.
    pub(super) fn of_own_handlers(&self, signal: &str) -> Outcome {
        let code = self.code;
        if let Some(gap) = code.files_about(Topic::Signals).find_map(Node::first_gap) {
            return Outcome::undecided("a file that may handle the signal cannot be parsed", gap);
        }

        let mut handlers = handlers::find(code, signal, self.server.map(|(_, start)| start));
        if let Some(undecided) = doubt_about_apollo(code, &handlers) {
            return undecided;
        }
        // With nothing to drain, all that Apollo Server does is to repeat the signal.
        if libraries::apollo_drain_plugin(code).is_none() {
            handlers.retain(|handler| !handler.is_apollo());
        }
        if let Some(at) = handlers::unexplained_mention(code, signal, &handlers) {
            return Outcome::undecided(
                format!("what its code does with {signal} cannot be followed"),
                at,
            );
        }

        let mut tracer = Tracer::new(code);
        for handler in &handlers {
            run_handler(&mut tracer, handler);
        }
        if code.is_exhausted() {
            return Outcome::undecided("its shutdown code is too intricate to follow", None);
        }
        match handlers.first() {
            Some(first) => judge(&tracer.events, first),
            None => Outcome::NoHandler,
        }
    }
}

/// Says that the outcome is unknown, if Apollo Server is used in a way that was not recorded.
fn doubt_about_apollo(code: &Code, handlers: &[Handler]) -> Option<Outcome> {
    let apollo = handlers.iter().find(|handler| handler.is_apollo())?;
    let mut files = code.files_about(Topic::Signals);

    let why = if handlers.iter().any(|handler| !handler.is_apollo()) {
        "Apollo Server handles the signal too, and then sends it again"
    } else if files.any(|file| file.mentions(&OTHER_APOLLO_DRAINS)) {
        "Apollo Server drains it in a way that gracelint does not know"
    } else {
        return None;
    };
    Some(Outcome::undecided(why, apollo.call.span_from_name()))
}

/// Follows one handler from the moment of the signal.
fn run_handler<'a>(tracer: &mut Tracer<'_, 'a>, handler: &Handler<'a>) {
    let at = handler.call.span();
    let mut flow = Flow::of_signal();
    if handler.is_conditional {
        flow = flow.conditional();
    }

    match handler.kind {
        HandlerKind::Own(function) => {
            tracer.run_callback(tracer.code.value(function), at, &flow);
        }
        HandlerKind::NestHooks(server) => {
            tracer.close_framework(server, at, &flow);
        }
        HandlerKind::UntracedNestHooks => {
            tracer.give_up(at, &flow);
        }
        HandlerKind::Library(library) => tracer.run_library(library, handler.call, flow),
        HandlerKind::Plugin(registered) => tracer.run_plugin(registered, flow),
    }
}
