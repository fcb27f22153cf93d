//! A shutdown or health setting with which the app refuses to start.

use super::{Check, Finding, Level, Rule, Verdict, setting};
use crate::model::{ImageModel, PodContainer};
use crate::runtime::SettingFaultKind;

pub(crate) static RULE: Rule = Rule {
    id: "invalid-setting",
    level: Level::Error,
    page: include_str!("../../rules/invalid-setting.md"),
    check: Check::App(check),
};

fn check(running: &ImageModel, deployed: Option<PodContainer>) -> Vec<Finding> {
    // An app that does not start has no shutdown of which we could say that it fits.
    setting::faults(running, SettingFaultKind::Invalid)
        .filter_map(|fault| setting::finding(&RULE, Level::Error, fault, deployed))
        .map(|finding| finding.verdict(Verdict::Unknown))
        .collect()
}
