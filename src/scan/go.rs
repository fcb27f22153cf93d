//! Go, as tree-sitter-go parses it.

use super::kind::{Kind, Role};
use super::language::Part::{Absorb, After, Before, Child, Field};
use super::language::{Escape, Language, Part, Quote, Shape};

/// The Go language.
pub(crate) static GO: Language = Language {
    quotes: &[
        Quote::PLAIN,
        Quote {
            delimiter: "'",
            ..Quote::PLAIN
        },
        Quote {
            delimiter: "`",
            spans_lines: true,
            escape: Escape::None,
            ..Quote::PLAIN
        },
    ],
    line_comments: &["//"],
    has_block_comments: true,
    has_regex_literals: false,
    odd_literal: None,
    // Imports may span lines, and they show which packages make up a program, so they are kept.
    header_keywords: &[],
    grammar: || tree_sitter_go::LANGUAGE.into(),
    adapt: None,
    shape,
};

/// Says what a node of the Go grammar is in the model.
///
/// A list of expressions dissolves, so `a, b := f()` has two `Left` parts. The statement that may
/// open an `if`, a `switch` or a `for` is a child with no particular role.
fn shape(node: tree_sitter::Node, _text: &str) -> Shape {
    let (kind, parts): (Kind, &[Part]) = match node.kind() {
        "const_declaration"
        | "var_declaration"
        | "var_spec_list"
        | "type_declaration"
        | "field_declaration_list"
        | "parameter_list"
        | "statement_list"
        | "expression_list"
        | "expression_statement"
        | "labeled_statement"
        | "parenthesized_expression"
        | "literal_element"
        | "pointer_type" => return Shape::Wrapper,

        "type_spec" | "type_alias" => (Kind::Type, TYPE),
        "function_declaration" | "method_declaration" => (Kind::Function, FUNCTION),
        "func_literal" => (Kind::Lambda, FUNCTION),
        "parameter_declaration" | "variadic_parameter_declaration" => (Kind::Parameter, VARIABLE),
        "const_spec" | "var_spec" | "field_declaration" => (Kind::Variable, VARIABLE),
        "generic_type" => (Kind::TypeName, GENERIC_TYPE),

        "call_expression" => (Kind::Call, CALL),
        "composite_literal" => (Kind::New, COMPOSITE_LITERAL),
        // Within a literal, the type of an element may be left out.
        "literal_value" => (Kind::Block, &[]),
        "keyed_element" => (Kind::NamedArgument, KEYED_ELEMENT),
        "selector_expression" | "qualified_type" => (Kind::Member, MEMBER),
        "index_expression" => (Kind::Index, INDEX),
        "binary_expression" => (Kind::Binary, BINARY),
        "send_statement" => (Kind::Binary, SEND),
        "unary_expression" | "go_statement" | "defer_statement" | "variadic_argument" => {
            (Kind::Unary, UNARY)
        }
        "assignment_statement" | "short_var_declaration" | "receive_statement" => {
            (Kind::Assignment, BINARY)
        }
        "inc_statement" | "dec_statement" => (Kind::Assignment, COUNT),
        "type_assertion_expression" | "type_conversion_expression" => (Kind::Cast, CAST),

        "identifier" | "type_identifier" | "field_identifier" | "package_identifier" | "nil"
        | "true" | "false" => (Kind::Name, &[]),
        "int_literal" | "float_literal" => (Kind::Number, &[]),
        "interpreted_string_literal" | "raw_string_literal" => (Kind::String, &[]),

        "if_statement" => (Kind::If, IF),
        "expression_switch_statement" | "type_switch_statement" | "select_statement" => {
            (Kind::Switch, SWITCH)
        }
        "expression_case" | "type_case" | "communication_case" | "default_case" => {
            (Kind::Case, CASE)
        }
        "for_statement" => (Kind::Loop, FOR),
        "return_statement" => (Kind::Return, &[]),
        "break_statement" | "continue_statement" => (Kind::Break, BREAK),
        "block" | "struct_type" => (Kind::Block, &[]),
        _ => (Kind::Other, &[]),
    };
    Shape::Node(kind, parts)
}

const TYPE: &[Part] = &[Field("name", Role::Name), Field("type", Role::Body)];
const FUNCTION: &[Part] = &[
    Field("receiver", Role::Receiver),
    Field("name", Role::Name),
    Field("parameters", Role::Parameter),
    Field("result", Role::Type),
    Field("body", Role::Body),
];
const VARIABLE: &[Part] = &[
    // The commas between several names are in the field `name` too.
    Child("identifier", Role::Name),
    Child("field_identifier", Role::Name),
    Child("...", Role::Operator),
    Field("type", Role::Type),
    Field("value", Role::Value),
];
const GENERIC_TYPE: &[Part] = &[Field("type", Role::Name)];
/// The `Name` of a call with no receiver may be any expression, such as a function literal.
const CALL: &[Part] = &[
    Field("operand", Role::Receiver),
    Absorb("selector_expression"),
    Field("field", Role::Name),
    Field("function", Role::Name),
    Field("arguments", Role::Arguments),
];
const COMPOSITE_LITERAL: &[Part] = &[Field("type", Role::Name), Field("body", Role::Arguments)];
const KEYED_ELEMENT: &[Part] = &[Field("key", Role::Name), Field("value", Role::Value)];
const MEMBER: &[Part] = &[Before(".", Role::Receiver), After(".", Role::Name)];
const INDEX: &[Part] = &[
    Field("operand", Role::Receiver),
    Field("index", Role::Value),
];
const BINARY: &[Part] = &[
    Field("left", Role::Left),
    Field("operator", Role::Operator),
    Child(":=", Role::Operator),
    Field("right", Role::Right),
];
const COUNT: &[Part] = &[
    Before("++", Role::Left),
    Before("--", Role::Left),
    Child("++", Role::Operator),
    Child("--", Role::Operator),
];
const SEND: &[Part] = &[
    Field("channel", Role::Left),
    Child("<-", Role::Operator),
    Field("value", Role::Right),
];
const UNARY: &[Part] = &[
    Field("operator", Role::Operator),
    Child("go", Role::Operator),
    Child("defer", Role::Operator),
    Child("...", Role::Operator),
    Field("operand", Role::Value),
    After("go", Role::Value),
    After("defer", Role::Value),
    Before("...", Role::Value),
];
const CAST: &[Part] = &[Field("type", Role::Type), Field("operand", Role::Value)];
const IF: &[Part] = &[
    Field("condition", Role::Condition),
    Field("consequence", Role::Then),
    Field("alternative", Role::Else),
];
const SWITCH: &[Part] = &[
    Child("switch", Role::Operator),
    Child("select", Role::Operator),
    Field("alias", Role::Name),
    Field("value", Role::Value),
];
const CASE: &[Part] = &[
    Field("value", Role::Condition),
    Field("type", Role::Condition),
    Field("communication", Role::Condition),
];
/// A loop over a range has its variables on the `Left`, and what it ranges over on the `Right`.
const FOR: &[Part] = &[
    Absorb("for_clause"),
    Absorb("range_clause"),
    Field("left", Role::Left),
    Field("right", Role::Right),
    Field("condition", Role::Condition),
    Field("body", Role::Body),
    After("for", Role::Condition),
];
const BREAK: &[Part] = &[
    Child("break", Role::Operator),
    Child("continue", Role::Operator),
    Child("label_name", Role::Value),
];
