//! Works out the items of a list, such as one of the things to close on a shutdown.

use super::value::{Value, is_function};
use super::{Code, declaration_of, name_of_plain_function, variable_of};
use crate::scan::{Guard, Kind, Node, Role};
use crate::source::only_one;

/// The members of a list that leave it as it is.
const READERS: [&str; 5] = ["forEach", "length", "map", "slice", "toReversed"];

/// How many callers are followed back from the code that adds an item.
const CALLER_DEPTH: usize = 2;

/// One item of a list.
pub(crate) struct Item<'a> {
    source: Source<'a>,
    /// Whether it may be missing although the server runs.
    pub is_optional: bool,
}

/// Where an item comes from.
enum Source<'a> {
    Written(Node<'a>),
    /// A function such as `onShutdown(hook)` adds this expression, for one of its calls.
    Registered {
        expression: Node<'a>,
        function: Node<'a>,
        call: Node<'a>,
    },
    Unknown,
}

impl Item<'_> {
    /// An item of which it is only known that it is there.
    pub(crate) const UNKNOWN: Self = Self {
        source: Source::Unknown,
        is_optional: false,
    };

    /// An item that code which was not found may have added.
    const POSSIBLE: Self = Self {
        source: Source::Unknown,
        is_optional: true,
    };
}

