//! `gradle/libs.versions.toml`.

use std::sync::Arc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::context::Context;
use crate::source::{FileId, Span, Text};
use crate::syntax::SyntaxError;
use crate::syntax::yaml::{Entry, Node, Value};

/// Keys are spelt as a script's accessors spell them, with dots.
#[derive(Default)]
pub struct Catalog(Node);

impl Catalog {
    pub fn read(context: &Context, file: FileId) -> Self {
        match DeTable::parse(context.read(file).unwrap_or("")) {
            Ok(table) => Self(convert(
                &Spanned::new(0..0, DeValue::Table(table.into_inner())),
                file,
            )),
            Err(error) => {
                context.malformed(
                    "this version catalog",
                    &SyntaxError::new(
                        Span::new(file, error.span().unwrap_or(0..0)),
                        error.message(),
                    ),
                );
                Self::default()
            }
        }
    }

    pub fn version(&self, alias: &str) -> Option<Text> {
        self.0["versions"][&dotted(alias)].text()
    }

    /// The `group:artifact` or plugin id, and the version, of each thing that an accessor names.
    pub fn resolve(&self, accessor: &str) -> Vec<(String, Option<Text>)> {
        let entries: Vec<&Node> = match accessor.split_once('.') {
            Some(("plugins", alias)) => vec![&self.0["plugins"][alias]],
            Some(("bundles", alias)) => self.0["bundles"][alias]
                .texts()
                .iter()
                .map(|member| &self.0["libraries"][&dotted(member)])
                .collect(),
            _ => vec![&self.0["libraries"][accessor]],
        };
        let describe = |entry: &Node| {
            let split = || {
                Some(format!(
                    "{}:{}",
                    entry["group"].str()?,
                    entry["name"].str()?
                ))
            };
            let name = [entry, &entry["module"], &entry["id"]]
                .iter()
                .find_map(|node| node.str().map(str::to_owned))
                .or_else(split)?;
            let (name, inline) = match name
                .rsplit_once(':')
                .filter(|(head, _)| head.contains(':') || accessor.starts_with("plugins."))
            {
                Some((name, version)) => (name.to_owned(), Some(Text::new(version, entry.span))),
                None => (name, None),
            };
            Some((
                name,
                inline
                    .or_else(|| entry["version"].text())
                    .or_else(|| self.version(entry["version"]["ref"].str()?)),
            ))
        };
        entries.into_iter().filter_map(describe).collect()
    }
}

fn dotted(alias: &str) -> String {
    alias.replace(['-', '_'], ".")
}

fn convert(value: &Spanned<DeValue>, file: FileId) -> Node {
    let span = Span::new(file, value.span());
    let value = match value.get_ref() {
        DeValue::String(text) => Value::Scalar {
            text: text.as_ref().into(),
            plain: false,
        },
        DeValue::Array(items) => Value::List(Arc::new(
            items.iter().map(|item| convert(item, file)).collect(),
        )),
        DeValue::Table(table) => {
            let entries = table.iter().map(|(key, value)| Entry {
                key: Text::new(dotted(key.get_ref()), span),
                value: convert(value, file),
            });
            Value::Map(Arc::new(entries.collect()))
        }
        _ => Value::Null,
    };
    Node { span, value }
}
