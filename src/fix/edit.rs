//! A change as byte ranges of the user's file.

use super::{setting, yaml};
use crate::source::{Change, Locator, Span, Store};
use crate::syntax;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub at: Span,
    pub text: String,
}

impl Edit {
    pub(super) fn new(at: Span, text: impl Into<String>) -> Self {
        Self {
            at,
            text: text.into(),
        }
    }

    /// Whether both change the same bytes, or put the same key in one place.
    pub(super) fn clashes(&self, other: &Self) -> bool {
        let same_key = || {
            self.text
                .split_once(':')
                .zip(other.text.split_once(':'))
                .is_some_and(|(a, b)| a.0 == b.0)
        };
        (self.at.start < other.at.end && other.at.start < self.at.end)
            || (self.at == other.at && same_key())
    }
}

pub(super) fn edits(store: &Store, change: &Change) -> Result<Vec<Edit>, &'static str> {
    change
        .clone()
        .spans_mut()
        .into_iter()
        .try_for_each(|at| check_editable(store, *at))?;
    match change {
        Change::Replace { at, .. }
            if store.slice(*at).contains("\n") && store.slice(*at).contains('#') =>
        {
            Err("a comment lies inside it")
        }
        Change::Replace { at, text } => Ok(vec![Edit::new(*at, text)]),
        Change::Prefix { at, text } => Ok(vec![Edit::new(at.before(), *text)]),
        Change::Set { at, value } => set(store, *at, value),
        Change::Add {
            beside,
            path,
            value,
        } => Ok(vec![yaml::add(store, *beside, path, value)]),
        Change::Swap {
            key,
            value,
            path,
            with,
        } => yaml::swap(store, *key, *value, path, with),
        Change::Move {
            key,
            value,
            as_key,
            beside,
            inside,
        } => yaml::relocate(store, key.to(*value), as_key, *beside, *inside),
        Change::AddSetting { near, key, value } => setting::add(store, *near, key, value),
        Change::RemoveSetting { key, successor } => setting::remove(store, *key, successor),
    }
}

fn check_editable(store: &Store, at: Span) -> Result<(), &'static str> {
    let text = store.text(at.file);
    if !store.is_on_disk(at.file) {
        return Err("it is not in a file of the repository");
    }
    if text.contains(char::REPLACEMENT_CHARACTER) {
        return Err(
            "the file is not valid UTF-8 or UTF-16, so writing it back would change other bytes",
        );
    }
    let has = |byte| memchr::memchr(byte, text.as_bytes()).is_some();
    if !store.is_yaml(at.file) || !has(b'*') || !has(b'&') {
        return Ok(());
    }
    let document = syntax::yaml::documents(text)
        .into_iter()
        .find(|range| range.contains(&(at.start as usize)));
    let parsed = document
        .and_then(|range| syntax::yaml::parse(text, range, None, &Locator::file(at.file)).ok());
    match parsed.is_some_and(|parsed| parsed.shared.iter().any(|shared| shared.contains(at))) {
        true => Err("it lies in a YAML anchor that other places share"),
        false => Ok(()),
    }
}

fn set(store: &Store, at: Span, value: &str) -> Result<Vec<Edit>, &'static str> {
    let old = store.slice(at);
    if old.contains(['$', '=', '{', '@', '\n']) {
        return Err(
            "the value is a placeholder or part of an option, so it has to be changed by hand",
        );
    }
    let quote = ["\"", "'"]
        .into_iter()
        .find(|quote| old.len() > 1 && old.starts_with(quote) && old.ends_with(quote))
        .unwrap_or("");
    Ok(vec![Edit::new(at, [quote, value, quote].concat())])
}

/// Insertions at one place keep their order.
pub(super) fn apply(text: &str, edits: &[Edit]) -> String {
    let mut edits: Vec<&Edit> = edits.iter().collect();
    edits.sort_by_key(|edit| (edit.at.start, edit.at.end));
    let (mut result, mut done) = (String::with_capacity(text.len() + 256), 0);
    for edit in edits {
        result.extend([
            text.get(done..edit.at.range().start).unwrap_or(""),
            &edit.text,
        ]);
        done = done.max(edit.at.range().end);
    }
    result + text.get(done..).unwrap_or("")
}
