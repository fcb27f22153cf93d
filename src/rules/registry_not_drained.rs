//! An app that closes its port while callers still have its address from a service registry.

use super::{Applicability, Check, Finding, Level, Rule};
use crate::kubernetes::Role;
use crate::model::{ContainerModel, Pod, PodContainer};
use crate::runtime::{Lane, Registry, Remedy, Step};
use crate::source::{Label, Seconds};

pub(crate) static RULE: Rule = Rule {
    id: "registry-not-drained",
    level: Level::Warning,
    page: include_str!("../../rules/registry-not-drained.md"),
    check: Check::Container(check),
};

fn check(pod: &Pod, container: &ContainerModel) -> Option<Finding> {
    // A job is taken to serve no requests, so it has no callers to lose.
    if pod.role() == Role::Job {
        return None;
    }
    let app = container.app()?;
    let registry = app.registry.as_ref()?;

    let steps = steps_after_leaving(container, registry);
    // A step of unknown length may be long enough, so nothing is reported with one.
    let served: f64 = steps
        .iter()
        .map(|step| step.seconds.value())
        .sum::<Option<_>>()?;
    if served >= registry.staleness {
        return None;
    }

    let when = if served > 0.0 {
        format!("{} after leaving {}", Seconds(served), registry.name)
    } else {
        format!("while still listed in {}", registry.name)
    };
    let message = format!(
        "closes its port {when}, and callers keep its address for up to {}",
        Seconds(registry.staleness)
    );
    let label = Label::new(registry.at, "callers connect to the pod's own address");
    let remedy = Remedy {
        adds: registry.staleness - served,
        ..Remedy::advice(&registry.advice)
    };

    let finding = RULE
        .finding(Level::Warning, label, message)
        .related(steps.into_iter().flat_map(Step::labels))
        .related([Label::hidden(container.spec.at)])
        .unless_overridden_by(app.doubt.as_ref())
        .remedy(
            remedy,
            Applicability::Unsafe,
            Some(PodContainer { pod, container }),
        );
    Some(finding)
}

/// The steps during which the app has left the registry and still serves. A sleep before it
/// leaves does not help, since callers go on being given its address.
fn steps_after_leaving<'a>(container: &'a ContainerModel, registry: &Registry) -> Vec<&'a Step> {
    let in_hook = container.hook.steps_after_deregistration();
    // If neither the hook nor the app's own shutdown leaves the registry, no step comes after that.
    if in_hook.is_none() && !registry.deregisters_on_close {
        return Vec::new();
    }

    let in_app = container
        .budget
        .serving()
        .filter(|step| step.lane == Lane::App);
    in_hook.into_iter().flatten().chain(in_app).collect()
}
