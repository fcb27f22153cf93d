//! Replays what real shells and inits did with SIGTERM, for each way of starting an app.

use serde_json::{Value, json};

use crate::recordings::{read_records, write_files};
use crate::support::project::Project;
use crate::support::report::{items, text};

/// What happened to one launch form under one shell.
struct Observation {
    description: String,
    /// The value that the report's `signal` should have.
    signal: &'static str,
}

#[test]
fn no_launch_form_is_judged_wrongly_or_left_undecided() {
    // All the forms share one project, since there are too many to run gracelint for each.
    let project = Project::empty();
    let mut observations = Vec::new();
    for form in read_records("tests/recordings/launch-forms.jsonl", 300) {
        for (shell, outcome) in form["outcomes"].as_object().unwrap() {
            // The padding makes the report list the pods in this order.
            let name = format!("form{:04}", observations.len());
            write_pod(&project, &name, &form, shell);

            observations.push(Observation {
                description: format!("{} with {shell}", form["id"]),
                signal: if outcome == "drained" {
                    "delivered"
                } else {
                    "lost"
                },
            });
        }
    }

    let report = project.json(".");
    let workloads = items(&report["workloads"]);
    assert_eq!(workloads.len(), observations.len());

    let mut wrong = Vec::new();
    for (
        Observation {
            description,
            signal,
        },
        workload,
    ) in observations.iter().zip(workloads)
    {
        let judged = text(&workload["containers"][0]["signal"]);
        if judged != *signal {
            wrong.push(format!("{description} is {signal}, not {judged}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Writes a folder with a pod, and an image that starts in the form's way under this shell.
fn write_pod(project: &Project, name: &str, form: &Value, shell: &str) {
    let manifest = json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name},
        "spec": {
            "shareProcessNamespace": form["shared_pid_namespace"],
            "containers": [{"name": "app", "image": name}],
        },
    });
    project.write(&format!("{name}/pod.json"), manifest.to_string());

    // The RUN may install anything, so no init or launcher is taken to be missing.
    let dockerfile = format!(
        "FROM {}\nRUN /tmp/install-tools\nWORKDIR /app\nCOPY . .\nENTRYPOINT {}\n",
        base_image(shell),
        form["argv"]
    );
    project.write(&format!("{name}/Dockerfile"), dockerfile);

    write_files(project, name, &form["files"]);
}

/// Returns an image in which the recorded shell is the one that runs.
fn base_image(shell: &str) -> &'static str {
    match shell {
        "busybox" => "alpine:3.20",
        "bash-as-sh" => "amazoncorretto:21-al2023",
        _ => "debian:12",
    }
}
