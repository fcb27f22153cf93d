//! Follows the lists in which a handler collects promises, to await them together.

use super::flow::Flow;
use super::timeline::Promise;
use super::tracer::Tracer;
use crate::runtime::node::code::{mentions_of, variable_of};
use crate::scan::{Kind, Node, Role};

/// A variable that holds a list of promises.
pub(super) struct PromiseList<'a> {
    variable: Node<'a>,
    promises: Vec<Promise>,
    /// The open conditions at its declaration. A `push` under more of them may not take place.
    open_conditions: usize,
}

impl<'a> Tracer<'_, 'a> {
    /// Follows an expression that gives a list, and returns when each item settles. It does nothing,
    /// and gives `None`, unless the items are known.
    pub(super) fn promises_in_list(
        &mut self,
        list: Node<'a>,
        flow: &mut Flow,
    ) -> Option<Vec<Promise>> {
        match list.kind() {
            Kind::Call => self.call_for_each(list, flow),
            Kind::Name => Some(self.promise_list(list)?.promises.clone()),
            Kind::List if !list.children().any(|item| item.is(Kind::Other)) => {
                let items = list.children();
                Some(
                    items
                        .map(|item| self.run(item, flow).unwrap_or_else(|| flow.promise()))
                        .collect(),
                )
            }
            _ => None,
        }
    }

    /// Follows the declaration of a variable, if it is a list that is only added to and awaited.
    pub(super) fn declare_promise_list(
        &mut self,
        variable: Node<'a>,
        flow: &mut Flow,
    ) -> Option<()> {
        let value = variable.part(Role::Value)?;
        if !matches!(value.kind(), Kind::List | Kind::Call) || !is_only_awaited(variable) {
            return None;
        }

        let promises = self.promises_in_list(value, flow)?;
        self.promise_lists.push(PromiseList {
            variable,
            promises,
            open_conditions: flow.open_conditions,
        });
        Some(())
    }

    /// Follows a call of `push`, if it adds to such a list.
    pub(super) fn push_promises(&mut self, call: Node<'a>, flow: &mut Flow) -> Option<()> {
        let name = call.part(Role::Receiver)?;
        let is_certain = flow.open_conditions <= self.promise_list(name)?.open_conditions;

        for item in call.arguments() {
            let promise = self.run(item, flow).unwrap_or_else(|| flow.promise());
            let is_known = is_certain && !item.is(Kind::Other);
            let unclear = flow.after_unclear(item.span()).promise();
            let promises = &mut self.promise_list(name)?.promises;
            promises.push(if is_known { promise } else { unclear });
        }
        Some(())
    }

    /// The list that a name refers to.
    fn promise_list(&mut self, name: Node<'a>) -> Option<&mut PromiseList<'a>> {
        let variable = variable_of(name)?;
        let mut lists = self.promise_lists.iter_mut();
        lists.rfind(|list| list.variable == variable)
    }
}

/// Whether a variable is given to a function of `Promise`, and is otherwise only added to or counted.
fn is_only_awaited(variable: Node) -> bool {
    let is_awaited = |mention: Node| {
        let receiver = mention.passed_to().and_then(Node::receiver);
        receiver.map(Node::text) == Some("Promise")
    };
    let is_harmless = |mention: Node| {
        let member = mention.parent().map_or("", Node::name);
        mention.role() == Role::Receiver && matches!(member, "push" | "length")
    };
    mentions_of(variable).any(is_awaited)
        && mentions_of(variable).all(|mention| is_awaited(mention) || is_harmless(mention))
}
