//! Background work that the app interrupts at shutdown.

use super::{Check, Finding, Level, Rule};
use crate::model::{ImageModel, PodContainer};
use crate::source::Label;

pub(crate) static RULE: Rule = Rule {
    id: "tasks-not-awaited",
    level: Level::Note,
    page: include_str!("../../rules/tasks-not-awaited.md"),
    check: Check::App(check),
};

fn check(running: &ImageModel, deployed: Option<PodContainer>) -> Vec<Finding> {
    // Without a workload, the pod's own config may well turn the wait on.
    let (Some(app), Some(_)) = (running.app(), deployed) else {
        return Vec::new();
    };

    let mut findings = Vec::new();
    for work in &app.unawaited {
        let label = Label::new(work.at, "may be halfway through");
        let message = format!("interrupts its {} at shutdown", work.what);
        findings.push(RULE.finding(Level::Note, label, message).help(&work.advice));
    }
    findings
}
