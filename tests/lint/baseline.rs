//! Tests of `--baseline` and `--write-baseline`.

use serde_json::json;

use crate::support::project::{MANIFEST, Project, assert_contains};
use crate::support::report::findings;

/// The baseline of the service without its hook. Users commit such files, so it must stay valid.
const BASELINE: &str = include_str!("../recordings/baseline-v1.json");

/// Makes a project whose one finding is in its `base.json`.
fn baselined() -> Project {
    Project::service_without_hook().with("base.json", BASELINE)
}

#[test]
fn the_format_is_stable() {
    let project = Project::service_without_hook();

    assert_eq!(project.run("--write-baseline base.json").code, 0);

    assert_eq!(project.read("base.json"), BASELINE);
}

#[test]
fn it_survives_moved_lines() {
    let project = baselined().replacing(MANIFEST, "apiVersion", "# moved\napiVersion");

    let output = project.run("--baseline base.json").stdout;

    assert!(output.starts_with("No findings."), "{output}");
    assert_contains(&output, "1 in the baseline");
}

#[test]
fn it_does_not_hide_a_new_workload() {
    let project = baselined();
    let copy = project.read(MANIFEST).replace(": orders\n", ": copy\n");
    project.write("k8s/copy.yaml", copy);

    let report = project.json("--baseline base.json");

    assert_eq!(findings(&report), ["warning missing-prestop"]);
    assert_eq!(
        report["findings"][0]["workloads"],
        json!(["Deployment/copy"])
    );
}

#[test]
fn it_does_not_hide_a_finding_whose_level_has_risen() {
    let project = baselined().with("gracelint.toml", "rules.missing-prestop = \"error\"");

    let findings = project.findings("--baseline base.json");

    assert_eq!(findings, ["error missing-prestop"]);
}

#[test]
fn only_a_whole_run_prunes_it() {
    let repaired = Project::service()
        .with(".git/HEAD", "")
        .with("base.json", BASELINE);

    for partial_run in ["k8s", "--select broken-prestop"] {
        repaired.run(&format!("{partial_run} --write-baseline base.json"));
        assert_contains(&repaired.read("base.json"), "missing-prestop");
    }

    repaired.run(". --write-baseline base.json");
    assert!(!repaired.read("base.json").contains("missing-prestop"));
}

#[track_caller]
fn assert_is_refused(baseline: &str, complaint: &str) {
    let project = Project::service_without_hook().with("base.json", baseline);
    let run = project.run("--baseline base.json");
    run.assert_ends_with(2, complaint);
}

#[test]
fn a_bad_baseline_points_at_its_line() {
    assert_is_refused("{\n\"version\": 2}", "base.json:2: its format is version 2");
    assert_is_refused("{\"version\": 1,\n\"findings\": [}", "base.json:2: ");
    assert_is_refused(
        "{\"version\": 1, \"findings\": [\n{\"rule\": \"mising-prestop\", \"level\": \"note\"}]}",
        "base.json:2: there is no rule",
    );
}
