//! Names the likely cause. Each symptom lists the rules that could produce it, the likeliest first,
//! and a finding in the files settles which one it is.

use super::PredictedFinding;
use super::client::Fault;
use super::load::Failure;
use super::objects::Container;
use super::pods::{Drain, OldContainer, OldPod};
use super::report::{Cause, rounded};
use super::session::Round;
use crate::source::printable;

/// Exit times come in whole seconds from another clock.
const CLOCK_SLACK: f64 = 2.0;
/// A pod's deletion can reach the watch later than its effect reaches a request.
const WATCH_SLACK: f64 = 0.5;
/// Suggested when no failure revealed the routing lag.
const USUAL_DELAY: f64 = 10.0;

const SHELL: &str = "shell-form-entrypoint";
const SCRIPT: &str = "script-without-exec";
const LAUNCHER: &str = "launcher-drops-signal";
const STOP_SIGNAL: &str = "wrong-stop-signal";
const NO_HOOK: &str = "missing-prestop";
const NO_BINARY: &str = "prestop-missing-binary";
const BROKEN_HOOK: &str = "broken-prestop";
const SHORT_HOOK: &str = "prestop-too-short";
const LONG_SLEEP: &str = "sleep-exceeds-grace";
const LONG_DRAIN: &str = "drain-exceeds-grace";
const LONG_WAITS: &str = "waits-exceed-grace";
const BLOCKED: &str = "blocking-shutdown-hook";
const NO_DRAIN: &str = "graceful-shutdown-off";
const SIDECAR: &str = "sidecar-exits-first";
const OUTAGE: &str = "rollout-outage";
const NO_PROBE: &str = "missing-readiness-probe";

/// The candidate rules, and what was seen.
type Symptom = (Vec<&'static str>, String);

pub(super) fn find(
    rounds: &[Round],
    findings: &[PredictedFinding],
    delay: Option<f64>,
) -> Vec<Cause> {
    let containers = || {
        let pods = rounds.iter().flat_map(|round| &round.pods);
        pods.flat_map(|pod| pod.containers.iter().map(move |container| (pod, container)))
    };
    let kills = containers().filter_map(|(pod, container)| kill(pod, container));
    let hooks = containers().filter_map(|(pod, container)| failed_hook(pod, container));
    let drops = rounds.iter().flat_map(|round| {
        round
            .load
            .failures
            .iter()
            .filter_map(|failure| dropped(round, failure))
    });
    let mut causes: Vec<Cause> = Vec::new();
    for (mut rules, evidence) in kills.chain(hooks).chain(drops) {
        let confirmed = rules
            .iter()
            .find_map(|&rule| Some((rule, findings.iter().find(|found| found.rule == rule)?)));
        if let Some((rule, _)) = confirmed {
            rules = vec![rule];
        }
        let rule = rules.first().copied();
        if !causes
            .iter()
            .any(|known| known.rule == rule && (rule.is_some() || known.evidence == evidence))
        {
            causes.push(Cause {
                rule,
                alternatives: rules.into_iter().skip(1).collect(),
                evidence: printable(&evidence),
                finding: confirmed.map(|(_, finding)| printable(&finding.message)),
                help: rule.and_then(|rule| help(rule, delay)),
            });
        }
    }
    causes
}

/// The longest that requests were still sent to a pod after its deletion. Only a failure reveals it,
/// and one between two deletions counts against the later, so this is a lower bound.
pub(super) fn routing_lag(round: &Round) -> Option<f64> {
    let is_late_routing =
        |failure: &&Failure| is_unreachable(failure) && !is_explained_by_kill(round, failure);
    let failures = round
        .load
        .failures
        .iter()
        .filter(is_late_routing)
        .filter(|failure| !is_in_outage(round, failure));
    let lags =
        failures.filter_map(|failure| last_stopped(round, failure)?.age(Some(failure.started)));
    lags.reduce(f64::max).map(rounded)
}

fn kill(pod: &OldPod, container: &OldContainer) -> Option<Symptom> {
    let age = pod
        .age(container.exited_at)
        .filter(|_| container.is_killed())?;
    let (name, grace) = (&container.name, pod.grace_seconds);
    if container.out_of_memory {
        return Some((
            vec![],
            format!("container {name} ran out of memory while it stopped"),
        ));
    }
    let signalled = pod
        .hook_delay(container)
        .max(pod.age(container.drain_started_at).unwrap_or(0.0));
    let (rules, detail) = match container.drain {
        _ if age + CLOCK_SLACK < grace => (vec![STOP_SIGNAL], "before its time was up"),
        _ if signalled >= grace => (
            vec![LONG_SLEEP],
            "and its preStop hook had used all of that",
        ),
        Some(Drain::Started) => (vec![LONG_DRAIN, LONG_SLEEP], "while it was still draining"),
        Some(_) => (
            vec![LONG_WAITS, BLOCKED, LONG_SLEEP, LONG_DRAIN],
            "after its drain had ended",
        ),
        None => {
            let slow = [LONG_DRAIN, STOP_SIGNAL, LONG_WAITS, LONG_SLEEP];
            (
                [wrappers(&container.spec), &slow].concat(),
                "with no sign in its log that the signal arrived",
            )
        }
    };
    Some((
        rules,
        format!("container {name} was killed {age:.0}s into a grace period of {grace}s, {detail}"),
    ))
}

fn failed_hook(pod: &OldPod, container: &OldContainer) -> Option<Symptom> {
    container.hook_failed_at?;
    let command = &container.spec.lifecycle.pre_stop.as_ref()?.exec.command;
    let rules = match command.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        _ if !pod.hook_broke(container) => vec![LONG_SLEEP],
        [] | [_, "-c", "sleep", ..] => vec![BROKEN_HOOK],
        [program, ..] if program.contains(' ') => vec![BROKEN_HOOK],
        _ if command.iter().any(|word| word.contains("$(")) => vec![BROKEN_HOOK, NO_BINARY],
        _ => vec![NO_BINARY, BROKEN_HOOK],
    };
    // A hook's arguments can hold a credential, so only its program is named.
    let program = command.first().and_then(|first| first.split(' ').next());
    let program = program
        .map(|program| format!(", which runs `{program}`,"))
        .unwrap_or_default();
    Some((
        rules,
        format!(
            "the preStop hook of container {}{program} failed",
            container.name
        ),
    ))
}

