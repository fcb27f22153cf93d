//! TypeScript and JavaScript, as tree-sitter-typescript parses them.
//!
//! Imports stay in the tree, since a name says nothing here without the module that it comes from.

use super::kind::{Kind, Role};
use super::language::Part::{Absorb, Before, Child, Field};
use super::language::{Interpolation, Language, Part, Quote, Shape};

/// TypeScript without JSX, in which `<T>value` is a cast.
pub(crate) static TYPESCRIPT: Language = Language {
    quotes: &[
        Quote::PLAIN,
        Quote {
            delimiter: "'",
            ..Quote::PLAIN
        },
        Quote {
            delimiter: "`",
            spans_lines: true,
            interpolation: Interpolation::Template,
            ..Quote::PLAIN
        },
    ],
    line_comments: &["//"],
    has_block_comments: true,
    has_regex_literals: true,
    odd_literal: None,
    header_keywords: &[],
    grammar: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
    adapt: None,
    shape,
};

/// JavaScript, and either language with JSX.
pub(crate) static JAVASCRIPT: Language = Language {
    grammar: || tree_sitter_typescript::LANGUAGE_TSX.into(),
    ..TYPESCRIPT
};

/// Says what a node of the grammar is in the model: its kind, and the parts that give its children
/// their roles. With no parts, the children are kept and have no particular role.
fn shape(node: tree_sitter::Node, _text: &str) -> Shape {
    let has_alias = || node.child_by_field_name("alias").is_some();
    let (kind, parts): (Kind, &[Part]) = match node.kind() {
        "import_specifier" if has_alias() => (Kind::NamedArgument, IMPORT_ALIAS),
        "export_specifier" if has_alias() => (Kind::NamedArgument, EXPORT_ALIAS),
        "import_specifier"
        | "export_specifier"
        | "formal_parameters"
        | "else_clause"
        | "expression_statement"
        | "non_null_expression"
        | "parenthesized_expression" => return Shape::Wrapper,

        "import_statement" => (Kind::Import, IMPORT),
        "export_statement" => (Kind::Export, EXPORT),
        "class" | "class_declaration" | "abstract_class_declaration" => (Kind::Type, FUNCTION),
        "function_declaration" | "method_definition" => (Kind::Function, FUNCTION),
        "arrow_function" | "function_expression" => (Kind::Lambda, FUNCTION),
        "required_parameter" | "optional_parameter" => (Kind::Parameter, VARIABLE),
        "lexical_declaration" | "variable_declaration" => (Kind::Declaration, DECLARATION),
        "variable_declarator" | "public_field_definition" => (Kind::Variable, VARIABLE),

        "call_expression" => (Kind::Call, CALL),
        "new_expression" => (Kind::New, CALL),
        "member_expression" => (Kind::Member, MEMBER),
        "object" | "object_pattern" | "named_imports" | "export_clause" => (Kind::Object, &[]),
        "pair" | "pair_pattern" => (Kind::NamedArgument, PAIR),
        "array" => (Kind::List, &[]),
        "binary_expression" => (Kind::Binary, BINARY),
        "assignment_expression"
        | "augmented_assignment_expression"
        | "object_assignment_pattern" => (Kind::Assignment, BINARY),
        "unary_expression" | "update_expression" => (Kind::Unary, UNARY),
        "await_expression" => (Kind::Unary, AWAIT),
        "as_expression" | "satisfies_expression" => (Kind::Cast, CAST),

        "identifier"
        | "property_identifier"
        | "private_property_identifier"
        | "shorthand_property_identifier"
        | "shorthand_property_identifier_pattern"
        | "type_identifier"
        | "import"
        | "true"
        | "false"
        | "null"
        | "undefined" => (Kind::Name, &[]),
        "this" => (Kind::This, &[]),
        "number" => (Kind::Number, &[]),
        "string" | "template_string" => (Kind::String, &[]),

        "if_statement" | "ternary_expression" => (Kind::If, IF),
        "switch_case" | "switch_default" => (Kind::Case, &[]),
        "while_statement" | "do_statement" | "for_statement" => (Kind::Loop, &[]),
        "for_in_statement" => (Kind::Loop, FOR_EACH),
        "catch_clause" => (Kind::Catch, &[]),
        "return_statement" => (Kind::Return, &[]),
        "throw_statement" => (Kind::Throw, &[]),
        "break_statement" => (Kind::Break, &[]),
        "statement_block" | "class_body" => (Kind::Block, &[]),
        _ => (Kind::Other, &[]),
    };
    Shape::Node(kind, parts)
}

const IMPORT: &[Part] = &[
    Absorb("import_clause"),
    Absorb("import_require_clause"),
    Absorb("namespace_import"),
    Child("identifier", Role::Name),
    Child("named_imports", Role::Name),
    Field("source", Role::Value),
];
/// `import { a as b }` is read like the pattern `{ a: b }`.
const IMPORT_ALIAS: &[Part] = &[Field("name", Role::Name), Field("alias", Role::Value)];
/// `export { a as b }` is read like the object `{ b: a }`.
const EXPORT_ALIAS: &[Part] = &[Field("name", Role::Value), Field("alias", Role::Name)];
const EXPORT: &[Part] = &[
    Child("default", Role::Operator),
    Child("*", Role::Operator),
    Field("declaration", Role::Body),
    Field("value", Role::Body),
    Child("export_clause", Role::Body),
    Field("source", Role::Value),
];
const FUNCTION: &[Part] = &[
    Child("async", Role::Operator),
    Field("name", Role::Name),
    Field("parameter", Role::Parameter),
    Field("parameters", Role::Parameter),
    Field("body", Role::Body),
];
const DECLARATION: &[Part] = &[Child("const", Role::Operator)];
const VARIABLE: &[Part] = &[
    Field("name", Role::Name),
    Field("pattern", Role::Name),
    Field("value", Role::Value),
];
/// What is called is the `Value` if it has no name, as in `load()()`.
const CALL: &[Part] = &[
    Field("object", Role::Receiver),
    Field("property", Role::Name),
    Absorb("member_expression"),
    // The grammar reads `await f<T>()` as a call of `await f`. The keyword becomes the operator.
    Absorb("await_expression"),
    Child("await", Role::Operator),
    Child("identifier", Role::Name),
    Child("import", Role::Name),
    Field("function", Role::Value),
    Field("constructor", Role::Value),
    Child("arguments", Role::Arguments),
];
const MEMBER: &[Part] = &[
    Field("object", Role::Receiver),
    Field("property", Role::Name),
];
const PAIR: &[Part] = &[Field("key", Role::Name), Field("value", Role::Value)];
const BINARY: &[Part] = &[
    Field("left", Role::Left),
    Field("operator", Role::Operator),
    Child("=", Role::Operator),
    Field("right", Role::Right),
];
const UNARY: &[Part] = &[
    Field("operator", Role::Operator),
    Field("argument", Role::Value),
];
const AWAIT: &[Part] = &[
    Child("await", Role::Operator),
    Part::After("await", Role::Value),
];
const CAST: &[Part] = &[Before("as", Role::Value), Before("satisfies", Role::Value)];
const IF: &[Part] = &[
    Field("condition", Role::Condition),
    Field("consequence", Role::Then),
    Field("alternative", Role::Else),
];
/// The grammar has no node for the variable of such a loop, so the loop itself declares it.
const FOR_EACH: &[Part] = &[Field("left", Role::Name), Field("right", Role::Value)];
