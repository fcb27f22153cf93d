//! YAML and JSON as a tree with spans. Subtrees are shared, so aliases and overlays copy nothing.

mod build;
pub mod outline;
pub mod template;

use std::ops::{Index, Range};
use std::sync::Arc;

use compact_str::CompactString;

pub use build::{Parsed, parse};

use super::SyntaxError;
use crate::source::{Locator, Span, Text};

#[derive(Clone, Debug)]
pub struct Node {
    pub span: Span,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub enum Value {
    Null,
    /// Kept as text: `plain` scalars may be numbers or booleans, by YAML 1.1's rules.
    Scalar {
        text: CompactString,
        plain: bool,
    },
    List(Arc<Vec<Node>>),
    Map(Arc<Vec<Entry>>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Text,
    pub value: Node,
}

pub static ABSENT: Node = Node {
    span: Span::NOWHERE,
    value: Value::Null,
};

impl Default for Node {
    fn default() -> Self {
        ABSENT.clone()
    }
}

/// A missing key, or a key of something that is no mapping, gives null.
impl Index<&str> for Node {
    type Output = Self;

    fn index(&self, key: &str) -> &Self {
        self.entry(key).map_or(&ABSENT, |entry| &entry.value)
    }
}

impl Node {
    pub fn string(text: &Text) -> Self {
        Self {
            span: text.span,
            value: Value::Scalar {
                text: text.value.clone(),
                plain: false,
            },
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    /// Follows a path of keys joined by dots.
    pub fn at(&self, path: &str) -> &Self {
        path.split('.').fold(self, |node, key| &node[key])
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries()
            .iter()
            .find(|entry| entry.key.as_str() == key)
    }

    /// Where a key with a value is written.
    pub fn key_span(&self, key: &str) -> Option<Span> {
        self.entry(key)
            .filter(|entry| !entry.value.is_null())
            .map(|entry| entry.key.span)
    }

    pub fn entries(&self) -> &[Entry] {
        if let Value::Map(entries) = &self.value {
            entries
        } else {
            &[]
        }
    }

    pub fn items(&self) -> &[Self] {
        if let Value::List(items) = &self.value {
            items
        } else {
            &[]
        }
    }

    pub fn str(&self) -> Option<&str> {
        if let Value::Scalar { text, .. } = &self.value {
            Some(text)
        } else {
            None
        }
    }

    pub fn is(&self, text: &str) -> bool {
        self.str() == Some(text)
    }

    pub fn text(&self) -> Option<Text> {
        self.str().map(|text| Text::new(text, self.span))
    }

    pub fn texts(&self) -> Vec<Text> {
        self.items().iter().filter_map(Self::text).collect()
    }

    /// The scalar, if it is written without quotes.
    pub fn plain(&self) -> Option<&str> {
        self.str()
            .filter(|_| matches!(self.value, Value::Scalar { plain: true, .. }))
    }

    /// An unquoted integer, where a leading zero means octal.
    pub fn integer(&self) -> Option<i64> {
        let text = self
            .plain()
            .filter(|text| !text.starts_with('_'))?
            .replace('_', "");
        let (sign, digits) = text
            .strip_prefix('-')
            .map_or((1, text.trim_start_matches('+')), |rest| (-1, rest));
        let (digits, radix) = match digits.as_bytes() {
            [b'0', b'x', ..] => (&digits[2..], 16),
            [b'0', b'b', ..] => (&digits[2..], 2),
            [b'0', _, ..] => (digits, 8),
            _ => (digits, 10),
        };
        i64::from_str_radix(digits, radix)
            .ok()
            .filter(|number| *number >= 0)
            .map(|number| sign * number)
    }

    /// An unquoted boolean, `yes` and `on` included.
    pub fn boolean(&self) -> Option<bool> {
        match self.plain()? {
            "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(true),
            "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some(false),
            _ => None,
        }
    }

    /// The entries, to change. Anything else becomes an empty mapping first.
    pub fn entries_mut(&mut self) -> &mut Vec<Entry> {
        match self.value {
            Value::Map(ref mut entries) => Arc::make_mut(entries),
            _ => {
                self.value = Value::Map(Arc::default());
                self.entries_mut()
            }
        }
    }

    /// The items, to change. Anything else becomes an empty list first.
    pub fn items_mut(&mut self) -> &mut Vec<Self> {
        match self.value {
            Value::List(ref mut items) => Arc::make_mut(items),
            _ => {
                self.value = Value::List(Arc::default());
                self.items_mut()
            }
        }
    }

    /// The value of a key, to change. A new key is null, and is located at `at`.
    pub fn slot(&mut self, key: &str, at: Span) -> &mut Self {
        let entries = self.entries_mut();
        let index = entries
            .iter()
            .position(|entry| entry.key.as_str() == key)
            .unwrap_or_else(|| {
                entries.push(Entry {
                    key: Text::new(key, at),
                    value: Self {
                        span: at,
                        value: Value::Null,
                    },
                });
                entries.len() - 1
            });
        &mut entries[index].value
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        let at = self.entry(key)?.key.span;
        Some(self.slot(key, at))
    }

    /// Adds an entry, or replaces the one with its key.
    pub fn set(&mut self, entry: Entry) {
        let entries = self.entries_mut();
        match entries
            .iter_mut()
            .find(|own| own.key.value == entry.key.value)
        {
            Some(own) => *own = entry,
            None => entries.push(entry),
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<Self> {
        let index = self
            .entries()
            .iter()
            .position(|entry| entry.key.as_str() == key)?;
        Some(self.entries_mut().remove(index).value)
    }
}

/// Splits a stream at its `---` lines, so that documents fail alone and parse in parallel.
pub fn documents(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let markers = memchr::memmem::find_iter(bytes, b"\n---").map(|at| at + 1);
    let markers = markers.filter(|at| bytes.get(at + 3).is_none_or(u8::is_ascii_whitespace));
    // kubectl also takes JSON objects that simply follow one another.
    let objects =
        memchr::memmem::find_iter(if text.starts_with('{') { bytes } else { &[] }, b"}\n{")
            .map(|at| at + 2);
    let mut starts: Vec<usize> = [0, text.len()]
        .into_iter()
        .chain(markers)
        .chain(objects)
        .collect();
    starts.sort_unstable();
    let is_directive = |range: &Range<usize>| {
        text[range.clone()]
            .lines()
            .all(|line| line.is_empty() || line.starts_with(['%', '#']))
    };
    starts
        .windows(2)
        .map(|pair| pair[0]..pair[1])
        .filter(|range| !is_directive(range))
        .collect()
}

/// The first document that holds anything.
pub fn parse_first(text: &str, locator: &Locator) -> Result<Node, SyntaxError> {
    for range in documents(text) {
        let root = parse(text, range, None, locator)?.root;
        if !root.is_null() {
            return Ok(root);
        }
    }
    Ok(Node::default())
}

/// Parses each document of a text in which `{{ }}` may be unfilled.
pub fn parse_templates(
    text: &str,
    locator: &Locator,
) -> impl Iterator<Item = Result<Parsed, SyntaxError>> {
    documents(text).into_iter().map(|range| {
        let masked = template::mask_actions(&text[range.clone()]).map(|masked| masked.text);
        parse(text, range, masked.as_deref(), locator)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::FileId;

    fn read(text: &str) -> Result<Node, SyntaxError> {
        parse_first(text, &Locator::file(FileId::default()))
    }

    #[test]
    fn merge_keys_lose_to_own_keys_and_the_last_duplicate_wins() {
        let root = read("base: &b {x: 1, y: 2}\nown:\n  x: 3\n  <<: *b\n  z: 4\n  z: 5\n").unwrap();
        assert_eq!(
            ["x", "y", "z"].map(|key| root["own"][key].integer()),
            [Some(3), Some(2), Some(5)]
        );
    }

    #[test]
    fn spans_are_bytes_from_the_start_of_the_stream() {
        let text = "# é\n---\na:\n  - \"订单\" # note\n";
        assert_eq!(
            &text[read(text).unwrap()["a"].items()[0].span.range()],
            "\"订单\""
        );
    }

    #[test]
    fn numbers_follow_yaml_1_1() {
        let root = read("[030, 30_000, -5, '7', 1.5, !!str 8]").unwrap();
        let numbers: Vec<_> = root.items().iter().map(Node::integer).collect();
        assert_eq!(numbers, [Some(24), Some(30000), Some(-5), None, None, None]);
    }

    #[test]
    fn bombs_cycles_and_deep_nesting_are_refused() {
        let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(10));
        let bomb = format!("a0: &a0 x\n{}", (1..12).map(level).collect::<String>());
        assert!(read(&bomb).unwrap_err().message.contains("aliases"));
        let chain = format!(
            "a0: &a0 x\n{}",
            (1..300)
                .map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1))
                .collect::<String>()
        );
        assert!(read(&chain).unwrap_err().message.contains("255"));
        assert!(read("a: &a [*a]").is_err());
        assert!(
            read(&"[".repeat(10_000))
                .unwrap_err()
                .message
                .contains("255")
        );
    }
}
