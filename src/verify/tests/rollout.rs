//! Makes up the evidence of a rollout, event by event, so that a test can have it judged.

use serde_json::{Value, json};

use crate::verify::client::Connection;
use crate::verify::evidence::{Evidence, Restart, Round};
use crate::verify::fault::Fault;
use crate::verify::load::Failure;
use crate::verify::old_pod::{Drain, OldContainer};
use crate::verify::problem::Problem;
use crate::verify::report::{Report, Verdict};
use crate::verify::sighting::{ContainerId, Sighting};
use crate::verify::tracker::Tracker;
use crate::verify::{Prediction, verdict};

/// Stands for a cause that no rule covers.
pub(super) const NO_RULE: &str = "-";

/// A rollout of 100 requests. The pod `new` is ready at 9s, and the pod `old`, which has a grace
/// period of 30s, is deleted at 10s. All times are seconds from the restart.
pub(super) struct Rollout {
    /// The latest state of the pod `old`.
    old_pod: Value,
    tracker: Tracker,
    round: Round,
    problem: Option<Problem>,
}

impl Rollout {
    /// A rollout of pods whose one container, `app`, has these fields and a readiness probe.
    pub(super) fn of(mut container: Value) -> Self {
        container["name"] = "app".into();
        container["readinessProbe"] = json!({});
        let mut rollout = Self {
            old_pod: ready_pod("old", &container),
            tracker: Tracker::default(),
            round: Round::default(),
            problem: None,
        };

        rollout.publish(rollout.old_pod.clone(), 0.0);
        rollout.tracker.mark_old();
        rollout.publish(ready_pod("new", &container), 9.0);

        let metadata = &mut rollout.old_pod["metadata"];
        metadata["deletionTimestamp"] = "2030-01-01T00:00:30Z".into();
        metadata["deletionGracePeriodSeconds"] = 30.into();
        rollout.publish(rollout.old_pod.clone(), 10.0);
        rollout
    }

    pub(super) fn without_hook() -> Self {
        Self::of(json!({}))
    }

    pub(super) fn with_sleep_hook(seconds: u32) -> Self {
        Self::of(json!({"lifecycle": {"preStop": {"sleep": {"seconds": seconds}}}}))
    }

    pub(super) fn with_exec_hook(command: &[&str]) -> Self {
        Self::of(json!({"lifecycle": {"preStop": {"exec": {"command": command}}}}))
    }

    pub(super) fn logs(mut self, drain: Drain, time: f64) -> Self {
        let container = old_app();
        self.tracker
            .record(Sighting::Logged { container, drain }, time);
        self
    }

    pub(super) fn hook_fails(mut self, time: f64) -> Self {
        self.tracker.record(Sighting::HookFailed(old_app()), time);
        self
    }

    pub(super) fn loses_pod(mut self, uid: &str, time: f64) -> Self {
        self.tracker
            .record(Sighting::Gone { uid: uid.into() }, time);
        self
    }

    /// The old app ends with this `terminated` state, and its pod is gone.
    pub(super) fn terminates(mut self, terminated: Value, time: f64) -> Self {
        let status = json!({"name": "app", "state": {"terminated": terminated}});
        self.old_pod["status"]["containerStatuses"] = json!([status]);
        self.publish(self.old_pod.clone(), time);
        self.loses_pod("old", time)
    }

    pub(super) fn exits(self, code: i32, time: f64) -> Self {
        self.terminates(json!({"exitCode": code}), time)
    }

    /// The old app starts a drain at `time`, completes it a second later, and then exits.
    pub(super) fn drains(self, time: f64) -> Self {
        self.logs(Drain::Started, time)
            .logs(Drain::Complete, time + 1.0)
            .exits(143, time + 2.0)
    }

    pub(super) fn sidecar_exits(mut self, time: f64) -> Self {
        let pod = self.tracker.old.get_mut("old").unwrap();
        pod.containers.push(OldContainer {
            exited_at: Some(time),
            exit_code: Some(0),
            ..OldContainer::default()
        });
        self
    }

    /// A request on a fresh connection fails at once.
    pub(super) fn drops(mut self, fault: Fault, time: f64) -> Self {
        self.round.load.counts.failed += 1;
        self.round.load.failures.push(Failure {
            started: time,
            ended: time,
            connection: Connection::Fresh,
            fault,
        });
        self
    }

    pub(super) fn interrupted(mut self) -> Self {
        self.problem = Some(Problem::Interrupted);
        self
    }

    pub(super) fn judge(self, prediction: Option<&Prediction>) -> Report {
        let mut round = self.round;
        round.load.counts.sent = 100;
        round.pods = self.tracker.old.into_values().collect();
        round.outages = self.tracker.outages;

        let evidence = Evidence {
            rounds: vec![round],
            problem: self.problem,
            restart: Restart::Made,
            ..Evidence::default()
        };
        verdict::judge(evidence, prediction)
    }

    /// Asserts the verdict, and the rule of each cause.
    #[track_caller]
    pub(super) fn assert_verdict(self, verdict: Verdict, rules: &[&str]) -> Report {
        let report = self.judge(None);
        let causes = report.causes.iter();
        let blamed: Vec<&str> = causes.map(|cause| cause.rule.unwrap_or(NO_RULE)).collect();

        assert_eq!(report.verdict, verdict);
        assert_eq!(blamed, rules);
        report
    }

    /// Asserts that the run fails, with this rule as its only cause.
    #[track_caller]
    pub(super) fn assert_fails_by(self, rule: &str) -> Report {
        self.assert_verdict(Verdict::Failed, &[rule])
    }

    fn publish(&mut self, pod: Value, time: f64) {
        let pod = serde_json::from_value(pod).unwrap();
        self.tracker.record(Sighting::Changed(pod), time);
    }
}

/// A pod whose name is also its uid.
fn ready_pod(name: &str, container: &Value) -> Value {
    json!({
        "metadata": {"name": name, "uid": name},
        "spec": {"terminationGracePeriodSeconds": 30, "containers": [container]},
        "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]},
    })
}

fn old_app() -> ContainerId {
    ContainerId {
        pod_uid: "old".into(),
        name: "app".into(),
    }
}
