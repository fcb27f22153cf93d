use serde_json::{Value, json};

use crate::verify::client::Fault;
use crate::verify::load::Failure;
use crate::verify::pods::{Drain, OldContainer, Pods, Sighting};
use crate::verify::problem::Problem;
use crate::verify::report::{Report, Verdict};
use crate::verify::session::{Evidence, Round};
use crate::verify::{PredictedContainer, PredictedFinding, Prediction, text, verdict};

/// A rollout in which the pod `old`, with a grace period of 30s, is deleted at 10s.
struct Rollout {
    pod: Value,
    pods: Pods,
    round: Round,
    problem: Option<Problem>,
}

fn sleeping(seconds: u32) -> Value {
    json!({"lifecycle": {"preStop": {"sleep": {"seconds": seconds}}}})
}

fn hooked(command: &[&str]) -> Value {
    json!({"lifecycle": {"preStop": {"exec": {"command": command}}}})
}

impl Rollout {
    fn of(mut container: Value) -> Self {
        container["name"] = "app".into();
        container["readinessProbe"] = json!({});
        let pod = |uid| {
            json!({
                "metadata": {"name": uid, "uid": uid},
                "spec": {"terminationGracePeriodSeconds": 30, "containers": [container]},
                "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]},
            })
        };
        let mut rollout = Self {
            pod: pod("old"),
            pods: Pods::default(),
            round: Round::default(),
            problem: None,
        };
        rollout.publish(pod("old"), 0.0);
        rollout.pods.mark_old();
        rollout.publish(pod("new"), 9.0);
        rollout.pod["metadata"]["deletionTimestamp"] = "2030-01-01T00:00:30Z".into();
        rollout.pod["metadata"]["deletionGracePeriodSeconds"] = 30.into();
        rollout.publish(rollout.pod.clone(), 10.0);
        rollout
    }

    fn publish(&mut self, pod: Value, at: f64) {
        self.pods
            .note(Sighting::Changed(serde_json::from_value(pod).unwrap()), at);
    }

    fn sees(mut self, sighting: Sighting, at: f64) -> Self {
        self.pods.note(sighting, at);
        self
    }

    fn logs(self, drain: Drain, at: f64) -> Self {
        self.sees(
            Sighting::Logged {
                uid: "old".into(),
                container: "app".into(),
                drain,
            },
            at,
        )
    }

    fn hook_fails(self, at: f64) -> Self {
        self.sees(
            Sighting::HookFailed {
                uid: "old".into(),
                container: "app".into(),
            },
            at,
        )
    }

    fn ends(mut self, terminated: Value, at: f64) -> Self {
        self.pod["status"]["containerStatuses"] =
            json!([{"name": "app", "state": {"terminated": terminated}}]);
        self.publish(self.pod.clone(), at);
        self.sees(Sighting::Gone { uid: "old".into() }, at)
    }

    fn exits(self, code: i32, at: f64) -> Self {
        self.ends(json!({"exitCode": code}), at)
    }

    fn drains(self, at: f64) -> Self {
        self.logs(Drain::Started, at)
            .logs(Drain::Complete, at + 1.0)
            .exits(143, at + 2.0)
    }

    fn drops(mut self, fault: Fault, at: f64) -> Self {
        self.round.load.counts.failed += 1;
        self.round.load.failures.push(Failure {
            started: at,
            ended: at,
            fresh: true,
            fault,
        });
        self
    }

    fn judge(mut self, prediction: Option<&Prediction>) -> Report {
        self.round.load.counts.sent = 100;
        let round = Round {
            pods: self.pods.old.into_values().collect(),
            outages: self.pods.outages,
            ..self.round
        };
        let evidence = Evidence {
            rounds: vec![round],
            problem: self.problem,
            restarted: Some(true),
            ..Evidence::default()
        };
        verdict::judge(evidence, prediction)
    }

    /// `-` stands for a cause that no rule covers.
    #[track_caller]
    fn is(self, verdict: Verdict, rules: &[&str]) -> Report {
        let report = self.judge(None);
        let found: Vec<_> = report
            .causes
            .iter()
            .map(|cause| cause.rule.unwrap_or("-"))
            .collect();
        assert_eq!((report.verdict, &found[..]), (verdict, rules));
        report
    }

    #[track_caller]
    fn fails_by(self, rule: &str) -> Report {
        self.is(Verdict::Failed, &[rule])
    }
}

