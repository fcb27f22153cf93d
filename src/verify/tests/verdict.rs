//! Tests of the verdict, the causes and the text that follow from a rollout's evidence. In each,
//! the old pod is deleted at 10s and its grace period ends at 40s.

use serde_json::json;

use super::rollout::{NO_RULE, Rollout};
use crate::verify::fault::Fault;
use crate::verify::old_pod::Drain;
use crate::verify::report::{Report, Verdict};
use crate::verify::{PredictedContainer, PredictedFinding, Prediction, text};

/// The text report, without its styles.
fn text_of(report: &Report) -> String {
    let mut out = anstream::StripStream::new(Vec::new());
    text::write(report, &mut out).unwrap();
    String::from_utf8(out.into_inner()).unwrap()
}

#[track_caller]
fn assert_shows(report: &Report, parts: &[&str]) {
    let text = text_of(report);
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in\n{text}");
    }
}

/// A rollout whose app starts to drain at 15s, when its hook has ended.
fn draining() -> Rollout {
    Rollout::with_sleep_hook(5).logs(Drain::Started, 15.0)
}

/// A rollout whose hook fails at once, so that the app stops with no delay.
fn with_failing_hook(command: &[&str]) -> Rollout {
    Rollout::with_exec_hook(command)
        .hook_fails(10.2)
        .drains(10.3)
}

/// A rollout in which a request is cut just after the stop signal.
fn with_cut_request() -> Rollout {
    Rollout::with_sleep_hook(5).drops(Fault::Cut, 15.1)
}

fn finding(rule: &str) -> PredictedFinding {
    PredictedFinding {
        rule: rule.into(),
        message: format!("about {rule}"),
    }
}

#[test]
fn exit_143_passes_but_only_the_log_proves_a_drain() {
    let doubt = "no log line proves a drain";

    let logged = Rollout::with_sleep_hook(5)
        .drains(15.0)
        .assert_verdict(Verdict::Passed, &[]);
    assert!(!text_of(&logged).contains(doubt));

    let silent = Rollout::with_sleep_hook(5)
        .exits(143, 15.0)
        .assert_verdict(Verdict::Passed, &[]);
    assert_shows(&silent, &[doubt]);
}

#[test]
fn late_requests_blame_a_missing_hook_and_give_the_routing_lag() {
    let report = Rollout::without_hook()
        .drops(Fault::Refused, 11.0)
        .drains(10.0)
        .assert_fails_by("missing-prestop");

    assert_eq!(report.routing_lag_seconds, Some(1.0));
    assert_eq!(report.suggested_prestop_seconds, Some(5.0));
}

#[test]
fn late_requests_blame_a_short_hook_and_give_the_routing_lag() {
    let report = Rollout::with_sleep_hook(5)
        .drains(15.0)
        .drops(Fault::Status(502), 19.0)
        .assert_fails_by("prestop-too-short");

    assert_eq!(report.routing_lag_seconds, Some(9.0));
    assert_eq!(report.suggested_prestop_seconds, Some(14.0));
}

#[test]
fn a_failure_while_the_hook_still_sleeps_is_not_the_hooks_fault() {
    let report = Rollout::with_sleep_hook(5)
        .drops(Fault::Refused, 11.0)
        .drains(15.0)
        .assert_fails_by(NO_RULE);

    assert_eq!(report.routing_lag_seconds, None);
}

#[test]
fn a_failed_hook_is_named_even_when_no_request_shows_it() {
    with_failing_hook(&["sleep", "10"])
        .assert_verdict(Verdict::Passed, &["prestop-missing-binary"]);
}

#[test]
fn a_failed_hook_is_diagnosed_by_its_command() {
    let cases: [(&[&str], &str); 3] = [
        (&["sleep", "10"], "prestop-missing-binary"),
        (&["sleep 10"], "broken-prestop"),
        (&["sh", "-c", "sleep", "10"], "broken-prestop"),
    ];
    for (command, rule) in cases {
        with_failing_hook(command)
            .drops(Fault::Refused, 10.5)
            .assert_fails_by(rule);
    }
}

#[test]
fn the_cause_of_a_kill_depends_on_how_far_the_shutdown_had_got() {
    draining()
        .exits(137, 40.0)
        .drops(Fault::Cut, 40.0)
        .assert_fails_by("drain-exceeds-grace");

    draining()
        .logs(Drain::Complete, 20.0)
        .exits(137, 40.0)
        .assert_fails_by("waits-exceed-grace");

    draining()
        .terminates(json!({"exitCode": 137, "reason": "OOMKilled"}), 20.0)
        .assert_fails_by(NO_RULE);

    Rollout::with_exec_hook(&["sleep", "60"])
        .hook_fails(42.0)
        .exits(137, 42.0)
        .assert_fails_by("sleep-exceeds-grace");

    Rollout::with_sleep_hook(5)
        .exits(137, 15.0)
        .assert_fails_by("wrong-stop-signal");
}

#[test]
fn the_cause_of_a_kill_with_no_logged_drain_depends_on_the_command() {
    let cases: [(&[&str], &str); 5] = [
        (&[], "shell-form-entrypoint"),
        (
            &["/bin/sh", "-ec", "java -jar app.jar"],
            "shell-form-entrypoint",
        ),
        (&["/start.sh"], "script-without-exec"),
        (&["npm", "start"], "launcher-drops-signal"),
        (&["sh", "-c", "exec ./app"], "drain-exceeds-grace"),
    ];
    for (command, rule) in cases {
        Rollout::of(json!({"command": command}))
            .exits(137, 40.0)
            .assert_fails_by(rule);
    }
}

