//! A server that closes its port while requests are still being routed to it.

use super::delay::{add_delay, has_broken_hook, sender_of_requests};
use super::{Applicability, Check, Confidence, Finding, Level, Rule, Verdict};
use crate::image::launch::{Certainty, Loss};
use crate::model::{ContainerModel, Pod, PodContainer, ports_sent_to};
use crate::runtime::{Step, Tier};
use crate::source::{Label, Seconds};

pub(crate) static RULE: Rule = Rule {
    id: "missing-prestop",
    level: Level::Warning,
    page: include_str!("../../rules/missing-prestop.md"),
    check: Check::Container(check),
};

fn check(pod: &Pod, container: &ContainerModel) -> Option<Finding> {
    let sender = sender_of_requests(pod, container)?;
    // A delay that is too short is `prestop-too-short`, and with no routing lag none is needed.
    if !container.budget.has_no_delay() || pod.routing_lag() == 0.0 {
        return None;
    }

    // Other rules report a hook that is there and does not work, and one finding is enough.
    if has_broken_hook(pod, container) {
        return None;
    }

    let spec = container.spec;
    let primary = match (container.hook.stops_app, &spec.pre_stop) {
        (Some(stop), _) => Label::new(stop, "stops the app with no delay before it"),
        (None, Some(hook)) => Label::new(hook.at, "gives no delay"),
        (None, None) => Label::new(spec.at, "has no preStop hook"),
    };

    if own_code_may_delay(pod, container) {
        let doubt = "its Service reaches a port other than its web server's, which only its own \
                     shutdown code may keep open";
        return Some(note_on_own_delay(pod, container, primary, doubt));
    }
    if is_unread_beside_a_delay(pod, container) {
        let doubt =
            "unlike its sidecar's, any delay would be in shutdown code that was not followed";
        return Some(note_on_own_delay(pod, container, primary, doubt));
    }

    let mut finding = refusal(pod, container, primary);
    // The primary label is then on the hook, so a hidden one lets an ignore on the container match.
    if spec.pre_stop.is_some() {
        finding = finding.related([Label::hidden(spec.at)]);
    }
    let finding = finding
        .related([Label::new(sender, "sends it requests")])
        .verdict(Verdict::NoDelay)
        .remedy(
            add_delay(pod, container),
            Applicability::Unsafe,
            Some(PodContainer { pod, container }),
        );
    Some(finding)
}

/// Says what becomes of the late requests, as far as the app is known.
fn refusal(pod: &Pod, container: &ContainerModel, primary: Label) -> Finding {
    let lag = Seconds(pod.routing_lag());
    let late_requests = format!("the requests that are still sent for about {lag}");
    let warning = |message| RULE.finding(Level::Warning, primary, message);

    let finding = if may_never_be_stopped(container) {
        warning(format!(
            "has no delay, so once the stop signal reaches it, it will refuse {late_requests}"
        ))
    } else if container.has_known_server() && !has_unread_start(container) {
        warning(format!(
            "stops taking requests the moment its pod is deleted, but is still sent them for about {lag}"
        ))
    } else {
        // What the app does on its signal is unknown, so the message claims nothing about that.
        let message = format!("has no preStop delay for {late_requests} after its pod is deleted");
        warning(message).confidence(Confidence::Medium)
    };
    // The lag is left out, since one line may be deployed behind several balancers.
    finding.cause("has no delay for the requests that are still sent after its pod is deleted")
}

/// Notes an app whose own shutdown code may give the delay.
fn note_on_own_delay(
    pod: &Pod,
    container: &ContainerModel,
    primary: Label,
    doubt: &str,
) -> Finding {
    let message = format!("has no preStop delay, and {doubt}");
    let help = format!(
        "unless that code keeps the port open for {}, {}",
        Seconds(pod.routing_lag()),
        add_delay(pod, container).advice
    );
    RULE.finding(Level::Note, primary, message)
        .help(help)
        .confidence(Confidence::Low)
        .verdict(Verdict::Unknown)
}

/// Whether the requests go to a server that we do not model, and the app waits while it shuts down.
/// Such a wait may come before that server closes its port.
fn own_code_may_delay(pod: &Pod, container: &ContainerModel) -> bool {
    let Some(app) = container.app() else {
        return false;
    };
    let Some(web_port) = app.endpoints.port else {
        return false;
    };

    let ports = ports_sent_to(pod.workload, container.spec);
    let is_other_port = |port: &&str| {
        let number = container.spec.port_number(port);
        number.is_some_and(|number| number != web_port)
    };
    let may_be_delay = |step: &Step| match step.tier {
        Tier::Certain => true,
        Tier::Drain => false,
        Tier::Configured | Tier::WorstCase => step.seconds.value().is_none(),
    };
    !ports.is_empty() && ports.iter().all(is_other_port) && app.steps.iter().any(may_be_delay)
}

/// Whether the app's own code was not understood, while its owner has given a sidecar a delay. Such
/// an owner knows of the lag, and mostly has the app wait too.
fn is_unread_beside_a_delay(pod: &Pod, container: &ContainerModel) -> bool {
    let is_unread =
        container.has_source() && container.app().is_some_and(|app| app.unknown.is_some());
    let mut others = pod.containers.iter();
    is_unread && others.any(|other| !other.budget.has_no_delay())
}

/// Whether its Dockerfile starts something that was not read, and that may keep the signal back.
fn has_unread_start(container: &ContainerModel) -> bool {
    let dockerfile = container.link.and_then(|link| link.source.dockerfile());
    dockerfile.is_some() && container.running.launch.unknown.is_some()
}

/// Whether the app may serve on until SIGKILL, because neither the signal nor a hook stops it.
fn may_never_be_stopped(container: &ContainerModel) -> bool {
    let mut obstacles = container.running.launch.obstacles.iter();
    // A fragile obstacle passes the signal on today, so the first of the others decides.
    let outermost = obstacles.find(|obstacle| obstacle.certainty != Certainty::Fragile);
    let swallows_signal = outermost.is_some_and(|obstacle| obstacle.loss == Loss::Hang);
    let is_ignored = container.running.ignores_signal();
    (swallows_signal || is_ignored) && container.hook.stops_app.is_none()
}
