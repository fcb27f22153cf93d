//! Questions about types, functions, variables and their annotations.

use super::kind::{Kind, Role};
use super::tree::Node;

impl<'a> Node<'a> {
    /// The functions that are declared anywhere in the node and have a body.
    pub(crate) fn functions(self) -> impl Iterator<Item = Self> {
        self.all(Kind::Function)
            .filter(|function| function.part(Role::Body).is_some())
    }

    /// The code that a function or a lambda runs. Where that has no node of its own, as in a Kotlin
    /// lambda, this is the node itself.
    pub(crate) fn body(self) -> Self {
        self.part(Role::Body).unwrap_or(self)
    }

    /// The parameters of a function or a lambda. The bare names of a Java lambda, as in `x -> …`,
    /// are left out, since the grammar does not read them as declarations.
    pub(crate) fn parameters(self) -> impl Iterator<Item = Self> {
        self.parts(Role::Parameter)
            .filter(|parameter| parameter.is(Kind::Parameter))
    }

    /// Whether a parameter takes any number of arguments. Its `...` is kept as its operator.
    pub(crate) fn is_variadic(self) -> bool {
        self.part(Role::Operator).is_some()
    }

    /// The type that is written for a variable, a parameter, a cast or a function's result.
    pub(crate) fn declared_type(self) -> Option<Self> {
        self.declaration().part(Role::Type)
    }

    /// The annotations on a type, a function, a parameter or a variable.
    pub(crate) fn annotations(self) -> impl Iterator<Item = Self> {
        self.declaration()
            .children()
            .filter(|child| child.is(Kind::Annotation))
    }

    /// The node's annotation with this simple name.
    pub(crate) fn annotation(self, name: &str) -> Option<Self> {
        self.annotations()
            .find(|annotation| annotation.name() == name)
    }

    /// The statement that a variable shares with others, or else the node itself.
    fn declaration(self) -> Self {
        match self.parent() {
            Some(parent) if self.is(Kind::Variable) && parent.is(Kind::Declaration) => parent,
            _ => self,
        }
    }

    /// The type that a member belongs to, which is the parent of the body that holds the member.
    /// For an anonymous class this may be a [`Kind::New`].
    pub(crate) fn owner(self) -> Option<Self> {
        let owner = self.parent()?.parent()?;
        matches!(owner.kind(), Kind::Type | Kind::New).then_some(owner)
    }

    /// The innermost type around the node that has a name.
    pub(crate) fn enclosing_named_type(self) -> Option<Self> {
        self.ancestors()
            .find(|node| node.is(Kind::Type) && node.name_node().is_some())
    }

    /// The simple names of the types that a type, or an anonymous class, directly derives from.
    pub(crate) fn supertypes(self) -> impl Iterator<Item = &'a str> {
        let role = match self.kind() {
            Kind::New => Role::Name,
            _ => Role::Supertype,
        };
        self.parts(role).map(Self::name)
    }

    /// Whether the node is a member of a type that directly derives from one of these.
    pub(crate) fn is_member_of(self, supertypes: &[&str]) -> bool {
        self.owner()
            .is_some_and(|owner| owner.supertypes().any(|name| supertypes.contains(&name)))
    }

    /// The type of the variable that `name` stands for at this node. If the file declares none in
    /// scope, any with that name will do, since it may be a field of another object.
    pub(crate) fn type_of_variable(self, name: &str) -> Option<Self> {
        let mut fallback = None;
        let mut innermost: Option<Self> = None;
        for node in self.file().walk() {
            let declares = matches!(node.kind(), Kind::Variable | Kind::Parameter | Kind::Loop);
            if !declares || node.name() != name || node.declared_type().is_none() {
                continue;
            }
            fallback.get_or_insert(node);
            let is_closer = innermost.is_none_or(|outer| outer.scope().contains(node.scope()));
            if node.scope().contains(self) && is_closer {
                innermost = Some(node);
            }
        }
        innermost.or(fallback)?.declared_type()
    }

    /// The code in which a variable or a parameter can be named without a receiver.
    pub(super) fn scope(self) -> Self {
        // A for-each loop stands for its own variable, which is in scope only within it.
        if self.is(Kind::Loop) {
            return self;
        }
        let opens_scope = |node: &Self| {
            matches!(
                node.kind(),
                Kind::Block | Kind::Function | Kind::Lambda | Kind::Loop | Kind::Type
            )
        };
        self.ancestors().find(opens_scope).unwrap_or(self.file())
    }
}
