//! Adds and removes dotted keys, such as `server.shutdown`, in an app's YAML or properties config.
//!
//! The config may be a file of its own, or a block scalar in a ConfigMap.

use std::ops::Range;

use super::edit::{Edit, Reason};
use super::style::{block_entry, indent, indent_step};
use super::yaml::line_around;
use crate::source::{FileId, Span, Store};
use crate::syntax::yaml::outline::{Line, outline, upward};

const NO_PLACE: Reason = "its config file has no place for it";
const SHARED_LINE: Reason = "it does not stand on a line of its own";

/// Adds a setting to the config that holds the key `near`.
pub(super) fn add(store: &Store, near: Span, key: &str, value: &str) -> Result<Edit, Reason> {
    let config = Config::around(store, near).ok_or(NO_PLACE)?;
    if config.is_properties() {
        config.add_property(key, value)
    } else {
        config.add_yaml(key, value)
    }
}

/// Removes a setting that stands on one line, and the parents that it leaves empty. Parents of
/// the setting `successor` stay, since that is about to be added under them.
pub(super) fn remove(store: &Store, key: Span, successor: &str) -> Result<Vec<Edit>, Reason> {
    let config = Config::around(store, key).ok_or(SHARED_LINE)?;
    let line = config.lines.get(config.known_line).ok_or(SHARED_LINE)?;

    let starts_line = line.range.start == key.range().start;
    let has_children = config.children(Some(config.known_line)).next().is_some();
    // One whole line is deleted, so it must hold this setting alone, and all of it.
    if !starts_line || has_children {
        return Err(SHARED_LINE);
    }

    let mut removed = vec![config.known_line];
    for parent in upward(&config.lines, line.parent) {
        let has_other_children = config.children(Some(parent)).count() != 1;
        if has_other_children || successor.starts_with(&config.dotted_prefix(parent)) {
            break;
        }
        removed.push(parent);
    }

    let text = store.text(key.file);
    let lines = removed.into_iter().filter_map(|index| config.span(index));
    Ok(lines.map(|line| Edit::delete_line(text, line)).collect())
}

/// One document of an app's config. Lines are known by their index in `lines`.
struct Config<'a> {
    store: &'a Store,
    file: FileId,
    /// The outline of the whole file.
    lines: Vec<Line<'a>>,
    /// The lines between the `---` marks that set the document apart.
    document: Range<usize>,
    /// The line of the key by which the document was found.
    known_line: usize,
    /// The line that opens the block scalar, if the config is embedded in one.
    block_scalar: Option<usize>,
}

impl<'a> Config<'a> {
    /// Finds the document that holds a key.
    fn around(store: &'a Store, key: Span) -> Option<Self> {
        let lines = outline(store.text(key.file));
        let known_line = lines
            .iter()
            .position(|line| line.range.contains(&key.range().start))?;

        let block_scalar = upward(&lines, lines.get(known_line)?.parent)
            .find(|&parent| lines.get(parent).is_some_and(opens_block_scalar));

        let (above, from_key) = lines.split_at_checked(known_line)?;
        let mark_above = above.iter().rposition(is_document_mark);
        let lines_to_mark = from_key.iter().position(is_document_mark);
        let start = mark_above.map_or(0, |mark| mark + 1);
        let end = known_line + lines_to_mark.unwrap_or(from_key.len());

        Some(Self {
            store,
            file: key.file,
            lines,
            document: start..end,
            known_line,
            block_scalar,
        })
    }

    fn is_properties(&self) -> bool {
        // In a ConfigMap, the key of the block scalar is the name of the file that it becomes.
        let name = match self.block_scalar {
            Some(index) => self.key(index),
            None => self.store.name(self.file),
        };
        name.ends_with(".properties")
    }

    /// Writes `key=value` above the known line, spaced as that is.
    fn add_property(&self, key: &str, value: &str) -> Result<Edit, Reason> {
        let at = self.span(self.known_line).ok_or(NO_PLACE)?;
        let neighbour = self.store.slice(at);

        let margin = " ".repeat(indent(neighbour));
        let separator = if neighbour.contains(" = ") {
            " = "
        } else {
            "="
        };
        let line = format!("{margin}{key}{separator}{value}\n");
        Ok(Edit::insert_before(at, line))
    }

    /// Writes a setting as the first entry of the deepest of its parents that exists.
    fn add_yaml(&self, key: &str, value: &str) -> Result<Edit, Reason> {
        // In a manifest, config outside a block scalar is a quoted string or an env variable.
        let text = self.store.text(self.file);
        let is_loose_in_manifest = self.block_scalar.is_none() && text.contains("apiVersion");
        if self.key(self.known_line).is_empty() || is_loose_in_manifest {
            return Err("its config is not written as a block of its own");
        }

        let mut parent = self.block_scalar;
        let mut missing = key;
        while let Some((child, below_child)) = self.child_on_the_way(parent, missing) {
            let first_entry = self.children(Some(child)).next();
            if first_entry.is_none_or(|entry| self.key(entry).is_empty()) {
                return Err("a key above it has a value of its own");
            }
            parent = Some(child);
            missing = below_child;
        }

        let sibling = self.children(parent).next().ok_or(NO_PLACE)?;
        // The new key is dotted if its neighbour is, and nested otherwise, to match the file.
        let path: Vec<&str> = if self.key(sibling).contains('.') {
            vec![missing]
        } else {
            missing.split('.').collect()
        };

        let at = self.span(sibling).ok_or(NO_PLACE)?;
        let column = indent(self.store.slice(at));
        let entry = block_entry(&path, value, column, indent_step(text));
        let margin = " ".repeat(column);
        Ok(Edit::insert_before(at, format!("{margin}{entry}\n")))
    }

    /// The child of `parent` whose key starts a dotted key, and the rest of that dotted key.
    fn child_on_the_way<'k>(
        &self,
        parent: Option<usize>,
        dotted: &'k str,
    ) -> Option<(usize, &'k str)> {
        self.children(parent).find_map(|child| {
            let rest = dotted.strip_prefix(self.key(child))?.strip_prefix('.')?;
            Some((child, rest))
        })
    }

    /// The document's lines directly under a line, or with `None` those at the top of the file.
    fn children(&self, parent: Option<usize>) -> impl Iterator<Item = usize> {
        self.document.clone().filter(move |&index| {
            let line = self.lines.get(index);
            line.is_some_and(|line| line.parent == parent)
        })
    }

    /// What the dotted keys of all settings under a line start with, such as `spring.lifecycle.`.
    fn dotted_prefix(&self, index: usize) -> String {
        let mut prefix = String::new();
        for outer in upward(&self.lines, Some(index)) {
            if Some(outer) == self.block_scalar {
                break;
            }
            prefix = format!("{}.{prefix}", self.key(outer));
        }
        prefix
    }

    /// The key of a line, which is empty if it has none.
    fn key(&self, index: usize) -> &'a str {
        self.lines.get(index).map_or("", |line| line.key)
    }

    /// The place of a whole line, with its indentation.
    fn span(&self, index: usize) -> Option<Span> {
        let visible = Span::new(self.file, self.lines.get(index)?.range.clone());
        Some(line_around(self.store, visible))
    }
}

fn opens_block_scalar(line: &Line) -> bool {
    line.value.starts_with('|')
}

fn is_document_mark(line: &Line) -> bool {
    line.value == "---"
}
