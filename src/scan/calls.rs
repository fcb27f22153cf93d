//! Questions about calls and their arguments.

use super::kind::{Kind, Role};
use super::tree::Node;
use crate::source::{Span, only_one};

impl<'a> Node<'a> {
    /// The calls, constructor calls and references to functions in the node, in the order in which
    /// their names are written. In a chain such as `a().b()` that is the order in which they run.
    pub(crate) fn calls(self) -> impl Iterator<Item = Self> {
        self.all(Kind::Name).filter_map(|name| {
            let call = name.named_node();
            let is_call = matches!(call.kind(), Kind::Call | Kind::New | Kind::Reference);
            (is_call && call.name_node() == Some(name)).then_some(call)
        })
    }

    /// What a call, a member or a reference applies to. An operator on it, such as Kotlin's `!!`,
    /// is passed over.
    pub(crate) fn receiver(self) -> Option<Self> {
        let mut receiver = self.part(Role::Receiver)?;
        while receiver.is(Kind::Unary) {
            receiver = receiver.part(Role::Value)?;
        }
        Some(receiver)
    }

    /// The `a` of `a.b()` or `a::b()`, as it is written. It is empty if there is none.
    pub(crate) fn receiver_text(self) -> &'a str {
        self.part(Role::Receiver).map_or("", Self::text)
    }

    /// The last name of a variable, a field or a class that is used as a value: `b` in `a.b`. A
    /// call has none.
    pub(crate) fn value_name(self) -> Option<&'a str> {
        matches!(self.kind(), Kind::Name | Kind::Member).then(|| self.name())
    }

    /// The arguments between the brackets of a call or an annotation.
    pub(crate) fn arguments(self) -> impl Iterator<Item = Self> {
        self.part(Role::Arguments)
            .into_iter()
            .flat_map(Self::children)
    }

    /// The argument of a call that has exactly one.
    pub(crate) fn only_argument(self) -> Option<Self> {
        only_one(self.arguments())
    }

    /// The value of the argument that is given under this name.
    pub(crate) fn named_argument(self, name: &str) -> Option<Self> {
        self.arguments()
            .find(|argument| argument.is(Kind::NamedArgument) && argument.name() == name)?
            .part(Role::Value)
    }

    /// The call that this node is an argument of, or whose brackets it follows as a body.
    pub(crate) fn passed_to(self) -> Option<Self> {
        let mut parent = self.parent()?;
        if parent.is(Kind::NamedArgument) {
            parent = parent.parent()?;
        }

        let call = if parent.role() == Role::Arguments {
            parent.parent()?
        } else if self.role() == Role::Body {
            parent
        } else {
            return None;
        };
        matches!(call.kind(), Kind::Call | Kind::New).then_some(call)
    }

    /// The span of a call from its name to its closing bracket.
    pub(crate) fn span_from_name(self) -> Span {
        let name = self.name_node().unwrap_or(self);
        let last = self.part(Role::Arguments).unwrap_or(name);
        name.span().to(last.span())
    }
}
