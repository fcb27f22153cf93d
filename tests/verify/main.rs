//! `gracelint verify` through the real binary, with a scripted kubectl and a loopback service.
#![cfg(test)]
#![cfg(unix)]

mod cluster;
#[path = "../../src/verify/tests/server.rs"]
mod server;

use std::thread;
use std::time::{Duration, Instant};

use cluster::{
    BASELINE_REQUESTS, Cluster, FAILED, INCONCLUSIVE, PASSED, pod_exit, send_signal, workload,
};
use serde_json::{Value, json};
use server::{OK, Server, UNAVAILABLE};

/// A cluster in which the old pod never goes.
fn endless_rollout() -> Cluster {
    Cluster::new().with("pod-watch.after", "")
}

/// Waits until `verify` has restarted the workload and gone on to fetch its status.
fn wait_for_rollout_to_begin(cluster: &Cluster) {
    let started = Instant::now();
    loop {
        if let Some((_, later_calls)) = cluster.calls().split_once("rollout restart")
            && later_calls.contains(" get ")
        {
            return;
        }
        assert!(
            started.elapsed() < Duration::from_mins(1),
            "the restart never came"
        );
        thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn a_clean_rollout_passes() {
    let log = "INFO Commencing graceful shutdown\nINFO Graceful shutdown complete\n";
    let cluster = Cluster::new().with("log.after", log);

    let parts = [
        "orders-0  drain complete",
        "exited 143",
        "retries in a proxy",
        "PASSED",
    ];
    cluster.assert_run(&["--yes"], PASSED, &parts);

    assert_eq!(cluster.restarts(), 1);
    for call in cluster.calls().lines() {
        assert!(call.starts_with("--context=staging --namespace=shop "));
    }
}

#[test]
fn an_aborted_drain_fails_the_run_and_ends_the_rounds() {
    let log = "INFO Commencing graceful shutdown\n\
               INFO Graceful shutdown aborted with one or more requests still active\n";
    let cluster = Cluster::new().with("log.after", log);

    let parts = ["Likely cause", "container app aborted its drain", "FAILED"];
    cluster.assert_run(&["--yes", "--rounds=2"], FAILED, &parts);
    assert_eq!(cluster.restarts(), 1);
}

#[test]
fn rounds_repeat_the_rollout_until_one_fails() {
    let flags = ["--yes", "--rounds=2"];

    let passing = Cluster::new();
    passing.assert_run(&flags, PASSED, &["Round 2", "in 2 rollouts"]);
    assert_eq!(passing.restarts(), 2);

    let failing = Cluster::new().with("pod-watch.after", pod_exit(137));
    failing.assert_run(&flags, FAILED, &["killed (137)", "FAILED"]);
    assert_eq!(failing.restarts(), 1);
}

#[test]
fn failed_requests_are_reported_as_json() {
    let server = Server::start(|number| {
        if number < BASELINE_REQUESTS {
            OK
        } else {
            UNAVAILABLE
        }
    });
    let cluster = Cluster::serving(server);

    let printed = cluster.assert_run(&["--yes", "--format=json"], FAILED, &[]);

    let report: Value = serde_json::from_str(&printed.stdout).unwrap();
    assert_eq!(report["verdict"], "failed");
    assert_eq!(report["restarted"], true);

    let round = &report["rounds"][0];
    let after_baseline = cluster.server.requests().len() - BASELINE_REQUESTS;
    assert_eq!(
        round["baseline"],
        json!({"sent": 4, "failed": 0, "not_sent": 0})
    );
    assert_eq!(round["requests"]["failed"], after_baseline);
    assert_eq!(round["failures"][0]["reason"], "status 503");
    assert_eq!(round["pods"][0]["containers"][0]["exit_code"], 143);
}

#[test]
fn without_a_terminal_or_yes_it_shows_the_plan_and_does_nothing() {
    let cluster = Cluster::new();
    let plan = [
        "StatefulSet/orders",
        "context staging, namespace shop",
        &cluster.server.url,
    ];

    cluster.assert_run(&[], INCONCLUSIVE, &plan);
    cluster.assert_no_restart(&[], "pass --yes");
    assert_eq!(cluster.server.requests(), []);
}

#[test]
fn errors_in_the_baseline_prevent_the_restart() {
    let server = Server::start(|number| if number == 3 { UNAVAILABLE } else { OK });
    let reason = "1 of 4 requests failed before any restart (status 503)";

    Cluster::serving(server).assert_no_restart(&["--yes"], reason);
}

#[test]
fn a_missing_kubectl_is_named() {
    let cluster = Cluster::new();
    let mut command = cluster.command(&["--yes"]);
    command.env("PATH", cluster.folder.path());

    let parts = ["kubectl is not on PATH", "Nothing was restarted."];
    cluster.assert_ends(command.spawn().unwrap(), INCONCLUSIVE, &parts);
}

#[test]
fn missing_rights_prevent_the_restart() {
    Cluster::new()
        .with("can-i", "no")
        .assert_no_restart(&["--yes"], "no right to patch statefulsets.apps/orders");

    for answer in ["workload.error", "pods.error", "pod-watch.error"] {
        Cluster::new()
            .with(answer, "Warning: old\nError (Forbidden)\n")
            .assert_no_restart(&["--yes"], "failed: Error (Forbidden)");
    }
}

#[test]
fn an_error_of_several_lines_is_shown_from_its_start() {
    let missing_plugin = "E0102 10:00:00.000000 1 memcache.go:265] retrying\n\
                          Unable to connect to the server: executable login not found\n\n\
                          To learn more, consult the documentation at:\n      the manual\n";
    let reason = "`kubectl get` failed: Unable to connect to the server: \
                  executable login not found To learn more";
    Cluster::new()
        .with("workload.error", missing_plugin)
        .assert_no_restart(&["--yes"], reason);

    let denial = "Warning: old\n\
                  error: admission webhook denied the request:\n\n\
                  require-limits:\n  error at path /spec\n";
    let reason = "`kubectl rollout` failed: error: admission webhook denied the request: \
                  require-limits: error at path /spec\n";
    Cluster::new()
        .with("restart.error", denial)
        .assert_run(&["--yes"], INCONCLUSIVE, &[reason]);

    let invalid =
        "The StatefulSet \"orders\" is invalid:\n* spec.a: Required\n* spec.b: Required\n";
    let reason = "failed: The StatefulSet \"orders\" is invalid: * spec.a: Required * spec.b";
    Cluster::new()
        .with("restart.error", invalid)
        .assert_run(&["--yes"], INCONCLUSIVE, &[reason]);
}

#[test]
fn unreadable_logs_and_events_are_declared() {
    let notes = [
        "log lines may have been missed",
        "hook failures may have been missed",
    ];

    Cluster::new()
        .with("log.error", "Forbidden")
        .with("event-watch.error", "Forbidden")
        .assert_run(&["--yes"], PASSED, &notes);
}

#[test]
fn a_paused_or_stuck_workload_ends_the_run_before_or_after_the_restart() {
    let mut paused = workload();
    paused["spec"]["paused"] = true.into();
    let mut stuck = workload();
    stuck["status"]["conditions"] =
        json!([{"reason": "ProgressDeadlineExceeded", "message": "it timed out"}]);

    for (workload, reason) in [
        (paused, "the rollout is paused"),
        (stuck, "the rollout is stuck: it timed out"),
    ] {
        let before = Cluster::new().with("workload", &workload);
        before.assert_no_restart(&["--yes"], reason);

        let after = Cluster::new().with("workload.after", &workload);
        after.assert_run(&["--yes"], INCONCLUSIVE, &[reason, "The restart was made"]);
    }
}

#[test]
fn a_workload_in_the_middle_of_a_rollout_is_left_alone() {
    let mut rolling = workload();
    rolling["status"]["updatedReplicas"] = 0.into();

    Cluster::new().with("workload", rolling).assert_no_restart(
        &["--yes"],
        "not at rest (1 desired, 0 updated, 1 available)",
    );
}

#[test]
fn the_time_of_a_rollout_is_bounded() {
    let parts = ["within --timeout (3s)", "The restart was made"];
    endless_rollout().assert_run(&["--yes", "--timeout=3s"], INCONCLUSIVE, &parts);
}

#[test]
fn the_number_of_requests_is_bounded() {
    // The baseline would use up all four.
    endless_rollout().assert_no_restart(&["--yes", "--max-requests=4"], "--max-requests");

    let cluster = endless_rollout();
    let flags = ["--yes", "--max-requests=10"];
    cluster.assert_run(&flags, INCONCLUSIVE, &["reached --max-requests (10)"]);
    assert_eq!(cluster.server.requests().len(), 10);
}

#[test]
fn a_pod_that_goes_while_the_watch_is_closed_is_still_noticed() {
    let parts = [
        "gone, exit code unknown",
        "the exit code of orders-0 was not seen",
    ];

    Cluster::new()
        .with("pod-watch.closes", "")
        .with("pod-watch.after", "")
        .with("pods.after", "{}")
        .assert_run(&["--yes"], INCONCLUSIVE, &parts);
}

#[test]
fn a_signal_stops_the_children_and_reports_the_state() {
    let mut rolling = workload();
    rolling["status"]["availableReplicas"] = 0.into();
    let parts = [
        "interrupted",
        "The restart was made",
        "not at rest (1 desired, 1 updated, 0 available)",
    ];

    for signal in ["INT", "TERM"] {
        let cluster = endless_rollout().with("workload.after", &rolling);
        let run = cluster.command(&["--yes"]).spawn().unwrap();
        wait_for_rollout_to_begin(&cluster);

        assert!(send_signal(signal, &run.id().to_string()));
        cluster.assert_ends(run, INCONCLUSIVE, &parts);
    }
}

#[test]
fn header_values_are_sent_and_never_printed() {
    let cluster = Cluster::new().with("log.after", "Graceful shutdown complete for hunter2\n");

    for (header, format, code) in [
        ("X-Tenant: hunter2", "--format=text", PASSED),
        ("X-Tenant: hunter2", "--format=json", PASSED),
        ("X-Tenant hunter2", "--format=text", INCONCLUSIVE),
        ("X-Tenant: hunter2\u{7}", "--format=json", INCONCLUSIVE),
    ] {
        let printed = cluster
            .assert_run(&["--yes", format, "-H", header], code, &[])
            .everything;
        assert!(!printed.contains("hunter2"), "{printed}");
    }

    assert!(!cluster.calls().contains("hunter2"));
    assert!(
        cluster.server.requests()[0]
            .text
            .contains("x-tenant: hunter2\r\n")
    );
}

#[test]
fn closed_pipes_do_not_change_the_exit_code() {
    let cluster = Cluster::new();
    let mut run = cluster.command(&["--yes"]).spawn().unwrap();
    run.stdout = None;
    run.stderr = None;

    cluster.assert_ends(run, PASSED, &[]);
}
