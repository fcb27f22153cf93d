//! One source of config, and how a key is matched against the many ways to spell it there.

use std::sync::Arc;

use compact_str::CompactString;

use crate::shell::Environment;
use crate::source::{Doubt, Text};
use crate::syntax::yaml::{Entry, Node};

/// Where a layer comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LayerKind {
    /// `--key=value` arguments, or `-Dkey=value` options.
    Arguments,
    /// `SPRING_APPLICATION_JSON`.
    Json,
    Environment,
    /// A file inside the jar, where the build may have replaced `@tokens@`.
    Packaged,
    /// A file outside the jar.
    External,
    /// A config tree, which has one file for each key. Its values are taken as they are.
    Tree,
}

impl LayerKind {
    /// Whether the layer is a document in a config file.
    pub(crate) fn is_file(self) -> bool {
        matches!(self, Self::Packaged | Self::External)
    }

    /// Whether `key` is spelled in the style of `SERVER_PORT`. A variable may also be named
    /// `server.port`.
    pub(crate) fn spells_as_variable(self, key: &str) -> bool {
        self == Self::Environment && !key.contains('.')
    }
}

/// One key and its value, as they are written.
pub(crate) struct Property {
    /// The [`canonical`] form of the key.
    pub name: CompactString,
    pub key: Text,
    pub value: Node,
}

/// A key to look up. Its canonical form is worked out once, for all layers.
pub(crate) struct Key<'k> {
    written: &'k str,
    name: CompactString,
}

impl<'k> Key<'k> {
    pub(crate) fn new(written: &'k str) -> Self {
        Self {
            written,
            name: canonical(written),
        }
    }
}

/// One source of config: the arguments, the variables, or one document of a file.
#[derive(Clone)]
pub(crate) struct Layer {
    pub kind: LayerKind,
    pub properties: Arc<[Property]>,
    /// Why the layer may or may not apply.
    pub doubt: Option<Doubt>,
}

/// Ranks the spellings of one key in one layer. Earlier fields count for more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SpellingRank {
    is_upper_case_variable: bool,
    is_exact: bool,
    has_same_name: bool,
}

impl Layer {
    pub(crate) fn new(kind: LayerKind, entries: impl IntoIterator<Item = Entry>) -> Self {
        let properties = entries.into_iter().map(|Entry { key, value }| {
            let name = if kind.spells_as_variable(&key) {
                canonical(&key.trim_end_matches('_').replace('_', "."))
            } else {
                canonical(&key)
            };
            Property { name, key, value }
        });

        Self {
            kind,
            properties: properties.collect(),
            doubt: None,
        }
    }

    /// Makes a layer for config that exists, that we cannot read, and that could hold any key.
    pub(crate) fn opaque(doubt: Doubt) -> Self {
        Self {
            kind: LayerKind::External,
            properties: Arc::default(),
            doubt: Some(doubt),
        }
    }

    /// Returns what the layer stands for, if it is [opaque](Self::opaque).
    pub(crate) fn unseen(&self) -> Option<&Doubt> {
        // Empty documents make no layer, so only an opaque one has a doubt and no properties.
        if self.properties.is_empty() {
            self.doubt.as_ref()
        } else {
            None
        }
    }

    /// Whether the canonical name of any property starts with `prefix`.
    pub(crate) fn has_name_under(&self, prefix: &str) -> bool {
        self.properties
            .iter()
            .any(|property| property.name.starts_with(prefix))
    }

    /// Whether the layer has this key, as a single value or as a list with indexes.
    pub(crate) fn holds(&self, key: &Key) -> bool {
        self.find(key).is_some()
            || self
                .properties
                .iter()
                .any(|property| property.name.strip_prefix(key.name.as_str()) == Some(".0"))
    }

    /// Finds the property that sets `key`. Of two that are spelled equally well, the later wins.
    pub(crate) fn find(&self, key: &Key) -> Option<&Property> {
        self.properties
            .iter()
            .filter(|property| self.is_spelling_of(property, key))
            .max_by_key(|property| SpellingRank {
                is_upper_case_variable: self.kind == LayerKind::Environment
                    && !property.key.contains(char::is_lowercase),
                is_exact: property.key.as_str() == key.written,
                has_same_name: property.name == key.name,
            })
    }

    fn is_spelling_of(&self, property: &Property, key: &Key) -> bool {
        property.name == key.name
            || (self.kind == LayerKind::Environment
                && is_legacy_variable(&property.key, key.written))
    }
}

/// Returns a key in lower case, without dashes and underscores, and with `[0]` written as `.0`.
/// All the relaxed spellings of a key have the same canonical form.
pub(crate) fn canonical(key: &str) -> CompactString {
    let mut name = Vec::with_capacity(key.len());
    for byte in key.bytes() {
        match byte {
            b'-' | b'_' | b']' => {}
            b'[' => name.push(b'.'),
            _ => name.push(byte.to_ascii_lowercase()),
        }
    }
    CompactString::from_utf8_lossy(&name)
}

/// Whether `variable` spells `key` with an underscore for each dash as well as for each dot. The
/// usual spelling drops the dashes, but this older one still binds.
fn is_legacy_variable(variable: &str, key: &str) -> bool {
    variable.len() == key.len()
        && variable.bytes().zip(key.bytes()).all(|(found, wanted)| {
            found.eq_ignore_ascii_case(&wanted) || (found == b'_' && matches!(wanted, b'.' | b'-'))
        })
}

/// Returns a process's variables as the entries of a layer.
pub(crate) fn environment_entries(environment: &Environment) -> impl Iterator<Item = Entry> {
    environment.iter().map(|variable| Entry {
        key: variable.name.clone(),
        value: Node::string(&variable.value),
    })
}
