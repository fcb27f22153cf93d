//! The edits that a fix is made of.

use super::Span;

/// An edit, described by what it means. The fixer turns it into bytes that fit the file's style.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Change {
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
}

/// The value of a new YAML entry.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Literal {
    Number(u64),
    Strings(Vec<String>),
}

impl Change {
    pub fn replace(at: Span, text: impl Into<String>) -> Self {
        Self::Replace {
            at,
            text: text.into(),
        }
    }

    pub fn set(at: Span, value: impl Into<String>) -> Self {
        Self::Set {
            at,
            value: value.into(),
        }
    }

    /// Returns every place that the change refers to.
    pub fn spans(&self) -> Vec<Span> {
        let mut copy = self.clone();
        copy.spans_mut().into_iter().map(|at| *at).collect()
    }

    /// Returns every place that the change refers to, so that a caller can relocate it.
    pub fn spans_mut(&mut self) -> Vec<&mut Span> {
        match self {
            Self::Replace { at, .. } | Self::Prefix { at, .. } | Self::Set { at, .. } => vec![at],
            Self::Add { beside: at, .. }
            | Self::AddSetting { near: at, .. }
            | Self::RemoveSetting { key: at, .. } => vec![at],
            Self::Swap { key, value, .. } => vec![key, value],
            Self::Move {
                key, value, beside, ..
            } => vec![key, value, beside],
        }
    }
}
