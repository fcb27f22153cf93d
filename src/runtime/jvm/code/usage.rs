//! The ways in which a name can be used, for the marks that depend on more than its presence.

use crate::scan::{Kind, Node, Role};

/// A way in which a name is used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Usage {
    /// It names a class that is instantiated or extended here.
    Made,
    /// It names anything else, such as the type of a field that Spring fills.
    Injected,
    CalledWithNothing,
    /// It is called with this literal alone.
    CalledWith(&'static str),
    /// It is called with a first argument that is a string with this start.
    CalledWithKey(&'static str),
    /// It is called on something, as on a builder, and with at least one argument.
    ChainedWithArguments,
    /// It is an attribute or a variable that is given this literal.
    SetTo(&'static str),
}

impl Usage {
    /// Whether this occurrence of a name is such a use.
    pub(super) fn describes(self, name: Node) -> bool {
        let node = name.named_node();
        let is_call = node.is(Kind::Call);
        let first_argument = node.arguments().next();

        match self {
            // In Kotlin, a call of a constructor looks like any other call.
            Self::Made => is_call || node.is(Kind::New) || node.role() == Role::Supertype,
            Self::Injected => !Self::Made.describes(name),
            Self::CalledWithNothing => is_call && first_argument.is_none(),
            Self::CalledWith(literal) => node.only_argument().map(Node::text) == Some(literal),
            Self::CalledWithKey(start) => first_argument
                .and_then(|argument| argument.strings().next())
                .is_some_and(|key| key.starts_with(start)),
            Self::ChainedWithArguments => {
                is_call && node.receiver().is_some() && first_argument.is_some()
            }
            Self::SetTo(literal) => assigned_value(node).map(Node::text) == Some(literal),
        }
    }
}

/// The value that is given to a named argument, a new variable or the target of an assignment.
fn assigned_value(target: Node<'_>) -> Option<Node<'_>> {
    match target.parent() {
        Some(parent) if parent.is(Kind::Assignment) && target.role() == Role::Left => {
            parent.part(Role::Right)
        }
        _ => target.part(Role::Value),
    }
}
