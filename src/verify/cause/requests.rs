//! The symptoms that failed requests show. A client cannot tell which pod a request went to, so
//! failures are matched to pods by time.

use super::launch::lost_signal_rules;
use super::symptom::{CLOCK_SLACK_SECONDS, Symptom};
use crate::rules::{
    Rule, broken_prestop, graceful_shutdown_off, missing_prestop, missing_readiness_probe,
    prestop_too_short, rollout_outage, sidecar_exits_first,
};
use crate::verify::evidence::Round;
use crate::verify::fault::Fault;
use crate::verify::load::Failure;
use crate::verify::old_pod::{Drain, OldContainer, OldPod};

/// A pod's deletion can reach the watch this much later than its effect reaches a request.
const WATCH_SLACK_SECONDS: f64 = 0.5;

/// The symptom of each failed request that no other symptom explains.
pub(super) fn symptoms(rounds: &[Round]) -> impl Iterator<Item = Symptom> {
    rounds.iter().flat_map(|round| {
        let failures = round.load.failures.iter();
        failures.filter_map(|failure| symptom_of(round, failure))
    })
}

/// For each request that was sent to a stopped pod, how long after the pod's deletion it left.
pub(super) fn routing_lags(round: &Round) -> Vec<f64> {
    let mut lags = Vec::new();
    for failure in &round.load.failures {
        // A kill or an outage explains a failure by itself, which then says nothing about routing.
        let is_routed_late = failure.fault.is_unreachable()
            && !coincides_with_kill(round, failure)
            && !is_during_outage(round, failure);

        if is_routed_late && let Some(pod) = last_stopped_pod(round, failure) {
            lags.extend(pod.since_deletion(Some(failure.started)));
        }
    }
    lags
}

/// The symptom that one failed request shows, or `None` if a symptom of a container explains it.
fn symptom_of(round: &Round, failure: &Failure) -> Option<Symptom> {
    if coincides_with_kill(round, failure) {
        return None;
    }

    // If no pod had stopped yet, any one will do to show the spec that they share.
    let stopped_pod = last_stopped_pod(round, failure);
    let pod = stopped_pod.or(round.pods.first())?;
    let (app, sidecars) = pod.containers.split_first()?;
    let request = FailedRequest {
        failure,
        app,
        sidecars,
    };

    if is_during_outage(round, failure) {
        let evidence = "requests failed while no pod was ready";
        Some(Symptom::new(evidence, vec![&rollout_outage::RULE]))
    } else if stopped_pod.is_none() {
        Some(request.failed_before_any_stop())
    } else if failure.fault.is_unreachable() {
        request.found_nothing_listening()
    } else {
        request.failed_in_progress(round)
    }
}

/// A failed request, with the containers of the pod that it is put down to.
struct FailedRequest<'a> {
    failure: &'a Failure,
    app: &'a OldContainer,
    sidecars: &'a [OldContainer],
}

