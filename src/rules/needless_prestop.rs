//! A long preStop sleep in a pod to which no requests are routed.

use super::{Check, Finding, Level, Rule};
use crate::image::public;
use crate::kubernetes::Role;
use crate::model::{ContainerModel, Pod};
use crate::runtime::Step;
use crate::source::Seconds;

pub(crate) static RULE: Rule = Rule {
    id: "needless-prestop",
    level: Level::Note,
    page: include_str!("../../rules/needless-prestop.md"),
    check: Check::Container(check),
};

/// A sleep of fewer seconds costs too little to mention.
const LONG_SLEEP: f64 = 10.0;

fn check(pod: &Pod, container: &ContainerModel) -> Option<Finding> {
    let seconds = container.hook.seconds()?;
    if seconds < LONG_SLEEP || has_other_reason(pod, container) {
        return None;
    }

    // The lack of a Service is no proof if something unseen may add to the pod template.
    let why = if pod.role() == Role::Job {
        "it is a job"
    } else if pod.workload.receives_traffic() == Some(false) && pod.workload.doubt.is_none() {
        "no Service in these files selects it"
    } else {
        return None;
    };

    let labels = container.hook.steps.iter().flat_map(Step::labels);
    let message = format!(
        "holds up every node drain with a {} sleep, though {why}",
        Seconds(seconds)
    );
    let help = "remove the sleep: it only helps while requests are still being routed to the pod";
    Some(
        RULE.finding_on_first(Level::Note, labels, message)?
            .help(help),
    )
}

/// Whether a sleep may have a purpose without a Service: callers may come through a registry, and a
/// sidecar sleeps to outlast the app.
fn has_other_reason(pod: &Pod, container: &ContainerModel) -> bool {
    let uses_registry = container.app().is_some_and(|app| app.registry.is_some())
        || container.hook.steps_after_deregistration().is_some();
    let is_helper = container.proxy.is_some() || public::is_helper(&container.spec.image);

    uses_registry || (is_helper && pod.containers.len() > 1)
}