fn dropped(round: &Round, failure: &Failure) -> Option<Symptom> {
    if is_explained_by_kill(round, failure) {
        return None;
    }
    let stopped = last_stopped(round, failure);
    let pod = stopped.or(round.pods.first())?;
    let (app, sidecars) = pod.containers.split_first()?;
    let sidecar_left = sidecars
        .iter()
        .filter_map(|sidecar| sidecar.exited_at)
        .any(|exit| {
            exit <= failure.ended + CLOCK_SLACK
                && app
                    .exited_at
                    .is_none_or(|app_exit| exit + CLOCK_SLACK < app_exit)
        });
    let when = |holds: bool, rule: &'static [&'static str]| if holds { rule } else { &[] };
    let sidecar = when(sidecar_left, &[SIDECAR]);
    let probe = when(app.spec.readiness_probe.is_none(), &[NO_PROBE]);
    let no_drain = when(app.drain.is_none(), &[NO_DRAIN]);
    let (rules, evidence) = match (is_unreachable(failure), app.drain) {
        _ if is_in_outage(round, failure) => {
            (vec![OUTAGE], "requests failed while no pod was ready")
        }
        _ if stopped.is_none() => (
            [sidecar, probe].concat(),
            "requests failed before any old app was told to stop",
        ),
        (true, _) if app.hook_failed_at.is_some() => return None,
        (true, _) if app.spec.lifecycle.pre_stop.is_none() => (
            [&[NO_HOOK], probe].concat(),
            "requests failed just after a pod with no preStop hook was deleted",
        ),
        (true, _) => (
            [sidecar, &[SHORT_HOOK, BROKEN_HOOK], no_drain, probe].concat(),
            "requests were still sent to a pod after its preStop hook had ended",
        ),
        (false, None) => (
            [sidecar, no_drain, wrappers(&app.spec)].concat(),
            "requests in progress failed as a pod stopped, and it logged no drain",
        ),
        (false, Some(Drain::Started)) if app.exit_code.is_some() && !app.is_killed() => (
            wrappers(&app.spec).to_vec(),
            "a container ended while its app was still draining",
        ),
        (false, Some(Drain::Aborted)) => (vec![], "requests outlasted the app's own drain timeout"),
        // Closing the port resets the connections that had not been accepted yet.
        (false, _)
            if failure.fault == Fault::Cut && round.load.failures.iter().any(is_unreachable) =>
        {
            return None;
        }
        (false, _) => (
            sidecar.to_vec(),
            "requests failed as a pod stopped, although it drained",
        ),
    };
    Some((rules, evidence.into()))
}

