//! Input that is malformed, or past a limit.

use super::{Check, Finding, Level, Rule};
use crate::context::{Problem, ProblemKind};
use crate::source::Label;

pub(crate) static RULE: Rule = Rule {
    id: "unreadable-input",
    level: Level::Warning,
    page: include_str!("../../rules/unreadable-input.md"),
    check: Check::Input(check),
};

fn check(problem: &Problem) -> Option<Finding> {
    if problem.kind != ProblemKind::Unreadable {
        return None;
    }

    let label = Label::new(problem.at, "here");
    Some(
        RULE.finding(Level::Warning, label, &problem.message)
            .help(&problem.help),
    )
}
