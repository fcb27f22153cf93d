//! Go's built-in functions, and those of the standard library for errors and slices.

use crate::runtime::go::plan::Action;
use crate::runtime::go::trace::heap::Heap;
use crate::runtime::go::trace::tracer::Tracer;
use crate::runtime::go::trace::value::{Call, Value};
use crate::scan::Node;

/// The number of items that a list may grow to. Each `append` of a list to itself doubles it.
const LIST_LIMIT: usize = 256;

/// Carries out a built-in function.
pub(super) fn call_function<'a>(tracer: &mut Tracer<'a>, name: &str, call: &Call<'a>) -> Value<'a> {
    match (name, call.argument(0)) {
        ("make", _) => return make(tracer, call),
        ("new", of_type) => return tracer.instance_of(of_type),
        ("append", _) => return append(&mut tracer.heap, call),
        ("len", list) => return length(tracer, list),
        ("close", Value::Channel(channel)) => tracer.plan.push(Action::Release(channel)),
        ("panic", _) => tracer.exit(call.span()),
        _ => {}
    }
    Value::Unknown
}

/// Carries out `len`, whose result is known only for arguments that the program leaves as they are.
fn length<'a>(tracer: &mut Tracer<'a>, list: Value<'a>) -> Value<'a> {
    let (path, name) = ("os", "Args");
    if list != (Value::Symbol { path, name }) || tracer.sources.mentions("os.Args =") {
        return Value::Unknown;
    }
    let count = tracer.inputs.argument_count();
    count.map_or(Value::Unknown, Value::ArgumentCount)
}

/// Carries out `make`, of whose results only a channel is known.
fn make<'a>(tracer: &mut Tracer<'a>, call: &Call<'a>) -> Value<'a> {
    let written_type = call.node.arguments().next().map_or("", Node::text);
    let is_channel = match call.argument(0) {
        Value::Type(package, name) if tracer.sources.is_channel_type(package, name) => true,
        _ => written_type.starts_with("chan"),
    };
    if !is_channel {
        return Value::Unknown;
    }

    let channel = tracer.plan.new_event();
    if call.arguments.len() == 1 {
        tracer.heap.set_unbuffered(channel);
    }
    Value::Channel(channel)
}

/// Carries out `append`. Of a list whose start is not known, at least the new items are.
fn append<'a>(heap: &mut Heap<'a>, call: &Call<'a>) -> Value<'a> {
    let mut items = match call.argument(0) {
        list @ Value::List(_) => heap.items(list).to_vec(),
        _ => vec![Value::Unknown],
    };
    items.extend(call.arguments.iter().skip(1));
    if items.len() > LIST_LIMIT {
        return Value::Unknown;
    }
    heap.new_list(items)
}

/// Carries out a function of `slices`.
pub(super) fn call_slices<'a>(
    heap: &mut Heap<'a>,
    name: &str,
    call: &Call<'a>,
) -> Option<Value<'a>> {
    match (name, call.argument(0)) {
        ("Backward", list @ Value::List(_)) => {
            let items = heap.items(list).iter().rev().copied().collect();
            Some(heap.new_list(items))
        }
        _ => None,
    }
}

/// Carries out a function that compares or wraps errors.
pub(super) fn call_errors<'a>(name: &str, call: &Call<'a>) -> Option<Value<'a>> {
    let wraps = name.starts_with("Wrap") || matches!(name, "Errorf" | "Join" | "WithStack");
    if name == "Is" {
        call.argument(0).equals(call.argument(1)).map(Value::Bool)
    } else if wraps && call.arguments.contains(&Value::ServerClosed) {
        Some(Value::ServerClosed)
    } else {
        None
    }
}
