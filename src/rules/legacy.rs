//! The old way to declare a rule and build a finding, until every rule file has left it.

use super::{Applicability, Finding, Fix, Level, unused_suppression};
use crate::model::{ContainerModel, Pod};
use crate::source::{Change, Label, Phrase, Span};

pub(super) type Seat<'a> = (&'a Pod<'a>, &'a ContainerModel<'a>);

macro_rules! rule {
    ($id:literal, $level:ident, $check:expr) => {
        pub static RULE: super::Rule = super::Rule {
            id: $id,
            level: super::Level::$level,
            page: include_str!(concat!("../../rules/", $id, ".md")),
            check: $check,
        };
    };
}
pub(super) use rule;

impl Finding {
    pub(super) fn new(
        level: Level,
        at: Span,
        label: impl Into<Phrase>,
        message: impl Into<String>,
    ) -> Self {
        unused_suppression::RULE.finding(level, Label::new(at, label), message)
    }

    pub(super) fn and(self, labels: impl IntoIterator<Item = Label>) -> Self {
        self.related(labels)
    }

    pub(super) fn safe_fix(self, change: Option<Change>) -> Self {
        self.fix(change.map(|change| Fix::new(Applicability::Safe, vec![change])))
    }
}
