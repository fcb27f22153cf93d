//! Builds and combines the YAML trees that Applications are made of.

use std::sync::Arc;

use crate::source::{Span, Text, UNKNOWN};
use crate::syntax::yaml::{Entry, Node, Value};

/// A mapping with no entries.
pub(super) fn empty_map(span: Span) -> Node {
    Node {
        span,
        value: Value::Map(Arc::default()),
    }
}

/// A string that stands for what is written at `span`.
pub(super) fn string(text: &str, span: Span) -> Node {
    Node::string(&Text::new(text, span))
}

/// A scalar that reads as a number or a boolean if it spells one.
pub(super) fn unquoted(text: &str, span: Span) -> Node {
    let value = Value::Scalar {
        text: text.into(),
        plain: true,
    };
    Node { span, value }
}

/// Sets a key of a mapping, and locates the key at its value.
pub(super) fn put(map: &mut Node, key: &str, value: Node) {
    let key = Text::new(key, value.span);
    map.set(Entry { key, value });
}

/// The text of a field that is set. To Argo CD, an empty string is a field that is not.
pub(super) fn stated(node: &Node) -> Option<Text> {
    node.text().filter(|text| !text.is_empty())
}

/// Whether a field holds nothing but zero values, in which case Argo CD takes it as left out.
pub(super) fn is_zero(node: &Node) -> bool {
    match &node.value {
        Value::Null => true,
        Value::Scalar { text, .. } => text.is_empty() || node.boolean() == Some(false),
        Value::List(items) => items.is_empty(),
        Value::Map(entries) => entries.iter().all(|entry| is_zero(&entry.value)),
    }
}

/// Applies a JSON merge patch: mappings merge, a null removes its key, and all else replaces.
pub(super) fn merge_patch(target: &mut Node, patch: &Node) {
    if !patch.is_map() || !target.is_map() {
        *target = patch.clone();
        return;
    }

    for Entry { key, value } in patch.entries() {
        if value.is_null() {
            target.remove(key);
        } else {
            merge_patch(target.slot(key, key.span), value);
        }
    }
}

/// Rewrites each scalar in a tree. Those for which `rewrite` gives `None` stay as they are.
pub(super) fn rewrite_scalars(node: &mut Node, rewrite: &impl Fn(&str) -> Option<String>) {
    match &mut node.value {
        Value::Null => {}
        Value::Scalar { text, .. } => {
            if let Some(rewritten) = rewrite(text) {
                *text = rewritten.into();
            }
        }
        Value::List(items) => {
            for item in Arc::make_mut(items) {
                rewrite_scalars(item, rewrite);
            }
        }
        Value::Map(entries) => {
            for entry in Arc::make_mut(entries) {
                rewrite_scalars(&mut entry.value, rewrite);
            }
        }
    }
}

/// The place of the first key or scalar in a tree that the files do not show in full.
pub(super) fn first_unknown(node: &Node) -> Option<Span> {
    match &node.value {
        Value::Null => None,
        Value::Scalar { text, .. } if text.contains(UNKNOWN) => Some(node.span),
        Value::Scalar { .. } => None,
        Value::List(items) => items.iter().find_map(first_unknown),
        Value::Map(entries) => entries.iter().find_map(|entry| {
            if entry.key.is_known() {
                first_unknown(&entry.value)
            } else {
                Some(entry.key.span)
            }
        }),
    }
}
