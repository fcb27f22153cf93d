//! What a language's file has to say, so that its source can be read into the model.

use super::kind::{Kind, Role};

/// A programming language: how its words are written, and how its grammar maps onto the model.
pub(crate) struct Language {
    /// The kinds of string. One whose delimiter starts with another's must come before that.
    pub(super) quotes: &'static [Quote],
    /// The keywords of the one-line statements that open a file. Those statements are left out,
    /// since to import a name is not to use it.
    pub(super) header_keywords: &'static [&'static str],
    pub(super) grammar: fn() -> tree_sitter::Language,
    /// Rewrites source that the grammar would misread, if there is any such.
    pub(super) adapt: Option<fn(&str) -> Adapted>,
    /// Says what becomes of a named node of the grammar. It is also given the node's text.
    pub(super) shape: fn(tree_sitter::Node, &str) -> Shape,
}

/// One way to write a string.
pub(super) struct Quote {
    pub delimiter: &'static str,
    pub spans_lines: bool,
    /// Whether a backslash escapes the next character.
    pub has_escapes: bool,
    /// Whether `${...}` holds code, which may have quotes of its own.
    pub interpolates: bool,
}

/// Source as the grammar gets to see it.
pub(super) struct Adapted {
    pub text: String,
    /// How many bytes were put in front. From there on, each byte of the source keeps its place.
    pub prefix_length: usize,
}

/// What becomes of a node of the grammar.
pub(super) enum Shape {
    /// It becomes a node of the model. The first part that fits a child gives that child its role.
    Node(Kind, &'static [Part]),
    /// It only groups its children, which take its place and its role.
    Wrapper,
}

/// A way to pick out a child of a node of the grammar.
#[derive(Clone, Copy)]
pub(super) enum Part {
    /// The child in this field has the role.
    Field(&'static str, Role),
    /// A child of this kind has the role.
    Child(&'static str, Role),
    /// The child right after this token has the role.
    After(&'static str, Role),
    /// The child right before this token has the role.
    Before(&'static str, Role),
    /// A child of this kind is dissolved, and its children are picked out by the same parts.
    Absorb(&'static str),
}
