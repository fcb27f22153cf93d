//! C#, as tree-sitter-c-sharp parses it.

use super::kind::{Kind, Role};
use super::language::Part::{Absorb, After, Child, Field};
use super::language::{Escape, Interpolation, Language, Part, Quote, Shape};

/// The C# language.
pub(crate) static CSHARP: Language = Language {
    quotes: &[
        Quote {
            prefixes: &["", "$", "$$", "$$$"],
            delimiter: "\"\"\"",
            spans_lines: true,
            escape: Escape::None,
            ..Quote::PLAIN
        },
        Quote {
            prefixes: &["@"],
            spans_lines: true,
            escape: Escape::Doubled,
            ..Quote::PLAIN
        },
        Quote {
            prefixes: &["$@", "@$"],
            spans_lines: true,
            escape: Escape::Doubled,
            interpolation: Interpolation::Brace,
            ..Quote::PLAIN
        },
        Quote {
            prefixes: &["$"],
            interpolation: Interpolation::Brace,
            ..Quote::PLAIN
        },
        Quote::PLAIN,
        Quote {
            delimiter: "'",
            ..Quote::PLAIN
        },
    ],
    // The title of a region is free text, in which brackets and quotes need no partner.
    line_comments: &["//", "#region", "#endregion"],
    has_block_comments: true,
    has_regex_literals: false,
    odd_literal: None,
    // `using` also declares variables, so it is no sign of a header.
    header_keywords: &[],
    grammar: || tree_sitter_c_sharp::LANGUAGE.into(),
    adapt: None,
    shape,
};

/// Says what a node of the C# grammar is in the model: its kind, and the parts that give its
/// children their roles. With no parts, the children are kept and have no particular role.
fn shape(node: tree_sitter::Node, _text: &str) -> Shape {
    let (kind, parts): (Kind, &[Part]) = match node.kind() {
        "argument" if node.child_by_field_name("name").is_some() => {
            (Kind::NamedArgument, NAMED_ARGUMENT)
        }
        "argument"
        | "arrow_expression_clause"
        | "base_list"
        | "expression_statement"
        | "field_declaration"
        | "global_statement"
        | "local_declaration_statement"
        | "parameter_list"
        | "parenthesized_expression" => return Shape::Wrapper,

        "class_declaration"
        | "interface_declaration"
        | "record_declaration"
        | "struct_declaration" => (Kind::Type, TYPE),
        "method_declaration" | "constructor_declaration" | "local_function_statement" => {
            (Kind::Function, FUNCTION)
        }
        "lambda_expression" | "anonymous_method_expression" => (Kind::Lambda, FUNCTION),
        "parameter" => (Kind::Parameter, VARIABLE),
        "variable_declaration" => (Kind::Declaration, VARIABLE),
        "variable_declarator" => (Kind::Variable, VARIABLE),
        "generic_name" => (Kind::TypeName, GENERIC_NAME),
        "qualified_name" => (Kind::TypeName, QUALIFIED_NAME),

        "invocation_expression" => (Kind::Call, CALL),
        "object_creation_expression" => (Kind::New, NEW),
        "member_access_expression" | "member_binding_expression" => (Kind::Member, MEMBER),
        "binary_expression" => (Kind::Binary, BINARY),
        "assignment_expression" => (Kind::Assignment, BINARY),
        "await_expression" | "prefix_unary_expression" | "postfix_unary_expression" => {
            (Kind::Unary, UNARY)
        }
        "cast_expression" => (Kind::Cast, CAST),

        "identifier" | "implicit_parameter" | "predefined_type" | "boolean_literal" => {
            (Kind::Name, &[])
        }
        "integer_literal" | "real_literal" => (Kind::Number, &[]),
        "string_literal" | "verbatim_string_literal" | "raw_string_literal" => (Kind::String, &[]),

        "if_statement" | "conditional_expression" => (Kind::If, IF),
        "switch_section" | "switch_expression_arm" => (Kind::Case, &[]),
        "while_statement" | "do_statement" => (Kind::Loop, WHILE),
        "for_statement" | "foreach_statement" => (Kind::Loop, &[]),
        "catch_clause" => (Kind::Catch, &[]),
        "return_statement" => (Kind::Return, &[]),
        "throw_statement" => (Kind::Throw, &[]),
        "break_statement" => (Kind::Break, &[]),
        "block" | "declaration_list" => (Kind::Block, &[]),
        _ => (Kind::Other, &[]),
    };
    Shape::Node(kind, parts)
}

const TYPE: &[Part] = &[
    Field("name", Role::Name),
    Child("base_list", Role::Supertype),
    Field("body", Role::Body),
];
const FUNCTION: &[Part] = &[
    Field("name", Role::Name),
    Field("returns", Role::Type),
    Field("type", Role::Type),
    Child("parameter_list", Role::Parameter),
    Child("implicit_parameter", Role::Parameter),
    Field("body", Role::Body),
    Child("block", Role::Body),
];
const VARIABLE: &[Part] = &[
    Field("name", Role::Name),
    Field("type", Role::Type),
    After("=", Role::Value),
];
const GENERIC_NAME: &[Part] = &[Child("identifier", Role::Name)];
const QUALIFIED_NAME: &[Part] = &[Field("name", Role::Name)];
/// The grammar calls a member, so the member is dissolved to give the call its receiver and name.
const CALL: &[Part] = &[
    Field("expression", Role::Receiver),
    Absorb("member_access_expression"),
    Absorb("member_binding_expression"),
    Field("name", Role::Name),
    Field("function", Role::Name),
    Field("arguments", Role::Arguments),
];
const NEW: &[Part] = &[
    Field("type", Role::Name),
    Field("arguments", Role::Arguments),
];
const MEMBER: &[Part] = &[
    Field("expression", Role::Receiver),
    Field("name", Role::Name),
];
const NAMED_ARGUMENT: &[Part] = &[Field("name", Role::Name), After(":", Role::Value)];
const BINARY: &[Part] = &[
    Field("left", Role::Left),
    Field("operator", Role::Operator),
    Field("right", Role::Right),
];
/// The grammar gives the operand no field, so it is whatever follows an operator or is a name.
const UNARY: &[Part] = &[
    Child("await", Role::Operator),
    Child("!", Role::Operator),
    Child("-", Role::Operator),
    Child("++", Role::Operator),
    Child("--", Role::Operator),
    After("await", Role::Value),
    After("!", Role::Value),
    After("-", Role::Value),
    Child("identifier", Role::Value),
    Child("invocation_expression", Role::Value),
    Child("member_access_expression", Role::Value),
];
const CAST: &[Part] = &[Field("type", Role::Type), Field("value", Role::Value)];
const IF: &[Part] = &[
    Field("condition", Role::Condition),
    Field("consequence", Role::Then),
    Field("alternative", Role::Else),
];
const WHILE: &[Part] = &[Field("condition", Role::Condition)];
