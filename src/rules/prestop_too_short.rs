use super::{Check, Finding, Level, rule};
use crate::model::{ContainerModel, Pod};
use crate::runtime::Remedy;
use crate::source::{Change, Label, Seconds};

rule!("prestop-too-short", Warning, Check::Container(check));

fn check(pod: &Pod, member: &ContainerModel) -> Option<Finding> {
    let lag = pod.routing_lag();
    let delay = member
        .budget
        .delay()
        .filter(|delay| *delay > 0.0 && *delay < lag && pod.serves(member))?;
    let balancer = pod
        .workload
        .traffic
        .balancer
        .filter(|_| pod.settings.routing_lag.is_none());
    let (level, router) = match balancer {
        Some(balancer) => (Level::Warning, balancer.name),
        None if pod.settings.routing_lag.is_some() => {
            (Level::Warning, "by `routing-lag` the cluster")
        }
        None => (Level::Note, "a busy cluster"),
    };
    let message = format!(
        "stops taking requests after {}, but {router} may send them for {}",
        Seconds(delay),
        Seconds(lag)
    );
    let labels = member
        .budget
        .serving()
        .flat_map(|step| step.labels())
        .chain(balancer.map(|balancer| Label::new(balancer.at, "routes to the pods directly")));
    let longer = member
        .hook
        .adjustable
        .map(|(own, at)| Change::set(at, (own + lag - delay).ceil().to_string()));
    let remedy = Remedy {
        advice: format!("make the delay {}", Seconds(lag)),
        changes: longer.into_iter().collect(),
        adds: lag - delay,
    };
    Some(Finding::labelled(level, labels.collect(), message)?.remedy(
        remedy,
        false,
        Some((pod, member)),
    ))
}
