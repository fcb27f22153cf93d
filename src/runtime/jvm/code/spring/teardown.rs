//! The methods that Spring calls to stop and to destroy a bean.

use super::beans::made_class;
use crate::runtime::jvm::code::annotations::{
    annotations_mention, attribute_text, has_non_singleton_scope, stereotype,
};
use crate::runtime::jvm::code::wait::{Moment, Wait};
use crate::runtime::jvm::code::waits::{Visit, waits_in};
use crate::scan::{Kind, Node};

/// The waits of a method, if it is one that stops or destroys its bean.
pub(super) fn method_waits<'a>(method: Node<'a>, visit: Visit<'a>) -> Vec<Wait> {
    if !is_teardown(method) {
        return Vec::new();
    }

    let moment = if stops_in_first_phase(method) {
        Moment::FirstPhase
    } else {
        Moment::Teardown
    };
    waits_in(method.body(), visit.at(moment))
}

/// The waits of the method that a `@Bean(destroyMethod = "...")` names.
pub(super) fn destroy_method_waits<'a>(bean_method: Node<'a>, visit: Visit<'a>) -> Vec<Wait> {
    let bean = bean_method.annotation("Bean");
    let Some(name) = bean.and_then(|bean| attribute_text(bean, "destroyMethod")) else {
        return Vec::new();
    };

    let methods = visit.methods_of(made_class(bean_method), name, bean_method);
    match methods.into_iter().find(|method| takes_nothing(*method)) {
        // A method that runs at teardown anyway is counted where it is declared.
        Some(method) if !is_teardown(method) => waits_in(method.body(), visit.at(Moment::Teardown)),
        _ => Vec::new(),
    }
}

/// Whether Spring calls a method at shutdown without being told its name.
fn is_teardown(method: Node) -> bool {
    if method.annotation("PreDestroy").is_some() {
        return true;
    }
    match method.name() {
        "destroy" => takes_nothing(method) && method.is_member_of(&["DisposableBean"]),
        "stop" => is_lifecycle_stop(method),
        "close" => takes_nothing(method) && closes_singleton(method),
        _ => false,
    }
}

fn takes_nothing(method: Node) -> bool {
    method.parameters().next().is_none()
}

/// Whether a `stop` method is the one that Spring calls. Of a `SmartLifecycle`, it prefers
/// `stop(Runnable)` to `stop()`.
fn is_lifecycle_stop(stop: Node) -> bool {
    if !stop.is_member_of(&["SmartLifecycle"]) {
        return takes_nothing(stop) && stop.is_member_of(&["Lifecycle"]);
    }
    is_stop_with_callback(stop)
        || (takes_nothing(stop) && !members(stop).any(is_stop_with_callback))
}

fn is_stop_with_callback(method: Node) -> bool {
    method.name() == "stop"
        && method
            .parameters()
            .any(|parameter| parameter.mentions(&["Runnable"]))
}

/// Whether Spring calls a `close` method at shutdown. Most closeable classes are no beans, so only
/// an annotated one counts.
fn closes_singleton(close: Node) -> bool {
    let Some(class) = close.owner() else {
        return false;
    };
    // Spring calls `destroy()` in place of `close()` if a bean has both.
    let is_closed = close.is_member_of(&["AutoCloseable", "Closeable"])
        && !close.is_member_of(&["DisposableBean"]);
    // Spring destroys only singletons when its context closes.
    let is_scoped = has_non_singleton_scope(class)
        || annotations_mention(class, &["RequestScope", "SessionScope"]);

    is_closed && stereotype(class).is_some() && !is_scoped
}

/// Whether a method stops a `SmartLifecycle` in the first phase. Phases stop from the highest down,
/// and the default is the highest.
fn stops_in_first_phase(method: Node) -> bool {
    method.name() == "stop"
        && method.is_member_of(&["SmartLifecycle"])
        && members(method)
            .filter(|member| member.name() == "getPhase")
            .all(returns_highest_phase)
}

/// Whether a `getPhase` method returns `Integer.MAX_VALUE`, and nothing that is derived from it.
fn returns_highest_phase(get_phase: Node) -> bool {
    let is_lowered = get_phase.has_operator("-") || get_phase.has_operator("/");
    let names_highest = get_phase.mentions(&["MAX_VALUE", "DEFAULT_PHASE"])
        || get_phase.all(Kind::Number).any(is_highest_int);

    names_highest && !is_lowered
}

/// Whether a literal is the value of `Integer.MAX_VALUE`.
fn is_highest_int(literal: Node) -> bool {
    literal.text().replace('_', "").parse() == Ok(i32::MAX)
}

/// All methods of the class that a method is in.
fn members(method: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let members = method.parent().into_iter().flat_map(Node::children);
    members.filter(|member| member.is(Kind::Function))
}
