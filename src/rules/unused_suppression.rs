use super::{Check, Finding, Level, Rule, rule};
use crate::source::Span;

rule!("unused-suppression", Note, Check::Policy);

/// `id` is the rule that the ignore at `at` names.
pub fn finding(id: &str, at: Span) -> Finding {
    let (message, help) = match Rule::named(id) {
        Ok(_) => (
            format!("this ignore of `{id}` hides nothing"),
            "remove it, or move it onto or just above a line that the finding labels".into(),
        ),
        Err(hint) => ("this ignore hides nothing".into(), hint),
    };
    Finding::new(Level::Note, at, "unused", message).help(help)
}
