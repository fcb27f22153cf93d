use super::{Check, Finding, Level, grace, rule};
use crate::model::{ContainerModel, Pod};
use crate::runtime::Tier;

rule!("drain-exceeds-grace", Error, Check::Container(check));

fn check(pod: &Pod, member: &ContainerModel) -> Option<Finding> {
    let tier = member
        .budget
        .overflow(pod.workload.grace.value()?)
        .filter(|tier| *tier == Tier::Drain)?;
    grace::finding(pod, member, tier, Level::Error, |total, sum, grace| {
        format!("needs {total} to drain ({sum}) but is killed after {grace}")
    })
}
