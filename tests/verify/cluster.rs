//! A fake cluster to run `gracelint verify` against: a loopback service, and a folder of answers
//! for the script `tests/cluster/fake/kubectl`, which explains their names.

use std::fs;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::server::{OK, Server};

/// The exit codes of `verify`.
pub(super) const PASSED: i32 = 0;
pub(super) const FAILED: i32 = 1;
pub(super) const INCONCLUSIVE: i32 = 2;

/// How many requests the baseline sends: 200ms at the default rate of 20 a second.
pub(super) const BASELINE_REQUESTS: usize = 4;

/// A search path on which the script is the only kubectl.
const PATH: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/tests/cluster/fake:/usr/bin:/bin"
);

/// A cluster that holds the StatefulSet `orders`.
pub(super) struct Cluster {
    pub(super) folder: TempDir,
    pub(super) server: Server,
}

/// What a run printed.
pub(super) struct Printed {
    pub(super) stdout: String,
    /// Both stdout and stderr.
    pub(super) everything: String,
}

impl Cluster {
    /// A healthy workload whose one pod stops cleanly when restarted.
    pub(super) fn new() -> Self {
        Self::serving(Server::start(|_| OK))
    }

    /// The same as `new`, with this server as its service.
    pub(super) fn serving(server: Server) -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { folder, server }
            .with("can-i", "yes")
            .with("workload", workload())
            .with("pods", json!({"items": [pod()]}))
            .with("pod-watch", json!({"type": "ADDED", "object": pod()}))
            .with("pod-watch.after", pod_exit(143))
    }

    /// Sets one of kubectl's answers.
    pub(super) fn with(self, name: &str, answer: impl ToString) -> Self {
        fs::write(self.folder.path().join(name), answer.to_string()).unwrap();
        self
    }

    /// The arguments of each kubectl call so far, one call to a line.
    pub(super) fn calls(&self) -> String {
        self.read("calls")
    }

    pub(super) fn restarts(&self) -> usize {
        self.calls().matches("rollout restart").count()
    }

    /// The command that verifies the workload, with a short baseline and these further flags.
    pub(super) fn command(&self, flags: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gracelint"));
        command
            .args(["verify", "sts/orders", "--context=staging", "-nshop"])
            .args(["--url", &self.server.url])
            .args(["--baseline=200ms", "--settle=1s", "--request-timeout=1m"])
            .args(flags)
            .current_dir(&self.folder)
            .env_clear()
            .env("PATH", PATH)
            .env("FAKE_CLUSTER", self.folder.path())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// Waits for a run. Asserts its exit code, that it printed each part, and that no kubectl is
    /// left running.
    #[track_caller]
    pub(super) fn assert_ends(&self, run: Child, code: i32, parts: &[&str]) -> Printed {
        let output = run.wait_with_output().unwrap();
        let stdout = String::from_utf8(output.stdout).unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        let everything = format!("{stdout}{stderr}");

        assert_eq!(output.status.code(), Some(code), "{everything}");
        for part in parts {
            assert!(
                everything.contains(part),
                "{part:?} is not in\n{everything}"
            );
        }
        for pid in self.read("pids").lines() {
            // Signal 0 only asks whether the process exists.
            assert!(!send_signal("0", pid), "a kubectl is still running");
        }
        Printed { stdout, everything }
    }

    /// Runs `verify` with these flags, and checks it as `assert_ends` does.
    #[track_caller]
    pub(super) fn assert_run(&self, flags: &[&str], code: i32, parts: &[&str]) -> Printed {
        let run = self.command(flags).spawn().unwrap();
        self.assert_ends(run, code, parts)
    }

    /// Asserts that a run gives this reason and does not restart the workload.
    #[track_caller]
    pub(super) fn assert_no_restart(&self, flags: &[&str], reason: &str) {
        let parts = ["INCONCLUSIVE", reason, "Nothing was restarted."];
        self.assert_run(flags, INCONCLUSIVE, &parts);
        assert_eq!(self.restarts(), 0);
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap_or_default()
    }
}

/// The workload, at rest with one pod.
pub(super) fn workload() -> Value {
    json!({
        "kind": "StatefulSet",
        "metadata": {"name": "orders", "namespace": "shop"},
        "spec": {"replicas": 1, "selector": {"matchLabels": {"app": "orders"}}},
        "status": {"replicas": 1, "updatedReplicas": 1, "availableReplicas": 1},
    })
}

fn pod() -> Value {
    let owner = json!({"kind": "StatefulSet", "name": "orders"});
    json!({
        "metadata": {"name": "orders-0", "uid": "1", "ownerReferences": [owner]},
        "spec": {"terminationGracePeriodSeconds": 30, "containers": [{"name": "app"}]},
        "status": {"phase": "Running"},
    })
}

/// The watch event with which the pod goes, after its container has exited with this code.
pub(super) fn pod_exit(code: i32) -> Value {
    let status = json!({"name": "app", "state": {"terminated": {"exitCode": code}}});
    let mut pod = pod();
    pod["metadata"]["deletionTimestamp"] = "2030-01-01T00:00:30Z".into();
    pod["status"]["containerStatuses"] = json!([status]);
    json!({"type": "DELETED", "object": pod})
}

/// Sends a signal to a process, and returns whether there was one to send it to.
pub(super) fn send_signal(signal: &str, pid: &str) -> bool {
    let script = format!("kill -{signal} {pid}");
    let output = Command::new("sh").args(["-c", &script]).output().unwrap();
    output.status.success()
}
