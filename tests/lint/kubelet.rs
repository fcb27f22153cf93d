//! Replays what a real API server and kubelet did. `tests/cluster/record.py` makes the recording.

use serde_json::Value;

use crate::recordings::{read_records, replay, write_files};
use crate::support::project::Project;
use crate::support::report::{first_container, has_finding};

/// The emulated node starts hooks and sends signals up to this many seconds late.
const NODE_SLOWNESS: f64 = 3.0;

/// The kubelet gives a hook a second even when the grace period is 0.
const MIN_HOOK_SECONDS: f64 = 1.0;

/// The record whose hook gets a 405. The kubelet never reads the status, so it reports no failure.
const SILENTLY_FAILING_HOOK: &str = "hook-get-on-post-endpoint";

#[test]
fn the_kubelet_did_what_is_predicted() {
    let records = read_records("tests/cluster/recordings.jsonl", 25);
    replay(&records, disagreements);
}

fn disagreements(record: &Value) -> Vec<String> {
    let project = Project::empty();
    write_files(&project, ".", &record["files"]);
    let report = project.json(".");

    let observed = &record["observed"];
    let checks = [
        ("acceptance", acceptance_agrees(&report, observed)),
        ("grace period", grace_period_agrees(&report, observed)),
        ("start", start_agrees(&report, observed)),
        ("hook", hook_agrees(&report, record)),
        ("delay", delay_agrees(&report, observed)),
        ("drain", drain_agrees(&report, observed)),
    ];

    let mut disagreements = Vec::new();
    for (aspect, agrees) in checks {
        if !agrees {
            disagreements.push(format!("{aspect}: {observed}"));
        }
    }
    disagreements
}

/// Says whether the report has an error of any of these rules.
fn has_error(report: &Value, rules: &[&str]) -> bool {
    let mut errors = rules.iter().map(|rule| format!("error {rule}"));
    errors.any(|error| has_finding(report, &error))
}

/// Says whether a pod came to exist. If none did, the record has no grace period.
fn was_created(observed: &Value) -> bool {
    !observed["grace_seconds"].is_null()
}

/// An accepted manifest has no misplaced field, and a refused one has an error that says why.
fn acceptance_agrees(report: &Value, observed: &Value) -> bool {
    if observed["accepted"] == true {
        !has_error(report, &["misplaced-field"])
    } else {
        has_error(
            report,
            &["misplaced-field", "sleep-exceeds-grace", "broken-prestop"],
        )
    }
}

/// Whether the grace periods match. A pod that was never created has none to compare.
fn grace_period_agrees(report: &Value, observed: &Value) -> bool {
    !was_created(observed) || report["workloads"][0]["grace_seconds"] == observed["grace_seconds"]
}

/// Whether a container failed to start just when its entrypoint is reported as malformed. A pod
/// that was never created shows nothing either way.
fn start_agrees(report: &Value, observed: &Value) -> bool {
    let started = observed["started"] == true;
    let should_start = !has_error(report, &["malformed-entrypoint"]);
    !was_created(observed) || started == should_start
}

fn hook_agrees(report: &Value, record: &Value) -> bool {
    let observed = &record["observed"];

    // A hook that the end of the grace period cuts off may or may not count as failed.
    if observed["started"] != true || has_error(report, &["sleep-exceeds-grace"]) {
        return true;
    }

    let failed = observed["hook_failed"] == true || record["id"] == SILENTLY_FAILING_HOOK;
    failed == has_error(report, &["prestop-missing-binary", "broken-prestop"])
}

/// The signal comes when the hook ends or the grace period does, whichever is first.
fn delay_agrees(report: &Value, observed: &Value) -> bool {
    let Some(measured) = observed["signal_after_seconds"].as_f64() else {
        return true;
    };
    let Some(hook) = first_container(report)["prestop_seconds"].as_f64() else {
        return true;
    };

    let grace = report["workloads"][0]["grace_seconds"].as_f64().unwrap();
    let expected = hook.min(grace.max(MIN_HOOK_SECONDS));
    (expected..expected + NODE_SLOWNESS).contains(&measured)
}

/// The app drains if the signal reaches it and nothing says that it is killed first.
fn drain_agrees(report: &Value, observed: &Value) -> bool {
    if observed["started"] != true {
        return true;
    }

    let fatal = [
        "sleep-exceeds-grace",
        "drain-exceeds-grace",
        "wrong-stop-signal",
    ];
    let is_killed = has_error(report, &fatal) || has_finding(report, "warning waits-exceed-grace");
    let is_delivered = first_container(report)["signal"] == "delivered";
    observed["drained"] == (is_delivered && !is_killed)
}