impl<'a> Code<'a> {
    /// The items of a list, if it is written in place or nothing but its own file adds to it.
    pub(crate) fn items_of(&self, list: Node<'a>) -> Option<Vec<Item<'a>>> {
        let (literal, pushes) = match list.kind() {
            Kind::Call => return self.items_of_copy(list),
            Kind::List if let Some(spread) = only_spread_in(list) => return self.items_of(spread),
            Kind::List => (list, Vec::new()),
            _ => start_and_pushes(list)?,
        };

        let mut items = Vec::new();
        for expression in literal.children() {
            if is_spread(expression) || function_that_supplies(expression).is_some() {
                return None;
            }
            items.push(Item {
                source: Source::Written(expression),
                is_optional: false,
            });
        }
        // Other files may add to a field too, and the calls of a function such as `onShutdown(hook)`
        // may not all be found. Nor need those run in the order in which they are written.
        let is_field = literal
            .ancestors()
            .nth(2)
            .is_some_and(|holder| holder.is(Kind::Type));
        let mut added = pushes.iter().flat_map(|push| push.arguments());
        let is_open = is_field || added.any(|item| function_that_supplies(item).is_some());

        items.extend(is_open.then_some(Item::POSSIBLE));
        for push in pushes {
            for expression in push.arguments() {
                items.extend(self.items_pushed(expression, push)?);
            }
        }
        items.extend(is_open.then_some(Item::POSSIBLE));
        Some(items)
    }

    /// What an item stands for.
    pub(crate) fn value_of_item(&self, item: &Item<'a>) -> Value<'a> {
        match item.source {
            Source::Written(expression) => self.value(expression),
            Source::Registered {
                expression,
                function,
                call,
            } => {
                self.bind(function, self.arguments_of(call));
                self.value(expression)
            }
            Source::Unknown => Value::Unknown,
        }
    }

    /// The items of a call such as `list.slice()` or `list.reverse()`.
    fn items_of_copy(&self, call: Node<'a>) -> Option<Vec<Item<'a>>> {
        let mut items = self.items_of(call.part(Role::Receiver)?)?;
        match call.name() {
            "reverse" | "toReversed" => items.reverse(),
            "slice" if call.arguments().next().is_none() => {}
            _ => return None,
        }
        Some(items)
    }

    /// The items that one argument of a `push` adds.
    fn items_pushed(&self, expression: Node<'a>, push: Node<'a>) -> Option<Vec<Item<'a>>> {
        if is_spread(expression) {
            return None;
        }
        let is_optional = self.may_be_skipped(push, CALLER_DEPTH);
        let Some(function) = function_that_supplies(expression) else {
            let source = Source::Written(expression);
            return Some(vec![Item {
                source,
                is_optional,
            }]);
        };

        let mut items = Vec::new();
        for call in self.some_calls_of(function) {
            items.push(Item {
                source: Source::Registered {
                    expression,
                    function,
                    call,
                },
                is_optional: is_optional || self.may_be_skipped(call, CALLER_DEPTH),
            });
        }
        Some(items)
    }

    /// Whether a call may not be made although the server starts, going by `depth` of its callers.
    fn may_be_skipped(&self, call: Node<'a>, depth: usize) -> bool {
        if self.is_under_open_condition(call) || self.is_dead(call) {
            return true;
        }

        let is_named =
            |outer: &Node| outer.is(Kind::Function) || name_of_plain_function(*outer).is_some();
        let Some(function) = call.ancestors().find(is_named) else {
            return false;
        };
        if depth == 0 || function.name() == "constructor" || function.mentions(&["listen"]) {
            return false;
        }

        let callers = self.some_calls_of(function);
        (callers.into_iter()).all(|caller| self.may_be_skipped(caller, depth - 1))
    }

    /// Whether a call stands under a condition, other than one that also starts a server.
    fn is_under_open_condition(&self, call: Node<'a>) -> bool {
        call.guards(call.file())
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

/// The literal that the variable or field in `list` starts as, and the calls of its `push`, if nothing
/// else in its file may change it.
fn start_and_pushes(list: Node<'_>) -> Option<(Node<'_>, Vec<Node<'_>>)> {
    let variable = variable_of(list)?;
    let literal = variable
        .part(Role::Value)
        .filter(|value| value.is(Kind::List))?;
    let holder = variable.ancestors().nth(1)?;
    if holder.is(Kind::Export) {
        return None;
    }

    let mut pushes = Vec::new();
    for mention in mentions_of(variable) {
        let user = mention.parent()?;
        let is_copied = user.parent().and_then(only_spread_in) == Some(mention);
        match mention.role() {
            Role::Receiver if user.name() == "push" => pushes.push(user),
            Role::Receiver if READERS.contains(&user.name()) => {}
            // This turns the list itself round, for all its other readers too.
            Role::Receiver if user.name() == "reverse" && mention == list => {}
            Role::Value if user.is(Kind::Loop) => {}
            _ if is_copied => {}
            _ => return None,
        }
    }

    let is_used_from_outside = (variable.file().occurrences(variable.name()))
        .map(Node::named_node)
        .any(|other| other.is(Kind::Member) && variable_of(other).is_none());
    // A field to which its class adds nothing is filled from outside.
    let is_filled_elsewhere = holder.is(Kind::Type) && (pushes.is_empty() || is_used_from_outside);
    (!is_filled_elsewhere).then_some((literal, pushes))
}

/// The expressions in its own file that refer to a variable or a field.
pub(crate) fn mentions_of(variable: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let names = variable.file().occurrences(variable.name());
    names
        .map(Node::named_node)
        .filter(move |&mention| variable_of(mention) == Some(variable))
}

/// Whether an item is a spread, or of another form that may stand for several.
fn is_spread(item: Node) -> bool {
    item.is(Kind::Other)
}

/// The `a` of `[...a]`.
fn only_spread_in(list: Node<'_>) -> Option<Node<'_>> {
    let item = only_one(list.children())?;
    if !list.is(Kind::List) || !item.text().starts_with("...") {
        return None;
    }
    item.children().next()
}

/// The function around an expression whose parameter that uses, as in `add(hook) { push(hook) }`.
fn function_that_supplies(expression: Node<'_>) -> Option<Node<'_>> {
    let declarations = expression.all(Kind::Name).filter_map(declaration_of);
    declarations
        .filter(|&declared| !expression.contains(declared))
        .find_map(|declared| {
            let around = std::iter::once(declared).chain(declared.ancestors());
            let mut inside = around.take_while(|node| !is_function(*node));
            inside.find(|node| node.role() == Role::Parameter)?.parent()
        })
}
