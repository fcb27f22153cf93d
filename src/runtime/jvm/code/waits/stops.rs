//! The calls at shutdown that stop a server or Spring's context. Their names are common, so each
//! is known by the variable that it is made on.

use super::amounts::seconds;
use super::visit::Visit;
use crate::runtime::jvm::code::embedded;
use crate::runtime::jvm::code::servers::{ServerKind, server_in};
use crate::runtime::jvm::code::wait::{Moment, StopCall, Wait, WaitKind};
use crate::scan::{Kind, Node};
use crate::source::Fact;

/// The wait that a call is, if it tells a server or Spring's context to stop.
pub(super) fn wait_of<'a>(call: Node<'a>, visit: Visit<'a>) -> Option<Wait> {
    let stop = stop_call(call, visit)?;
    let at = call.span_from_name();
    let length = match stop {
        StopCall::JdkStop => seconds(call.only_argument()?, 1.0, at, visit),
        // This one blocks as any `awaitTermination` does, and is read with those.
        StopCall::GrpcAwait => return None,
        StopCall::GrpcShutdown
        | StopCall::GrpcShutdownNow
        | StopCall::LibraryStop
        | StopCall::ContextClose => Fact::stated(0.0, at),
    };

    Some(Wait {
        stop: Some(stop),
        ..Wait::new(visit.moment, WaitKind::Limited, length, at)
    })
}

/// What a call does to a server, if anything. Outside a JVM hook only gRPC's drain is recognised.
pub(super) fn stop_call<'a>(call: Node<'a>, visit: Visit<'a>) -> Option<StopCall> {
    let text = visit.sources.store.text(call.span().file);
    if !matches!(visit.moment, Moment::Hook(_)) {
        return is_grpc_drain(call, text).then_some(StopCall::GrpcAwait);
    }

    if embedded::is_stop_call(call, text) {
        return Some(StopCall::LibraryStop);
    }

    let (stop, server) = match call.name() {
        "stop" => (StopCall::JdkStop, ServerKind::Jdk),
        "shutdown" => (StopCall::GrpcShutdown, ServerKind::Grpc),
        "shutdownNow" => (StopCall::GrpcShutdownNow, ServerKind::Grpc),
        "awaitTermination" => (StopCall::GrpcAwait, ServerKind::Grpc),
        "close" | "exit" if closes_context(call) => return Some(StopCall::ContextClose),
        _ => return None,
    };
    (server_in(subject(call)?, text) == Some(server)).then_some(stop)
}

/// Whether a call waits for a gRPC server that its method has just told to finish its calls.
fn is_grpc_drain(call: Node, text: &str) -> bool {
    let is_on_server =
        |call: Node| subject(call).and_then(|name| server_in(name, text)) == Some(ServerKind::Grpc);
    if call.name() != "awaitTermination" || !is_on_server(call) {
        return false;
    }

    let calls = call
        .enclosing(Kind::Function)
        .into_iter()
        .flat_map(Node::calls);
    let last_stop = calls
        .filter(|earlier| earlier.end() < call.end() && earlier.name().starts_with("shutdown"))
        .filter(|earlier| is_on_server(*earlier))
        .last();
    last_stop.is_some_and(|stop| stop.name() == "shutdown")
}

/// The variable that a call is made on. gRPC's `shutdown` returns its server, and so is chained.
fn subject(call: Node<'_>) -> Option<Node<'_>> {
    let receiver = call.receiver()?;
    if receiver.is(Kind::Call) && matches!(receiver.name(), "shutdown" | "shutdownNow") {
        return receiver.receiver();
    }
    Some(receiver)
}

/// Whether a call is `SpringApplication.exit`, or `close` on a variable that holds the context.
fn closes_context(call: Node) -> bool {
    let Some(name) = call.receiver().and_then(Node::value_name) else {
        return false;
    };
    if call.name() == "exit" {
        return name == "SpringApplication";
    }

    let is_declared_as_context = call
        .type_of_variable(name)
        .is_some_and(|declared| declared.name().ends_with("ApplicationContext"));
    is_declared_as_context
        || call
            .values_of(name)
            .any(|value| matches!(value.name(), "run" | "runApplication"))
}
