//! An application's config file, YAML, properties or their XML form, as documents of dotted keys.

use super::yaml::{self, Entry, Node, template};
use super::{SyntaxError, properties, xml};
use crate::source::{Locator, Text};

#[derive(Default)]
pub struct Settings {
    /// Each entry's value is a scalar or null. A list's items get keys such as `a[0]`.
    pub documents: Vec<Vec<Entry>>,
    pub duplicate_key: Option<Text>,
}

/// `name` decides the format.
pub fn parse(name: &str, text: &str, locator: &Locator) -> Result<Settings, SyntaxError> {
    if name.to_ascii_lowercase().ends_with("properties") {
        return Ok(Settings {
            documents: properties::parse(text, locator),
            duplicate_key: None,
        });
    }
    if name.ends_with("xml") {
        return Ok(Settings {
            documents: vec![xml::properties(text, locator)?],
            duplicate_key: None,
        });
    }
    let mut settings = Settings::default();
    for range in yaml::documents(text) {
        let body = &text[range.clone()];
        let masked = template::mask_maven_tokens(body);
        let masked = template::mask_actions(masked.as_deref().unwrap_or(body))
            .map(|masked| masked.text)
            .or(masked);
        let parsed = yaml::parse(text, range, masked.as_deref(), locator)?;
        settings.duplicate_key = settings
            .duplicate_key
            .or(parsed.duplicate_keys.into_iter().next());
        let mut entries = Vec::new();
        parsed
            .root
            .entries()
            .iter()
            .for_each(|entry| flatten(entry.key.clone(), &entry.value, &mut entries));
        settings.documents.push(entries);
    }
    Ok(settings)
}

fn flatten(key: Text, node: &Node, into: &mut Vec<Entry>) {
    if node.entries().is_empty() && node.items().is_empty() {
        let value = if node.str().is_some() {
            node.clone()
        } else {
            Node {
                span: key.span,
                ..Node::default()
            }
        };
        return into.push(Entry { key, value });
    }
    for entry in node.entries() {
        let mut inner = key.value.clone();
        inner.extend([".", &entry.key]);
        flatten(Text::new(inner, entry.key.span), &entry.value, into);
    }
    for (index, item) in node.items().iter().enumerate() {
        flatten(Text::new(format!("{key}[{index}]"), key.span), item, into);
    }
}
