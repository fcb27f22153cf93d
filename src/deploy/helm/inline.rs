//! Writes the values that a deployer states in its own file in the forms that Helm takes.

use crate::syntax::yaml::{Node, Value};

/// The text of a values file with this content. It is in YAML's flow style, and not JSON, so that
/// Helm itself decides what an unquoted `010`, `1e3` or `off` is, as it would in the original.
pub(super) fn values_file(values: &Node) -> String {
    let mut text = String::new();
    write_node(values, &mut text);
    text
}

fn write_node(node: &Node, text: &mut String) {
    match &node.value {
        Value::Null => text.push_str("null"),
        Value::Scalar { text: word, plain } if *plain && is_safe_unquoted(word) => {
            text.push_str(word);
        }
        Value::Scalar { text: string, .. } => text.push_str(&quoted(string)),
        Value::List(items) => {
            text.push('[');
            for item in items.iter() {
                write_node(item, text);
                text.push_str(", ");
            }
            text.push(']');
        }
        Value::Map(entries) => {
            text.push('{');
            for entry in entries.iter() {
                text.push_str(&quoted(&entry.key));
                text.push_str(": ");
                write_node(&entry.value, text);
                text.push_str(", ");
            }
            text.push('}');
        }
    }
}

/// Whether a scalar can stand unquoted inside brackets. Every number and boolean can.
fn is_safe_unquoted(word: &str) -> bool {
    let is_harmless = |byte: u8| byte.is_ascii_alphanumeric() || b"._+-".contains(&byte);
    word.bytes().all(is_harmless) && word.bytes().any(|byte| byte.is_ascii_alphanumeric())
}

/// A JSON string, which is a YAML string too.
fn quoted(string: &str) -> String {
    serde_json::Value::from(string).to_string()
}

/// The `KEY=VALUE` for `--set` that gives a key this one value.
pub(super) fn assignment(key: &str, value: &str) -> String {
    // Braces make a list, whose commas separate its items.
    if value.starts_with('{') && value.ends_with('}') {
        return format!("{key}={value}");
    }
    // Any other comma would start the next assignment. One that is escaped already stays as it is.
    let escaped = value.replace("\\,", ",").replace(',', "\\,");
    format!("{key}={escaped}")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::{FileId, Locator};
    use crate::syntax::yaml::parse_first;

    #[test]
    fn scalars_keep_their_types() {
        let written = "a: [30, '30', off, \"true\", ~, 'x, y']\nb: |\n  one\n  two\nc: p, q\n";
        let values = parse_first(written, &Locator::file(FileId::default())).unwrap();

        assert_eq!(
            values_file(&values),
            r#"{"a": [30, "30", off, "true", null, "x, y", ], "b": "one\ntwo\n", "c": "p, q", }"#
        );
    }

    #[test]
    fn commas_are_escaped_once_and_not_in_a_list() {
        assert_eq!(assignment("a", r"x,y\,z"), r"a=x\,y\,z");
        assert_eq!(assignment("a", "{x,y}"), "a={x,y}");
    }
}
