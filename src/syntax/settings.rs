//! Reads an application's config file into one form, whether it is YAML, properties or XML:
//! documents of dotted keys.

use super::error::SyntaxError;
use super::yaml::{self, Entry, Node, Value, template};
use super::{properties, xml};
use crate::source::{Locator, Text};

/// The contents of a config file.
#[derive(Default)]
pub(crate) struct Settings {
    /// The entries of each document, with keys such as `server.port` and `hosts[0]`. Each value is
    /// a scalar or null.
    pub documents: Vec<Vec<Entry>>,
    /// The first key that is written twice in one YAML mapping, which Spring refuses to start with.
    pub duplicate_key: Option<Text>,
}

/// Parses a config file in the format that the ending of its name calls for.
pub(crate) fn parse(name: &str, text: &str, locator: &Locator) -> Result<Settings, SyntaxError> {
    let documents = if name.to_ascii_lowercase().ends_with("properties") {
        properties::parse(text, locator)
    } else if name.ends_with("xml") {
        vec![xml::properties(text, locator)?]
    } else {
        return parse_yaml(text, locator);
    };

    Ok(Settings {
        documents,
        duplicate_key: None,
    })
}

/// Parses each YAML document, and flattens its nested keys into dotted ones.
fn parse_yaml(text: &str, locator: &Locator) -> Result<Settings, SyntaxError> {
    let mut settings = Settings::default();
    for range in yaml::documents(text) {
        let masked = mask_unfilled_parts(&text[range.clone()]);
        let parsed = yaml::parse(text, range, masked.as_deref(), locator)?;

        if settings.duplicate_key.is_none() {
            settings.duplicate_key = parsed.duplicate_keys.into_iter().next();
        }

        let mut entries = Vec::new();
        for entry in parsed.root.entries() {
            flatten(entry.key.clone(), &entry.value, &mut entries);
        }
        settings.documents.push(entries);
    }
    Ok(settings)
}

/// Masks what Maven or a template would fill in. Returns `None` if the document has no such part.
fn mask_unfilled_parts(document: &str) -> Option<String> {
    let without_tokens = template::mask_maven_tokens(document);
    match template::mask_actions(without_tokens.as_deref().unwrap_or(document)) {
        Some(masked) => Some(masked.text),
        None => without_tokens,
    }
}

/// Adds an entry for each leaf of `node`, whose own path is `key`.
fn flatten(key: Text, node: &Node, leaves: &mut Vec<Entry>) {
    match &node.value {
        Value::Scalar { .. } => leaves.push(Entry {
            key,
            value: node.clone(),
        }),
        Value::Map(entries) if !entries.is_empty() => {
            for entry in entries.iter() {
                let mut path = key.value.clone();
                path.push('.');
                path.push_str(&entry.key);
                flatten(Text::new(path, entry.key.span), &entry.value, leaves);
            }
        }
        Value::List(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                flatten(Text::new(format!("{key}[{index}]"), key.span), item, leaves);
            }
        }
        // An empty value may have no text to point at, so it is located at its key.
        Value::Null | Value::Map(_) | Value::List(_) => leaves.push(Entry {
            value: Node::null(key.span),
            key,
        }),
    }
}
