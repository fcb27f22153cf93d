//! The beans that an app makes in `@Bean` methods.

use crate::runtime::jvm::code::annotations::{annotations_mention, is_bean_method, is_condition};
use crate::runtime::jvm::code::sources::{SourceFile, Sources};
use crate::scan::{Kind, Node, WordKind};
use crate::source::{Span, Store};
use crate::syntax::contains;

/// A `@Bean` method.
pub(crate) struct Bean<'a> {
    /// The simple name of the type that it returns.
    pub class: &'a str,
    pub at: Span,
    /// Whether it may be absent, or may not stand in for the bean that Boot would make.
    pub is_optional: bool,
}

/// The beans whose method has a name in it that contains one of these words.
pub(crate) fn beans_made_with<'a>(sources: Sources<'a>, words: &[&str]) -> Vec<Bean<'a>> {
    let mut beans = Vec::new();
    for file in sources.files() {
        if !may_make_bean_with(sources.store, file, words) {
            continue;
        }
        for method in file.tree(sources.store).root().functions() {
            if is_bean_method(method) && is_made_with(method, words) {
                beans.push(Bean {
                    class: made_class(method),
                    at: method.name_node().unwrap_or(method).span(),
                    is_optional: is_optional(method),
                });
            }
        }
    }
    beans
}

/// The type that a method returns. Where Kotlin infers it, this is the first name of the body,
/// which is usually that of a constructor or a factory class.
pub(super) fn made_class(method: Node<'_>) -> &str {
    if let Some(declared) = method.declared_type() {
        return declared.name();
    }
    // Kotlin infers a type only from an expression, and not from a block.
    if method.body().is(Kind::Block) {
        return "";
    }
    method.body().all(Kind::Name).next().map_or("", Node::text)
}

/// Whether a file is worth parsing: it has a `@Bean`, and one of the words in a name.
fn may_make_bean_with(store: &Store, file: &SourceFile, words: &[&str]) -> bool {
    let text = store.text(file.id);
    contains(text, "@Bean")
        && contains_any(text, words)
        && file
            .language(store)
            .words(text)
            .any(|word| word.kind == WordKind::Name && contains_any(word.text, words))
}

/// Whether a name in a method, outside its annotations, contains one of the words.
fn is_made_with(method: Node, words: &[&str]) -> bool {
    method
        .children()
        .filter(|part| !part.is(Kind::Annotation))
        .flat_map(|part| part.all(Kind::Name))
        .any(|name| contains_any(name.text(), words))
}

fn contains_any(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| contains(text, word))
}

/// Whether a bean depends on a condition, or is marked as no candidate for injection. It then
/// cannot be counted on to replace a bean of Boot's.
fn is_optional(method: Node) -> bool {
    let class = method.enclosing_named_type();
    method.annotations().any(is_condition)
        || class.is_some_and(|class| class.annotations().any(is_condition))
        || annotations_mention(method, &["defaultCandidate", "autowireCandidate"])
}
