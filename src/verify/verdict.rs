//! Judges the evidence of a run and turns it into a report.

use super::cause;
use super::client::Connection;
use super::evidence::{Evidence, Restart, Round};
use super::load::Failure;
use super::old_pod::{OldContainer, OldPod};
use super::prediction::{PredictedContainer, Prediction};
use super::problem::Problem;
use super::report::{Burst, Cause, Comparison, FORMAT_VERSION, Report, RoundReport, Verdict};
use super::seconds::rounded;
use crate::source::printable;

/// Failures that are further apart than this belong to different bursts.
const BURST_GAP_SECONDS: f64 = 1.5;
/// The shortest delay that `prestop-too-short` accepts.
const MIN_DELAY_SECONDS: f64 = 5.0;
/// The lag of one rollout is only a sample, so the suggested delay is this many times as long.
const DELAY_MARGIN: f64 = 1.5;

/// Builds the report. `prediction` is what the linter expects, if the user named the files.
pub(super) fn judge(mut evidence: Evidence, prediction: Option<&Prediction>) -> Report {
    if evidence.problem.is_none() {
        evidence.problem = old_pods(&evidence.rounds).find_map(doubt_about);
    }
    let verdict = decide(&evidence);

    let routing_lag = cause::routing_lag(&evidence.rounds);
    let suggested_delay = routing_lag.map(suggest_delay);
    let findings = prediction.map_or(&[][..], |prediction| &prediction.findings);
    let causes = cause::find(&evidence.rounds, findings, suggested_delay);

    let mut notes = blind_spot_notes(&evidence);
    let mut budget = Vec::new();
    if let Some(prediction) = prediction
        && let Some(pod) = old_pods(&evidence.rounds).next()
    {
        notes.extend(disagreements(prediction, pod, &causes));
        for container in &prediction.containers {
            budget.push(compare(container, &evidence.rounds));
        }
    }
    notes.extend(caveats(verdict, evidence.rounds.len()));

    Report {
        version: FORMAT_VERSION,
        verdict,
        target: evidence.target,
        problem: evidence
            .problem
            .map(|problem| printable(&problem.to_string())),
        restarted: evidence.restart,
        state: evidence.state.as_deref().map(printable),
        causes,
        routing_lag_seconds: routing_lag,
        suggested_prestop_seconds: suggested_delay,
        budget,
        notes: notes.iter().map(|note| printable(note)).collect(),
        rounds: evidence.rounds.into_iter().map(summarise).collect(),
    }
}

/// Decides the verdict. A failure is proof even from a run that ended early, while a pass needs a
/// whole run.
fn decide(evidence: &Evidence) -> Verdict {
    let may_have_restarted = evidence.restart != Restart::NotMade;
    if may_have_restarted && evidence.rounds.iter().any(Round::has_failed) {
        Verdict::Failed
    } else if evidence.problem.is_some() {
        Verdict::Inconclusive
    } else {
        Verdict::Passed
    }
}

/// What keeps a pod's shutdown from counting as clean, although it proves no fault.
fn doubt_about(pod: &OldPod) -> Option<Problem> {
    if pod.may_be_killed() {
        return Some(Problem::ExitUnseen(pod.name.clone()));
    }
    // The container may have ended under its app, but the end of the log may also have been lost.
    if pod.has_unfinished_drain() {
        return Some(Problem::DrainUnfinished(pod.name.clone()));
    }
    None
}

fn old_pods(rounds: &[Round]) -> impl Iterator<Item = &OldPod> {
    rounds.iter().flat_map(|round| &round.pods)
}

/// The preStop delay, in whole seconds, that would cover this routing lag.
fn suggest_delay(routing_lag: f64) -> f64 {
    (routing_lag * DELAY_MARGIN).ceil().max(MIN_DELAY_SECONDS)
}

fn blind_spot_notes(evidence: &Evidence) -> Vec<String> {
    let blind_spots = evidence.blind_spots.iter();
    blind_spots
        .map(|(blind_spot, problem)| format!("{blind_spot} may have been missed: {problem}"))
        .collect()
}

/// Notes on where the files and the run differ. `pod` is any old pod, since all share one spec.
fn disagreements(prediction: &Prediction, pod: &OldPod, causes: &[Cause]) -> Vec<String> {
    let mut notes = Vec::new();

    if let Some(grace) = prediction.grace_seconds
        && grace != pod.grace_seconds
    {
        notes.push(format!(
            "the files give a grace period of {grace}s and the pods have {}s, \
             so the files are not what runs",
            pod.grace_seconds
        ));
    }

    for finding in &prediction.findings {
        let rule = finding.rule.as_str();
        let is_a_cause = causes.iter().any(|cause| cause.rule == Some(rule));
        if !is_a_cause {
            notes.push(format!("the files also show {rule}: {}", finding.message));
        }
    }
    notes
}

/// Notes on how far the verdict can be trusted.
fn caveats(verdict: Verdict, round_count: usize) -> Vec<String> {
    let mut notes = Vec::new();
    if verdict != Verdict::Inconclusive {
        notes.push(
            "retries in a proxy, mesh or load balancer can hide failures; \
             turn them off for this check"
                .into(),
        );
    }
    if verdict == Verdict::Passed && round_count == 1 {
        notes.push("one rollout can miss a real fault; --rounds repeats it".into());
    }
    notes
}

/// Puts a container's predicted budget beside the times that were measured.
fn compare(predicted: &PredictedContainer, rounds: &[Round]) -> Comparison {
    let name = &predicted.name;
    Comparison {
        container: printable(name),
        prestop_seconds: predicted.prestop_seconds,
        certain_seconds: predicted.certain_seconds,
        drain_seconds: predicted.drain_seconds,
        worst_case_seconds: predicted.worst_case_seconds,
        measured_drain_start_seconds: slowest(rounds, name, |container| container.drain_started_at),
        measured_exit_seconds: slowest(rounds, name, |container| container.exited_at),
    }
}

/// The longest time, in any old pod, from the deletion to an event of the named container.
fn slowest(
    rounds: &[Round],
    container_name: &str,
    event_time: fn(&OldContainer) -> Option<f64>,
) -> Option<f64> {
    old_pods(rounds)
        .filter_map(|pod| pod.since_deletion(event_time(pod.container(container_name)?)))
        .reduce(f64::max)
}

/// Turns a round into its part of the report, with its failures grouped into bursts.
fn summarise(round: Round) -> RoundReport {
    RoundReport {
        baseline: round.baseline,
        requests: round.load.counts,
        failures: group_into_bursts(&round.load.failures),
        pods: round.pods,
    }
}

/// Groups failures, which must be in order of time, by their reason and their closeness.
fn group_into_bursts(failures: &[Failure]) -> Vec<Burst> {
    let mut bursts: Vec<Burst> = Vec::new();
    for failure in failures {
        let reason = printable(&failure.fault.to_string());
        let time = rounded(failure.started);

        match bursts.iter_mut().rfind(|burst| burst.reason == reason) {
            Some(burst) if time - burst.to <= BURST_GAP_SECONDS => add_to_burst(burst, failure),
            _ => {
                let mut burst = Burst {
                    reason,
                    from: time,
                    to: time,
                    fresh: 0,
                    kept_alive: 0,
                };
                add_to_burst(&mut burst, failure);
                bursts.push(burst);
            }
        }
    }
    bursts
}

fn add_to_burst(burst: &mut Burst, failure: &Failure) {
    burst.to = rounded(failure.started);
    match failure.connection {
        Connection::Fresh => burst.fresh += 1,
        Connection::KeptAlive => burst.kept_alive += 1,
    }
}
