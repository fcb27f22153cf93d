//! A shutdown setting that the app never reads.

use super::{Check, Finding, Level, Rule, setting};
use crate::model::{ImageModel, PodContainer};
use crate::runtime::SettingFaultKind;

pub(crate) static RULE: Rule = Rule {
    id: "ignored-setting",
    level: Level::Warning,
    page: include_str!("../../rules/ignored-setting.md"),
    check: Check::App(check),
};

fn check(running: &ImageModel, deployed: Option<PodContainer>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for fault in setting::faults(running, SettingFaultKind::Ignored) {
        findings.extend(setting::finding(&RULE, Level::Warning, fault, deployed));
    }

    // These drop nothing today, since the app happens to do what they ask for.
    for fault in setting::faults(running, SettingFaultKind::IgnoredHarmlessly) {
        findings.extend(setting::finding(&RULE, Level::Note, fault, deployed));
    }
    findings
}
