use super::{Check, Finding, Level, grace, rule};
use crate::model::{ContainerModel, Pod};
use crate::runtime::Tier;

rule!("sleep-exceeds-grace", Error, Check::Container(check));

fn check(pod: &Pod, member: &ContainerModel) -> Option<Finding> {
    let tier = member
        .budget
        .overflow(pod.workload.grace.value()?)
        .filter(|tier| *tier == Tier::Certain)?;
    grace::finding(pod, member, tier, Level::Error, |total, sum, grace| {
        format!(
            "sleeps for {total} ({sum}) but is killed after {grace}, so no shutdown ever finishes"
        )
    })
}
