//! Rust, as tree-sitter-rust parses it.
//!
//! What stands in a macro such as `select!` is not parsed. Its names are kept, but it has no calls.

use super::kind::{Kind, Role};
use super::language::Part::{Absorb, Before, Child, Field};
use super::language::{Escape, Language, Part, Quote, Shape};

/// The Rust language.
pub(crate) static RUST: Language = Language {
    quotes: &[
        Quote {
            spans_lines: true,
            ..Quote::PLAIN
        },
        Quote {
            prefixes: &["r", "br"],
            spans_lines: true,
            escape: Escape::None,
            ..Quote::PLAIN
        },
    ],
    line_comments: &["//"],
    has_block_comments: true,
    has_regex_literals: false,
    odd_literal: Some(odd_literal_length),
    header_keywords: &[],
    grammar: || tree_sitter_rust::LANGUAGE.into(),
    adapt: None,
    shape,
};

/// Measures a character, whose quote may also start a lifetime, or a raw string from its first `#`.
fn odd_literal_length(text: &[u8]) -> Option<usize> {
    match text {
        [b'\'', b'\\', _, rest @ ..] => {
            let mut escape = rest.iter().take("{10FFFF}'".len());
            Some(4 + escape.position(|&byte| byte == b'\'')?)
        }
        // A character of several bytes holds no bracket or quote, so it may pass for a name.
        [b'\'', _, b'\'', ..] => Some(3),
        [b'#', ..] => {
            let hashes = (text.iter().take(usize::from(u8::MAX)))
                .take_while(|&&byte| byte == b'#')
                .count();
            let content = text.get(hashes..)?.strip_prefix(b"\"")?;
            let closing = format!("\"{}", "#".repeat(hashes));
            let end = memchr::memmem::find(content, closing.as_bytes());
            Some(end.map_or(text.len(), |end| end + 2 * closing.len()))
        }
        _ => None,
    }
}

/// Says what a node of the Rust grammar is in the model. A module is a type, and an `async` block
/// is a lambda, since it runs only if something awaits it.
fn shape(node: tree_sitter::Node, _text: &str) -> Shape {
    let (kind, parts): (Kind, &[Part]) = match node.kind() {
        "expression_statement" | "parenthesized_expression" | "try_expression" => {
            return Shape::Wrapper;
        }

        "use_declaration" => (Kind::Import, &[]),
        "mod_item" => (Kind::Type, DECLARATION),
        "function_item" => (Kind::Function, DECLARATION),
        "closure_expression" | "async_block" => (Kind::Lambda, &[]),

        "call_expression" => (Kind::Call, CALL),
        "await_expression" => (Kind::Unary, AWAIT),

        "identifier" | "field_identifier" | "type_identifier" => (Kind::Name, &[]),
        "integer_literal" | "float_literal" => (Kind::Number, &[]),
        "string_literal" | "raw_string_literal" => (Kind::String, &[]),
        "block" | "declaration_list" => (Kind::Block, &[]),
        _ => (Kind::Other, &[]),
    };
    Shape::Node(kind, parts)
}

const DECLARATION: &[Part] = &[Field("name", Role::Name), Field("body", Role::Body)];
/// The `a` of both `a.b()` and `a::b()` is the receiver.
const CALL: &[Part] = &[
    Field("value", Role::Receiver),
    Field("path", Role::Receiver),
    Absorb("field_expression"),
    Absorb("scoped_identifier"),
    Field("field", Role::Name),
    Field("name", Role::Name),
    Field("function", Role::Name),
    Field("arguments", Role::Arguments),
];
const AWAIT: &[Part] = &[Child("await", Role::Operator), Before(".", Role::Value)];
