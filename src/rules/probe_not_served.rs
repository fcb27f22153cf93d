//! A probe whose request can never succeed.

use super::{Check, Finding, Level, Rule};
use crate::kubernetes::{Probe, ProbeDefect, ProbeKind};
use crate::model::{ImageModel, PodContainer, ProbeRequest};
use crate::runtime::{Answer, App, Health, urls};
use crate::source::Label;

pub(crate) static RULE: Rule = Rule {
    id: "probe-not-served",
    level: Level::Error,
    page: include_str!("../../rules/probe-not-served.md"),
    check: Check::App(check),
};

/// Why the app does not answer a probe, and what to do about it.
struct Refusal<'a> {
    /// The settings that cause it.
    labels: &'a [Label],
    /// The reason as a clause, if there is more to say than that nothing answers.
    cause: Option<&'static str>,
    /// The URL that was probably meant.
    instead: Option<&'a Health>,
    help: String,
}

fn check(_: &ImageModel, deployed: Option<PodContainer>) -> Vec<Finding> {
    let Some(deployed) = deployed else {
        return Vec::new();
    };

    let container = deployed.container;
    let mut findings = check_forms(&container.spec.probes);

    // A probe that is never run asks for no URL.
    let requests = container.probe_requests.iter();
    let sent = requests.filter(|probed| probed.probe.defect.is_none());
    findings.extend(sent.filter_map(|probed| check_url(deployed, probed)));
    findings
}

/// Reports the probes that the kubelet cannot run. Those whose port is not declared have one cause,
/// and one that keeps the pod from becoming ready speaks for them.
fn check_forms(probes: &[Probe]) -> Vec<Finding> {
    let (mut without_port, others): (Vec<&Probe>, Vec<&Probe>) = probes
        .iter()
        .partition(|probe| matches!(probe.defect, Some(ProbeDefect::UndeclaredPort(_))));
    without_port.sort_by_key(|probe| probe.kind == ProbeKind::Liveness);

    let mut on_ports = without_port.into_iter().filter_map(check_form);
    let first = on_ports.next();
    let merged = first.map(|first| first.related(on_ports.map(|other| other.primary)));
    others
        .into_iter()
        .filter_map(check_form)
        .chain(merged)
        .collect()
}

/// Reports a probe that the kubelet cannot run, for the way in which it is written.
fn check_form(probe: &Probe) -> Option<Finding> {
    let (label, cause, help) = match probe.defect? {
        ProbeDefect::UndeclaredPort(at) => (
            Label::new(at, "not declared"),
            "its container declares no port of this name",
            "write the port's number, or give the port this `name`",
        ),
        ProbeDefect::UnsplitCommand(at) => (
            Label::new(at, "taken for one file name"),
            "no shell splits the probe's command",
            "write each word as an item of its own, or put the items `sh` and `-c` before it",
        ),
    };

    // The kubelet discards the result of a probe that it cannot run, so that restarts nothing.
    let effect = match probe.kind {
        ProbeKind::Liveness => "has a liveness probe that is never run",
        ProbeKind::Readiness | ProbeKind::Startup => "never becomes ready",
    };
    let message = format!("{effect}: {cause}");
    Some(RULE.finding(Level::Error, label, message).help(help))
}