fn shown(report: &Report) -> String {
    let mut out = anstream::StripStream::new(Vec::new());
    text::write(report, &mut out).unwrap();
    String::from_utf8(out.into_inner()).unwrap()
}

#[test]
fn exit_143_passes_but_only_the_log_proves_a_drain() {
    let doubt = "no log line proves a drain";
    assert!(
        !shown(
            &Rollout::of(sleeping(5))
                .drains(15.0)
                .is(Verdict::Passed, &[])
        )
        .contains(doubt)
    );
    assert!(
        shown(
            &Rollout::of(sleeping(5))
                .exits(143, 15.0)
                .is(Verdict::Passed, &[])
        )
        .contains(doubt)
    );
}

#[test]
fn late_requests_blame_the_hook_and_give_the_routing_lag() {
    let report = Rollout::of(json!({}))
        .drops(Fault::Refused, 11.0)
        .drains(10.0)
        .fails_by("missing-prestop");
    assert_eq!(
        (report.routing_lag_seconds, report.suggested_prestop_seconds),
        (Some(1.0), Some(5.0))
    );
    let report = Rollout::of(sleeping(5))
        .drains(15.0)
        .drops(Fault::Status(502), 19.0)
        .fails_by("prestop-too-short");
    assert_eq!(
        (report.routing_lag_seconds, report.suggested_prestop_seconds),
        (Some(9.0), Some(14.0))
    );
}

#[test]
fn a_failure_while_the_hook_still_sleeps_is_not_the_hooks_fault() {
    let report = Rollout::of(sleeping(5))
        .drops(Fault::Refused, 11.0)
        .drains(15.0)
        .fails_by("-");
    assert_eq!(report.routing_lag_seconds, None);
}

#[test]
fn a_failed_hook_is_named_even_when_no_request_shows_it() {
    let failing = |command| Rollout::of(hooked(command)).hook_fails(10.2).drains(10.3);
    failing(&["sleep", "10"]).is(Verdict::Passed, &["prestop-missing-binary"]);
    failing(&["sleep", "10"])
        .drops(Fault::Refused, 10.5)
        .fails_by("prestop-missing-binary");
    failing(&["sleep 10"])
        .drops(Fault::Refused, 10.5)
        .fails_by("broken-prestop");
    failing(&["sh", "-c", "sleep", "10"])
        .drops(Fault::Refused, 10.5)
        .fails_by("broken-prestop");
}

#[test]
fn a_kill_fails_the_run_and_is_put_down_to_what_came_before_it() {
    let draining = || Rollout::of(sleeping(5)).logs(Drain::Started, 15.0);
    draining()
        .exits(137, 40.0)
        .drops(Fault::Cut, 40.0)
        .fails_by("drain-exceeds-grace");
    draining()
        .logs(Drain::Complete, 20.0)
        .exits(137, 40.0)
        .fails_by("waits-exceed-grace");
    draining()
        .ends(json!({"exitCode": 137, "reason": "OOMKilled"}), 20.0)
        .fails_by("-");
    Rollout::of(hooked(&["sleep", "60"]))
        .hook_fails(42.0)
        .exits(137, 42.0)
        .fails_by("sleep-exceeds-grace");
    Rollout::of(sleeping(5))
        .exits(137, 15.0)
        .fails_by("wrong-stop-signal");
}

#[test]
fn a_silent_kill_is_put_down_to_what_starts_the_app() {
    let killed = |command: &[&str]| Rollout::of(json!({"command": command})).exits(137, 40.0);
    killed(&[]).fails_by("shell-form-entrypoint");
    killed(&["/bin/sh", "-ec", "java -jar app.jar"]).fails_by("shell-form-entrypoint");
    killed(&["/start.sh"]).fails_by("script-without-exec");
    killed(&["npm", "start"]).fails_by("launcher-drops-signal");
    killed(&["sh", "-c", "exec ./app"]).fails_by("drain-exceeds-grace");
}

#[test]
fn cut_requests_are_put_down_to_the_drain() {
    let cut = || Rollout::of(sleeping(5)).drops(Fault::Cut, 15.1);
    cut().exits(143, 15.1).fails_by("graceful-shutdown-off");
    cut()
        .logs(Drain::Started, 15.0)
        .exits(143, 15.1)
        .fails_by("shell-form-entrypoint");
    cut()
        .logs(Drain::Aborted, 15.0)
        .logs(Drain::Complete, 15.1)
        .exits(143, 16.0)
        .fails_by("-");
}

