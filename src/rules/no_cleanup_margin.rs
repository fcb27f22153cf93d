use super::{Check, Finding, Level, grace, rule};
use crate::model::{ContainerModel, Pod};
use crate::runtime::Tier;
use crate::source::Seconds;

rule!("no-cleanup-margin", Note, Check::Container(check));

fn check(pod: &Pod, member: &ContainerModel) -> Option<Finding> {
    if !member
        .budget
        .is_tight(pod.workload.grace.value()?, pod.settings.cleanup_margin)
    {
        return None;
    }
    grace::finding(
        pod,
        member,
        Tier::Configured,
        Level::Note,
        |total, sum, grace| {
            format!(
                "may use {total} ({sum}) of its {grace}, which leaves {} to close pools and flush logs",
                Seconds(grace.0 - total.0)
            )
        },
    )
}
