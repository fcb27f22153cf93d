//! The tree that YAML, JSON and XML are parsed into, with the means to read it and to change it.
//!
//! Reading never fails. What is missing or of another type reads as null, empty or `None`, so that
//! a lookup such as `pod["spec"]["containers"].items()` needs no check at each step.

use std::ops::Index;
use std::sync::Arc;

use compact_str::CompactString;

use crate::source::{Span, Text};

/// A value and the place where it is written. It is cheap to clone, since clones share children.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    pub span: Span,
    pub value: Value,
}

/// The kinds of node, each with its contents.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Value {
    Null,
    /// A string, number or boolean. It is kept as text, because its reader knows which to expect.
    Scalar {
        text: CompactString,
        /// Whether it is written without quotes or `!!str`, as a number or a boolean has to be.
        plain: bool,
    },
    List(Arc<Vec<Node>>),
    /// A mapping, with its entries in the order in which they are written.
    Map(Arc<Vec<Entry>>),
}

/// One key of a mapping, with its value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Entry {
    pub key: Text,
    pub value: Node,
}

/// The null that stands for a key that is not there.
pub(crate) static ABSENT: Node = Node::null(Span::NOWHERE);

impl Default for Node {
    fn default() -> Self {
        Self::null(Span::NOWHERE)
    }
}

impl Index<&str> for Node {
    type Output = Self;

    /// Returns the value of a key, or [`ABSENT`] if this is not a mapping with that key.
    fn index(&self, key: &str) -> &Self {
        self.entry(key).map_or(&ABSENT, |entry| &entry.value)
    }
}

impl Node {
    pub(crate) const fn null(span: Span) -> Self {
        Self {
            span,
            value: Value::Null,
        }
    }

    /// Returns a scalar that is never read as a number or a boolean, as if it stood in quotes.
    pub(crate) fn string(text: &Text) -> Self {
        Self {
            span: text.span,
            value: Value::Scalar {
                text: text.value.clone(),
                plain: false,
            },
        }
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub(crate) fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub(crate) fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    /// Follows a path of keys that are joined by dots, such as `spec.template.spec`.
    pub(crate) fn at(&self, path: &str) -> &Self {
        path.split('.').fold(self, |node, key| &node[key])
    }

    /// Returns the first entry with this key.
    pub(crate) fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries()
            .iter()
            .find(|entry| entry.key.as_str() == key)
    }

    /// Returns where a key is written, unless its value is null.
    pub(crate) fn key_span(&self, key: &str) -> Option<Span> {
        self.entry(key)
            .filter(|entry| !entry.value.is_null())
            .map(|entry| entry.key.span)
    }

    /// Returns the entries of a mapping. Any other node has none.
    pub(crate) fn entries(&self) -> &[Entry] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    /// Returns the items of a list. Any other node has none.
    pub(crate) fn items(&self) -> &[Self] {
        match &self.value {
            Value::List(items) => items,
            _ => &[],
        }
    }

    /// Returns the text of a scalar, also if it spells a number or a boolean.
    pub(crate) fn str(&self) -> Option<&str> {
        match &self.value {
            Value::Scalar { text, .. } => Some(text),
            _ => None,
        }
    }

    /// Returns whether this is a scalar with the given text.
    pub(crate) fn is(&self, text: &str) -> bool {
        self.str() == Some(text)
    }

    /// Returns the text of a scalar together with its place.
    pub(crate) fn text(&self) -> Option<Text> {
        self.str().map(|text| Text::new(text, self.span))
    }

    /// Returns the scalars among the items of a list.
    pub(crate) fn texts(&self) -> Vec<Text> {
        self.items().iter().filter_map(Self::text).collect()
    }

    /// Returns the text of a scalar that is written without quotes.
    pub(crate) fn plain(&self) -> Option<&str> {
        match &self.value {
            Value::Scalar { text, plain: true } => Some(text),
            _ => None,
        }
    }

    /// Reads an unquoted integer by the rules of YAML 1.1, as kubectl does: underscores may group
    /// the digits, and a leading zero means octal.
    pub(crate) fn integer(&self) -> Option<i64> {
        let written = self.plain()?;
        // An underscore may only group digits, so `_1` is a string.
        if written.starts_with('_') {
            return None;
        }

        let number = written.replace('_', "");
        match number.strip_prefix('-') {
            Some(digits) => Some(-unsigned_integer(digits)?),
            None => unsigned_integer(number.trim_start_matches('+')),
        }
    }

    /// Reads an unquoted boolean by the rules of YAML 1.1, where `yes` and `on` are true too.
    pub(crate) fn boolean(&self) -> Option<bool> {
        match self.plain()? {
            "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(true),
            "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some(false),
            _ => None,
        }
    }
}

/// Changes to a tree. Each first copies the children if they are shared, so that it affects neither
/// a clone of the tree nor an alias of the node.
impl Node {
    /// Returns the entries for changing. Any other node is first made an empty mapping.
    pub(crate) fn entries_mut(&mut self) -> &mut Vec<Entry> {
        match self.value {
            Value::Map(ref mut entries) => Arc::make_mut(entries),
            _ => {
                self.value = Value::Map(Arc::default());
                self.entries_mut()
            }
        }
    }

    /// Returns the items for changing. Any other node is first made an empty list.
    pub(crate) fn items_mut(&mut self) -> &mut Vec<Self> {
        match self.value {
            Value::List(ref mut items) => Arc::make_mut(items),
            _ => {
                self.value = Value::List(Arc::default());
                self.items_mut()
            }
        }
    }

    /// Returns the value of a key for changing. A missing key is added with a null value, and both
    /// are located at `span`.
    pub(crate) fn slot(&mut self, key: &str, span: Span) -> &mut Self {
        let existing = self.position(key);
        let entries = self.entries_mut();
        let index = existing.unwrap_or(entries.len());

        if existing.is_none() {
            entries.push(Entry {
                key: Text::new(key, span),
                value: Self::null(span),
            });
        }
        &mut entries[index].value
    }

    /// Returns the value of a key for changing, if the key is there.
    pub(crate) fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        let index = self.position(key)?;
        Some(&mut self.entries_mut()[index].value)
    }

    /// Adds an entry, or replaces the one with its key.
    pub(crate) fn set(&mut self, entry: Entry) {
        match self.position(&entry.key) {
            Some(index) => self.entries_mut()[index] = entry,
            None => self.entries_mut().push(entry),
        }
    }

    /// Removes a key, and returns its value.
    pub(crate) fn remove(&mut self, key: &str) -> Option<Self> {
        let index = self.position(key)?;
        Some(self.entries_mut().remove(index).value)
    }

    /// Returns the index of the first entry with this key.
    fn position(&self, key: &str) -> Option<usize> {
        self.entries()
            .iter()
            .position(|entry| entry.key.as_str() == key)
    }
}

/// Reads digits in the base that their prefix calls for.
fn unsigned_integer(text: &str) -> Option<i64> {
    let parsed = if let Some(digits) = text.strip_prefix("0x") {
        i64::from_str_radix(digits, 16)
    } else if let Some(digits) = text.strip_prefix("0b") {
        i64::from_str_radix(digits, 2)
    } else if text.starts_with('0') {
        i64::from_str_radix(text, 8)
    } else {
        text.parse()
    };

    // Rust's parser would accept a further sign, as in `--5`.
    parsed.ok().filter(|number| *number >= 0)
}
