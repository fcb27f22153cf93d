//! Follows code that goes through a list whose items are known: a loop, `forEach` or `map`.

use super::flow::Flow;
use super::timeline::Promise;
use super::tracer::Tracer;
use crate::runtime::node::code::{Item, Value, is_function};
use crate::scan::{Kind, Node, Role};

impl<'a> Tracer<'_, 'a> {
    /// The items that a `for (const item of list)` goes through, if the node is one and they are known.
    pub(super) fn items_of_loop(&self, node: Node<'a>) -> Option<Vec<Item<'a>>> {
        let variable = node.part(Role::Name).filter(|name| name.is(Kind::Name))?;
        let list = node.part(Role::Value)?;
        let keyword = node
            .text()
            .get(variable.end() - node.start()..list.start() - node.start())?;
        if keyword.trim() != "of" {
            return None;
        }
        self.code.items_of(list)
    }

    /// Follows the body of such a loop once for each item.
    pub(super) fn run_loop(&mut self, node: Node<'a>, items: &[Item<'a>], flow: &mut Flow) {
        let (Some(variable), Some(body)) = (node.part(Role::Name), node.children().last()) else {
            return;
        };
        let may_end_early =
            body.all(Kind::Break).next().is_some() || body.text().contains("continue");
        for item in items {
            self.code
                .bind_one(variable, self.code.value(item.expression));
            if item.is_optional || may_end_early {
                self.run_perhaps(body, flow);
            } else {
                self.run(body, flow);
            }
        }
    }

    /// Follows `list.map(callback)` or `list.forEach(callback)`, and returns when each call is done.
    /// It does nothing, and gives `None`, unless the node is such a call on a list that is known.
    pub(super) fn call_for_each(&mut self, call: Node<'a>, flow: &Flow) -> Option<Vec<Promise>> {
        if !call.is(Kind::Call) || !matches!(call.name(), "map" | "forEach") {
            return None;
        }
        let items = self.code.items_of(call.part(Role::Receiver)?)?;
        let callback = match self.code.value(call.only_argument()?) {
            Value::Own(function) if is_function(function) => function,
            _ => return None,
        };

        let mut promises = Vec::new();
        for item in items {
            let arguments = vec![self.code.value(item.expression)];
            if item.is_optional {
                self.enter(callback, arguments, &flow.conditional());
                promises.push(flow.after_unclear(item.expression.span()).promise());
            } else {
                let result = self.enter(callback, arguments, flow);
                promises.push(result.unwrap_or_else(|| flow.promise()));
            }
        }
        Some(promises)
    }
}