#[test]
fn the_cause_of_a_cut_request_depends_on_what_was_logged_of_the_drain() {
    with_cut_request()
        .exits(143, 15.1)
        .assert_fails_by("graceful-shutdown-off");

    with_cut_request()
        .logs(Drain::Started, 15.0)
        .exits(143, 15.1)
        .assert_fails_by("shell-form-entrypoint");

    with_cut_request()
        .logs(Drain::Aborted, 15.0)
        .logs(Drain::Complete, 15.1)
        .exits(143, 16.0)
        .assert_fails_by(NO_RULE);
}

#[test]
fn an_aborted_drain_fails_the_run_even_if_no_request_failed() {
    let report = draining()
        .logs(Drain::Aborted, 25.0)
        .exits(143, 26.0)
        .assert_fails_by(NO_RULE);

    assert_shows(
        &report,
        &[
            "seen: container app aborted its drain",
            "help: raise `spring.lifecycle.timeout-per-shutdown-phase`",
            "0 of 1 old pod killed, in 1 rollout; 1 drain aborted\n",
        ],
    );
}

#[test]
fn a_second_drain_does_not_hide_an_aborted_one() {
    for later_step in [Drain::Started, Drain::Complete] {
        let report = draining()
            .logs(Drain::Aborted, 25.0)
            .logs(later_step, 26.0)
            .exits(143, 27.0)
            .assert_fails_by(NO_RULE);

        assert_shows(&report, &["25.0s  old  drain aborted"]);
    }
}

#[test]
fn a_drain_that_never_ends_in_the_log_cannot_pass() {
    let exited = draining().exits(143, 16.0);
    let gone_with_no_exit_code = draining().loses_pod("old", 16.0);

    for rollout in [exited, gone_with_no_exit_code] {
        let report = rollout.assert_verdict(Verdict::Inconclusive, &[]);
        assert_shows(&report, &["a drain that began and never ended"]);
    }
}

#[test]
fn a_sidecar_that_left_before_the_app_is_named() {
    Rollout::with_sleep_hook(9)
        .sidecar_exits(11.0)
        .drops(Fault::Status(503), 12.0)
        .drains(19.0)
        .assert_fails_by("sidecar-exits-first");
}

#[test]
fn failures_with_no_ready_pod_are_an_outage() {
    let report = Rollout::with_sleep_hook(5)
        .loses_pod("new", 10.0)
        .drains(15.0)
        .drops(Fault::Refused, 25.0)
        .assert_fails_by("rollout-outage");

    assert_eq!(report.routing_lag_seconds, None);
}

#[test]
fn an_unseen_exit_is_inconclusive_only_past_the_deadline() {
    let lost = json!({"exitCode": 137, "reason": "ContainerStatusUnknown"});

    Rollout::with_sleep_hook(5)
        .terminates(lost.clone(), 20.0)
        .assert_verdict(Verdict::Passed, &[]);
    Rollout::with_sleep_hook(5)
        .terminates(lost, 41.0)
        .assert_verdict(Verdict::Inconclusive, &[]);
}

#[test]
fn a_run_that_ends_early_can_fail_but_cannot_pass() {
    Rollout::without_hook()
        .interrupted()
        .assert_verdict(Verdict::Inconclusive, &[]);

    Rollout::without_hook()
        .drops(Fault::Refused, 10.5)
        .interrupted()
        .assert_fails_by("missing-prestop");
}

#[test]
fn the_exit_time_is_the_one_that_the_kubelet_states() {
    let six_seconds_in = json!({"exitCode": 0, "finishedAt": "2030-01-01T00:00:06Z"});
    let report = Rollout::with_sleep_hook(5)
        .terminates(six_seconds_in, 25.0)
        .judge(None);

    assert_eq!(report.rounds[0].pods[0].containers[0].exited_at, Some(16.0));
}

#[test]
fn failures_are_grouped_by_kind_and_time() {
    let report = Rollout::without_hook()
        .drops(Fault::Refused, 10.0)
        .drops(Fault::Cut, 10.2)
        .drops(Fault::Refused, 11.0)
        .drops(Fault::Refused, 14.0)
        .judge(None);

    let bursts = report.rounds[0].failures.iter();
    let described: Vec<String> = bursts
        .map(|burst| format!("{} from {} to {}", burst.fresh, burst.from, burst.to))
        .collect();
    assert_eq!(
        described,
        ["2 from 10 to 11", "1 from 10.2 to 10.2", "1 from 14 to 14"]
    );
}

#[test]
fn a_finding_decides_the_cause_and_the_report_shows_the_predicted_budget() {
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

    let report = Rollout::with_sleep_hook(5)
        .exits(137, 40.0)
        .judge(Some(&prediction));

    assert!(report.causes[0].alternatives.is_empty());
    assert_shows(
        &report,
        &[
            "40.0s  old  killed (137) after 30s\n",
            "Likely cause: script-without-exec\n",
            "files: about script-without-exec\n",
            "exit         30.0s     files: certain 5s, with a full drain 25s, \
             worst case unlimited\n",
            "a grace period of 45s and the pods have 30s",
            "the files also show missing-readiness-probe",
            "FAILED: 0 of 100 requests failed, and 1 of 1 old pod killed, in 1 rollout\n",
        ],
    );
}
