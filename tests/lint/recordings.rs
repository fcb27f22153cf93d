//! Replays what real shells, inits and a real kubelet did.

use serde_json::{Value, json};

use crate::project::{Project, findings, items, json_lines, text};

#[test]
fn no_launch_form_is_judged_wrongly_or_left_undecided() {
    let (mut project, mut truths) = (Project::empty(), Vec::new());
    for form in json_lines("tests/recordings/launch-forms.jsonl") {
        for (shell, outcome) in form["outcomes"].as_object().unwrap() {
            let name = format!("form{:04}", truths.len());
            let base = match shell.as_str() {
                "busybox" => "alpine:3.20",
                "bash-as-sh" => "amazoncorretto:21-al2023",
                _ => "debian:12",
            };
            let pod = json!({"shareProcessNamespace": form["shared_pid_namespace"], "containers": [{"name": "app", "image": name}]});
            let manifest =
                json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": pod});
            let dockerfile = format!(
                "FROM {base}\nRUN /tmp/install-tools\nWORKDIR /app\nCOPY . .\nENTRYPOINT {}\n",
                form["argv"]
            );
            project = project
                .with(&format!("{name}/Dockerfile"), dockerfile)
                .with(&format!("{name}/pod.json"), manifest.to_string());
            for (path, body) in form["files"].as_object().unwrap() {
                project = project.with(&format!("{name}/{path}"), text(body));
            }
            truths.push((
                format!("{} with {shell}", form["id"]),
                if outcome == "drained" {
                    "delivered"
                } else {
                    "lost"
                },
            ));
        }
    }
    let report = project.json(".");
    let answers: Vec<&str> = items(&report["workloads"])
        .iter()
        .map(|workload| text(&workload["containers"][0]["signal"]))
        .collect();
    let wrong: Vec<_> = truths
        .iter()
        .zip(&answers)
        .filter(|((_, truth), answer)| **answer != "unknown" && truth != *answer)
        .collect();
    assert!(
        answers.len() == truths.len() && wrong.is_empty(),
        "{wrong:#?}"
    );
    assert_eq!(
        answers
            .iter()
            .filter(|answer| **answer == "unknown")
            .count(),
        0
    );
}

/// The emulated node starts hooks and sends signals this much late.
const NODE_SLOWNESS: f64 = 3.0;

fn disagreements(record: &Value) -> Vec<&'static str> {
    let files = record["files"].as_object().unwrap().iter();
    let report = files
        .fold(Project::empty(), |project, (path, body)| {
            project.with(path, text(body))
        })
        .json(".");
    let (seen, workload) = (&record["observed"], &report["workloads"][0]);
    let (own, ours) = (&workload["containers"][0], findings(&report));
    let has = |rules: &[&str]| {
        rules
            .iter()
            .any(|rule| ours.contains(&format!("error {rule}")))
    };
    let is_refused = seen["grace_seconds"].is_null();
    let is_killed = has(&[
        "sleep-exceeds-grace",
        "drain-exceeds-grace",
        "wrong-stop-signal",
    ]) || ours.contains(&"warning waits-exceed-grace".into());
    let is_on_time = |seconds: f64| {
        let expected = own["prestop_seconds"]
            .as_f64()
            .map(|sleep| sleep.min(workload["grace_seconds"].as_f64().unwrap().max(1.0)));
        expected.is_none_or(|expected| (expected..expected + NODE_SLOWNESS).contains(&seconds))
    };
    let ran = seen["started"] == true;
    // The kubelet never reads the status of an HTTP hook, so that fault leaves no event.
    let is_silent = items(&report["findings"])
        .iter()
        .any(|own| text(&own["message"]).contains("ignores the 405"));
    let checks = [
        (
            "acceptance",
            if seen["accepted"] == true {
                !has(&["misplaced-field"])
            } else {
                has(&["misplaced-field", "sleep-exceeds-grace", "broken-prestop"])
            },
        ),
        (
            "grace period",
            is_refused || workload["grace_seconds"] == seen["grace_seconds"],
        ),
        ("start", is_refused || ran != has(&["malformed-entrypoint"])),
        (
            "hook",
            !ran || seen["hook_failed"] == has(&["prestop-missing-binary", "broken-prestop"])
                || has(&["sleep-exceeds-grace"])
                || is_silent,
        ),
        (
            "delay",
            seen["signal_after_seconds"].as_f64().is_none_or(is_on_time),
        ),
        (
            "drain",
            !ran || seen["drained"] == (own["signal"] == "delivered" && !is_killed),
        ),
    ];
    checks
        .into_iter()
        .filter(|(_, holds)| !holds)
        .map(|(what, _)| what)
        .collect()
}

#[test]
fn the_kubelet_did_what_is_predicted() {
    let records = json_lines("tests/cluster/recordings.jsonl");
    let all = records.iter().flat_map(|record| {
        disagreements(record)
            .into_iter()
            .map(move |what| format!("{} {what}: {}", record["id"], record["observed"]))
    });
    let all: Vec<String> = all.collect();
    assert!(records.len() >= 25 && all.is_empty(), "{}", all.join("\n"));
}
