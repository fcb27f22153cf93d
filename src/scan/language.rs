//! What a language's file has to say, so that its source can be read into the model.

use super::kind::{Kind, Role};

/// A programming language: how its words are written, and how its grammar maps onto the model.
pub(crate) struct Language {
    /// The kinds of string. One whose delimiter starts with another's must come before that.
    pub(super) quotes: &'static [Quote],
    /// The marks that turn the rest of a line into a comment.
    pub(super) line_comments: &'static [&'static str],
    /// Whether `/* ... */` is a comment.
    pub(super) has_block_comments: bool,
    /// Whether `/.../` is a regular expression wherever a value may stand.
    pub(super) has_regex_literals: bool,
    /// Gives the length of a literal at the start of a text, if it is one that no [`Quote`] describes.
    /// Such a literal is no word.
    pub(super) odd_literal: Option<LiteralLength>,
    /// The keywords of the one-line statements that open a file. Those statements are left out,
    /// since to import a name is not to use it.
    pub(super) header_keywords: &'static [&'static str],
    pub(super) grammar: fn() -> tree_sitter::Language,
    /// Rewrites source that the grammar would misread, if there is any such.
    pub(super) adapt: Option<fn(&str) -> Adapted>,
    /// Says what becomes of a named node of the grammar. It is also given the node's text.
    pub(super) shape: fn(tree_sitter::Node, &str) -> Shape,
}

/// Measures the literal that a text starts with, if it starts with one.
pub(super) type LiteralLength = fn(&[u8]) -> Option<usize>;

/// One way to write a string. A language states how it differs from [`Quote::PLAIN`].
pub(super) struct Quote {
    /// What may stand right before the opening quote, in either letter case, such as Python's `f`
    /// or C#'s `@`. The empty prefix allows the quote by itself.
    pub prefixes: &'static [&'static str],
    pub delimiter: &'static str,
    pub spans_lines: bool,
    pub escape: Escape,
    pub interpolation: Interpolation,
}

impl Quote {
    /// One line between double quotes, with backslash escapes.
    pub(super) const PLAIN: Self = Self {
        prefixes: &[""],
        delimiter: "\"",
        spans_lines: false,
        escape: Escape::Backslash,
        interpolation: Interpolation::None,
    };
}

/// How a string holds a quote that does not end it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Escape {
    None,
    /// Python's raw strings are of this kind too: they keep the backslash, but do not end there.
    Backslash,
    /// The quote is written twice, as in C#'s verbatim strings.
    Doubled,
}

/// How a string holds code, which may have quotes of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Interpolation {
    None,
    /// `${...}` within one line.
    Dollar,
    /// `{...}` within one line, where `{{` is a plain brace.
    Brace,
    /// `${...}` around any code, other templates included.
    Template,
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
