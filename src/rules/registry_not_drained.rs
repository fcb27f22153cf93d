use super::{Check, Finding, Level, rule};
use crate::kubernetes::Role;
use crate::model::{ContainerModel, Pod};
use crate::runtime::{Lane, Remedy};
use crate::source::{Label, Seconds};

rule!("registry-not-drained", Warning, Check::Container(check));

fn check(pod: &Pod, member: &ContainerModel) -> Option<Finding> {
    let app = member
        .running
        .app
        .as_ref()
        .filter(|_| pod.workload.kind.role != Role::Job)?;
    let registry = app.registry.as_ref()?;
    let hook_steps = member
        .hook
        .deregisters_before
        .map(|first| &member.hook.steps[first..]);
    let is_out = hook_steps.is_some() || registry.deregisters_on_close;
    let app_steps = member
        .budget
        .serving()
        .filter(|step| step.lane == Lane::App && is_out);
    let steps: Vec<_> = hook_steps.into_iter().flatten().chain(app_steps).collect();
    let window = steps
        .iter()
        .map(|step| step.seconds.value())
        .sum::<Option<f64>>()
        .filter(|window| *window < registry.staleness)?;

    let when = if window > 0.0 {
        format!("{} after leaving {}", Seconds(window), registry.name)
    } else {
        format!("while still listed in {}", registry.name)
    };
    let message = format!(
        "closes its port {when}, and callers keep its address for up to {}",
        Seconds(registry.staleness)
    );
    let remedy = Remedy {
        advice: registry.advice.clone(),
        changes: Vec::new(),
        adds: registry.staleness - window,
    };
    let finding = Finding::new(
        Level::Warning,
        registry.at,
        "callers connect to the pod's own address",
        message,
    )
    .and(steps.iter().flat_map(|step| step.labels()));
    Some(
        finding
            .and([Label::new(member.container.at, "")])
            .unless(app.doubt.as_ref())
            .remedy(remedy, false, Some((pod, member))),
    )
}
