//! Turns the evidence into a report.

use super::load::Failure;
use super::pods::{OldContainer, OldPod};
use super::problem::Problem;
use super::report::{Burst, Cause, Comparison, Report, RoundReport, Verdict, rounded};
use super::session::{Evidence, Round};
use super::{PredictedContainer, Prediction, cause};
use crate::source::printable;

/// Failures further apart than this, in seconds, get a line each.
const BURST_GAP: f64 = 1.5;
/// The shortest delay that `prestop-too-short` accepts.
const LEAST_DELAY: f64 = 5.0;
/// The lag of one rollout is a sample, so the suggested delay leaves room above it.
const DELAY_MARGIN: f64 = 1.5;

pub(super) fn judge(evidence: Evidence, prediction: Option<&Prediction>) -> Report {
    let Evidence {
        target,
        rounds,
        problem,
        restarted,
        state,
        blind_spots,
    } = evidence;
    let pods: Vec<_> = rounds.iter().flat_map(|round| &round.pods).collect();
    let unseen = pods.iter().find(|pod| pod.may_be_killed());
    let problem = problem.or_else(|| Some(Problem::ExitUnseen(unseen?.name.clone())));
    // A dropped request is proof, even from a run that ended early. A pass needs a whole run.
    let verdict = match problem {
        _ if restarted != Some(false) && rounds.iter().any(Round::has_failed) => Verdict::Failed,
        Some(_) => Verdict::Inconclusive,
        None => Verdict::Passed,
    };
    let lag = rounds
        .iter()
        .filter_map(cause::routing_lag)
        .reduce(f64::max);
    let delay = lag.map(|lag| (lag * DELAY_MARGIN).ceil().max(LEAST_DELAY));
    let causes = cause::find(
        &rounds,
        prediction.map_or(&[], |prediction| &prediction.findings),
        delay,
    );

    let mut notes: Vec<_> = blind_spots
        .iter()
        .map(|(what, why)| format!("{what} may have been missed: {why}"))
        .collect();
    let mut budget = Vec::new();
    if let (Some(prediction), Some(pod)) = (prediction, pods.first()) {
        notes.extend(disagreements(prediction, pod, &causes));
        budget.extend(
            prediction
                .containers
                .iter()
                .map(|container| compare(container, &pods)),
        );
    }
    if verdict != Verdict::Inconclusive {
        notes.push(
            "retries in a proxy, mesh or load balancer can hide failures; turn them off for this check"
                .into(),
        );
    }
    if verdict == Verdict::Passed && rounds.len() == 1 {
        notes.push("one rollout can miss a real fault; --rounds repeats it".into());
    }
    Report {
        version: 1,
        verdict,
        target,
        problem: problem.map(|problem| printable(&problem.to_string())),
        restarted,
        state: state.as_deref().map(printable),
        causes,
        routing_lag_seconds: lag,
        suggested_prestop_seconds: delay,
        budget,
        notes: notes.iter().map(|note| printable(note)).collect(),
        rounds: rounds.into_iter().map(summarise).collect(),
    }
}

/// Where the files and the run tell different stories.
fn disagreements(prediction: &Prediction, pod: &OldPod, causes: &[Cause]) -> Vec<String> {
    let live = pod.grace_seconds;
    let drift = prediction.grace_seconds.filter(|&grace| grace != live).map(|grace| {
        format!("the files give a grace period of {grace}s and the pods have {live}s, so the files are not what runs")
    });
    let unshown = (prediction.findings.iter())
        .filter(|finding| causes.iter().all(|cause| cause.rule != Some(&finding.rule)))
        .map(|finding| format!("the files also show {}: {}", finding.rule, finding.message));
    drift.into_iter().chain(unshown).collect()
}

fn compare(predicted: &PredictedContainer, pods: &[&OldPod]) -> Comparison {
    let slowest = |time: fn(&OldContainer) -> Option<f64>| {
        let age = |pod: &&OldPod| {
            pod.age(time(
                pod.containers
                    .iter()
                    .find(|found| found.name == predicted.name)?,
            ))
        };
        pods.iter().filter_map(age).reduce(f64::max)
    };
    Comparison {
        container: printable(&predicted.name),
        prestop_seconds: predicted.prestop_seconds,
        certain_seconds: predicted.certain_seconds,
        drain_seconds: predicted.drain_seconds,
        worst_case_seconds: predicted.worst_case_seconds,
        measured_drain_start_seconds: slowest(|container| container.drain_started_at),
        measured_exit_seconds: slowest(|container| container.exited_at),
    }
}

fn summarise(
    Round {
        baseline,
        load,
        pods,
        ..
    }: Round,
) -> RoundReport {
    RoundReport {
        baseline,
        requests: load.counts,
        failures: bursts(&load.failures),
        pods,
    }
}

fn bursts(failures: &[Failure]) -> Vec<Burst> {
    let mut bursts: Vec<Burst> = Vec::new();
    for failure in failures {
        let (reason, at) = (
            printable(&failure.fault.to_string()),
            rounded(failure.started),
        );
        let (fresh, kept_alive) = (u64::from(failure.fresh), u64::from(!failure.fresh));
        match bursts
            .iter_mut()
            .rfind(|burst| burst.reason == reason)
            .filter(|burst| at - burst.to <= BURST_GAP)
        {
            Some(burst) => {
                burst.to = at;
                burst.fresh += fresh;
                burst.kept_alive += kept_alive;
            }
            None => bursts.push(Burst {
                reason,
                from: at,
                to: at,
                fresh,
                kept_alive,
            }),
        }
    }
    bursts
}
