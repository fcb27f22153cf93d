//! Turns a change, which says what is meant, into edits of the user's file.

use super::edit::{Edit, Reason};
use super::{editable, setting, yaml};
use crate::source::{Change, Span, Store};

/// A value with one of these is a `${placeholder}`, an `@maven.property@`, part of an
/// `--option=value`, a template action, or longer than a line.
const SIGNS_OF_A_COMPOSED_VALUE: [char; 5] = ['$', '@', '=', '{', '\n'];

/// The edits that make a change, or the reason why it cannot be made in these files.
pub(super) fn edits(store: &Store, change: &Change) -> Result<Vec<Edit>, Reason> {
    for at in change.spans() {
        editable::check(store, at)?;
    }

    let edit = match change {
        Change::Replace { at, text } => replace(store, *at, text)?,
        Change::Prefix { at, text } => Edit::insert_before(*at, *text),
        Change::Set { at, value } => set(store, *at, value)?,
        Change::Add {
            beside,
            path,
            value,
        } => yaml::add(store, *beside, path, value),
        Change::Swap {
            key,
            value,
            path,
            with,
        } => yaml::swap(store, *key, *value, path, with)?,
        Change::Move {
            key,
            value,
            as_key,
            beside,
            inside,
        } => return yaml::move_entry(store, key.to(*value), as_key, *beside, *inside),
        Change::Fill { slot, path, value } => yaml::fill(store, slot, path, value)?,
        Change::AddSetting { near, key, value } => setting::add(store, *near, key, value)?,
        Change::RemoveSetting { key, successor } => return setting::remove(store, *key, successor),
    };
    Ok(vec![edit])
}

/// Replaces bytes, unless a comment of the user's could be lost with them.
fn replace(store: &Store, at: Span, text: &str) -> Result<Edit, Reason> {
    let old = store.slice(at);
    if old.contains('\n') && old.contains('#') {
        return Err("a comment lies inside it");
    }
    Ok(Edit::replace(at, text))
}

/// Gives a plain scalar a new value, in the quotes that it has.
fn set(store: &Store, at: Span, value: &str) -> Result<Edit, Reason> {
    let old = store.slice(at);
    if old.contains(SIGNS_OF_A_COMPOSED_VALUE) {
        return Err(
            "the value is a placeholder or part of an option, so it has to be changed by hand",
        );
    }

    let quote = quote_around(old).unwrap_or("");
    Ok(Edit::replace(at, format!("{quote}{value}{quote}")))
}

fn quote_around(scalar: &str) -> Option<&'static str> {
    ["\"", "'"].into_iter().find(|quote| {
        let after_opening = scalar.strip_prefix(quote);
        after_opening.is_some_and(|rest| rest.ends_with(quote))
    })
}
