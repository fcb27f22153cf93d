use super::{Check, Finding, Level, grace, rule};
use crate::model::{ContainerModel, Pod};
use crate::runtime::Tier;
use crate::source::Seconds;

rule!(
    "waits-exceed-grace",
    Warning,
    Check::Container(|pod, member| check(pod, member).or_else(|| injected_proxy(pod, member)))
);

fn check(pod: &Pod, member: &ContainerModel) -> Option<Finding> {
    let tier = member
        .budget
        .overflow(pod.workload.grace.value()?)
        .filter(|tier| *tier == Tier::Configured)?;
    grace::finding(pod, member, tier, Level::Warning, |total, sum, grace| {
        format!("may wait {total} when busy ({sum}) but is killed after {grace}")
    })
}

/// It is no container of the manifest, so the first one stands in for it.
fn injected_proxy(pod: &Pod, member: &ContainerModel) -> Option<Finding> {
    let mesh = pod
        .workload
        .mesh
        .as_ref()
        .filter(|_| std::ptr::eq(member, &pod.members[0]))?;
    let (lifetime, grace) = (mesh.lifetime.value()?, pod.workload.grace.value()?);
    let at = mesh.lifetime.stated_at().filter(|_| lifetime > grace)?;
    let message = format!(
        "tells its {} to wait {} but is killed after {}",
        mesh.kind.container_name(),
        Seconds(lifetime),
        Seconds(grace)
    );
    let help = format!(
        "set `terminationGracePeriodSeconds: {}`, or shorten the wait",
        (lifetime + pod.settings.cleanup_margin).ceil()
    );
    Some(
        Finding::new(Level::Warning, at, "the proxy's wait", message)
            .and(pod.workload.grace.labels("the grace period"))
            .help(help),
    )
}
