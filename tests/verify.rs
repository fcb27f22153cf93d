//! `gracelint verify` through the real binary, with a scripted kubectl and a loopback service.
#![cfg(test)]
#![cfg(unix)]

#[path = "../src/verify/tests/server.rs"]
mod server;

use std::fs;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use server::{OK, Server, UNAVAILABLE};

struct Cluster {
    files: tempfile::TempDir,
    server: Server,
}

fn workload(spec: Value, status: Value) -> Value {
    let mut workload = json!({
        "kind": "StatefulSet",
        "metadata": {"name": "orders", "namespace": "shop"},
        "spec": {"replicas": 1, "selector": {"matchLabels": {"app": "orders"}}},
        "status": {"replicas": 1, "updatedReplicas": 1, "availableReplicas": 1},
    });
    for (part, changes) in [("spec", spec), ("status", status)] {
        workload[part]
            .as_object_mut()
            .unwrap()
            .extend(changes.as_object().unwrap().clone());
    }
    workload
}

fn pod() -> Value {
    json!({
        "metadata": {"name": "orders-0", "uid": "1", "ownerReferences": [{"kind": "StatefulSet", "name": "orders"}]},
        "spec": {"terminationGracePeriodSeconds": 30, "containers": [{"name": "app"}]},
        "status": {"phase": "Running"},
    })
}

fn exit(code: i32) -> Value {
    let mut pod = pod();
    pod["metadata"]["deletionTimestamp"] = "2030-01-01T00:00:30Z".into();
    pod["status"]["containerStatuses"] =
        json!([{"name": "app", "state": {"terminated": {"exitCode": code}}}]);
    json!({"type": "DELETED", "object": pod})
}

impl Cluster {
    /// A healthy workload whose one pod stops cleanly when restarted.
    fn new() -> Self {
        Self {
            files: tempfile::tempdir().unwrap(),
            server: Server::start(|_| OK),
        }
        .with("can-i", "yes")
        .with("workload", workload(json!({}), json!({})))
        .with("pods", json!({"items": [pod()]}))
        .with("pod-watch", json!({"type": "ADDED", "object": pod()}))
        .with("pod-watch.after", exit(143))
    }

    fn with(self, name: &str, content: impl ToString) -> Self {
        fs::write(self.files.path().join(name), content.to_string()).unwrap();
        self
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.files.path().join(name)).unwrap_or_default()
    }

    fn restarts(&self) -> usize {
        self.read("calls").matches("rollout restart").count()
    }

    fn command(&self, flags: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gracelint"));
        command
            .args([
                "verify",
                "sts/orders",
                "--context=staging",
                "-nshop",
                "--url",
                &self.server.url,
            ])
            .args(["--baseline=200ms", "--settle=1s", "--request-timeout=1m"])
            .args(flags)
            .current_dir(&self.files)
            .env_clear()
            .env(
                "PATH",
                concat!(
                    env!("CARGO_MANIFEST_DIR"),
                    "/tests/cluster/fake:/usr/bin:/bin"
                ),
            )
            .env("FAKE_CLUSTER", self.files.path())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// Checks the exit code, the output, and that no kubectl is left. Returns stdout and stderr.
    #[track_caller]
    fn ends(&self, child: Child, code: i32, parts: &[&str]) -> [String; 2] {
        let output = child.wait_with_output().unwrap();
        let texts = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        let all = texts.concat();
        assert_eq!(output.status.code(), Some(code), "{all}");
        for part in parts {
            assert!(all.contains(part), "{part:?} is not in\n{all}");
        }
        assert!(
            !self.read("pids").lines().any(|pid| signal("0", pid)),
            "a kubectl is still running"
        );
        texts
    }

    #[track_caller]
    fn verify(&self, flags: &[&str], code: i32, parts: &[&str]) -> [String; 2] {
        self.ends(self.command(flags).spawn().unwrap(), code, parts)
    }

    #[track_caller]
    fn refuses(&self, flags: &[&str], reason: &str) {
        self.verify(
            flags,
            2,
            &["INCONCLUSIVE", reason, "Nothing was restarted."],
        );
        assert_eq!(self.restarts(), 0);
    }
}

