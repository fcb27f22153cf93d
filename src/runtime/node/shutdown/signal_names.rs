//! Works out which signals the argument of a call names.

use crate::runtime::node::code::{Code, Value, declaration_of};
use crate::scan::{Guard, Kind, Node, Role};

/// The two sets of signals that libraries handle unless they are told otherwise.
pub(super) const TERM_AND_INT: [&str; 2] = ["SIGTERM", "SIGINT"];
pub(super) const TERM_INT_QUIT_AND_HUP: [&str; 4] = ["SIGTERM", "SIGINT", "SIGQUIT", "SIGHUP"];

/// The signals for which a handler is set.
pub(super) enum Signals<'a> {
    /// Their names, as in `SIGTERM`.
    Known(Vec<&'a str>),
    Unknown,
}

impl<'a> From<Option<Vec<&'a str>>> for Signals<'a> {
    fn from(names: Option<Vec<&'a str>>) -> Self {
        names.map_or(Self::Unknown, Self::Known)
    }
}

/// The events that the first argument of `process.on` names: one, or each of a list in turn.
pub(super) fn named_by_event<'a>(code: &Code<'a>, event: Node<'a>) -> Signals<'a> {
    let declared = declaration_of(event);
    if let Some(list) = declared.and_then(list_iterated_by) {
        return Signals::from(strings_in(code, list));
    }
    let given = declared.and_then(|declared| given_by_callers(code, declared));
    Signals::from(given.or_else(|| Some(vec![string_of(code, event)?])))
}

/// The strings that the calls of a function give to a parameter, as in `stopOn('SIGTERM')`.
fn given_by_callers<'a>(code: &Code<'a>, declared: Node<'a>) -> Option<Vec<&'a str>> {
    let parameter = declared
        .parent()
        .filter(|parent| parent.is(Kind::Parameter))
        .unwrap_or(declared);
    let function = parameter.parent()?;
    let position = function
        .parts(Role::Parameter)
        .position(|other| other == parameter)?;

    let calls = code.calls_of(function);
    let is_plain = |call: &Node| {
        call.guards(call.file())
            .iter()
            .all(|guard| matches!(guard, Guard::Callback(_)))
    };
    if calls.is_empty() || !calls.iter().all(is_plain) {
        return None;
    }
    calls
        .iter()
        .map(|call| call.arguments().nth(position)?.string())
        .collect()
}

/// The list whose items a variable stands for, in a loop or in the callback of `forEach`.
fn list_iterated_by(variable: Node<'_>) -> Option<Node<'_>> {
    // The first name of a pattern such as `[name, code]` is the key of an entry.
    let pattern = variable.parent().filter(|parent| parent.is(Kind::Other));
    let variable = pattern
        .filter(|pattern| pattern.children().next() == Some(variable))
        .unwrap_or(variable);

    let mut around = variable.ancestors();
    let owner = around.find(|outer| !outer.is(Kind::Parameter))?;
    if owner.is(Kind::Loop) {
        return owner.part(Role::Value);
    }

    let call = owner
        .passed_to()
        .filter(|call| matches!(call.name(), "forEach" | "map"))?;
    call.part(Role::Receiver)
}

/// The strings of a list, or the keys of an object.
pub(super) fn strings_in<'a>(code: &Code<'a>, list: Node<'a>) -> Option<Vec<&'a str>> {
    // `Object.keys(table)` or `Object.entries(table)` is read as the table itself.
    let list = match list.name() {
        "keys" | "entries" => list.only_argument()?,
        _ => list,
    };
    let Value::Own(literal) = code.value(list) else {
        return None;
    };

    let key = |entry: Node<'a>| {
        entry
            .part(Role::Name)
            .map(|key| key.string().unwrap_or(key.text()))
    };
    match literal.kind() {
        Kind::List => literal
            .children()
            .map(|item| string_of(code, item))
            .collect(),
        Kind::Object => literal.children().map(key).collect(),
        _ => None,
    }
}

/// The string that an expression stands for, if it is a constant.
pub(super) fn string_of<'a>(code: &Code<'a>, node: Node<'a>) -> Option<&'a str> {
    // Enums of signals, such as the one of NestJS, name each member after its value.
    if node.is(Kind::Member) && node.name().starts_with("SIG") {
        return Some(node.name());
    }
    match code.value(node) {
        Value::Own(literal) => literal.string().filter(|text| !text.contains("${")),
        _ => None,
    }
}
