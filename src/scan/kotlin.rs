//! Kotlin, as tree-sitter-kotlin-ng parses it. That grammar names few fields, so most parts are
//! found by the token beside them.

use std::ops::Range;

use super::kind::{Kind, Role};
use super::language::Part::{Absorb, After, Before, Child, Field};
use super::language::{Adapted, Escape, Interpolation, Language, Part, Quote, Shape};
use super::lexer::WordKind;

/// The Kotlin language, without scripts.
pub(crate) static KOTLIN: Language = Language {
    quotes: &[
        Quote {
            delimiter: "\"\"\"",
            spans_lines: true,
            escape: Escape::None,
            ..Quote::PLAIN
        },
        Quote {
            interpolation: Interpolation::Dollar,
            ..Quote::PLAIN
        },
        Quote {
            delimiter: "'",
            ..Quote::PLAIN
        },
    ],
    line_comments: &["//"],
    has_block_comments: true,
    has_regex_literals: false,
    odd_literal: None,
    header_keywords: &["package", "import"],
    grammar: || tree_sitter_kotlin_ng::LANGUAGE.into(),
    adapt: Some(adapt),
    shape,
};

/// Works around the faults of the grammar. The model takes its text from the source, so it shows
/// nothing of what is overwritten here.
fn adapt(source: &str) -> Adapted {
    // The grammar allows expressions at the top of a file, and often takes an annotated class for
    // one, without an error. The body of a class allows only declarations.
    const PREFIX: &str = "class File {\n";

    let mut text = source.to_owned();
    let mut words = KOTLIN.lex(source);
    while let Some(word) = words.next() {
        let (before, from_word) = source.split_at_checked(word.start).unwrap_or_default();
        match word.kind {
            // The grammar rejects a member on the line of its class's closing brace.
            WordKind::Close if word.text == "}" && before.ends_with(' ') => {
                overwrite(&mut text, word.start - 1..word.start, "\n");
            }
            // After an annotation with arguments, it takes the statement `for (...) {}` for a call.
            // In practice, only this annotation stands on statements.
            WordKind::Name if before.ends_with('@') && from_word.starts_with("Suppress(") => {
                if let Some(bracket) = words.find(|word| word.kind == WordKind::Close) {
                    overwrite(&mut text, word.start - 1..bracket.range().end, " ");
                }
            }
            // It predates the strings `$$"${key}"`, in which one dollar sign is plain text.
            WordKind::Name if from_word.starts_with("$$\"") => {
                overwrite(&mut text, word.range(), " ");
                if let Some(string) = words.next() {
                    overwrite(&mut text, string.range(), "_");
                }
            }
            _ => {}
        }
    }

    Adapted {
        text: format!("{PREFIX}{text}\n}}\n"),
        prefix_length: PREFIX.len(),
    }
}

/// Overwrites each byte of a range with a filler of one byte, so that no offset changes.
fn overwrite(text: &mut String, range: Range<usize>, filler: &str) {
    if text.get(range.clone()).is_some() {
        text.replace_range(range.clone(), &filler.repeat(range.len()));
    }
}

/// Says what a node of the Kotlin grammar is in the model: its kind, and the parts that give its
/// children their roles. With no parts, the children are kept and have no particular role.
fn shape(node: tree_sitter::Node, text: &str) -> Shape {
    let (kind, parts): (Kind, &[Part]) = match node.kind() {
        "value_argument" if has_token(node, "=") => (Kind::NamedArgument, VARIABLE),
        "value_argument"
        | "modifiers"
        | "delegation_specifiers"
        | "delegation_specifier"
        | "function_value_parameters"
        | "lambda_parameters"
        | "function_body"
        | "annotated_lambda"
        | "nullable_type"
        | "parenthesized_expression" => return Shape::Wrapper,

        "class_declaration" | "object_declaration" | "companion_object" | "object_literal" => {
            (Kind::Type, TYPE)
        }
        "function_declaration" => (Kind::Function, FUNCTION),
        "lambda_literal" | "anonymous_function" => (Kind::Lambda, FUNCTION),
        "parameter" | "variable_declaration" => (Kind::Parameter, VARIABLE),
        "property_declaration" | "class_parameter" => (Kind::Variable, VARIABLE),
        "annotation" => (Kind::Annotation, CONSTRUCTOR),
        "user_type" => (Kind::TypeName, TYPE_NAME),

        "call_expression" => (Kind::Call, CALL),
        "binary_expression" if is_generic_call(node) => (Kind::Call, GENERIC_CALL),
        "constructor_invocation" => (Kind::New, CONSTRUCTOR),
        "callable_reference" => (Kind::Reference, MEMBER),
        "navigation_expression" if has_token(node, "::") => (Kind::Reference, MEMBER),
        "navigation_expression" => (Kind::Member, MEMBER),
        "binary_expression" | "is_expression" => (Kind::Binary, BINARY),
        "unary_expression" => (Kind::Unary, UNARY),
        "assignment" => (Kind::Assignment, BINARY),
        "as_expression" => (Kind::Cast, CAST),

        // The grammar has no node for `break`, and reads it as a name.
        "identifier" if text == "break" => (Kind::Break, &[]),
        "identifier" => (Kind::Name, &[]),
        "this_expression" => (Kind::This, &[]),
        "number_literal" | "float_literal" => (Kind::Number, &[]),
        "string_literal" | "multiline_string_literal" => (Kind::String, &[]),

        "if_expression" => (Kind::If, IF),
        "when_entry" => (Kind::Case, &[]),
        "while_statement" | "do_while_statement" => (Kind::Loop, WHILE),
        "for_statement" => (Kind::Loop, &[]),
        "catch_block" => (Kind::Catch, &[]),
        "return_expression" => (Kind::Return, &[]),
        "throw_expression" => (Kind::Throw, &[]),
        "block" | "class_body" | "enum_class_body" => (Kind::Block, &[]),
        _ => (Kind::Other, &[]),
    };
    Shape::Node(kind, parts)
}

