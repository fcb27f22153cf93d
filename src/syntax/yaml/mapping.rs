//! Pairs the keys and values of a mapping, and settles its merge keys (`<<`) and duplicate keys.

use compact_str::CompactString;
use rustc_hash::FxHashMap;

use super::node::{Entry, Node, Value};
use crate::source::Text;

/// Up to this many keys are checked for duplicates by comparing each pair, which unlike a hash map
/// allocates nothing. Nearly all mappings are that small.
const SMALL_MAPPING: usize = 16;

/// Returns the entries of a mapping whose keys and values alternate in `children`, with each key
/// once. A key that is written again is added to `duplicate_keys`.
pub(super) fn entries(
    mut children: impl ExactSizeIterator<Item = Node>,
    duplicate_keys: &mut Vec<Text>,
) -> Vec<Entry> {
    let mut written = Vec::with_capacity(children.len() / 2);
    let mut merged = Vec::new();

    while let Some(key) = children.next()
        && let Some(value) = children.next()
    {
        match key.value {
            Value::Scalar { text, plain: true } if text == "<<" => {
                let mappings = merged_mappings(&value);
                merged.extend(mappings.iter().flat_map(Node::entries).cloned());
            }
            Value::Scalar { text, .. } => written.push(Entry {
                key: Text::new(text, key.span),
                value,
            }),
            // YAML allows other keys, but none of the formats that are read here has any.
            Value::Null | Value::List(_) | Value::Map(_) => {}
        }
    }

    if merged.is_empty() && written.len() <= SMALL_MAPPING && !has_duplicate_key(&written) {
        return written;
    }
    keep_one_per_key(written, merged, duplicate_keys)
}

/// Returns the mappings that the value of a merge key names: `*base`, or `[*first, *second]`.
fn merged_mappings(value: &Node) -> &[Node] {
    match &value.value {
        Value::List(mappings) => mappings,
        _ => std::slice::from_ref(value),
    }
}

fn has_duplicate_key(entries: &[Entry]) -> bool {
    entries.iter().enumerate().any(|(index, entry)| {
        let mut earlier = entries[..index].iter();
        earlier.any(|earlier| earlier.key.value == entry.key.value)
    })
}

/// Keeps the last written entry for each key, at the position of the first. A merged entry counts
/// only if its key is neither written nor merged before it.
fn keep_one_per_key(
    written: Vec<Entry>,
    merged: Vec<Entry>,
    duplicate_keys: &mut Vec<Text>,
) -> Vec<Entry> {
    let mut unique: Vec<Entry> = Vec::with_capacity(written.len());
    let mut index_of_key: FxHashMap<CompactString, usize> = FxHashMap::default();

    for entry in written {
        let key = entry.key.value.clone();
        let index = *index_of_key.entry(key).or_insert(unique.len());
        match unique.get_mut(index) {
            Some(earlier) => {
                duplicate_keys.push(entry.key.clone());
                *earlier = entry;
            }
            None => unique.push(entry),
        }
    }

    for entry in merged {
        if !index_of_key.contains_key(&entry.key.value) {
            index_of_key.insert(entry.key.value.clone(), unique.len());
            unique.push(entry);
        }
    }
    unique
}
