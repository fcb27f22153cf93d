//! A value as the app gets it, and the lines that it comes from.

use super::layer::LayerKind;
use crate::source::{Doubt, Fact, Label, Phrase, Text, UNKNOWN};

/// A property's value with its placeholders filled in.
#[derive(Clone)]
pub(crate) struct Setting {
    /// The key as it is written.
    pub key: Text,
    pub value: Text,
    pub kind: LayerKind,
    /// Where the values of its placeholders are written.
    pub via: Vec<Label>,
    /// The name in a placeholder that surely nothing fills in.
    pub unresolved: Option<String>,
    /// Why the files do not show the value, if they do not.
    pub unknown: Option<Phrase>,
}

impl Setting {
    pub(super) fn new(key: Text, value: Text, kind: LayerKind) -> Self {
        Self {
            key,
            value,
            kind,
            via: Vec::new(),
            unresolved: None,
            unknown: None,
        }
    }

    /// Gives up the value, because it holds only if something unseen lets it.
    pub(super) fn in_doubt(self, doubt: &Doubt) -> Self {
        Self {
            value: Text::new(UNKNOWN.to_string(), self.value.span),
            unknown: Some(format!("it depends on {}", doubt.what).into()),
            unresolved: None,
            ..self
        }
    }

    pub(crate) fn is_known(&self) -> bool {
        self.unknown.is_none()
    }

    /// Parses the value. One that `parse` refuses gives an unknown fact.
    pub(crate) fn into_fact<T>(self, parse: impl Fn(&str) -> Option<T>) -> Fact<T> {
        let at = self.value.span;
        if let Some(why) = self.unknown {
            return Fact::unknown(why, Some(at));
        }

        match parse(&self.value) {
            Some(value) => Fact::Stated {
                value,
                at,
                via: self.via,
            },
            None => Fact::unknown("its value is not valid", Some(at)),
        }
    }

    /// Labels the value with `what`, and then each line that fills in a part of it.
    pub(crate) fn labels(&self, what: impl Into<Phrase>) -> Vec<Label> {
        let mut labels = vec![Label::new(self.value.span, what)];
        labels.extend_from_slice(&self.via);
        labels
    }
}

/// A setting that holds several values.
pub(crate) struct List {
    pub items: Vec<String>,
    /// The first part of the list, with a span that reaches to the last. It is unknown if any
    /// part is.
    pub setting: Setting,
}

impl List {
    /// Joins the parts of a list, each of which may hold several items between commas.
    pub(super) fn join(parts: Vec<Setting>) -> Option<Self> {
        let items = parts
            .iter()
            .flat_map(|part| part.value.split(','))
            .map(str::trim)
            .filter(|item| !item.is_empty())
            .map(str::to_owned)
            .collect();
        let unknown = parts.iter().find_map(|part| part.unknown.clone());
        let last_span = parts.last()?.value.span;

        let mut setting = parts.into_iter().next()?;
        setting.unknown = unknown;
        setting.value.span = setting.value.span.to(last_span);
        Some(Self { items, setting })
    }
}

/// Parses a boolean in any of the spellings that Spring converts.
pub(crate) fn parse_boolean(text: &str) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "on" | "yes" | "1" => Some(true),
        "false" | "off" | "no" | "0" => Some(false),
        _ => None,
    }
}
