//! What decides whether a piece of code runs, and how often.

use std::iter::successors;

use super::kind::{Kind, Role};
use super::tree::Node;

/// Operators that may skip their right side.
const SHORT_CIRCUITS: [&str; 4] = ["&&", "||", "?:", "??"];

/// One thing that stands between the start of some code and a node in it.
#[derive(Clone, Copy)]
pub(crate) enum Guard<'a> {
    /// The node is in one `arm` of a `choice` between several: an `if`, or a `switch`.
    Branch {
        choice: Node<'a>,
        arm: Node<'a>,
    },
    /// The node may be skipped within its expression, after an operator such as `&&` or `?.`.
    ShortCircuit,
    /// The node is in the head or the body of this loop.
    Loop(Node<'a>),
    Catch,
    /// The node is in this lambda or inner function, which runs only if something calls it.
    Callback(Node<'a>),
    /// The node is in something that is handed to this call.
    PassedTo(Node<'a>),
}

impl<'a> Node<'a> {
    /// The guards between `outer` and this node, innermost first.
    pub(crate) fn guards(self, outer: Self) -> Vec<Guard<'a>> {
        let mut guards = Vec::new();
        if self.follows_safe_call() {
            guards.push(Guard::ShortCircuit);
        }

        let mut child = self;
        while child != outer
            && let Some(parent) = child.parent()
        {
            if let Some(call) = child.passed_to() {
                guards.push(Guard::PassedTo(call));
                if call.follows_safe_call() {
                    guards.push(Guard::ShortCircuit);
                }
            }
            // The code that is being run does not guard itself, even if it is a lambda.
            let is_entry = parent == outer && matches!(outer.kind(), Kind::Lambda | Kind::Function);
            if !is_entry {
                guards.extend(guard_of(parent, child));
            }
            child = parent;
        }
        guards
    }

    /// Whether a `?.` in this call or earlier in its chain may skip it.
    fn follows_safe_call(self) -> bool {
        successors(Some(self), |link| link.receiver()).any(|link| link.operator() == "?.")
    }

    /// Whether an operation anywhere in the node has this operator.
    pub(crate) fn has_operator(self, operator: &str) -> bool {
        self.walk()
            .any(|node| node.role() == Role::Operator && node.text() == operator)
    }
}

/// The guard that a node puts on one of its children.
fn guard_of<'a>(parent: Node<'a>, child: Node<'a>) -> Option<Guard<'a>> {
    match (parent.kind(), child.role()) {
        (Kind::If, Role::Then | Role::Else) => Some(Guard::Branch {
            choice: parent,
            arm: child,
        }),
        (Kind::Case, _) => Some(Guard::Branch {
            choice: parent.parent()?,
            arm: parent,
        }),
        (Kind::Binary, Role::Right) if SHORT_CIRCUITS.contains(&parent.operator()) => {
            Some(Guard::ShortCircuit)
        }
        (Kind::Loop, _) => Some(Guard::Loop(parent)),
        (Kind::Catch, _) => Some(Guard::Catch),
        (Kind::Lambda | Kind::Function, _) => Some(Guard::Callback(parent)),
        _ => None,
    }
}