#[test]
fn a_sidecar_that_left_before_the_app_is_named() {
    let mut rollout = Rollout::of(sleeping(9))
        .drops(Fault::Status(503), 12.0)
        .drains(19.0);
    let proxy = OldContainer {
        exited_at: Some(11.0),
        exit_code: Some(0),
        ..OldContainer::default()
    };
    rollout
        .pods
        .old
        .get_mut("old")
        .unwrap()
        .containers
        .push(proxy);
    rollout.fails_by("sidecar-exits-first");
}

#[test]
fn failures_with_no_ready_pod_are_an_outage() {
    let alone = Rollout::of(sleeping(5)).sees(Sighting::Gone { uid: "new".into() }, 10.0);
    let report = alone
        .drains(15.0)
        .drops(Fault::Refused, 25.0)
        .fails_by("rollout-outage");
    assert_eq!(report.routing_lag_seconds, None);
}

#[test]
fn an_unseen_exit_is_inconclusive_only_past_the_deadline() {
    let lost = |at| {
        Rollout::of(sleeping(5)).ends(
            json!({"exitCode": 137, "reason": "ContainerStatusUnknown"}),
            at,
        )
    };
    lost(20.0).is(Verdict::Passed, &[]);
    lost(41.0).is(Verdict::Inconclusive, &[]);
}

#[test]
fn a_run_that_ends_early_can_fail_but_cannot_pass() {
    let interrupted = || Rollout {
        problem: Some(Problem::Interrupted),
        ..Rollout::of(json!({}))
    };
    interrupted().is(Verdict::Inconclusive, &[]);
    interrupted()
        .drops(Fault::Refused, 10.5)
        .fails_by("missing-prestop");
}

#[test]
fn the_exit_time_is_the_kubelets_own() {
    let end = json!({"exitCode": 0, "finishedAt": "2030-01-01T00:00:06Z"});
    let report = Rollout::of(sleeping(5)).ends(end, 25.0).judge(None);
    assert_eq!(report.rounds[0].pods[0].containers[0].exited_at, Some(16.0));
}

#[test]
fn failures_are_grouped_by_kind_and_time() {
    let drops = [
        (Fault::Refused, 10.0),
        (Fault::Cut, 10.2),
        (Fault::Refused, 11.0),
        (Fault::Refused, 14.0),
    ];
    let report = drops
        .into_iter()
        .fold(Rollout::of(json!({})), |all, (fault, at)| {
            all.drops(fault, at)
        })
        .judge(None);
    let bursts: Vec<_> = report.rounds[0]
        .failures
        .iter()
        .map(|burst| (burst.from, burst.to, burst.fresh))
        .collect();
    assert_eq!(bursts, [(10.0, 11.0, 2), (10.2, 10.2, 1), (14.0, 14.0, 1)]);
}

#[test]
fn the_files_settle_the_cause_and_are_compared_with_the_run() {
    let finding = |rule: &str| PredictedFinding {
        rule: rule.into(),
        message: format!("about {rule}"),
    };
    let prediction = Prediction {
        grace_seconds: Some(45.0),
        containers: vec![PredictedContainer {
            name: "app".into(),
            prestop_seconds: Some(5.0),
            certain_seconds: 5.0,
            drain_seconds: 25.0,
            worst_case_seconds: None,
        }],
        findings: vec![
            finding("missing-readiness-probe"),
            finding("script-without-exec"),
        ],
    };
    let report = Rollout::of(sleeping(5))
        .exits(137, 40.0)
        .judge(Some(&prediction));
    let text = shown(&report);
    for part in [
        "40.0s  old  killed (137) after 30s\n",
        "Likely cause: script-without-exec\n",
        "files: about script-without-exec\n",
        "exit         30.0s     files: certain 5s, with a full drain 25s, worst case unlimited\n",
        "a grace period of 45s and the pods have 30s",
        "the files also show missing-readiness-probe",
        "FAILED: 0 of 100 requests failed, and 1 of 1 old pod killed, in 1 rollout\n",
    ] {
        assert!(text.contains(part), "{part:?} is not in\n{text}");
    }
    assert!(report.causes[0].alternatives.is_empty());
}
