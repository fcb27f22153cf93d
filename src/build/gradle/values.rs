//! A Gradle script's variables and expressions. What cannot be worked out becomes [`UNKNOWN`].

use std::ops::Range;

use super::catalog::Coordinates;
use super::project::Project;
use super::script::Script;
use crate::build::tokens::{Kind, Token};
use crate::source::{Text, UNKNOWN};
use crate::syntax::yaml::{Node, Value};

/// The longest value that is put into a string, since `a = "$a$a"` doubles it each time.
const INTERPOLATED_LENGTH_LIMIT: usize = 500;

/// The blocks in which an assignment defines a variable. In any other, it sets something on a task
/// or a plugin.
const VARIABLE_BLOCKS: [&str; 5] = [
    "ext",
    "buildscript",
    "allprojects",
    "subprojects",
    "pluginManagement",
];

/// Functions whose arguments are read as a list or a map.
const COLLECTION_FUNCTIONS: [&str; 4] = ["listOf", "mapOf", "mutableListOf", "file"];

/// Records the variable that the token at `index` names, if it is the `x` of `x = "1"`,
/// `extra["x"] = "1"` or `set("x", "1")`.
pub(super) fn read_assignment(script: &Script, index: usize, project: &mut Project) {
    let Some(value_start) = start_of_assigned_value(script, index) else {
        return;
    };
    if !script
        .block_names(index)
        .all(|block| VARIABLE_BLOCKS.contains(&block))
    {
        return;
    }

    let expression = script.tokens.statement(value_start);
    let Some(value) = evaluate(script, expression, project)
        .text()
        .filter(Text::is_known)
    else {
        return;
    };

    let name = script.text(index);
    if name != "name" {
        project.jvm.properties.insert(name.into(), value);
        return;
    }

    // Many things have a `name`, and only that of `rootProject` names a project.
    let is_of_root_project = script.follows(index, &["rootProject", "."])
        || script.follows(index, &["rootProject", "{"]);
    if is_of_root_project && project.is_root() {
        project.set_name(value);
    }
}

/// Returns the index at which the value starts, if the token at `name` is being assigned to.
fn start_of_assigned_value(script: &Script, name: usize) -> Option<usize> {
    // The three forms are `x = value`, `extra["x"] = value` and `set("x", value)`.
    if script.tokens.matches(name + 1, &["="]) {
        Some(name + 2)
    } else if script.tokens.matches(name + 1, &["]", "="]) {
        Some(name + 3)
    } else if script.follows(name, &["set", "("]) {
        Some(name + 2)
    } else {
        None
    }
}

/// Evaluates an expression to a string, a list or a map. An empty range gives null.
pub(super) fn evaluate(script: &Script, expression: Range<usize>, project: &Project) -> Node {
    let tokens = &script.tokens;
    let Some(first) = tokens.slice(expression.clone()).first() else {
        return Node::default();
    };

    let bracket = if COLLECTION_FUNCTIONS.contains(&first.text) {
        expression.start + 1
    } else {
        expression.start
    };
    if !tokens.is_at(bracket, "[") && !tokens.is_at(bracket, "(") {
        return Node::string(&concatenate(script, expression, project));
    }

    let collection = evaluate_collection(script, bracket, project);
    match collection.items() {
        // Bare parentheses around one value make no list.
        [only] if first.is("(") => only.clone(),
        _ => collection,
    }
}

/// Evaluates what stands in the brackets. Groovy's `key: value` and Kotlin's `key to value` make it
/// a map.
fn evaluate_collection(script: &Script, bracket: usize, project: &Project) -> Node {
    let mut collection = Node {
        span: script.span(bracket),
        value: Value::Null,
    };

    for item in script.tokens.arguments(bracket) {
        match script.tokens.slice(item.clone()) {
            [key, separator, _, ..] if separator.is(":") || separator.is("to") => {
                let value = evaluate(script, item.start + 2..item.end, project);
                *collection.slot(key.text, script.span(item.start)) = value;
            }
            _ => collection.items_mut().push(evaluate(script, item, project)),
        }
    }

    collection
}

