//! An ignore that hides no finding.

use super::{Check, Finding, Level, Rule};
use crate::source::{Label, Span};

pub(crate) static RULE: Rule = Rule {
    id: "unused-suppression",
    level: Level::Note,
    page: include_str!("../../rules/unused-suppression.md"),
    check: Check::Policy,
};

/// The finding for the ignore at `at`, which names the rule `id`.
pub(crate) fn finding(id: &str, at: Span) -> Finding {
    let label = Label::new(at, "unused");
    match Rule::named(id) {
        Ok(_) => RULE
            .finding(
                Level::Note,
                label,
                format!("this ignore of `{id}` hides nothing"),
            )
            .help("remove it, or move it onto or just above a line that the finding labels"),
        Err(no_such_rule) => RULE
            .finding(Level::Note, label, "this ignore hides nothing")
            .help(no_such_rule),
    }
}
