//! One version catalog, such as `gradle/libs.versions.toml`.

use std::sync::Arc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::context::Context;
use crate::source::{FileId, Span, Text};
use crate::syntax::SyntaxError;
use crate::syntax::yaml::{Entry, Node, Value};

/// A library or a plugin, as a build refers to it.
pub(super) struct Coordinates {
    /// A library's `group:artifact`, a plugin's id or a project's path.
    pub(super) name: String,
    pub(super) version: Option<Text>,
}

impl Coordinates {
    pub(super) fn without_version(name: &str) -> Self {
        Self {
            name: name.into(),
            version: None,
        }
    }
}

/// A catalog's tables. The keys are spelt as a script's accessors spell them, with dots.
#[derive(Default)]
pub(super) struct Catalog {
    root: Node,
}

impl Catalog {
    /// Parses a catalog. A malformed one is reported, and counts as empty.
    pub(super) fn read(context: &Context, file: FileId) -> Self {
        match DeTable::parse(context.read(file).unwrap_or_default()) {
            Ok(table) => {
                let document = Spanned::new(0..0, DeValue::Table(table.into_inner()));
                Self {
                    root: to_node(&document, file),
                }
            }
            Err(error) => {
                let at = Span::new(file, error.span().unwrap_or_default());
                context.malformed(
                    "this version catalog",
                    &SyntaxError::new(at, error.message()),
                );
                Self::default()
            }
        }
    }

    /// Returns an entry of `[versions]`.
    pub(super) fn version(&self, alias: &str) -> Option<Text> {
        self.root["versions"][&to_accessor(alias)].text()
    }

    /// Returns what an accessor names, given without its `libs.`. A bundle names several libraries.
    pub(super) fn resolve(&self, accessor: &str) -> Vec<Coordinates> {
        match accessor.split_once('.') {
            Some(("plugins", alias)) => self.plugin(alias).into_iter().collect(),
            Some(("bundles", alias)) => self.root["bundles"][alias]
                .items()
                .iter()
                .filter_map(|member| self.library(&to_accessor(member.str()?)))
                .collect(),
            _ => self.library(accessor).into_iter().collect(),
        }
    }

    /// Returns an entry of `[plugins]`, which is `id:version` or a table.
    fn plugin(&self, alias: &str) -> Option<Coordinates> {
        let entry = &self.root["plugins"][alias];
        let notation = notation(entry)?;

        Some(match notation.rsplit_once(':') {
            Some((id, version)) => with_inline_version(id, version, entry),
            None => self.with_version_key(notation, entry),
        })
    }

    /// Returns an entry of `[libraries]`, which is `group:artifact:version` or a table.
    fn library(&self, alias: &str) -> Option<Coordinates> {
        let entry = &self.root["libraries"][alias];
        let notation = notation(entry)?;

        // A library's name has one colon of its own, between group and artifact.
        Some(match notation.rsplit_once(':') {
            Some((name, version)) if name.contains(':') => {
                with_inline_version(name, version, entry)
            }
            _ => self.with_version_key(notation, entry),
        })
    }

    /// Pairs a name with the entry's `version` or `version.ref`.
    fn with_version_key(&self, name: String, entry: &Node) -> Coordinates {
        let version = match entry["version"]["ref"].str() {
            Some(alias) => self.version(alias),
            None => entry["version"].text(),
        };
        Coordinates { name, version }
    }
}

/// Pairs a name with the version from the same string, located at the whole entry.
fn with_inline_version(name: &str, version: &str, entry: &Node) -> Coordinates {
    Coordinates {
        name: name.into(),
        version: Some(Text::new(version, entry.span)),
    }
}

/// Returns an entry's name, perhaps with `:version` after it. The entry is either that string, or a
/// table with `module`, `id`, or `group` and `name`.
fn notation(entry: &Node) -> Option<String> {
    let in_one_string = [entry, &entry["module"], &entry["id"]]
        .into_iter()
        .find_map(Node::str);
    if let Some(notation) = in_one_string {
        return Some(notation.to_owned());
    }

    let group = entry["group"].str()?;
    let artifact = entry["name"].str()?;
    Some(format!("{group}:{artifact}"))
}

/// Spells an alias as scripts do: `spring-boot` is reached as `libs.spring.boot`.
fn to_accessor(alias: &str) -> String {
    alias.replace(['-', '_'], ".")
}

/// Converts TOML to the tree that the other formats use. Only strings, arrays and tables matter.
fn to_node(toml: &Spanned<DeValue>, file: FileId) -> Node {
    let span = Span::new(file, toml.span());

    let value = match toml.get_ref() {
        DeValue::String(text) => Value::Scalar {
            text: text.as_ref().into(),
            plain: false,
        },
        DeValue::Array(items) => {
            let items = items.iter().map(|item| to_node(item, file));
            Value::List(Arc::new(items.collect()))
        }
        DeValue::Table(table) => {
            let entries = table.iter().map(|(key, value)| Entry {
                key: Text::new(to_accessor(key.get_ref()), span),
                value: to_node(value, file),
            });
            Value::Map(Arc::new(entries.collect()))
        }
        _ => Value::Null,
    };

    Node { span, value }
}
