use super::{Check, Finding, Level, grace, rule};
use crate::app::Tier;
use crate::model::{Member, Pod};

rule!("drain-exceeds-grace", Error, Check::Container(check));

fn check(pod: &Pod, member: &Member) -> Option<Finding> {
    let tier = member.budget.overflow(pod.workload.grace.value()?).filter(|tier| *tier == Tier::Drain)?;
    grace::finding(pod, member, tier, Level::Error, |total, sum, grace| {
        format!("needs {total} to drain ({sum}) but is killed after {grace}")
    })
}
