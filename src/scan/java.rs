//! Java, as tree-sitter-java parses it.

use super::kind::{Kind, Role};
use super::language::Part::{Absorb, After, Before, Child, Field};
use super::language::{Language, Part, Quote, Shape};

/// The Java language.
pub(crate) static JAVA: Language = Language {
    quotes: &[
        Quote {
            delimiter: "\"\"\"",
            spans_lines: true,
            ..Quote::PLAIN
        },
        Quote::PLAIN,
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
    grammar: || tree_sitter_java::LANGUAGE.into(),
    adapt: None,
    shape,
};

/// Says what a node of the Java grammar is in the model: its kind, and the parts that give its
/// children their roles. With no parts, the children are kept and have no particular role.
fn shape(node: tree_sitter::Node, _text: &str) -> Shape {
    let (kind, parts): (Kind, &[Part]) = match node.kind() {
        "modifiers"
        | "superclass"
        | "super_interfaces"
        | "extends_interfaces"
        | "type_list"
        | "formal_parameters"
        | "enum_body_declarations"
        | "expression_statement"
        | "parenthesized_expression" => return Shape::Wrapper,

        "class_declaration"
        | "interface_declaration"
        | "enum_declaration"
        | "record_declaration"
        | "annotation_type_declaration" => (Kind::Type, TYPE),
        "method_declaration" | "constructor_declaration" => (Kind::Function, FUNCTION),
        "lambda_expression" => (Kind::Lambda, FUNCTION),
        "formal_parameter" => (Kind::Parameter, VARIABLE),
        "spread_parameter" => (Kind::Parameter, VARARGS),
        "field_declaration" | "constant_declaration" | "local_variable_declaration" => {
            (Kind::Declaration, VARIABLE)
        }
        "variable_declarator" | "resource" => (Kind::Variable, VARIABLE),
        "annotation" | "marker_annotation" => (Kind::Annotation, CALL),
        "generic_type" | "scoped_type_identifier" => (Kind::TypeName, TYPE_NAME),

        "method_invocation" => (Kind::Call, CALL),
        "object_creation_expression" => (Kind::New, NEW),
        "method_reference" => (Kind::Reference, REFERENCE),
        "element_value_pair" => (Kind::NamedArgument, NAMED_ARGUMENT),
        "field_access" | "scoped_identifier" => (Kind::Member, MEMBER),
        "binary_expression" | "instanceof_expression" => (Kind::Binary, BINARY),
        "unary_expression" | "update_expression" => (Kind::Unary, UNARY),
        "assignment_expression" => (Kind::Assignment, BINARY),
        "cast_expression" => (Kind::Cast, VARIABLE),

        "identifier" | "type_identifier" | "integral_type" | "true" | "false" => (Kind::Name, &[]),
        "this" => (Kind::This, &[]),
        "decimal_integer_literal" | "decimal_floating_point_literal" => (Kind::Number, &[]),
        "string_literal" => (Kind::String, &[]),

        "if_statement" | "ternary_expression" => (Kind::If, IF),
        "switch_rule" | "switch_block_statement_group" => (Kind::Case, &[]),
        "while_statement" | "do_statement" => (Kind::Loop, WHILE),
        "for_statement" => (Kind::Loop, &[]),
        "enhanced_for_statement" => (Kind::Loop, FOR_EACH),
        "catch_clause" => (Kind::Catch, &[]),
        "return_statement" => (Kind::Return, &[]),
        "throw_statement" => (Kind::Throw, &[]),
        "break_statement" => (Kind::Break, &[]),
        "block" | "constructor_body" | "class_body" | "interface_body" | "enum_body" => {
            (Kind::Block, &[])
        }
        _ => (Kind::Other, &[]),
    };
    Shape::Node(kind, parts)
}

const TYPE: &[Part] = &[
    Field("name", Role::Name),
    Field("superclass", Role::Supertype),
    Field("interfaces", Role::Supertype),
    Child("extends_interfaces", Role::Supertype),
    Field("body", Role::Body),
];
const FUNCTION: &[Part] = &[
    Field("name", Role::Name),
    Field("type", Role::Type),
    Field("parameters", Role::Parameter),
    Field("body", Role::Body),
];
const VARIABLE: &[Part] = &[
    Field("name", Role::Name),
    Field("type", Role::Type),
    Field("value", Role::Value),
];
const VARARGS: &[Part] = &[
    Before("...", Role::Type),
    Child("...", Role::Operator),
    Absorb("variable_declarator"),
    Field("name", Role::Name),
];
const TYPE_NAME: &[Part] = &[
    Child("type_identifier", Role::Name),
    Absorb("scoped_type_identifier"),
];
const CALL: &[Part] = &[
    Field("object", Role::Receiver),
    Field("name", Role::Name),
    Field("arguments", Role::Arguments),
];
const NEW: &[Part] = &[
    Field("type", Role::Name),
    Field("arguments", Role::Arguments),
    Child("class_body", Role::Body),
];
const REFERENCE: &[Part] = &[Before("::", Role::Receiver), After("::", Role::Name)];
const NAMED_ARGUMENT: &[Part] = &[Field("key", Role::Name), Field("value", Role::Value)];
const MEMBER: &[Part] = &[Before(".", Role::Receiver), After(".", Role::Name)];
const BINARY: &[Part] = &[
    Field("left", Role::Left),
    Field("operator", Role::Operator),
    Field("right", Role::Right),
];
const UNARY: &[Part] = &[
    Field("operator", Role::Operator),
    Field("operand", Role::Value),
    Child("++", Role::Operator),
    Child("--", Role::Operator),
    Child("identifier", Role::Value),
    Child("field_access", Role::Value),
];
const IF: &[Part] = &[
    Field("condition", Role::Condition),
    Field("consequence", Role::Then),
    Field("alternative", Role::Else),
];
const WHILE: &[Part] = &[Field("condition", Role::Condition)];
/// The grammar has no node for the variable of such a loop, so the loop itself declares it.
const FOR_EACH: &[Part] = &[Field("name", Role::Name), Field("type", Role::Type)];
