//! The meaning of Spring's basic annotations, which every reader of JVM code has to respect.

use crate::scan::{Kind, Node};

/// The endings of the annotations that make a class a bean, in Spring and in Jakarta.
const STEREOTYPE_ENDINGS: [&str; 10] = [
    "Component",
    "Service",
    "Repository",
    "Controller",
    "Advice",
    "Configuration",
    "Application",
    "Named",
    "Singleton",
    "Scoped",
];

/// The value of an annotation's attribute. The one called `value` may be given without its name.
pub(super) fn attribute<'a>(annotation: Node<'a>, name: &str) -> Option<Node<'a>> {
    let named = annotation.named_argument(name);
    if named.is_some() || name != "value" {
        return named;
    }
    annotation
        .arguments()
        .find(|argument| !argument.is(Kind::NamedArgument))
}

/// The first string in an annotation's attribute.
pub(super) fn attribute_text<'a>(annotation: Node<'a>, name: &str) -> Option<&'a str> {
    attribute(annotation, name)?.strings().next()
}

/// Whether one of these names occurs in the annotations of a declaration, or in their arguments.
pub(super) fn annotations_mention(declaration: Node, names: &[&str]) -> bool {
    declaration
        .annotations()
        .any(|annotation| annotation.mentions(names))
}

/// Whether an annotation of this name makes a class a bean.
pub(super) fn is_stereotype(name: &str) -> bool {
    STEREOTYPE_ENDINGS
        .iter()
        .any(|ending| name.ends_with(ending))
}

/// The annotation that makes a class a bean.
pub(super) fn stereotype(class: Node<'_>) -> Option<Node<'_>> {
    class
        .annotations()
        .find(|annotation| is_stereotype(annotation.name()))
}

/// Whether a class has a `@Scope` that names another scope than the default, `singleton`.
pub(super) fn has_non_singleton_scope(class: Node) -> bool {
    let Some(annotation) = class.annotation("Scope") else {
        return false;
    };
    let scope = attribute(annotation, "value").or_else(|| attribute(annotation, "scopeName"));

    scope.is_some_and(|scope| {
        scope.string() != Some("singleton") && !scope.mentions(&["SCOPE_SINGLETON"])
    })
}

/// Whether an annotation is `@Profile`, `@Conditional` or one of the `@ConditionalOn...` family.
pub(super) fn is_condition(annotation: Node) -> bool {
    let name = annotation.name();
    name == "Profile" || name.starts_with("Conditional")
}

/// Whether a method makes a bean.
pub(super) fn is_bean_method(method: Node) -> bool {
    method.annotation("Bean").is_some()
}

/// Whether Spring runs a method on a pool, so that its caller does not wait for it.
pub(super) fn is_async(method: Node) -> bool {
    method.annotation("Async").is_some()
}

/// Whether Spring overwrites a variable from config, whatever the code initialises it to.
pub(super) fn is_injected(variable: Node) -> bool {
    variable.annotation("Value").is_some()
}
