use super::{Check, Finding, Level, rule};
use crate::context::{Problem, ProblemKind};

rule!("not-analysed", Warning, Check::Input(check));

fn check(problem: &Problem) -> Option<Finding> {
    let level = match problem.kind {
        ProblemKind::NotBuilt => Level::Warning,
        ProblemKind::Unavailable => Level::Note,
        ProblemKind::Unreadable => return None,
    };
    Some(Finding::new(level, problem.at, "not checked", &problem.message).help(&problem.help))
}
