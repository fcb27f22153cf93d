//! Finds where a name is declared, and the value that it gets there.

use super::Code;
use super::exports::assigned_target;
use super::value::{Foreign, Value, is_function};
use crate::scan::{Kind, Node, Role};

impl<'a> Code<'a> {
    /// What a name stands for where it is used. One that nothing declares is a global.
    pub(super) fn value_of_name(&self, name: Node<'a>) -> Value<'a> {
        match declaration_of(name) {
            Some(declared) => self.declared_value(declared),
            None => Value::Foreign(Foreign::of(name.text())),
        }
    }

    /// The value of a name, or of a pattern, at the place that declares it.
    pub(super) fn declared_value(&self, declared: Node<'a>) -> Value<'a> {
        let Some(parent) = declared.parent() else {
            return Value::Unknown;
        };
        if declared.role() == Role::Parameter {
            return self.argument(declared);
        }

        match (parent.kind(), parent.parent()) {
            (Kind::Object, _) => self.member(self.declared_value(parent), declared.text()),
            (Kind::NamedArgument, Some(pattern)) => {
                self.member(self.declared_value(pattern), parent.name())
            }
            (Kind::Function | Kind::Type, _) => Value::Own(parent),
            (Kind::Parameter, _) => self.argument(parent),
            (Kind::Loop, _) => self.bound_value(declared).unwrap_or(Value::Unknown),
            (Kind::Import, _) => match parent.part(Role::Value) {
                Some(module) => self.module(module),
                None => Value::Unknown,
            },
            (Kind::Variable, Some(statement)) if statement.operator() == "const" => {
                self.value_of_part(parent, Role::Value)
            }
            (Kind::Variable, Some(statement)) => {
                let mut around = statement.ancestors();
                let scope = around
                    .find(|outer| !outer.is(Kind::Export))
                    .unwrap_or(statement);
                self.value_of_variable(parent.part(Role::Value), scope, declared.text())
            }
            _ => Value::Unknown,
        }
    }

    /// The value of a variable that the code in `scope` may assign to, as `target`.
    pub(super) fn value_of_variable(
        &self,
        initial: Option<Node<'a>>,
        scope: Node<'a>,
        target: &str,
    ) -> Value<'a> {
        let assigned = scope
            .all(Kind::Assignment)
            .filter(|assignment| assigned_target(*assignment) == target)
            .filter_map(|assignment| assignment.part(Role::Right));

        let values = initial.into_iter().chain(assigned);
        self.common_value(values.filter(|value| !matches!(value.text(), "null" | "undefined")))
    }

    /// Gives the parameters of a function the values of a call's arguments.
    pub(crate) fn bind(&self, function: Node<'a>, arguments: Vec<Value<'a>>) {
        let mut arguments = arguments.into_iter();
        for parameter in function.parts(Role::Parameter) {
            let value = arguments
                .next()
                .unwrap_or_else(|| self.value_of_part(parameter, Role::Value));
            self.bind_one(parameter, value);
        }
    }

    /// Gives a parameter, or the variable of a loop, its value.
    pub(crate) fn bind_one(&self, declared: Node<'a>, value: Value<'a>) {
        let mut bound = self.arguments.borrow_mut();
        bound.retain(|(earlier, _)| *earlier != declared);
        bound.push((declared, value));
    }

    /// The value of a parameter. That of a `then` callback is the result of the promise.
    pub(super) fn argument(&self, parameter: Node<'a>) -> Value<'a> {
        let call = parameter.parent().and_then(Node::passed_to);
        if let Some(call) = call.filter(|call| call.name() == "then") {
            return self.value_of_part(call, Role::Receiver);
        }

        self.bound_value(parameter)
            .or_else(|| self.given_by_construction(parameter))
            .or_else(|| self.given_by_only_call(parameter))
            .unwrap_or(Value::Unknown)
    }

    /// The value that the code which has been followed gave a name last.
    fn bound_value(&self, declared: Node<'a>) -> Option<Value<'a>> {
        let bound = self.arguments.borrow();
        let (_, value) = bound.iter().find(|(bound, _)| *bound == declared)?;
        Some(value.clone())
    }
}

/// The name in the declaration that a name refers to, unless it is a global.
pub(crate) fn declaration_of(name: Node<'_>) -> Option<Node<'_>> {
    name.ancestors()
        .find_map(|scope| declared_in(scope, name.text()))
}

/// The declaration of the variable that a name refers to, or of the field in `this.field`.
pub(crate) fn variable_of(mention: Node<'_>) -> Option<Node<'_>> {
    let declaration = match mention.kind() {
        Kind::Name => declaration_of(mention)?.parent()?,
        Kind::Member if mention.part(Role::Receiver)?.is(Kind::This) => {
            let mut members = mention.enclosing(Kind::Type)?.body().children();
            members.find(|member| member.name() == mention.name())?
        }
        _ => return None,
    };
    declaration.is(Kind::Variable).then_some(declaration)
}

/// The name in the declaration that a scope itself has for `name`.
pub(super) fn declared_in<'a>(scope: Node<'a>, name: &str) -> Option<Node<'a>> {
    // The members of a class are in its body, but can only be named through `this`.
    let is_class_body = scope.parent().is_some_and(|parent| parent.is(Kind::Type));
    match scope.kind() {
        Kind::File | Kind::Block | Kind::Case if !is_class_body => {
            scope.children().find_map(|child| declared_by(child, name))
        }
        Kind::Loop => in_pattern(scope.part(Role::Name)?, name),
        _ if is_function(scope) => scope.parts(Role::Parameter).find_map(|parameter| {
            in_pattern(parameter.part(Role::Name).unwrap_or(parameter), name)
        }),
        _ => None,
    }
}

/// The name in a statement that declares `name`, if it does.
fn declared_by<'a>(statement: Node<'a>, name: &str) -> Option<Node<'a>> {
    match statement.kind() {
        Kind::Export | Kind::Declaration => statement
            .children()
            .find_map(|child| declared_by(child, name)),
        Kind::Variable | Kind::Import | Kind::Function | Kind::Type => {
            let mut patterns = statement.parts(Role::Name);
            patterns.find_map(|pattern| in_pattern(pattern, name))
        }
        _ => None,
    }
}

/// Finds a name in what a declaration binds, which may be a pattern such as `{ a: [b] }`.
fn in_pattern<'a>(pattern: Node<'a>, name: &str) -> Option<Node<'a>> {
    match pattern.kind() {
        Kind::Name => (pattern.text() == name).then_some(pattern),
        Kind::NamedArgument => in_pattern(pattern.part(Role::Value)?, name),
        Kind::Assignment => in_pattern(pattern.part(Role::Left)?, name),
        _ => pattern.children().find_map(|part| in_pattern(part, name)),
    }
}
