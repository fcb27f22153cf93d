//! Follows code that goes through a list whose items are known: a loop, `forEach` or `map`.

use super::flow::Flow;
use super::timeline::Promise;
use super::tracer::Tracer;
use crate::runtime::node::code::{Item, Value, is_function};
use crate::scan::{Kind, Node, Role};

impl<'a> Tracer<'_, 'a> {
    /// The items that a `for (const item of list)` goes through, if the node is one and they are known.
    pub(super) fn items_of_loop(&self, node: Node<'a>) -> Option<Vec<Item<'a>>> {
        let variable = node.part(Role::Name)?;
        let list = node.part(Role::Value)?;
        let keyword = node
            .text()
            .get(variable.end() - node.start()..list.start() - node.start())?;
        if keyword.trim() != "of" {
            return None;
        }
        self.items_for(list, variable, node)
    }

    /// The items of a list that `body` goes through as `variable`. If they are not known, but the body
    /// closes the server of each and its file starts one, then the list surely has such an item.
    fn items_for(
        &self,
        list: Node<'a>,
        variable: Node<'a>,
        body: Node<'a>,
    ) -> Option<Vec<Item<'a>>> {
        let code = self.code;
        if let Some(items) = code.items_of(list) {
            return Some(items);
        }

        let closes_server_of_item = body.all(Kind::Call).any(|call| {
            let receiver = call.part(Role::Receiver);
            let owner = receiver.and_then(|receiver| receiver.part(Role::Receiver));
            owner.map(Node::text) == Some(variable.name())
                && matches!(code.callee(call), Value::ServerMethod(_, "close"))
        });
        let holds_server =
            closes_server_of_item && code.starts().any(|(_, start)| start.file() == body.file());
        holds_server.then(|| vec![Item::UNKNOWN])
    }

    /// Follows the body of such a loop once for each item.
    pub(super) fn run_loop(&mut self, node: Node<'a>, items: &[Item<'a>], flow: &mut Flow) {
        let (Some(variable), Some(body)) = (node.part(Role::Name), node.children().last()) else {
            return;
        };
        let may_end_early =
            body.all(Kind::Break).next().is_some() || body.text().contains("continue");
        for item in items {
            self.code.bind_one(variable, self.code.value_of_item(item));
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
        let callback = match self.code.value(call.only_argument()?) {
            Value::Own(function) if is_function(function) => function,
            _ => return None,
        };

        let variable = callback.part(Role::Parameter)?;
        let items = self.items_for(call.part(Role::Receiver)?, variable, callback)?;

        let mut promises = Vec::new();
        for item in items {
            let arguments = vec![self.code.value_of_item(&item)];
            if item.is_optional {
                self.enter(callback, arguments, &flow.conditional());
                promises.push(flow.after_unclear(call.span()).promise());
            } else {
                let result = self.enter(callback, arguments, flow);
                promises.push(result.unwrap_or_else(|| flow.promise()));
            }
        }
        Some(promises)
    }
}
