use super::{Check, Finding, Level, rule};
use crate::image::public;
use crate::kubernetes::Role;
use crate::model::{ContainerModel, Pod};
use crate::source::Seconds;

rule!("needless-prestop", Note, Check::Container(check));

/// A shorter sleep costs too little to mention.
const LONG_SLEEP: f64 = 10.0;

fn check(pod: &Pod, member: &ContainerModel) -> Option<Finding> {
    let is_job = pod.workload.kind.role == Role::Job;
    // Callers may also come through a registry, and a sidecar sleeps to outlast the app.
    let has_reason = member
        .running
        .app
        .as_ref()
        .is_some_and(|app| app.registry.is_some())
        || member.hook.deregisters_before.is_some()
        || (pod.members.len() > 1
            && (member.proxy.is_some() || public::is_helper(&member.container.image)));
    let seconds = member.hook.seconds.filter(|seconds| {
        *seconds >= LONG_SLEEP && !has_reason && (is_job || !pod.workload.receives_traffic())
    })?;
    let why = if is_job {
        "it is a job"
    } else {
        "no Service in these files selects it"
    };
    let labels = member
        .hook
        .steps
        .iter()
        .flat_map(|step| step.labels())
        .collect();
    let finding = Finding::labelled(
        Level::Note,
        labels,
        format!(
            "holds up every node drain with a {} sleep, though {why}",
            Seconds(seconds)
        ),
    )?;
    Some(
        finding.help(
            "remove the sleep: it only helps while requests are still being routed to the pod",
        ),
    )
}
