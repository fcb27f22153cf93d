//! Finds the calls of a function, which say what its parameters hold and whether it runs.

use super::value::{Value, is_function};
use super::{Code, name_of_plain_function};
use crate::runtime::node::program::Topic;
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

    /// The calls that are known to go to a function or a method. There may be more.
    pub(super) fn some_calls_of(&self, function: Node<'a>) -> Vec<Node<'a>> {
        let name = name_of_plain_function(function).map_or(function.name(), Node::text);
        let files = self.few_files_with(&format!("{name}("));
        let files = files.unwrap_or_else(|| self.program.files_about(Topic::Server).collect());

        let calls = files
            .into_iter()
            .flat_map(|file| (self.parse)(file).all(Kind::Call));
        calls
            .filter(|call| call.name() == name)
            .filter(|&call| matches!(self.callee(call), Value::Own(callee) if callee == function))
            .filter(|&call| !self.is_dead(call))
            .collect()
    }

    /// Notes the `new` that makes the instance for which a class now stands. Its arguments are worked
    /// out only on demand, since those of a whole app's services are too many.
    pub(super) fn note_construction(&self, class: Node<'a>, call: Node<'a>) {
        let mut constructions = self.constructions.borrow_mut();
        constructions.retain(|(earlier, _)| *earlier != class);
        constructions.push((class, call));
    }

    /// What the latest `new` of a class gives a parameter of its constructor.
    pub(super) fn given_by_construction(&self, parameter: Node<'a>) -> Option<Value<'a>> {
        let constructor = parameter.parent()?;
        if constructor.name() != "constructor" {
            return None;
        }

        let class = constructor.enclosing(Kind::Type)?;
        let (_, call) = *(self.constructions.borrow().iter()).find(|(made, _)| *made == class)?;
        let position = (constructor.parts(Role::Parameter)).position(|other| other == parameter)?;
        Some(self.value(call.arguments().nth(position)?))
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
