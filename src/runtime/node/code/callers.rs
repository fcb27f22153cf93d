//! Finds the calls of a function, which say what its parameters hold and whether it runs.

use super::value::{Value, is_function};
use super::{Code, name_of_plain_function};
use crate::scan::{Kind, Node, Role};
use crate::source::only_one;

impl<'a> Code<'a> {
    /// The calls of a function by its name. There are none if they cannot all be told.
    pub(crate) fn calls_of(&self, function: Node<'a>) -> Vec<Node<'a>> {
        if let Some((_, calls)) = self
            .calls
            .borrow()
            .iter()
            .find(|(known, _)| *known == function)
        {
            return calls.clone();
        }
        let Some(name) = name_of_plain_function(function).map(Node::text) else {
            return Vec::new();
        };

        let files = self.few_files_with(name).unwrap_or_default();
        let calls = files
            .into_iter()
            .flat_map(|file| (self.parse)(file).all(Kind::Call));
        let mut calls: Vec<Node> = calls.filter(|call| call.name() == name).collect();

        // Another function may go by the same name.
        if !calls
            .iter()
            .all(|&call| matches!(self.callee(call), Value::Own(callee) if callee == function))
        {
            calls.clear();
        }
        self.calls.borrow_mut().push((function, calls.clone()));
        calls
    }

    /// The call of a function by its name, if the program has just one.
    pub(crate) fn only_call_of(&self, function: Node<'a>) -> Option<Node<'a>> {
        only_one(self.calls_of(function))
    }

    /// What the only call of a function gives a parameter, if that is a server or the app's own code.
    pub(super) fn given_by_only_call(&self, parameter: Node<'a>) -> Option<Value<'a>> {
        let function = parameter.parent()?;
        let mut parameters = function.parts(Role::Parameter);
        let position = parameters.position(|other| other == parameter)?;
        let argument = self.only_call_of(function)?.arguments().nth(position)?;

        let value = self.value(argument);
        let is_telling = match value {
            Value::Own(node) => {
                is_function(node) || matches!(node.kind(), Kind::Object | Kind::Type)
            }
            Value::Server(_) => true,
            _ => false,
        };
        is_telling.then_some(value)
    }
}