fn signal(name: &str, pid: &str) -> bool {
    Command::new("sh")
        .args(["-c", &format!("kill -{name} {pid}")])
        .output()
        .unwrap()
        .status
        .success()
}

#[test]
fn a_clean_rollout_passes() {
    let cluster = Cluster::new().with(
        "log.after",
        "INFO Commencing graceful shutdown\nINFO Graceful shutdown complete\n",
    );
    cluster.verify(
        &["--yes"],
        0,
        &[
            "orders-0  drain complete",
            "exited 143",
            "retries in a proxy",
            "PASSED",
        ],
    );
    assert_eq!(cluster.restarts(), 1);
    assert!(
        cluster
            .read("calls")
            .lines()
            .all(|call| call.starts_with("--context=staging --namespace=shop "))
    );
}

#[test]
fn rounds_repeat_the_rollout_until_one_fails() {
    let (passing, failing) = (
        Cluster::new(),
        Cluster::new().with("pod-watch.after", exit(137)),
    );
    passing.verify(&["--yes", "--rounds=2"], 0, &["Round 2", "in 2 rollouts"]);
    failing.verify(&["--yes", "--rounds=2"], 1, &["killed (137)", "FAILED"]);
    assert_eq!((passing.restarts(), failing.restarts()), (2, 1));
}

#[test]
fn failed_requests_are_reported_as_json() {
    // The baseline is four requests.
    let cluster = Cluster {
        server: Server::start(|number| if number < 4 { OK } else { UNAVAILABLE }),
        ..Cluster::new()
    };
    let [stdout, _] = cluster.verify(&["--yes", "--format=json"], 1, &[]);
    let report: Value = serde_json::from_str(&stdout).unwrap();
    let round = &report["rounds"][0];
    assert_eq!(
        (&report["verdict"], &report["restarted"]),
        (&json!("failed"), &json!(true))
    );
    assert_eq!(
        round["baseline"],
        json!({"sent": 4, "failed": 0, "not_sent": 0})
    );
    assert_eq!(
        round["requests"]["failed"],
        cluster.server.requests.lock().unwrap().len() - 4
    );
    assert_eq!(round["failures"][0]["reason"], "status 503");
    assert_eq!(round["pods"][0]["containers"][0]["exit_code"], 143);
}

#[test]
fn without_a_terminal_or_yes_it_shows_the_plan_and_does_nothing() {
    let cluster = Cluster::new();
    cluster.verify(
        &[],
        2,
        &[
            "StatefulSet/orders",
            "context staging, namespace shop",
            &cluster.server.url,
        ],
    );
    cluster.refuses(&[], "pass --yes");
    assert!(cluster.server.requests.lock().unwrap().is_empty());
}

#[test]
fn errors_in_the_baseline_prevent_the_restart() {
    let server = Server::start(|number| if number == 3 { UNAVAILABLE } else { OK });
    Cluster {
        server,
        ..Cluster::new()
    }
    .refuses(
        &["--yes"],
        "1 of 4 requests failed before any restart (status 503)",
    );
}

#[test]
fn a_missing_kubectl_is_named() {
    let cluster = Cluster::new();
    let child = cluster
        .command(&["--yes"])
        .env("PATH", cluster.files.path())
        .spawn()
        .unwrap();
    cluster.ends(
        child,
        2,
        &["kubectl is not on PATH", "Nothing was restarted."],
    );
}

#[test]
fn missing_rights_prevent_the_restart() {
    Cluster::new()
        .with("can-i", "no")
        .refuses(&["--yes"], "no right to patch statefulsets.apps/orders");
    for call in ["workload.error", "pods.error", "pod-watch.error"] {
        Cluster::new()
            .with(call, "Warning: old\nError (Forbidden)\n")
            .refuses(&["--yes"], "failed: Error (Forbidden)");
    }
}

#[test]
fn unreadable_logs_and_events_are_declared() {
    let cluster = Cluster::new()
        .with("log.error", "Forbidden")
        .with("event-watch.error", "Forbidden");
    cluster.verify(
        &["--yes"],
        0,
        &[
            "log lines may have been missed",
            "hook failures may have been missed",
        ],
    );
}

