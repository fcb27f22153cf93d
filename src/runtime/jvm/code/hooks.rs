//! The JVM's shutdown hooks: finds the code behind the thread that `addShutdownHook` is given.

use super::wait::{Moment, Wait};
use super::waits::{Visit, is_under_if, waits_in};
use crate::scan::{Kind, Node, Role};

/// The waits of the hook that a call adds, if it adds one.
pub(super) fn hook_waits<'a>(call: Node<'a>, visit: Visit<'a>) -> Vec<Wait> {
    if call.name() != "addShutdownHook" {
        return Vec::new();
    }
    // In Kotlin the hook may be a lambda after the brackets, which is the body of the call.
    let Some(thread) = call.arguments().next().or(call.part(Role::Body)) else {
        return Vec::new();
    };

    let mut waits = task_waits(thread, visit.at(Moment::Hook(call.span_from_name())));
    if is_under_if(call) {
        waits.iter_mut().for_each(Wait::make_conditional);
    }
    waits
}

/// The waits of the thread or the `Runnable` that some code yields.
fn task_waits<'a>(code: Node<'a>, visit: Visit<'a>) -> Vec<Wait> {
    let written_in_place = code
        .walk()
        .find(|node| node.is(Kind::Lambda) || is_run_method(*node));
    if let Some(task) = written_in_place {
        return waits_in(task.body(), visit);
    }

    // Types are not resolved, so each thing that the code names is tried until one has waits.
    for node in code.walk().filter(|node| may_name_task(*node)) {
        if !visit.take_step() {
            break;
        }
        let waits = named_task_waits(node, visit).unwrap_or_default();
        if !waits.is_empty() {
            return waits;
        }
    }
    Vec::new()
}

fn is_run_method(node: Node) -> bool {
    node.is(Kind::Function) && node.name() == "run" && node.part(Role::Body).is_some()
}

/// Whether a node stands for a value by itself, and is no part of a longer name.
fn may_name_task(node: Node) -> bool {
    match node.kind() {
        Kind::Reference | Kind::New => true,
        Kind::Call => node.receiver().is_none(),
        Kind::Name | Kind::This => !matches!(node.role(), Role::Name | Role::Receiver | Role::Type),
        _ => false,
    }
}

/// The waits of a task that is a method reference, `this`, a new object, what a method of the same
/// file returns, or what a variable holds.
fn named_task_waits<'a>(node: Node<'a>, visit: Visit<'a>) -> Option<Vec<Wait>> {
    let name = node.name();
    let origin = match node.kind() {
        Kind::Reference => return Some(waits_in(node, visit)),
        Kind::This => {
            let class = node.enclosing_named_type()?;
            let run = class.walk().find(|member| is_run_method(*member))?;
            return Some(waits_in(run.body(), visit));
        }
        // Kotlin has no `new`, so only its capital letter tells a constructor from a function.
        Kind::New | Kind::Call if name.starts_with(char::is_uppercase) => {
            return class_task_waits(name, node, visit);
        }
        Kind::Call => {
            let mut methods = node.file().functions();
            methods.find(|method| method.name() == name).map(Node::body)
        }
        _ => node.values_of(name).next(),
    };

    // An origin that contains the name itself would lead in a circle. Then, or with no origin, the
    // declared type of the variable is all that is left to follow.
    match origin {
        Some(origin) if !origin.contains(node) => Some(task_waits(origin, visit.deeper()?)),
        _ => class_task_waits(node.type_of_variable(name)?.name(), node, visit),
    }
}

/// The waits in the `run` method of a class that is named at `used_at`.
fn class_task_waits<'a>(class: &str, used_at: Node<'a>, visit: Visit<'a>) -> Option<Vec<Wait>> {
    let run = *visit.methods_of(class, "run", used_at).first()?;
    Some(waits_in(run.body(), visit))
}
