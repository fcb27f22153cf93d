use super::{Check, Finding, Level, rule};
use crate::model::{ContainerModel, Pod};
use crate::runtime::Remedy;
use crate::source::{Change, Label, Literal, Seconds};

rule!("missing-prestop", Warning, Check::Container(check));

fn check(pod: &Pod, member: &ContainerModel) -> Option<Finding> {
    let container = member.container;
    let is_broken = member.hook.fault.is_some()
        || pod
            .workload
            .misplaced
            .iter()
            .any(|own| matches!(own.field, "lifecycle" | "preStop"));
    let sender = member
        .served_by
        .filter(|_| pod.serves(member))
        .or_else(|| pod.delayed_front(member))?;
    if is_broken || member.budget.delay() != Some(0.0) || pod.routing_lag() == 0.0 {
        return None;
    }
    let message = format!(
        "stops taking requests the moment its pod is deleted, but is still sent them for about {}",
        Seconds(pod.routing_lag())
    );
    let (at, label) = match (member.hook.stops_app, &container.pre_stop) {
        (Some(at), _) => (at, "stops the app with no delay before it"),
        (None, Some(hook)) => (hook.at, "gives no delay"),
        (None, None) => (container.at, "has no preStop hook"),
    };
    let context = [
        Label::new(container.at, ""),
        Label::new(sender, "sends it requests"),
    ];
    let finding = Finding::new(Level::Warning, at, label, message).and(
        context
            .into_iter()
            .skip(usize::from(container.pre_stop.is_none())),
    );
    Some(finding.remedy(add_delay(pod, member), false, Some((pod, member))))
}

fn add_delay(pod: &Pod, member: &ContainerModel) -> Remedy {
    let (node, seconds) = (&member.container.node, pod.suggested_delay());
    let remedy = |advice, changes| Remedy {
        advice,
        changes,
        adds: seconds as f64,
    };
    let (handler, value, shown) = if member.container.pre_stop.is_some() {
        return remedy(
            format!("make the hook sleep {seconds}s before anything else"),
            Vec::new(),
        );
    } else if pod.settings.has_sleep_action() {
        (
            ["sleep", "seconds"],
            Literal::Number(seconds),
            format!("sleep: {{seconds: {seconds}}}"),
        )
    } else if member.has_sleep == Some(true) {
        (
            ["exec", "command"],
            Literal::Strings(vec!["sleep".into(), seconds.to_string()]),
            format!("exec: {{command: [\"sleep\", \"{seconds}\"]}}"),
        )
    } else {
        return remedy(
            format!(
                "add an exec hook that runs `sleep {seconds}`, in an image that has `sleep`; the sleep action needs Kubernetes 1.30"
            ),
            Vec::new(),
        );
    };
    let place = match node["lifecycle"].entries().first() {
        Some(sibling) => node["lifecycle"]
            .entry("preStop")
            .is_none()
            .then_some((sibling.key.span, &["preStop"][..])),
        None => node
            .key_span("image")
            .filter(|_| node.entry("lifecycle").is_none())
            .map(|_| {
                (
                    member.container.key_for_additions(),
                    &["lifecycle", "preStop"][..],
                )
            }),
    };
    let empty = node
        .entry("lifecycle")
        .filter(|own| own.value.is_map() && own.value.entries().is_empty());
    let change = match empty {
        Some(empty) => {
            let path = [["lifecycle", "preStop"], handler].concat();
            Some(Change::Swap {
                key: empty.key.span,
                value: empty.value.span,
                path,
                with: value,
            })
        }
        None => place.map(|(beside, path)| Change::Add {
            beside,
            path: [path, &handler].concat(),
            value,
        }),
    };
    remedy(
        format!("add `lifecycle: {{preStop: {{{shown}}}}}` to the container"),
        change.into_iter().collect(),
    )
}
