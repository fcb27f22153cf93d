//! The smallest part of a fix: new text for a range of bytes.

use std::collections::BTreeMap;

use crate::source::{FileId, Span, Store};

/// Why a fix cannot be made, in words that follow "Not fixed:".
pub(super) type Reason = &'static str;

/// New text for the bytes at `at`. With an empty span it is an insertion.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Edit {
    pub at: Span,
    pub text: String,
}

impl Edit {
    pub(super) fn replace(at: Span, text: impl Into<String>) -> Self {
        Self {
            at,
            text: text.into(),
        }
    }

    pub(super) fn insert_before(at: Span, text: impl Into<String>) -> Self {
        Self::replace(at.before(), text)
    }

    /// Deletes a line together with its line end. `line` is without one, and `text` is its file's.
    pub(super) fn delete_line(text: &str, line: Span) -> Self {
        let end = text.len().min(line.range().end + 1);
        Self::replace(Span::new(line.file, line.range().start..end), "")
    }

    /// Whether two different edits to one file cannot both be made, because they change the same
    /// bytes or insert the same key in the same place.
    pub(super) fn clashes_with(&self, other: &Self) -> bool {
        if self == other {
            return false;
        }

        let overlaps = self.at.start < other.at.end && other.at.start < self.at.end;
        let writes_same_key = self.first_key().is_some() && self.first_key() == other.first_key();
        overlaps || (self.at == other.at && writes_same_key)
    }

    /// The first YAML key in the new text, with its indentation.
    fn first_key(&self) -> Option<&str> {
        let (key, _) = self.text.split_once(':')?;
        Some(key)
    }
}

/// Makes edits to the store's files, and returns the text that each had before.
pub(super) fn apply_all(
    store: &mut Store,
    edits_by_file: &BTreeMap<FileId, Vec<Edit>>,
) -> BTreeMap<FileId, String> {
    let mut originals = BTreeMap::new();
    for (&file, edits) in edits_by_file {
        let original = store.text(file).to_owned();
        store.overlay(file, apply(&original, edits));
        originals.insert(file, original);
    }
    originals
}

/// Gives the store's files these texts back.
pub(super) fn restore(store: &mut Store, originals: BTreeMap<FileId, String>) {
    for (file, original) in originals {
        store.overlay(file, original);
    }
}

/// Makes edits to a text. Insertions at one place keep their order.
fn apply(text: &str, edits: &[Edit]) -> String {
    let mut in_order: Vec<&Edit> = edits.iter().collect();
    in_order.sort_by_key(|edit| (edit.at.start, edit.at.end));

    let mut result = String::with_capacity(text.len());
    let mut copied_up_to = 0;
    for edit in in_order {
        let replaced = edit.at.range();
        result.push_str(text.get(copied_up_to..replaced.start).unwrap_or(""));
        result.push_str(&edit.text);
        copied_up_to = copied_up_to.max(replaced.end);
    }
    result.push_str(text.get(copied_up_to..).unwrap_or(""));
    result
}
