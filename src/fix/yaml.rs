//! Adds, replaces and moves the entries of YAML and JSON mappings.
//!
//! All of it works on lines and indentation, because a chart's template cannot be parsed.

use super::edit::{Edit, Reason};
use super::style::{Style, indent};
use crate::source::{Literal, Span, Store, ValueSlot};

const COMPOSED: Reason = "it is put together from several places";

/// A value that starts with one of these may go on below: a comment, a block scalar, an anchor or
/// a flow collection.
const SIGNS_OF_A_LONGER_VALUE: [char; 6] = ['#', '|', '>', '&', '[', '{'];

/// Adds an entry, nested along `path`, to the mapping that holds the key `neighbour`.
pub(super) fn add(store: &Store, neighbour: Span, path: &[&str], value: &Literal) -> Edit {
    let style = Style::around(store, neighbour);
    insert_beside(store, neighbour, &style, &style.entry(path, value))
}

/// Replaces the entry that runs from `key` to the end of `value`. Comments inside the old entry
/// are kept, above the new one.
pub(super) fn swap(
    store: &Store,
    key: Span,
    value: Span,
    path: &[&str],
    with: &Literal,
) -> Result<Edit, Reason> {
    // A value that does not follow its key comes from an alias or from another file.
    let entry = key.to(value);
    let old = store.slice(entry);
    // An entry with a template action in it takes a part of its text from elsewhere too.
    if entry == key || old.contains("{{") {
        return Err(COMPOSED);
    }

    let style = Style::around(store, key);
    let mut new = String::new();
    if !style.is_flow {
        let margin = " ".repeat(style.column());
        for comment in old.lines().filter_map(comment_in) {
            new.push_str(&format!("{comment}\n{margin}"));
        }
    }
    new.push_str(&style.entry(path, with));
    Ok(Edit::replace(entry, new))
}

/// Writes a value of a chart that is empty or missing, with `value` nested in it along `path`.
pub(super) fn fill(
    store: &Store,
    slot: &ValueSlot,
    path: &[&str],
    value: &Literal,
) -> Result<Edit, Reason> {
    let mut keys: Vec<&str> = slot.path.iter().map(String::as_str).collect();
    keys.extend(path);

    match slot.replaces {
        Some(empty) => swap(store, slot.key, empty, &keys, value),
        None => Ok(add(store, slot.key, &keys, value)),
    }
}

/// Moves an entry to the mapping that holds the key `neighbour`, and renames it to `new_key`. With
/// `new_parent`, it is nested under a new key of that name.
pub(super) fn move_entry(
    store: &Store,
    entry: Span,
    new_key: &str,
    neighbour: Span,
    new_parent: Option<&str>,
) -> Result<Vec<Edit>, Reason> {
    if entry.file != neighbour.file {
        return Err("it would move into a file that other variants may share");
    }
    let source = Style::around(store, entry);
    let destination = Style::around(store, neighbour);
    if source.is_flow || destination.is_flow || !source.key_starts_line() {
        return Err("it does not stand on lines of its own");
    }

    let last_line = line_around(store, store.trimmed(entry).after());
    let written = store.slice(entry.to(last_line));
    let (_old_key, value) = written.split_once(':').ok_or(COMPOSED)?;

    let mut moved = String::new();
    let mut column = destination.column();
    if let Some(parent) = new_parent {
        column += destination.indent_step;
        moved = format!("{parent}:\n{}", " ".repeat(column));
    }
    let value = reindent(value, source.column(), column);
    moved.push_str(&format!("{new_key}:{value}"));

    let old_lines = line_around(store, entry).to(last_line);
    Ok(vec![
        Edit::delete_line(store.text(entry.file), old_lines),
        insert_beside(store, neighbour, &destination, &moved),
    ])
}

/// Shifts all lines of a value but the first, for a key that moves from one column to another.
fn reindent(value: &str, old_column: usize, new_column: usize) -> String {
    let mut lines = value.lines();
    let mut shifted = lines.next().unwrap_or("").to_owned();

    for line in lines {
        shifted.push('\n');
        if !line.trim().is_empty() {
            let column = (indent(line) + new_column).saturating_sub(old_column);
            shifted.push_str(&" ".repeat(column));
            shifted.push_str(line.trim_start_matches(' '));
        }
    }
    shifted
}

/// Inserts an entry after its neighbour if that plainly ends on its line, and else before it.
fn insert_beside(store: &Store, neighbour: Span, style: &Style, entry: &str) -> Edit {
    if style.is_flow {
        let separator = if style.key_starts_line() {
            format!(",\n{}", style.before_key)
        } else {
            ", ".to_owned()
        };
        return Edit::insert_before(neighbour, format!("{entry}{separator}"));
    }

    let margin = " ".repeat(style.column());
    if ends_on_its_line(store, neighbour, style.column()) {
        let line_end = line_around(store, neighbour).after();
        Edit::replace(line_end, format!("\n{margin}{entry}"))
    } else if style.key_starts_line() {
        let first_line = first_line_with_comments(store, neighbour, &margin);
        Edit::insert_before(first_line, format!("{margin}{entry}\n"))
    } else {
        // The neighbour follows a list's dash, and the new entry takes that place.
        Edit::insert_before(neighbour, format!("{entry}\n{margin}"))
    }
}

/// Whether the value of the key at `column` is a scalar that ends on the key's line.
fn ends_on_its_line(store: &Store, key: Span, column: usize) -> bool {
    let after_key = store.text(key.file).get(key.range().end..).unwrap_or("");
    let mut lines = after_key.lines();

    let value = lines.next().unwrap_or("").trim_start_matches([':', ' ']);
    if value.is_empty() || value.starts_with(SIGNS_OF_A_LONGER_VALUE) {
        return false;
    }

    let next_line = lines.find(|line| !line.trim().is_empty());
    next_line.is_none_or(|line| indent(line) <= column)
}

/// The line of a key, or the first of the comment lines right above it, which belong to it.
fn first_line_with_comments(store: &Store, key: Span, margin: &str) -> Span {
    let comment_start = format!("{margin}#");

    let mut first = line_around(store, key);
    for number in (1..store.line_of(key)).rev() {
        let above = store.line(key.file, number);
        if !store.slice(above).starts_with(&comment_start) {
            break;
        }
        first = above;
    }
    first
}

/// The line on which a span starts, without its line end.
pub(super) fn line_around(store: &Store, at: Span) -> Span {
    store.line(at.file, store.line_of(at))
}

/// The comment that a line is or ends with, from its `#` on.
fn comment_in(line: &str) -> Option<&str> {
    let line = line.trim();
    if line.starts_with('#') {
        return Some(line);
    }
    let space_before = line.find(" # ")?;
    line.get(space_before + 1..)
}
