//! Finds the only call of a function, which says what its parameters hold and whether it runs.

use super::value::{Value, is_function};
use super::{Code, name_of_plain_function};
use crate::scan::{Kind, Node, Role};
use crate::source::only_one;

impl<'a> Code<'a> {
    /// The call of a function by its name, if the program has just one.
    pub(crate) fn only_call_of(&self, function: Node<'a>) -> Option<Node<'a>> {
        let known = self
            .only_calls
            .borrow()
            .iter()
            .find(|known| known.0 == function)
            .copied();
        if let Some((_, call)) = known {
            return call;
        }

        let name = name_of_plain_function(function)?.text();
        let files = self.few_files_with(name).unwrap_or_default();
        let calls = files
            .into_iter()
            .flat_map(|file| (self.parse)(file).all(Kind::Call));
        let call = only_one(calls.filter(|call| call.name() == name));

        // Another function may go by the same name.
        let call = call
            .filter(|&call| matches!(self.callee(call), Value::Own(callee) if callee == function));
        self.only_calls.borrow_mut().push((function, call));
        call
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
