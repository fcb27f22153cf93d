use super::Span;

/// An edit, said in terms of the file's meaning. The fixer turns it into bytes that fit the file's style.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    /// These very bytes.
    Replace { at: Span, text: String },
    /// Put before these bytes.
    Prefix { at: Span, text: &'static str },
    /// A scalar, keeping the quotes that it has.
    Set { at: Span, value: String },
    /// A YAML entry, nested along `path`, in the mapping that holds the key `beside`.
    Add {
        beside: Span,
        path: Vec<&'static str>,
        value: Literal,
    },
    /// The YAML entry from `key` to the end of `value` gives way to another.
    Swap {
        key: Span,
        value: Span,
        path: Vec<&'static str>,
        with: Literal,
    },
    /// The YAML entry goes to the mapping that holds `beside`, under the name `as_key`, inside a new key if one is given.
    Move {
        key: Span,
        value: Span,
        as_key: &'static str,
        beside: Span,
        inside: Option<&'static str>,
    },
    /// A dotted key, in the config document that holds the key `near`.
    AddSetting {
        near: Span,
        key: &'static str,
        value: String,
    },
    /// A config entry on one line, and the parents that it leaves empty, unless its `successor` goes under them.
    RemoveSetting { key: Span, successor: &'static str },
}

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
