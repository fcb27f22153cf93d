//! Python, as tree-sitter-python parses it.

use super::kind::{Kind, Role};
use super::language::Part::{Absorb, After, Before, Child, Field};
use super::language::{Interpolation, Language, Part, Quote, Shape};

/// The Python language.
pub(crate) static PYTHON: Language = Language {
    quotes: &[
        long_quote("\"\"\""),
        long_quote("'''"),
        formatted_quote("\""),
        formatted_quote("'"),
        Quote::PLAIN,
        Quote {
            delimiter: "'",
            ..Quote::PLAIN
        },
    ],
    line_comments: &["#"],
    has_block_comments: false,
    has_regex_literals: false,
    odd_literal: None,
    // An import may stand anywhere, so a file has no header.
    header_keywords: &[],
    grammar: || tree_sitter_python::LANGUAGE.into(),
    adapt: None,
    shape,
};

const fn long_quote(delimiter: &'static str) -> Quote {
    Quote {
        prefixes: &["", "f", "fr", "rf"],
        delimiter,
        spans_lines: true,
        ..Quote::PLAIN
    }
}

/// An f-string. Since Python 3.12 the code in its braces may use the same quotes again.
const fn formatted_quote(delimiter: &'static str) -> Quote {
    Quote {
        prefixes: &["f", "fr", "rf"],
        delimiter,
        interpolation: Interpolation::Brace,
        ..Quote::PLAIN
    }
}

/// Says what a node of the Python grammar is in the model: its kind, and the parts that give its
/// children their roles.
fn shape(node: tree_sitter::Node, _text: &str) -> Shape {
    let (kind, parts): (Kind, &[Part]) = match node.kind() {
        "expression_statement"
        | "parenthesized_expression"
        | "parameters"
        | "lambda_parameters"
        | "as_pattern_target" => return Shape::Wrapper,

        "class_definition" => (Kind::Type, DEFINITION),
        "function_definition" => (Kind::Function, DEFINITION),
        "decorated_definition" if is_decorated_class(node) => (Kind::Type, DEFINITION),
        "decorated_definition" => (Kind::Function, DEFINITION),
        "lambda" => (Kind::Lambda, DEFINITION),
        "default_parameter" | "typed_parameter" | "typed_default_parameter" => {
            (Kind::Parameter, PARAMETER)
        }
        "global_statement" | "nonlocal_statement" => (Kind::Declaration, &[]),
        "decorator" => (Kind::Annotation, DECORATOR),

        "call" => (Kind::Call, CALL),
        "keyword_argument" | "pair" => (Kind::NamedArgument, NAMED_ARGUMENT),
        "attribute" => (Kind::Member, CALL),
        "subscript" => (Kind::Index, INDEX),
        "binary_operator" | "boolean_operator" => (Kind::Binary, BINARY),
        "comparison_operator" => (Kind::Binary, COMPARISON),
        "unary_operator" | "not_operator" | "await" => (Kind::Unary, UNARY),
        "assignment" | "augmented_assignment" => (Kind::Assignment, BINARY),
        "as_pattern" => (Kind::Assignment, ALIAS),

        "identifier" | "true" | "false" | "none" => (Kind::Name, &[]),
        "integer" | "float" => (Kind::Number, &[]),
        "string" => (Kind::String, &[]),
        "list" | "tuple" | "set" | "pattern_list" | "tuple_pattern" | "expression_list" => {
            (Kind::List, &[])
        }
        "dictionary" => (Kind::Object, &[]),

        "if_statement" | "elif_clause" => (Kind::If, IF),
        "conditional_expression" => (Kind::If, CONDITIONAL),
        "case_clause" => (Kind::Case, &[]),
        "while_statement" | "for_statement" => (Kind::Loop, LOOP),
        "except_clause" => (Kind::Catch, &[]),
        "finally_clause" => (Kind::Finally, &[]),
        "return_statement" => (Kind::Return, &[]),
        "raise_statement" => (Kind::Throw, &[]),
        "break_statement" => (Kind::Break, &[]),
        "block" => (Kind::Block, &[]),
        _ => (Kind::Other, &[]),
    };
    Shape::Node(kind, parts)
}

fn is_decorated_class(node: tree_sitter::Node) -> bool {
    node.child_by_field_name("definition")
        .is_some_and(|definition| definition.kind() == "class_definition")
}

/// The grammar wraps a definition together with its decorators, while the model puts them inside.
const DEFINITION: &[Part] = &[
    Field("name", Role::Name),
    Field("parameters", Role::Parameter),
    Field("superclasses", Role::Arguments),
    Field("body", Role::Body),
    Absorb("function_definition"),
    Absorb("class_definition"),
];
const PARAMETER: &[Part] = &[
    Field("type", Role::Type),
    Field("value", Role::Value),
    Child("identifier", Role::Name),
];
/// The receiver comes first, so that only the outermost attribute of `a.b.c()` is dissolved.
const CALL: &[Part] = &[
    Field("object", Role::Receiver),
    Field("arguments", Role::Arguments),
    Absorb("attribute"),
    Child("identifier", Role::Name),
];
const DECORATOR: &[Part] = &[
    Field("object", Role::Receiver),
    Field("arguments", Role::Arguments),
    Absorb("call"),
    Absorb("attribute"),
    Child("identifier", Role::Name),
];
const NAMED_ARGUMENT: &[Part] = &[
    Field("name", Role::Name),
    Field("key", Role::Name),
    Field("value", Role::Value),
];
const INDEX: &[Part] = &[
    Field("value", Role::Receiver),
    Field("subscript", Role::Value),
];
const BINARY: &[Part] = &[
    Field("left", Role::Left),
    Field("operator", Role::Operator),
    Child("=", Role::Operator),
    Field("right", Role::Right),
];
/// A comparison may be a chain, so its operands have no sides.
const COMPARISON: &[Part] = &[Field("operators", Role::Operator)];
const UNARY: &[Part] = &[
    Field("argument", Role::Value),
    After("await", Role::Value),
    Field("operator", Role::Operator),
    Child("not", Role::Operator),
    Child("await", Role::Operator),
];
const ALIAS: &[Part] = &[
    Field("alias", Role::Left),
    Child("as", Role::Operator),
    Before("as", Role::Right),
];
/// Each `elif` is one more `Else` of the same `if`, and the plain `else` is the last.
const IF: &[Part] = &[
    Field("condition", Role::Condition),
    Field("consequence", Role::Then),
    Field("alternative", Role::Else),
];
const CONDITIONAL: &[Part] = &[
    Before("if", Role::Then),
    After("if", Role::Condition),
    After("else", Role::Else),
];
const LOOP: &[Part] = &[
    Field("condition", Role::Condition),
    Field("left", Role::Left),
    Field("right", Role::Right),
    Field("body", Role::Body),
];
