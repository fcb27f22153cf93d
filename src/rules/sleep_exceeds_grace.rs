//! Sleeps that use up the whole grace period on every termination.

use super::grace::Overrun;
use super::{Check, Finding, Level, Rule, Verdict};
use crate::model::{ContainerModel, Pod};
use crate::runtime::Tier;

pub(crate) static RULE: Rule = Rule {
    id: "sleep-exceeds-grace",
    level: Level::Error,
    page: include_str!("../../rules/sleep-exceeds-grace.md"),
    check: Check::Container(check),
};

fn check(pod: &Pod, container: &ContainerModel) -> Option<Finding> {
    let overrun = Overrun::of(pod, container, Tier::Certain)?;
    let message = format!(
        "sleeps for {} ({}) but is killed after {}, so no shutdown ever finishes",
        overrun.total,
        overrun.sum(),
        overrun.grace
    );
    overrun.finding(&RULE, Verdict::AlwaysKilled, message)
}
