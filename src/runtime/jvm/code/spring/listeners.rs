//! The listeners for `ContextClosedEvent`, which Spring calls before anything has stopped.

use std::iter::successors;

use crate::runtime::jvm::code::annotations::{is_async, is_bean_method};
use crate::runtime::jvm::code::wait::{Moment, Wait};
use crate::runtime::jvm::code::waits::{Region, Visit, is_under_if, runs_once, waits_in_region};
use crate::scan::{Kind, Node, Role};

const CLOSE_EVENT: &str = "ContextClosedEvent";

/// Whether Spring calls a method for some event, and waits for it.
pub(super) fn is_listener(method: Node) -> bool {
    let listens =
        method.name() == "onApplicationEvent" || method.annotation("EventListener").is_some();
    listens && !is_async(method)
}

/// The waits of a listener method when the context closes.
pub(super) fn method_waits<'a>(method: Node<'a>, visit: Visit<'a>) -> Vec<Wait> {
    let Some(code) = close_code(method) else {
        return Vec::new();
    };
    // `@EventListener(condition = "...")` holds an expression that is not evaluated here.
    let has_condition = method
        .annotations()
        .any(|annotation| annotation.named_argument("condition").is_some());

    let mut waits = listener_waits(code.region, visit);
    if code.is_conditional || has_condition {
        waits.iter_mut().for_each(Wait::make_conditional);
    }
    waits
}

/// The waits of a lambda, if it is a listener for the close of the context.
pub(super) fn lambda_waits<'a>(lambda: Node<'a>, visit: Visit<'a>) -> Vec<Wait> {
    let takes_event = lambda.parameters().any(mentions_event);
    if !takes_event && !is_used_as_close_listener(lambda) {
        return Vec::new();
    }

    let mut waits = listener_waits(Region::whole(lambda.body()), visit);
    if is_under_if(lambda) {
        waits.iter_mut().for_each(Wait::make_conditional);
    }
    waits
}

/// The waits in the code that a listener runs on close. Unless that code guards against it, it runs
/// again for each child context.
fn listener_waits<'a>(region: Region<'a>, visit: Visit<'a>) -> Vec<Wait> {
    let checks_context = runs_once(region.code);
    waits_in_region(region, visit.at(Moment::CloseListener { checks_context }))
}

fn mentions_event(node: Node) -> bool {
    node.mentions(&[CLOSE_EVENT])
}

/// Whether a cast, a variable or a `@Bean` method makes a lambda an
/// `ApplicationListener<ContextClosedEvent>`.
fn is_used_as_close_listener(lambda: Node) -> bool {
    // Kotlin wraps the lambda in the interface's name, with or without the event's type.
    let value = match lambda.passed_to() {
        Some(call) if call.name() == "ApplicationListener" => call,
        _ => lambda,
    };
    if value.is(Kind::Call) && value.part(Role::Type).is_some_and(mentions_event) {
        return true;
    }

    let Some(parent) = value.parent() else {
        return false;
    };
    let typed = match parent.kind() {
        Kind::Cast | Kind::Variable => Some(parent),
        Kind::Return | Kind::Function => value
            .enclosing(Kind::Function)
            .filter(|method| is_bean_method(*method)),
        _ => None,
    };
    typed.and_then(Node::declared_type).is_some_and(|expected| {
        expected.name() == "ApplicationListener" && mentions_event(expected)
    })
}

/// The part of a listener that runs when the context closes.
struct CloseCode<'a> {
    region: Region<'a>,
    /// Whether it depends on more than the type of the event.
    is_conditional: bool,
}

/// The part of a listener that runs on close. That is its whole body if its signature names the
/// event, and otherwise the code that its test for the event's type leads to.
fn close_code(method: Node<'_>) -> Option<CloseCode<'_>> {
    let body = method.body();
    let event = method
        .all(Kind::Name)
        .find(|name| name.text() == CLOSE_EVENT)?;
    if !body.contains(event) {
        return Some(CloseCode {
            region: Region::whole(body),
            is_conditional: false,
        });
    }

    let test = successors(Some(event), |node| node.parent())
        .find(|node| node.role() == Role::Condition)?;
    let choice = test.parent()?;
    let arm = choice.part(Role::Then)?;
    // An enclosing test, or one that `&&` joins to this one, may keep the code from running.
    let is_conditional = !is_outermost_choice(choice, body) || test.has_operator("&&");
    if !is_negated(event, test) {
        return Some(CloseCode {
            region: Region::whole(arm),
            is_conditional,
        });
    }

    // After `if (!(event instanceof ContextClosedEvent)) return;`, the rest is for that event.
    let first_statement = match arm.kind() {
        Kind::Block => arm.children().next()?,
        _ => arm,
    };
    if !first_statement.is(Kind::Return) {
        return None;
    }
    Some(CloseCode {
        region: Region {
            code: body,
            start: arm.end(),
        },
        is_conditional: is_conditional || test.has_operator("||"),
    })
}

/// Whether an `if`, or the chain of `else if` that it is in, stands directly in a method's body.
fn is_outermost_choice(mut choice: Node, body: Node) -> bool {
    while choice.role() == Role::Else
        && let Some(previous) = choice.parent()
    {
        choice = previous;
    }
    choice == body || choice.parent() == Some(body)
}

/// Whether a test asks that the event is not of the type that `event` names.
fn is_negated(event: Node, test: Node) -> bool {
    event
        .ancestors()
        .take_while(|node| test.contains(*node))
        .any(|node| matches!(node.operator(), "!" | "!=" | "!is"))
}
