//! The edits that a fix is made of.

use super::Span;

/// An edit, described by what it means. The fixer turns it into bytes that fit the file's style.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Change {
    /// Replaces the bytes at `at` with exactly `text`.
    Replace { at: Span, text: String },
    /// Inserts `text` before the bytes at `at`.
    Prefix { at: Span, text: &'static str },
    /// Gives a scalar a new value, and keeps the quotes that it has.
    Set { at: Span, value: String },
    /// Adds a YAML entry, nested along `path`, to the mapping that holds the key `beside`.
    Add {
        beside: Span,
        path: Vec<&'static str>,
        value: Literal,
    },
    /// Replaces the YAML entry that runs from `key` to the end of `value` with another, nested
    /// along `path`.
    Swap {
        key: Span,
        value: Span,
        path: Vec<&'static str>,
        with: Literal,
    },
    /// Moves a YAML entry to the mapping that holds the key `beside`, and renames it to `as_key`.
    /// If `inside` is given, the entry is nested under a new key of that name.
    Move {
        key: Span,
        value: Span,
        as_key: &'static str,
        beside: Span,
        inside: Option<&'static str>,
    },
    /// Adds a dotted key to the config document that holds the key `near`.
    AddSetting {
        near: Span,
        key: &'static str,
        value: String,
    },
    /// Removes a config entry that stands on one line. Parents that it leaves empty go too, unless
    /// the key `successor`, which replaces it, will be added under them.
    RemoveSetting { key: Span, successor: &'static str },
    /// Fills in a value that a chart offers. The new `value` is nested in it along `path`.
    Fill {
        slot: ValueSlot,
        path: Vec<&'static str>,
        value: Literal,
    },
}

/// The place at which to write a chart's value that is now empty or missing.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ValueSlot {
    /// The key of the empty entry, or else of a neighbour for the new one.
    pub key: Span,
    /// What follows the key of the empty entry. It is `None` if the entry has to be added.
    pub replaces: Option<Span>,
    /// The keys to write there, the outermost first.
    pub path: Vec<String>,
}

impl ValueSlot {
    /// The field that filling it alters, if the values are inside an object such as a HelmRelease.
    pub(crate) fn aim(&self) -> Aim {
        Aim::beside(self.key, self.path.first().map_or("", String::as_str))
    }
}

/// A field of an object that a change is meant for, given by a place where it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Aim {
    /// A place in a key or in a scalar.
    pub at: Span,
    /// If set, the field is not the one at that place, but this key in the same mapping.
    pub sibling: Option<String>,
}

impl Aim {
    pub(crate) fn at(at: Span) -> Self {
        Self { at, sibling: None }
    }

    pub(crate) fn beside(at: Span, key: &str) -> Self {
        let sibling = Some(key.to_owned());
        Self { at, sibling }
    }
}

/// The value of a new YAML entry.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Literal {
    Number(u64),
    Strings(Vec<String>),
}

impl Change {
    pub(crate) fn replace(at: Span, text: impl Into<String>) -> Self {
        Self::Replace {
            at,
            text: text.into(),
        }
    }

    pub(crate) fn set(at: Span, value: impl Into<String>) -> Self {
        Self::Set {
            at,
            value: value.into(),
        }
    }

    /// Returns the fields that the change is meant to alter.
    pub(crate) fn aims(&self) -> Vec<Aim> {
        let first_key = |path: &[&'static str]| path.first().copied().unwrap_or("");
        match self {
            Self::Replace { at, .. }
            | Self::Prefix { at, .. }
            | Self::AddSetting { near: at, .. }
            | Self::RemoveSetting { key: at, .. } => vec![Aim::at(*at)],
            // The scalar may be a key, which is then renamed.
            Self::Set { at, value } => vec![Aim::at(*at), Aim::beside(*at, value)],
            Self::Add { beside, path, .. } => vec![Aim::beside(*beside, first_key(path))],
            Self::Swap { key, path, .. } => vec![Aim::at(*key), Aim::beside(*key, first_key(path))],
            Self::Move {
                key,
                as_key,
                beside,
                inside,
                ..
            } => vec![
                Aim::at(*key),
                Aim::beside(*beside, inside.unwrap_or(as_key)),
            ],
            Self::Fill { slot, .. } => vec![slot.aim()],
        }
    }

    /// Returns every place that the change refers to. The one exception is the `replaces` of a
    /// slot, for which its `key` stands.
    pub(crate) fn spans(&self) -> Vec<Span> {
        let mut copy = self.clone();
        copy.spans_mut().into_iter().map(|at| *at).collect()
    }

    /// Returns every place that the change refers to, so that a caller can relocate it.
    pub(crate) fn spans_mut(&mut self) -> Vec<&mut Span> {
        match self {
            Self::Replace { at, .. } | Self::Prefix { at, .. } | Self::Set { at, .. } => vec![at],
            Self::Add { beside: at, .. }
            | Self::AddSetting { near: at, .. }
            | Self::RemoveSetting { key: at, .. } => vec![at],
            Self::Swap { key, value, .. } => vec![key, value],
            Self::Move {
                key, value, beside, ..
            } => vec![key, value, beside],
            Self::Fill { slot, .. } => vec![&mut slot.key],
        }
    }
}