/// Whether a keyword or a mark is a direct child of the node.
fn has_token(node: tree_sitter::Node, token: &str) -> bool {
    node.children(&mut node.walk())
        .any(|child| child.kind() == token)
}

/// Whether a node is a call such as `Listener<Event> { }`, which the grammar reads as the two
/// comparisons `(Listener < Event) > { }`.
fn is_generic_call(node: tree_sitter::Node) -> bool {
    let right = node.child_by_field_name("right");
    right.is_some_and(|right| right.kind() == "lambda_literal") && has_token(node, ">")
}

const TYPE: &[Part] = &[
    Field("name", Role::Name),
    Child("delegation_specifiers", Role::Supertype),
    Child("class_body", Role::Body),
    Child("enum_class_body", Role::Body),
];
const FUNCTION: &[Part] = &[
    Field("name", Role::Name),
    Child("function_value_parameters", Role::Parameter),
    Child("lambda_parameters", Role::Parameter),
    After(":", Role::Type),
    Child("function_body", Role::Body),
];
const VARIABLE: &[Part] = &[
    Absorb("variable_declaration"),
    After(":", Role::Type),
    After("=", Role::Value),
    Child("identifier", Role::Name),
];
const TYPE_NAME: &[Part] = &[Child("identifier", Role::Name)];
/// In `a.f(x) { }`, the grammar has a call of the call of the member `a.f`. The model has one call.
const CALL: &[Part] = &[
    Before(".", Role::Receiver),
    Before("?.", Role::Receiver),
    Child("?.", Role::Operator),
    Absorb("call_expression"),
    Absorb("navigation_expression"),
    Child("identifier", Role::Name),
    Child("type_arguments", Role::Type),
    Child("value_arguments", Role::Arguments),
    Child("annotated_lambda", Role::Body),
];
const GENERIC_CALL: &[Part] = &[
    Before(".", Role::Receiver),
    After("<", Role::Type),
    Absorb("binary_expression"),
    Absorb("navigation_expression"),
    Child("identifier", Role::Name),
    Child("lambda_literal", Role::Body),
];
const CONSTRUCTOR: &[Part] = &[
    Absorb("constructor_invocation"),
    Child("user_type", Role::Name),
    Child("value_arguments", Role::Arguments),
];
const MEMBER: &[Part] = &[
    Before(".", Role::Receiver),
    Before("?.", Role::Receiver),
    Before("::", Role::Receiver),
    Child("?.", Role::Operator),
    Child("identifier", Role::Name),
];
const BINARY: &[Part] = &[
    Field("left", Role::Left),
    Field("operator", Role::Operator),
    Child("!is", Role::Operator),
    Field("right", Role::Right),
];
const UNARY: &[Part] = &[
    Field("operator", Role::Operator),
    Field("argument", Role::Value),
];
const CAST: &[Part] = &[Field("left", Role::Value), Field("right", Role::Type)];
const IF: &[Part] = &[
    Field("condition", Role::Condition),
    After(")", Role::Then),
    After("else", Role::Else),
];
const WHILE: &[Part] = &[Field("condition", Role::Condition)];
