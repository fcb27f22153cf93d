use super::{Check, Finding, Level, rule};
use crate::context::{Problem, ProblemKind};

rule!("unreadable-input", Warning, Check::Input(check));

fn check(problem: &Problem) -> Option<Finding> {
    (problem.kind == ProblemKind::Unreadable).then(|| {
        Finding::new(Level::Warning, problem.at, "here", &problem.message).help(&problem.help)
    })
}
