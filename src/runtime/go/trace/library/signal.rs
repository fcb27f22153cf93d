//! The package `os/signal`, and the handlers that libraries install with it.

use super::context::with_cancel;
use crate::runtime::go::plan::{Action, EventId, Handler, OtherHandler};
use crate::runtime::go::trace::tracer::Tracer;
use crate::runtime::go::trace::value::{Call, Value};
use crate::source::Span;

/// The signal that a constant of `os` or `syscall` stands for.
pub(super) fn named(constant: &str) -> Option<Value<'_>> {
    let name = match constant {
        "Interrupt" => "INT",
        "Kill" => "KILL",
        _ => constant.strip_prefix("SIG")?,
    };
    Some(Value::Signal(name))
}

/// Carries out a function of `os/signal`.
pub(super) fn call_function<'a>(
    tracer: &mut Tracer<'a>,
    name: &str,
    call: &Call<'a>,
) -> Option<Value<'a>> {
    match name {
        "NotifyContext" => {
            let context = notify_context(tracer, call);
            return Some(with_cancel(&mut tracer.heap, context));
        }
        "Notify" => notify(tracer, call),
        "Stop" | "Reset" => tracer.plan.push(Action::StopCatching(call.span())),
        "Ignore" => {
            if covers_stop_signal(tracer, call, 0) {
                tracer.plan.gaps_mut().handler.get_or_insert(call.span());
            }
        }
        _ => return None,
    }
    Some(Value::Unknown)
}

/// Carries out `signal.Notify`, whose arguments are a channel and signals.
fn notify<'a>(tracer: &mut Tracer<'a>, call: &Call<'a>) {
    if !covers_stop_signal(tracer, call, 1) {
        return;
    }
    let Value::Channel(channel) = call.argument(0) else {
        tracer.plan.gaps_mut().handler.get_or_insert(call.span());
        return;
    };

    let signal = Value::Signal(tracer.inputs.signal());
    tracer.heap.set_payload(channel, signal);
    tracer.plan.push(Action::Notify(Handler {
        event: channel,
        is_context: false,
        at: call.span(),
    }));
}

/// Carries out a call whose arguments are a context and signals, and returns the context that those
/// signals end.
pub(super) fn notify_context<'a>(tracer: &mut Tracer<'a>, call: &Call<'a>) -> EventId {
    let context = tracer.plan.derive_context(call.argument(0));
    if covers_stop_signal(tracer, call, 1) {
        tracer.plan.cancel_on_signal(context, call.span());
    }
    context
}

/// Installs a library's handler for SIGTERM and SIGINT, and returns the context that it ends.
pub(super) fn catch_for(tracer: &mut Tracer, library: &'static str, at: Span) -> EventId {
    let context = tracer.plan.new_event();
    if matches!(tracer.inputs.signal(), "TERM" | "INT") {
        tracer.coverage.add_library(library);
        tracer.plan.cancel_on_signal(context, at);
    }
    context
}

/// Carries out the function with which Kubernetes, Knative and their many copies catch the signal.
/// It returns a context, or a channel that is closed when that context would end.
pub(super) fn call_setup_function<'a>(
    tracer: &mut Tracer<'a>,
    path: &'a str,
    name: &str,
    call: &Call<'a>,
) -> Option<Value<'a>> {
    let is_setup = matches!(name, "SetupSignalHandler" | "SetupSignalContext")
        || (path, name) == ("knative.dev/pkg/signals", "NewContext");
    let is_caught = matches!(tracer.inputs.signal(), "TERM" | "INT");
    if !is_setup || !is_caught || !call.arguments.is_empty() {
        return None;
    }

    let context = tracer.plan.new_event();
    tracer.coverage.add_import(path);
    tracer.plan.cancel_on_signal(context, call.span());
    Some(Value::Context(context))
}

/// Whether the arguments of a call from `first` on surely include the stop signal. If they do not,
/// the call is recorded as a handler for other signals, or as one that is not understood.
fn covers_stop_signal<'a>(tracer: &mut Tracer<'a>, call: &Call<'a>, first: usize) -> bool {
    let given = call.arguments.get(first..).unwrap_or_default();
    // To name no signal is to ask for all of them.
    if given.is_empty() || given.contains(&Value::Signal(tracer.inputs.signal())) {
        return true;
    }

    let at = call.span();
    let names = given.iter().map(|signal| match signal {
        Value::Signal(name) => Some((*name).to_owned()),
        _ => None,
    });
    if let Some(signals) = names.collect() {
        let handler = OtherHandler { signals, at };
        tracer.plan.other_handlers_mut().push(handler);
    } else {
        tracer.plan.gaps_mut().handler.get_or_insert(at);
    }
    false
}
