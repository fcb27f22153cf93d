//! Builds the tree from the parser's events. No other file knows the parser.

use std::ops::Range;
use std::sync::Arc;

use granit_parser::{Event, Options, Parser, ScanError};
use rustc_hash::FxHashMap;

use super::{Entry, Node, Value};
use crate::source::{Locator, Span, Text};
use crate::syntax::{NESTING_LIMIT, SyntaxError};

/// Nodes that aliases may add to one document. It bounds every later walk of the tree.
const ALIAS_LIMIT: usize = 100_000;

#[derive(Default)]
pub struct Parsed {
    pub root: Node,
    /// Keys that are written again in one mapping. kubectl accepts that; Spring does not.
    pub duplicate_keys: Vec<Text>,
    /// Aliases, and the nodes that they stand for.
    pub shared: Vec<Span>,
}

/// Parses one document of `text`. A `masked` copy of that document, of the same length, is read in
/// its place, while scalars keep the original's characters.
pub fn parse(
    text: &str,
    range: Range<usize>,
    masked: Option<&str>,
    locator: &Locator,
) -> Result<Parsed, SyntaxError> {
    let (offset, original) = (range.start, &text[range]);
    let mut options = Options::default();
    options.emit_comments = false;
    let mut tree = Tree::default();
    for event in Parser::new_from_str_with_options(masked.unwrap_or(original), options) {
        let (event, place) = event.map_err(|error| describe(&error, original, offset, locator))?;
        let bytes = place.byte_range().unwrap_or(0..0);
        let span = locator.span(offset + bytes.start..offset + bytes.end);
        match event {
            Event::Scalar {
                value,
                style,
                anchor_id,
                tag,
                ..
            } => {
                let plain = style.is_plain() && tag.is_none_or(|tag| tag.suffix() != "str");
                let value = match masked {
                    _ if plain
                        && (style.is_omitted()
                            || matches!(&*value, "" | "~" | "null" | "Null" | "NULL")) =>
                    {
                        Value::Null
                    }
                    Some(masked) => Value::Scalar {
                        text: super::template::restore(&value, masked, original, bytes),
                        plain,
                    },
                    None => Value::Scalar {
                        text: value.as_ref().into(),
                        plain,
                    },
                };
                tree.add(
                    Measured {
                        node: Node { span, value },
                        size: 1,
                        height: 1,
                    },
                    anchor_id,
                );
            }
            Event::Alias { anchor_id, .. } => tree.alias(anchor_id, span)?,
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                tree.open.push(Open {
                    span,
                    anchor: anchor_id,
                    first: tree.pending.len(),
                    size: 1,
                    height: 0,
                });
            }
            Event::SequenceEnd { .. } => tree.close(span, false),
            Event::MappingEnd { .. } => tree.close(span, true),
            Event::DocumentEnd { .. } => break,
            _ => {}
        }
    }
    tree.parsed.root = tree.pending.pop().unwrap_or_default();
    Ok(tree.parsed)
}

fn describe(error: &ScanError, text: &str, offset: usize, locator: &Locator) -> SyntaxError {
    let at = text.floor_char_boundary(
        error
            .marker()
            .byte_offset()
            .unwrap_or(0)
            .min(text.trim_end().len()),
    );
    let line = text[text[..at].rfind('\n').map_or(0, |end| end + 1)..]
        .lines()
        .next()
        .unwrap_or("");
    let message = match error.info() {
        _ if line.trim_start_matches(' ').starts_with('\t') => {
            "YAML cannot be indented with tabs".into()
        }
        info if info.contains("recursion") || info.contains("nesting") => too_deep(),
        info => format!("invalid YAML: {info}"),
    };
    SyntaxError::new(locator.span(offset + at..offset + at), message)
}

fn too_deep() -> String {
    format!("it nests deeper than the limit of {NESTING_LIMIT}")
}

/// A node with its size and height once aliases are expanded.
#[derive(Clone)]
struct Measured {
    node: Node,
    size: usize,
    height: usize,
}

struct Open {
    span: Span,
    anchor: usize,
    /// Where its children start in `pending`.
    first: usize,
    size: usize,
    height: usize,
}

#[derive(Default)]
struct Tree {
    parsed: Parsed,
    open: Vec<Open>,
    pending: Vec<Node>,
    anchors: FxHashMap<usize, Measured>,
    aliased: usize,
}

impl Tree {
    fn add(&mut self, measured: Measured, anchor: usize) {
        if anchor != 0 {
            self.anchors.insert(anchor, measured.clone());
        }
        if let Some(parent) = self.open.last_mut() {
            parent.size += measured.size;
            parent.height = parent.height.max(measured.height);
        }
        self.pending.push(measured.node);
    }

    fn alias(&mut self, anchor: usize, at: Span) -> Result<(), SyntaxError> {
        let target = self.anchors.get(&anchor).cloned();
        let target = target
            .ok_or_else(|| SyntaxError::new(at, "an alias refers to the node that holds it"))?;
        self.aliased += target.size;
        if self.aliased > ALIAS_LIMIT {
            return Err(SyntaxError::new(
                at,
                format!("its aliases expand past the limit of {ALIAS_LIMIT} nodes"),
            ));
        }
        if target.height + self.open.len() > NESTING_LIMIT {
            return Err(SyntaxError::new(at, too_deep()));
        }
        self.parsed.shared.extend([at, target.node.span]);
        self.add(target, 0);
        Ok(())
    }

    fn close(&mut self, end: Span, is_map: bool) {
        let Some(open) = self.open.pop() else { return };
        // A block collection has no closing mark, so it ends with its last child.
        let last = if end.start < end.end {
            end
        } else {
            self.pending.last().map_or(open.span, |last| last.span)
        };
        let value = if is_map {
            Value::Map(Arc::new(self.entries(open.first)))
        } else {
            Value::List(Arc::new(self.pending.split_off(open.first)))
        };
        let node = Node {
            span: open.span.to(last),
            value,
        };
        self.add(
            Measured {
                node,
                size: open.size,
                height: open.height + 1,
            },
            open.anchor,
        );
    }

    fn entries(&mut self, first: usize) -> Vec<Entry> {
        let mut children = self.pending.drain(first..);
        let (mut entries, mut merged) = (Vec::with_capacity(children.len() / 2), Vec::new());
        while let (Some(key), Some(value)) = (children.next(), children.next()) {
            match key.value {
                Value::Scalar { text, plain: true } if text == "<<" => {
                    let maps = if value.is_list() {
                        value.items()
                    } else {
                        std::slice::from_ref(&value)
                    };
                    merged.extend(maps.iter().flat_map(Node::entries).cloned());
                }
                Value::Scalar { text, .. } => entries.push(Entry {
                    key: Text::new(text, key.span),
                    value,
                }),
                _ => {}
            }
        }
        if merged.is_empty() && entries.len() <= 16 && !has_duplicate(&entries) {
            return entries;
        }
        let (own, mut index) = (entries.len(), FxHashMap::default());
        let mut unique: Vec<Entry> = Vec::with_capacity(own);
        for (position, entry) in entries.into_iter().chain(merged).enumerate() {
            let slot = *index.entry(entry.key.value.clone()).or_insert(unique.len());
            if slot == unique.len() {
                unique.push(entry);
            } else if position < own {
                self.parsed.duplicate_keys.push(entry.key.clone());
                unique[slot] = entry;
            }
        }
        unique
    }
}

fn has_duplicate(entries: &[Entry]) -> bool {
    entries
        .iter()
        .enumerate()
        .any(|(index, a)| entries[..index].iter().any(|b| a.key.value == b.key.value))
}