#[test]
fn a_workload_that_is_paused_stuck_or_moving_is_left_alone() {
    let stuck =
        json!({"conditions": [{"reason": "ProgressDeadlineExceeded", "message": "it timed out"}]});
    for (workload, reason) in [
        (
            workload(json!({"paused": true}), json!({})),
            "the rollout is paused",
        ),
        (
            workload(json!({}), stuck),
            "the rollout is stuck: it timed out",
        ),
        (
            workload(json!({}), json!({"updatedReplicas": 0})),
            "not at rest (1 desired, 0 updated, 1 available)",
        ),
    ] {
        Cluster::new()
            .with("workload", &workload)
            .refuses(&["--yes"], reason);
        if reason.starts_with("the rollout") {
            Cluster::new().with("workload.after", workload).verify(
                &["--yes"],
                2,
                &[reason, "The restart was made"],
            );
        }
    }
}

#[test]
fn time_and_requests_are_bounded() {
    let endless = || Cluster::new().with("pod-watch.after", "");
    endless().verify(
        &["--yes", "--timeout=3s"],
        2,
        &["within --timeout (3s)", "The restart was made"],
    );
    endless().refuses(&["--yes", "--max-requests=4"], "--max-requests");
    let cluster = endless();
    cluster.verify(
        &["--yes", "--max-requests=10"],
        2,
        &["reached --max-requests (10)"],
    );
    assert_eq!(cluster.server.requests.lock().unwrap().len(), 10);
}

#[test]
fn a_pod_that_goes_while_the_watch_is_closed_is_still_noticed() {
    let cluster = Cluster::new()
        .with("pod-watch.closes", "")
        .with("pod-watch.after", "")
        .with("pods.after", "{}");
    cluster.verify(
        &["--yes"],
        2,
        &[
            "gone, exit code unknown",
            "the exit code of orders-0 was not seen",
        ],
    );
}

#[test]
fn a_signal_stops_the_children_and_reports_the_state() {
    for name in ["INT", "TERM"] {
        let moving = workload(json!({}), json!({"availableReplicas": 0}));
        let cluster = Cluster::new()
            .with("pod-watch.after", "")
            .with("workload.after", moving);
        let (child, started) = (cluster.command(&["--yes"]).spawn().unwrap(), Instant::now());
        while cluster
            .read("calls")
            .split_once("rollout restart")
            .is_none_or(|(_, later)| !later.contains(" get "))
        {
            assert!(
                started.elapsed() < Duration::from_mins(1),
                "the restart never came"
            );
            std::thread::sleep(Duration::from_millis(20));
        }
        assert!(signal(name, &child.id().to_string()));
        cluster.ends(
            child,
            2,
            &[
                "interrupted",
                "The restart was made",
                "not at rest (1 desired, 1 updated, 0 available)",
            ],
        );
    }
}

#[test]
fn header_values_are_sent_and_never_printed() {
    let cluster = Cluster::new().with("log.after", "Graceful shutdown complete for hunter2\n");
    for (header, format, code) in [
        ("X-Tenant: hunter2", "--format=text", 0),
        ("X-Tenant: hunter2", "--format=json", 0),
        ("X-Tenant hunter2", "--format=text", 2),
        ("X-Tenant: hunter2\u{7}", "--format=json", 2),
    ] {
        let output = cluster
            .verify(&["--yes", format, "-H", header], code, &[])
            .concat();
        assert!(
            !output.contains("hunter2") && !cluster.read("calls").contains("hunter2"),
            "{output}"
        );
    }
    assert!(
        cluster.server.requests.lock().unwrap()[0]
            .1
            .contains("x-tenant: hunter2\r\n")
    );
}

#[test]
fn closed_pipes_do_not_change_the_exit_code() {
    let cluster = Cluster::new();
    let mut child = cluster.command(&["--yes"]).spawn().unwrap();
    (child.stdout, child.stderr) = (None, None);
    cluster.ends(child, 0, &[]);
}