/// Whether the request found nothing listening, as a client or a proxy sees that.
fn is_unreachable(failure: &Failure) -> bool {
    matches!(
        failure.fault,
        Fault::Refused | Fault::Timeout | Fault::Status(502..=504) | Fault::Other(_)
    )
}

fn is_in_outage(round: &Round, failure: &Failure) -> bool {
    round
        .outages
        .iter()
        .any(|outage| (outage.start..outage.end + CLOCK_SLACK).contains(&failure.started))
}

fn is_explained_by_kill(round: &Round, failure: &Failure) -> bool {
    let killed = round
        .pods
        .iter()
        .flat_map(|pod| &pod.containers)
        .filter(|container| container.is_killed());
    killed
        .filter_map(|container| container.exited_at)
        .any(|exit| (exit - failure.ended).abs() <= CLOCK_SLACK)
}

/// The last pod whose app had been told to stop when the request failed.
fn last_stopped<'a>(round: &'a Round, failure: &Failure) -> Option<&'a OldPod> {
    round.pods.iter().rfind(|pod| {
        let delay = pod
            .containers
            .first()
            .map_or(0.0, |app| pod.hook_delay(app));
        pod.deleted_at
            .is_some_and(|deleted| deleted + delay <= failure.ended + WATCH_SLACK)
    })
}

/// What may stand between the stop signal and the app. A pod spec does not show the image's ENTRYPOINT.
fn wrappers(container: &Container) -> &'static [&'static str] {
    let words = || {
        container
            .command
            .iter()
            .chain(&container.args)
            .flat_map(|text| text.split_whitespace())
    };
    let has = |names: &[&str]| {
        words().any(|word| {
            word.rsplit('/')
                .next()
                .is_some_and(|name| names.contains(&name))
        })
    };
    let has_dash_c =
        words().any(|word| word.starts_with('-') && word.ends_with('c') && word.len() <= 4);
    if has(&["sh", "bash", "ash", "dash"]) && has_dash_c && !has(&["exec"]) {
        &[SHELL, SCRIPT, LAUNCHER]
    } else if words().any(|word| word.ends_with(".sh")) {
        &[SCRIPT]
    } else if has(&["npm", "yarn", "pnpm", "su", "runuser", "gradle", "gradlew"]) {
        &[LAUNCHER]
    } else if container.command.is_empty() {
        &[SHELL, SCRIPT, LAUNCHER]
    } else {
        &[]
    }
}

fn help(rule: &str, delay: Option<f64>) -> Option<String> {
    let seconds = delay.unwrap_or(USUAL_DELAY);
    Some(match rule {
        SHELL | SCRIPT => {
            "start the app with `exec`, or directly, so that it gets the stop signal".into()
        }
        NO_HOOK | NO_BINARY | BROKEN_HOOK | SHORT_HOOK => {
            format!(
                "set `lifecycle.preStop.sleep.seconds: {seconds}`, and keep the grace period above it plus the drain"
            )
        }
        LONG_SLEEP | LONG_DRAIN | LONG_WAITS => {
            "raise terminationGracePeriodSeconds, or shorten the waits".into()
        }
        _ => return None,
    })
}