/// Evaluates strings and variables joined by `+`. A lone variable is located where it is defined.
fn concatenate(script: &Script, expression: Range<usize>, project: &Project) -> Text {
    let mut joined = Text::new("", script.span(expression.start));

    for term in script.tokens.split(expression.clone(), "+") {
        let value = match script.tokens.slice(term.clone()) {
            [only] if only.kind == Kind::String => Some(interpolate(script, term.start, project)),
            reference => look_up(&spell(reference), project),
        };

        match value {
            Some(value) if term == expression => return value,
            Some(value) => joined.value.push_str(&value),
            None => joined.value.push(UNKNOWN),
        }
    }

    joined
}

/// Writes tokens out as they would stand inside `${ }`, such as `property('name')`.
fn spell(tokens: &[Token]) -> String {
    let mut spelling = String::new();
    for token in tokens {
        if token.kind == Kind::String {
            spelling.extend(["'", token.text, "'"]);
        } else {
            spelling.push_str(token.text);
        }
    }
    spelling
}

/// Fills in `$name` and `${name}` in the string literal at `index`.
pub(super) fn interpolate(script: &Script, index: usize, project: &Project) -> Text {
    let mut filled = Text::new("", script.span(index));
    let mut rest = script.text(index);

    while let Some((before, after_dollar)) = rest.split_once('$') {
        let (reference, after) = split_reference(after_dollar);
        filled.value.push_str(before);
        rest = after;

        match look_up(reference, project) {
            Some(value) if value.len() < INTERPOLATED_LENGTH_LIMIT => {
                filled.value.push_str(&value);
                // In `"group:artifact:$version"`, the place to show is that of the version.
                if after.is_empty() {
                    filled.span = value.span;
                }
            }
            _ => filled.value.push(UNKNOWN),
        }
    }

    filled.value.push_str(rest);
    filled
}

/// Splits what follows a `$` into the reference, without its braces, and the remaining text.
fn split_reference(text: &str) -> (&str, &str) {
    if let Some(parts) = text
        .strip_prefix('{')
        .and_then(|inner| inner.split_once('}'))
    {
        return parts;
    }

    let end =
        text.find(|character: char| !character.is_alphanumeric() && !"_.".contains(character));
    text.split_at(end.unwrap_or(text.len()))
}

/// Returns the value of a reference such as `version`, `rootProject.ext.version`,
/// `property("version")` or `libs.versions.boot.get()`.
fn look_up(reference: &str, project: &Project) -> Option<Text> {
    let reference = reference
        .trim_end_matches(".get()")
        .trim_end_matches(".get");
    if let Some((name, alias)) = reference.split_once(".versions.")
        && let Some(catalog) = project.catalogs.get(name)
        && let Some(version) = catalog.version(alias)
    {
        return Some(version);
    }

    // All variables are kept in one table, so only the last word of the reference matters.
    let variable = reference
        .trim_end_matches([')', ']', '"', '\''])
        .rsplit(['.', '"', '\''])
        .next()?;

    let reads_environment = reference.contains("getenv");
    // In a subproject, `rootProject.name` and `parent.name` are not the name that we know.
    let names_another_project =
        variable == "name" && !matches!(reference, "name" | "project.name") && !project.is_root();
    if reads_environment || names_another_project {
        return None;
    }
    project.jvm.properties.get(variable).cloned()
}

/// Returns what the first accessor among these tokens, such as `libs.web`, names in its catalog.
pub(super) fn catalog_entries(
    script: &Script,
    range: Range<usize>,
    project: &Project,
) -> Vec<Coordinates> {
    let found = range.clone().find_map(|index| {
        let catalog = project.catalogs.get(script.text(index))?;
        (!script.is_string(index)).then_some((index, catalog))
    });
    let Some((name, catalog)) = found else {
        return Vec::new();
    };

    let after_dot = script.tokens.slice(name + 2..range.end);
    let accessor: String = after_dot
        .iter()
        .take_while(|token| token.kind == Kind::Name || token.is("."))
        // Without parentheses, an `apply false` follows the accessor directly.
        .take_while(|token| !token.is("apply"))
        .map(|token| token.text)
        .collect();
    catalog.resolve(accessor.trim_end_matches(".get"))
}