/// Reports a probe whose URL the app's framework does not serve.
fn check_url(deployed: PodContainer, probed: &ProbeRequest) -> Option<Finding> {
    let request = &probed.request;
    let app = deployed.container.app()?;
    let Some(refusal) = refusal(app, probed) else {
        return check_retired_path(deployed, probed);
    };
    let port = request.port?;
    if is_port_of_another_container(deployed, port) {
        return None;
    }

    let effect = effect_of_failure(probed);
    let message = match refusal.cause {
        Some(cause) => format!("{effect}: {cause}"),
        None => format!("{effect}: nothing answers {} on port {port}", request.path),
    };

    let path = request.path.trim_end_matches('/');
    let served_path = refusal.instead.map(|health| health.path.as_str());

    // A prefix before a path that the app serves is most likely a context path. If there is config
    // that we do not see, it is probably set there, and changing the probe would break it.
    let has_extra_prefix =
        served_path.is_some_and(|served| path != served && path.ends_with(served));
    let (level, help) = if has_extra_prefix && app.doubt.is_some() {
        (
            Level::Warning,
            "check that the app's config sets this prefix as its context path".to_owned(),
        )
    } else {
        (Level::Error, refusal.help)
    };

    // If the app serves that very path, it is the port that is wrong.
    let finding = if served_path == Some(path) {
        RULE.finding(level, Label::new(request.port_at, "not served"), message)
            .related([Label::hidden(request.path.span)])
    } else {
        RULE.finding(level, Label::new(request.path.span, "not served"), message)
    };

    let finding = finding
        .related(refusal.labels.iter().cloned())
        .unless_overridden_by(app.doubt.as_ref())
        .help(help);
    Some(finding)
}

/// Reports a probe of a path that an older version of the app's framework served. It is no error,
/// since a library could map the path unseen.
fn check_retired_path(deployed: PodContainer, probed: &ProbeRequest) -> Option<Finding> {
    let request = &probed.request;
    let endpoints = &deployed.container.app()?.endpoints;
    let retired = endpoints.retired.as_ref()?;
    let port = request.port?;
    let is_unanswered = urls::without_query(&request.path) == retired.path
        && endpoints.port == Some(port)
        && matches!(endpoints.answer(request.port, &request.path), Answer::Other);
    if !is_unanswered || is_port_of_another_container(deployed, port) {
        return None;
    }

    let group = match probed.probe.kind {
        ProbeKind::Readiness => "readiness",
        ProbeKind::Liveness | ProbeKind::Startup => "liveness",
    };
    let label = Label::new(request.path.span, "not served");
    let message = format!("{}: {}", effect_of_failure(probed), retired.cause);
    let finding = RULE.finding(Level::Warning, label, message);
    Some(finding.help(advise_url(endpoints.group(group))))
}

fn effect_of_failure(probed: &ProbeRequest) -> &'static str {
    match probed.probe.kind {
        ProbeKind::Readiness => "never becomes ready",
        ProbeKind::Liveness | ProbeKind::Startup => "is restarted again and again",
    }
}

fn advise_url(instead: Option<&Health>) -> String {
    match instead {
        Some(Health {
            path,
            port: Some(port),
            ..
        }) => format!("probe `{path}` on port {port}"),
        Some(Health { path, .. }) => format!("probe `{path}`"),
        None => "make the app serve that health URL, or probe one that it has".into(),
    }
}

/// Says why the app does not answer a probe. Gives `None` if it does, or may do so.
fn refusal<'a>(app: &'a App, probed: &ProbeRequest) -> Option<Refusal<'a>> {
    let request = &probed.request;

    // The kubelet connects to the pod's address, while a command runs inside the pod.
    let mut loopback = app.endpoints.loopback.iter();
    if probed.is_http_get()
        && let Some(bound) = loopback.find(|bound| request.port == Some(bound.port))
    {
        return Some(Refusal {
            labels: std::slice::from_ref(&bound.address),
            cause: Some("that port listens only on the loopback address"),
            instead: None,
            help: "remove that address, so that the kubelet can connect".into(),
        });
    }

    let answer = app.endpoints.answer(request.port, &request.path);
    let Answer::NotServed {
        labels,
        cause,
        instead,
    } = answer
    else {
        return None;
    };
    Some(Refusal {
        labels,
        cause,
        instead,
        help: advise_url(instead),
    })
}

/// Whether another container declares the port. Containers share the pod's ports, so that one may
/// be what answers the probe.
fn is_port_of_another_container(deployed: PodContainer, port: i64) -> bool {
    let port = port.to_string();
    deployed
        .pod
        .containers
        .iter()
        .filter(|other| !std::ptr::eq(*other, deployed.container))
        .any(|other| other.spec.declares_port(&port))
}
