//! The symptoms that old containers show by the way in which they stop.

use super::launch::lost_signal_rules;
use super::symptom::{CLOCK_SLACK_SECONDS, Symptom};
use crate::rules::{
    Rule, blocking_shutdown_hook, broken_prestop, drain_exceeds_grace, prestop_missing_binary,
    sleep_exceeds_grace, waits_exceed_grace, wrong_stop_signal,
};
use crate::verify::evidence::Round;
use crate::verify::old_pod::{Drain, OldContainer, OldPod};

/// The symptoms of all old containers. Failed hooks come last, since they may cost nothing.
pub(super) fn symptoms(rounds: &[Round]) -> Vec<Symptom> {
    let mut kills = Vec::new();
    let mut aborted_drains = Vec::new();
    let mut failed_hooks = Vec::new();
    for pod in rounds.iter().flat_map(|round| &round.pods) {
        for container in &pod.containers {
            kills.extend(kill(pod, container));
            aborted_drains.extend(aborted_drain(container));
            failed_hooks.extend(failed_hook(pod, container));
        }
    }

    kills
        .into_iter()
        .chain(aborted_drains)
        .chain(failed_hooks)
        .collect()
}

/// The symptom of a container that was killed, judged by what it was doing at the time.
fn kill(pod: &OldPod, container: &OldContainer) -> Option<Symptom> {
    if !container.is_killed() {
        return None;
    }
    let killed_after = pod.since_deletion(container.exited_at)?;
    let name = &container.name;
    // This kill has the same exit code as one at the deadline, but no rule covers it.
    if container.out_of_memory {
        let evidence = format!("container {name} ran out of memory while it stopped");
        return Some(Symptom::new(evidence, Vec::new()));
    }

    let grace = pod.grace_seconds;
    let moment = KillMoment::of(pod, container, killed_after);
    let evidence = format!(
        "container {name} was killed {killed_after:.0}s into a grace period of {grace}s, {}",
        moment.describe()
    );
    Some(Symptom::new(evidence, moment.rules(container)))
}

/// How far a container's shutdown had got when it was killed.
#[derive(Clone, Copy)]
enum KillMoment {
    /// The grace period had not run out, so the stop signal itself may be SIGKILL.
    BeforeDeadline,
    DuringHook,
    DuringDrain,
    AfterDrain,
    /// The app logged nothing. It may never have got the signal, or may just not log its drain.
    Unknown,
}

impl KillMoment {
    /// Works out the moment of a kill that came `killed_after` seconds after the deletion.
    fn of(pod: &OldPod, container: &OldContainer, killed_after: f64) -> Self {
        if killed_after + CLOCK_SLACK_SECONDS < pod.grace_seconds {
            return Self::BeforeDeadline;
        }

        // The stop signal comes when the hook ends, and a drain starts when the signal comes.
        let drain_started_after = pod.since_deletion(container.drain_started_at);
        let signalled_after = pod
            .hook_delay(container)
            .max(drain_started_after.unwrap_or(0.0));
        if signalled_after >= pod.grace_seconds {
            return Self::DuringHook;
        }

        match container.drain {
            Some(Drain::Started) => Self::DuringDrain,
            Some(Drain::Complete | Drain::Aborted) => Self::AfterDrain,
            None => Self::Unknown,
        }
    }

    /// The end of the sentence that tells of the kill.
    fn describe(self) -> &'static str {
        match self {
            Self::BeforeDeadline => "before its time was up",
            Self::DuringHook => "and its preStop hook had used all of that",
            Self::DuringDrain => "while it was still draining",
            Self::AfterDrain => "after its drain had ended",
            Self::Unknown => "with no sign in its log that the signal arrived",
        }
    }

    /// The rules whose faults end in a kill at this moment, the likeliest first.
    fn rules(self, container: &OldContainer) -> Vec<&'static Rule> {
        match self {
            Self::BeforeDeadline => vec![&wrong_stop_signal::RULE],
            Self::DuringHook => vec![&sleep_exceeds_grace::RULE],
            Self::DuringDrain => vec![&drain_exceeds_grace::RULE, &sleep_exceeds_grace::RULE],
            Self::AfterDrain => vec![
                &waits_exceed_grace::RULE,
                &blocking_shutdown_hook::RULE,
                &sleep_exceeds_grace::RULE,
                &drain_exceeds_grace::RULE,
            ],
            Self::Unknown => {
                let mut rules = lost_signal_rules(&container.spec);
                rules.extend([
                    &drain_exceeds_grace::RULE,
                    &wrong_stop_signal::RULE,
                    &waits_exceed_grace::RULE,
                    &sleep_exceeds_grace::RULE,
                ]);
                rules
            }
        }
    }
}

/// The symptom of an app that gave up on its drain. No rule covers it, because no file says how
/// long the app's requests take.
fn aborted_drain(container: &OldContainer) -> Option<Symptom> {
    if !container.has_aborted_drain() {
        return None;
    }

    Some(Symptom {
        evidence: format!(
            "container {} aborted its drain, because requests outlasted the app's drain timeout",
            container.name
        ),
        rules: Vec::new(),
        help: Some(
            "raise `spring.lifecycle.timeout-per-shutdown-phase` above the slowest request, \
             and keep the grace period above it plus the preStop delay",
        ),
    })
}

/// The symptom of a container whose preStop hook the kubelet reported as failed.
fn failed_hook(pod: &OldPod, container: &OldContainer) -> Option<Symptom> {
    container.hook_failed_at?;
    let command = &container.spec.prestop_hook()?.exec.command;

    // A hook that fails only at the end of the grace period was too long, and not broken.
    let rules = if pod.hook_failed_early(container) {
        broken_hook_rules(command)
    } else {
        vec![&sleep_exceeds_grace::RULE]
    };

    // A hook's arguments can hold a credential, so only its program is named.
    let name = &container.name;
    let evidence = match command.first().and_then(|first| first.split(' ').next()) {
        Some(program) => {
            format!("the preStop hook of container {name}, which runs `{program}`, failed")
        }
        None => format!("the preStop hook of container {name} failed"),
    };
    Some(Symptom::new(evidence, rules))
}

/// The rules that could explain why a hook with this command failed, the likeliest first.
fn broken_hook_rules(command: &[String]) -> Vec<&'static Rule> {
    let is_surely_broken = match command {
        // It is no `exec` hook, so no program can be missing.
        [] => true,
        // `sh -c sleep 10` runs `sleep` with no argument.
        [_, flag, script, ..] if flag == "-c" && script == "sleep" => true,
        // `["sleep 10"]` looks for a program with a space in its name.
        [program, ..] => program.contains(' '),
    };
    if is_surely_broken {
        return vec![&broken_prestop::RULE];
    }

    // The kubelet expands `$(NAME)` in a container's command, but not in a hook.
    if command.iter().any(|word| word.contains("$(")) {
        vec![&broken_prestop::RULE, &prestop_missing_binary::RULE]
    } else {
        vec![&prestop_missing_binary::RULE, &broken_prestop::RULE]
    }
}
