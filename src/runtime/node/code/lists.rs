//! Works out the items of a list, such as one of the things to close on a shutdown.

use super::{Code, declaration_of};
use crate::scan::{Guard, Kind, Node, Role};

/// The members of a list that read it and do not change it.
const READERS: [&str; 3] = ["forEach", "length", "map"];

/// One item of a list.
pub(crate) struct Item<'a> {
    pub expression: Node<'a>,
    /// Whether it may be missing although the server runs.
    pub is_optional: bool,
}

impl<'a> Code<'a> {
    /// The items of a list, if it is written in place or nothing but its own file adds to it.
    pub(crate) fn items_of(&self, list: Node<'a>) -> Option<Vec<Item<'a>>> {
        let mut items = Vec::new();
        let (literal, added) = match list.kind() {
            Kind::List => (list, Vec::new()),
            Kind::Name => start_and_pushes(declaration_of(list)?)?,
            _ => return None,
        };

        for expression in literal.children() {
            items.push(Item {
                expression,
                is_optional: false,
            });
        }
        for push in added {
            let is_optional = self.may_be_skipped(push);
            items.extend(push.arguments().map(|expression| Item {
                expression,
                is_optional,
            }));
        }
        items
            .iter()
            .all(|item| is_one_thing(item.expression))
            .then_some(items)
    }

    /// Whether a `push` stands under a condition, other than one that also starts a server.
    fn may_be_skipped(&self, push: Node<'a>) -> bool {
        push.guards(push.file())
            .into_iter()
            .any(|guard| match guard {
                Guard::Branch { arm, .. } => {
                    self.is_taken(guard) != Some(true) && !arm.mentions(&["listen"])
                }
                Guard::ShortCircuit | Guard::Catch => true,
                Guard::Loop(_) | Guard::Callback(_) | Guard::PassedTo(_) => false,
            })
    }
}

/// The literal that a variable starts as, and the calls of its `push`, if nothing else may change it.
fn start_and_pushes(declared: Node<'_>) -> Option<(Node<'_>, Vec<Node<'_>>)> {
    let variable = declared
        .parent()
        .filter(|parent| parent.is(Kind::Variable))?;
    let literal = variable
        .part(Role::Value)
        .filter(|value| value.is(Kind::List))?;
    if variable.ancestors().nth(1)?.is(Kind::Export) {
        return None;
    }

    let mut pushes = Vec::new();
    for mention in declared.file().occurrences(declared.text()) {
        let user = mention.parent()?;
        match mention.role() {
            _ if mention == declared || declaration_of(mention) != Some(declared) => {}
            Role::Receiver if user.name() == "push" => pushes.push(user),
            Role::Receiver if READERS.contains(&user.name()) => {}
            Role::Value if user.is(Kind::Loop) => {}
            _ => return None,
        }
    }
    Some((literal, pushes))
}

/// Whether an expression adds just one thing, unlike a spread or the parameter of an `add(hook)`.
fn is_one_thing(expression: Node) -> bool {
    let mut declarations = expression.all(Kind::Name).filter_map(declaration_of);
    let is_from_caller = declarations.any(|declared| {
        let mut around = std::iter::once(declared).chain(declared.ancestors());
        around.any(|node| node.role() == Role::Parameter) && !expression.contains(declared)
    });
    !expression.is(Kind::Other) && !is_from_caller
}
