//! The package `context`.

use crate::runtime::go::plan::{EventId, TimerKind};
use crate::runtime::go::trace::heap::Heap;
use crate::runtime::go::trace::tracer::Tracer;
use crate::runtime::go::trace::value::{Call, Value};

/// The names under which loggers and the like add a value to a context.
const VALUE_ADDERS: [&str; 6] = [
    "ContextWithLogger",
    "IntoContext",
    "NewContext",
    "NewOutgoingContext",
    "ToContext",
    "WithLogger",
];

/// The context that a call returns, if it only adds a value to the one that it is given first.
pub(super) fn with_value_added<'a>(call: &Call<'a>) -> Option<Value<'a>> {
    let parent = call.argument(0);
    let adds_value = VALUE_ADDERS.contains(&call.node.name()) && call.arguments.len() == 2;
    (adds_value && matches!(parent, Value::Context(_))).then_some(parent)
}

/// Carries out a function of `context`.
pub(super) fn call_function<'a>(
    tracer: &mut Tracer<'a>,
    name: &str,
    call: &Call<'a>,
) -> Option<Value<'a>> {
    let parent = call.argument(0);
    Some(match name {
        "Background" | "TODO" | "WithoutCancel" => Value::Context(tracer.plan.new_event()),
        "WithValue" => parent,
        "WithCancel" | "WithCancelCause" => {
            let context = tracer.plan.derive_context(parent);
            with_cancel(&mut tracer.heap, context)
        }
        "WithTimeout" | "WithTimeoutCause" | "WithDeadline" => {
            let context = tracer.plan.derive_context(parent);
            let seconds = call.seconds(1);
            tracer
                .plan
                .start_timer(context, TimerKind::Deadline, seconds);
            with_cancel(&mut tracer.heap, context)
        }
        "AfterFunc" => {
            let context = tracer.plan.derive_context(parent);
            after_func(tracer, context, call);
            Value::Unknown
        }
        _ => return None,
    })
}

/// The pair of a context and the function that cancels it.
pub(super) fn with_cancel<'a>(heap: &mut Heap<'a>, context: EventId) -> Value<'a> {
    heap.new_tuple(vec![Value::Context(context), Value::Cancel(context)])
}

/// Starts a goroutine that waits for an event, and then calls the second argument of a call.
pub(super) fn after_func<'a>(tracer: &mut Tracer<'a>, event: EventId, call: &Call<'a>) {
    tracer.spawn(|tracer| {
        tracer.plan.receive(event, call.span());
        tracer.call_back(call, 1);
    });
}
