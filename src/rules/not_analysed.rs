//! Input that is well formed, but could not be built or is not in the files.

use super::{Check, Finding, Level, Rule};
use crate::context::{Problem, ProblemKind};
use crate::source::Label;

pub static RULE: Rule = Rule {
    id: "not-analysed",
    level: Level::Warning,
    page: include_str!("../../rules/not-analysed.md"),
    check: Check::Input(check),
};

fn check(problem: &Problem) -> Option<Finding> {
    let level = match problem.kind {
        ProblemKind::NotBuilt => Level::Warning,
        // A remote base or a template is nobody's mistake, so it does not fail a run.
        ProblemKind::Unavailable | ProblemKind::Skipped => Level::Note,
        ProblemKind::Unreadable => return None,
    };

    let label = Label::new(problem.at, "not checked");
    Some(
        RULE.finding(level, label, &problem.message)
            .help(&problem.help),
    )
}