impl FailedRequest<'_> {
    /// The symptom of a failure before any old app was told to stop. A sidecar may have left early,
    /// or a new pod may not have been ready.
    fn failed_before_any_stop(&self) -> Symptom {
        let mut rules = Vec::new();
        rules.extend(self.sidecar_rule());
        rules.extend(self.probe_rule());
        Symptom::new("requests failed before any old app was told to stop", rules)
    }

    /// The symptom of a request that was routed to a pod which had closed its port. A preStop delay
    /// prevents that.
    fn found_nothing_listening(&self) -> Option<Symptom> {
        // A failed hook is already a symptom, and a more exact one.
        if self.app.hook_failed_at.is_some() {
            return None;
        }

        if self.app.spec.prestop_hook().is_none() {
            let mut rules = vec![&missing_prestop::RULE];
            rules.extend(self.probe_rule());
            let evidence = "requests failed just after a pod with no preStop hook was deleted";
            return Some(Symptom::new(evidence, rules));
        }

        let mut rules = Vec::new();
        rules.extend(self.sidecar_rule());
        rules.extend([&prestop_too_short::RULE, &broken_prestop::RULE]);
        // With no drain in its log, the app may also have graceful shutdown turned off.
        if self.app.drain.is_none() {
            rules.push(&graceful_shutdown_off::RULE);
        }
        rules.extend(self.probe_rule());
        let evidence = "requests were still sent to a pod after its preStop hook had ended";
        Some(Symptom::new(evidence, rules))
    }

    /// The symptom of a request that reached the app and was not answered properly. A drain
    /// prevents that.
    fn failed_in_progress(&self, round: &Round) -> Option<Symptom> {
        let app = self.app;
        let exited_by_itself = app.exit_code.is_some() && !app.is_killed();

        match app.drain {
            None => {
                let mut rules = Vec::new();
                rules.extend(self.sidecar_rule());
                rules.push(&graceful_shutdown_off::RULE);
                rules.extend(lost_signal_rules(&app.spec));
                let evidence =
                    "requests in progress failed as a pod stopped, and it logged no drain";
                Some(Symptom::new(evidence, rules))
            }
            // A wrapper that exits on the signal ends the container under the draining app.
            Some(Drain::Started) if exited_by_itself => {
                let evidence = "a container ended while its app was still draining";
                Some(Symptom::new(evidence, lost_signal_rules(&app.spec)))
            }
            // The aborted drain is already a symptom of the container.
            Some(Drain::Aborted) => None,
            Some(Drain::Started | Drain::Complete) => self.failed_despite_drain(round),
        }
    }

    /// The symptom of a request that failed in progress although the app logged a drain.
    fn failed_despite_drain(&self, round: &Round) -> Option<Symptom> {
        // Closing the port resets the connections that had not been accepted yet. Such a reset has
        // the same cause as the requests that then found the port closed.
        let mut failures = round.load.failures.iter();
        if self.failure.fault == Fault::Cut && failures.any(|other| other.fault.is_unreachable()) {
            return None;
        }

        let evidence = "requests failed as a pod stopped, although it drained";
        Some(Symptom::new(evidence, Vec::from_iter(self.sidecar_rule())))
    }

    /// `sidecar-exits-first`, if a sidecar exited before the failure and clearly before the app.
    fn sidecar_rule(&self) -> Option<&'static Rule> {
        let app_exit = self.app.exited_at.unwrap_or(f64::INFINITY);
        for sidecar_exit in self.sidecars.iter().filter_map(|sidecar| sidecar.exited_at) {
            let is_before_failure = sidecar_exit <= self.failure.ended + CLOCK_SLACK_SECONDS;
            let is_before_app = sidecar_exit + CLOCK_SLACK_SECONDS < app_exit;
            if is_before_failure && is_before_app {
                return Some(&sidecar_exits_first::RULE);
            }
        }
        None
    }

    /// `missing-readiness-probe`, if a new pod would get requests before it can answer them.
    fn probe_rule(&self) -> Option<&'static Rule> {
        if self.app.spec.has_readiness_probe() {
            return None;
        }
        Some(&missing_readiness_probe::RULE)
    }
}

/// Whether the request left while no pod was ready, or just after, while routing caught up.
fn is_during_outage(round: &Round, failure: &Failure) -> bool {
    round.outages.iter().any(|outage| {
        let with_slack = outage.start..outage.end + CLOCK_SLACK_SECONDS;
        with_slack.contains(&failure.started)
    })
}

/// Whether the request failed just as a container was killed. The kill then explains it.
fn coincides_with_kill(round: &Round, failure: &Failure) -> bool {
    round
        .containers()
        .filter(|container| container.is_killed())
        .filter_map(|container| container.exited_at)
        .any(|killed_at| (killed_at - failure.ended).abs() <= CLOCK_SLACK_SECONDS)
}

/// The last pod whose app had been told to stop when the request failed.
fn last_stopped_pod<'a>(round: &'a Round, failure: &Failure) -> Option<&'a OldPod> {
    let latest = failure.ended + WATCH_SLACK_SECONDS;
    let mut pods = round.pods.iter();
    pods.rfind(|pod| stop_signal_time(pod).is_some_and(|time| time <= latest))
}

/// When the pod's app got the stop signal: at the deletion, or after the sleep of its hook.
fn stop_signal_time(pod: &OldPod) -> Option<f64> {
    let delay = pod
        .containers
        .first()
        .map_or(0.0, |app| pod.hook_delay(app));
    Some(pod.deleted_at? + delay)
}
