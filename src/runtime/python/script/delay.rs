//! Finds a sleep in a handler that was not understood, during which the port may stay open.

use super::effects::{self, Effect, EffectKind};
use super::handling::sigterm_registrations;
use crate::runtime::python::code::{Code, Reach, Site};
use crate::runtime::{App, Step};
use crate::source::{Fact, Span};

/// The calls that wait, or that run something later, whichever library they are from.
const TIMERS: [&str; 5] = ["sleep", "Timer", "add_timeout", "call_later", "spawn_later"];

/// The methods that close a server, if it is one that they are called on.
const CLOSES: [&str; 4] = ["close", "server_close", "shutdown", "stop"];

/// Gives an app whose outcome is unknown a delay of unknown length, if its handler may have one.
pub(super) fn add_if_undecided<'a>(mut app: App, code: &'a Code<'a>) -> App {
    if app.unknown.is_none() {
        return app;
    }

    let mut registrations = sigterm_registrations(code)
        .into_iter()
        .filter(|call| call.reach() != Reach::Never);
    if let Some(timer) = registrations.find_map(timer_before_close) {
        let seconds = Fact::unknown("it cannot be told whether the port stays open", Some(timer));
        app.steps
            .insert(0, Step::delay("sleep in the handler", seconds));
    }
    app
}

/// The first timer of a handler, or of a function that it starts, unless the server is closed first.
fn timer_before_close(registration: Site) -> Option<Span> {
    let own_steps = effects::of_registration(registration)?.into_iter();
    let steps =
        own_steps.flat_map(|step| std::iter::once(step).chain(effects::of_callbacks(step.site)));

    steps
        .take_while(|step| !closes_server(step))
        .find(may_delay)
        .map(|step| step.site.name_span())
}

fn may_delay(step: &Effect) -> bool {
    let is_timer = step.kind == EffectKind::Sleep || TIMERS.contains(&step.site.node.name());
    let length = step.site.argument(0, "seconds");
    is_timer && length.is_none_or(|length| Step::may_be_delay(&length.seconds()))
}

fn closes_server(step: &Effect) -> bool {
    let call = step.site.node;
    let is_of_server = call.receiver().is_some_and(|receiver| {
        let name = receiver.name().to_ascii_lowercase();
        name.contains("server") || name == "httpd"
    });
    is_of_server && CLOSES.contains(&call.name())
}
