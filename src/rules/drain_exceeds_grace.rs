//! A hook and a drain that together take longer than the grace period.

use super::grace::Overrun;
use super::{Check, Finding, Level, Rule, Verdict};
use crate::model::{ContainerModel, Pod};
use crate::runtime::Tier;

pub(crate) static RULE: Rule = Rule {
    id: "drain-exceeds-grace",
    level: Level::Error,
    page: include_str!("../../rules/drain-exceeds-grace.md"),
    check: Check::Container(check),
};

fn check(pod: &Pod, container: &ContainerModel) -> Option<Finding> {
    let overrun = Overrun::of(pod, container, Tier::Drain)?;
    let message = format!(
        "needs {} to drain ({}) but is killed after {}",
        overrun.total,
        overrun.sum(),
        overrun.grace
    );
    overrun.finding(&RULE, Verdict::KilledDraining, message)
}
