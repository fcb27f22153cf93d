//! A duration that the app reads in another unit than its author meant.

use super::{Check, Finding, Level, Rule, setting};
use crate::model::{ImageModel, PodContainer};
use crate::runtime::SettingFaultKind;

pub(crate) static RULE: Rule = Rule {
    id: "unintended-duration",
    level: Level::Error,
    page: include_str!("../../rules/unintended-duration.md"),
    check: Check::App(check),
};

fn check(running: &ImageModel, deployed: Option<PodContainer>) -> Vec<Finding> {
    setting::faults(running, SettingFaultKind::Unintended)
        .filter_map(|fault| setting::finding(&RULE, Level::Error, fault, deployed))
        .collect()
}
