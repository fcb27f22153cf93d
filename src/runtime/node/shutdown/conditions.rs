//! Decides the conditions in a handler. It is followed for the first signal, while the server runs
//! and nothing fails.

use crate::runtime::node::code::{Code, Value, is_function, variable_of};
use crate::scan::{Kind, Node, Role};

/// The parts of names such as `isShuttingDown`, whose flags say that the shutdown has begun.
const STOPPING_MARKS: [&str; 8] = [
    "shut",
    "stopp",
    "closed",
    "closing",
    "exiting",
    "terminat",
    "drain",
    "alreadycalled",
];

/// The names of an error that a callback gets. Only the path without one is followed.
const ERROR_NAMES: [&str; 3] = ["e", "err", "error"];

/// Whether a condition holds, or `None` if that cannot be told.
pub(super) fn holds<'a>(code: &Code<'a>, condition: Node<'a>) -> Option<bool> {
    let operand = |role| holds(code, condition.part(role)?);
    match condition.operator() {
        "!" => Some(!operand(Role::Value)?),
        "&&" => Some(operand(Role::Left)? && operand(Role::Right)?),
        "||" => Some(operand(Role::Left)? || operand(Role::Right)?),
        // A truthy value is not null, while a falsy one may or may not be.
        "!==" | "!=" if compares_with_null(condition) => operand(Role::Left)?.then_some(true),
        "===" | "==" if compares_with_null(condition) => operand(Role::Left)?.then_some(false),
        "!==" | "!=" if let Some(tested) = tested_for_type(condition, "undefined") => {
            is_truthy(code, tested)?.then_some(true)
        }
        "===" | "==" if let Some(tested) = tested_for_type(condition, "function") => {
            is_truthy(code, tested).filter(|&is_known| is_known)
        }
        _ => code
            .holds_by_variables(condition)
            .or_else(|| is_truthy(code, condition)),
    }
}

/// Whether a variable or a property is truthy.
fn is_truthy<'a>(code: &Code<'a>, variable: Node<'a>) -> Option<bool> {
    let name = variable.value_name()?.to_ascii_lowercase();
    let is_stopping_flag =
        STOPPING_MARKS.iter().any(|mark| name.contains(mark)) && is_set_after_test(variable);
    if is_stopping_flag || ERROR_NAMES.contains(&name.as_str()) {
        return Some(false);
    }

    if let Some(initial) = value_before_first_run(variable) {
        return Some(initial);
    }

    match code.value(variable) {
        Value::Server(_) | Value::ServerMethod(_, "listening" | "close") => Some(true),
        Value::Own(function) if is_function(function) => Some(true),
        _ => None,
    }
}

/// Whether the right side of a comparison is `null` or `undefined`.
fn compares_with_null(comparison: Node) -> bool {
    let right = comparison.part(Role::Right).map(Node::text);
    matches!(right, Some("null" | "undefined"))
}

/// Whether the function that tests a flag goes on to set it, as one does that must run only once.
fn is_set_after_test(flag: Node) -> bool {
    let Some(function) = flag.ancestors().find(|outer| is_function(*outer)) else {
        return false;
    };
    function.all(Kind::Assignment).any(|assignment| {
        let target = assignment.part(Role::Left).map(Node::text);
        assignment.start() > flag.start() && target == Some(flag.text())
    })
}

/// Whether a variable starts out truthy, if only the function that tests it sets it, and only later.
fn value_before_first_run(flag: Node) -> Option<bool> {
    if !is_set_after_test(flag) {
        return None;
    }
    let variable = variable_of(flag)?;
    let function = flag.ancestors().find(|outer| is_function(*outer))?;

    let mentions = flag.file().occurrences(flag.name()).map(Node::named_node);
    let mut assigned = mentions.filter(|mention| {
        mention.role() == Role::Left
            && mention
                .parent()
                .is_some_and(|parent| parent.is(Kind::Assignment))
    });
    let is_set_only_later =
        assigned.all(|target| function.contains(target) && target.start() > flag.start());
    let is_in_loop = flag
        .enclosing(Kind::Loop)
        .is_some_and(|inner| function.contains(inner));
    if !is_set_only_later || is_in_loop {
        return None;
    }

    match variable.part(Role::Value).map(Node::text) {
        // A field with no value may well get one from outside its class.
        None if !flag.is(Kind::Name) => None,
        None | Some("false" | "null" | "undefined") => Some(false),
        Some("true") => Some(true),
        Some(_) => None,
    }
}

/// The `a` of a comparison of `typeof a` with the name of a type.
fn tested_for_type<'a>(comparison: Node<'a>, name: &str) -> Option<Node<'a>> {
    let left = comparison.part(Role::Left)?;
    let is_test = left.operator() == "typeof" && comparison.part(Role::Right)?.string()? == name;
    if !is_test {
        return None;
    }
    left.part(Role::Value)
}
