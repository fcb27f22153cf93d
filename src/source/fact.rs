use std::borrow::Cow;
use std::fmt;

use super::Span;

pub type Phrase = Cow<'static, str>;

/// A value and where it came from.
#[derive(Clone, Debug, PartialEq)]
pub enum Fact<T> {
    /// Written at `at`. `via` holds the other places that it is derived from.
    Stated {
        value: T,
        at: Span,
        via: Vec<Label>,
    },
    /// Not written anywhere. `whose` names the owner of the default, `at` what selects that owner.
    Default {
        value: T,
        whose: Phrase,
        at: Option<Span>,
    },
    Unknown {
        why: Phrase,
        at: Option<Span>,
    },
}

impl<T> Fact<T> {
    pub fn stated(value: T, at: Span) -> Self {
        Self::Stated {
            value,
            at,
            via: Vec::new(),
        }
    }

    pub fn default_of(value: T, whose: impl Into<Phrase>, at: Option<Span>) -> Self {
        Self::Default {
            value,
            whose: whose.into(),
            at,
        }
    }

    pub fn unknown(why: impl Into<Phrase>, at: Option<Span>) -> Self {
        Self::Unknown {
            why: why.into(),
            at,
        }
    }

    pub fn get(&self) -> Option<&T> {
        match self {
            Self::Stated { value, .. } | Self::Default { value, .. } => Some(value),
            Self::Unknown { .. } => None,
        }
    }

    pub fn value(&self) -> Option<T>
    where
        T: Copy,
    {
        self.get().copied()
    }

    pub fn span(&self) -> Option<Span> {
        match self {
            Self::Stated { at, .. } => Some(*at),
            Self::Default { at, .. } | Self::Unknown { at, .. } => *at,
        }
    }

    pub fn stated_at(&self) -> Option<Span> {
        self.span().filter(|_| matches!(self, Self::Stated { .. }))
    }

    pub fn is_default(&self) -> bool {
        matches!(self, Self::Default { .. })
    }

    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Fact<U> {
        match self {
            Self::Stated { value, at, via } => Fact::Stated {
                value: convert(value),
                at,
                via,
            },
            Self::Default { value, whose, at } => Fact::Default {
                value: convert(value),
                whose,
                at,
            },
            Self::Unknown { why, at } => Fact::Unknown { why, at },
        }
    }

    /// Every line that contributes, the first one saying `what`.
    pub fn labels(&self, what: impl Into<Phrase>) -> Vec<Label> {
        let what = what.into();
        match self {
            Self::Stated { at, via, .. } => [Label::new(*at, what)]
                .into_iter()
                .chain(via.clone())
                .collect(),
            Self::Default { whose, at, .. } => at
                .map(|at| Label::new(at, format!("{what}: the default of {whose}")))
                .into_iter()
                .collect(),
            Self::Unknown { at, .. } => at.map(|at| Label::new(at, what)).into_iter().collect(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub span: Span,
    pub text: Phrase,
}

impl Label {
    pub fn new(span: Span, text: impl Into<Phrase>) -> Self {
        Self {
            span,
            text: text.into(),
        }
    }

    /// Makes a label that is never printed. It only shows where a finding belongs.
    pub fn hidden(span: Span) -> Self {
        Self::new(span, "")
    }

    pub fn is_hidden(&self) -> bool {
        self.text.is_empty()
    }
}

/// Something outside the files that could change what they say.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Doubt {
    /// A noun phrase, such as "a config server".
    pub what: Phrase,
    pub at: Span,
}

impl Doubt {
    pub fn new(what: impl Into<Phrase>, at: Span) -> Self {
        Self {
            what: what.into(),
            at,
        }
    }
}

/// Prints a duration as users write it: `30s`, `2.5s`, `30ms`.
pub struct Seconds(pub f64);

impl fmt::Display for Seconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let millis = (self.0 * 1000.0).round() + 0.0;
        if millis != 0.0 && millis.abs() < 1000.0 {
            write!(f, "{millis}ms")
        } else {
            write!(f, "{}s", millis / 1000.0)
        }
    }
}
