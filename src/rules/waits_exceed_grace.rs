use super::{Check, Finding, Level, grace, rule};
use crate::app::Tier;
use crate::model::{Member, Pod};

rule!("waits-exceed-grace", Warning, Check::Container(check));

fn check(pod: &Pod, member: &Member) -> Option<Finding> {
    let tier =
        member.budget.overflow(pod.workload.grace.value()?).filter(|tier| *tier == Tier::Configured)?;
    grace::finding(pod, member, tier, Level::Warning, |total, sum, grace| {
        format!("may wait {total} when busy ({sum}) but is killed after {grace}")
    })
}
