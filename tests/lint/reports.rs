//! Checks each output format as the program or person that reads it sees it.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::support::project::{MANIFEST, Project, Run, assert_contains, read_repository_file};
use crate::support::report::{items, text};

/// Every value of `--format`.
pub(crate) const FORMATS: [&str; 8] = [
    "text", "short", "json", "sarif", "github", "gitlab", "markdown", "html",
];

/// Makes this many workloads with no hook, which all run one faulty Dockerfile.
fn fleet(count: usize) -> Project {
    let project =
        Project::service_without_hook().with("Dockerfile", "FROM debian\nCMD java -jar app.jar\n");

    let manifest = project.read(MANIFEST);
    for index in 1..count {
        let copy = manifest.replace(": orders\n", &format!(": copy{index}\n"));
        project.write(&format!("k8s/copy{index}.yaml"), copy);
    }
    project
}

#[test]
fn one_cause_is_one_finding_and_repeats_do_not_bury_it() {
    let project = fleet(60);

    // There is one finding for the Dockerfile, and one for each missing hook.
    let report = project.json(".");
    assert_eq!(items(&report["findings"]).len(), 61);
    assert_eq!(items(&report["findings"][0]["workloads"]).len(), 60);

    let output = project.run(".").stdout;
    assert!(output.starts_with("error[shell-form-entrypoint]"));
    assert_eq!(output.matches("has no preStop hook").count(), 3);
    assert_contains(&output, "warning[missing-prestop], 57 more:");
}

#[test]
fn output_is_the_same_on_any_number_of_threads() {
    let project = fleet(40);

    for format in FORMATS {
        let expected = output_on_threads(&project, format, 1);
        for threads in [2, 7] {
            let output = output_on_threads(&project, format, threads);
            assert!(output == expected, "{format} differs on {threads} threads");
        }
    }
}

fn output_on_threads(project: &Project, format: &str, threads: usize) -> String {
    let mut command = project.command(&format!("--format {format}"));
    Run::of(command.env("RAYON_NUM_THREADS", threads.to_string())).stdout
}

/// Makes the correct service as a Git repository.
fn checkout() -> Project {
    Project::service().with(".git/HEAD", "")
}

/// Makes a Git repository whose one finding is `drain-exceeds-grace`.
fn overflowing_checkout() -> Project {
    checkout().replacing(MANIFEST, "Seconds: 45", "Seconds: 20")
}

/// Returns the SARIF `run` of gracelint started in a subfolder. Its paths must not depend on that.
fn sarif_run(project: &Project) -> Value {
    let mut command = project.command("--format sarif");
    let log = Run::of(command.current_dir(project.path("k8s"))).json();
    log["runs"][0].clone()
}

#[test]
fn sarif_names_the_rule_and_the_path_from_the_git_root() {
    let run = sarif_run(&overflowing_checkout());
    let result = &run["results"][0];

    let location = &result["locations"][0]["physicalLocation"];
    assert_eq!(location["artifactLocation"]["uri"], MANIFEST);

    let rule_index = result["ruleIndex"].as_u64().unwrap() as usize;
    let rule = &run["tool"]["driver"]["rules"][rule_index];
    assert_eq!(rule["id"], "drain-exceeds-grace");
}

#[test]
fn sarif_links_its_related_places_from_the_message() {
    let run = sarif_run(&overflowing_checkout());
    let result = &run["results"][0];

    let related = items(&result["relatedLocations"]);
    assert!(related.len() >= 2);
    for location in related {
        let link = format!("]({})", location["id"]);
        assert_contains(text(&result["message"]["text"]), &link);
    }
}

#[test]
fn sarif_carries_the_fix() {
    let run = sarif_run(&overflowing_checkout());

    let change = &run["results"][0]["fixes"][0]["artifactChanges"][0];
    let expected = json!([{
        "deletedRegion": {"startLine": 15, "startColumn": 38, "endLine": 15, "endColumn": 40},
        "insertedContent": {"text": "35"},
    }]);
    assert_eq!(change["replacements"], expected);
}

#[test]
fn sarif_fingerprints_survive_moved_lines() {
    let moved = overflowing_checkout().replacing(MANIFEST, "apiVersion", "# moved\napiVersion");

    let before = &sarif_run(&overflowing_checkout())["results"][0]["partialFingerprints"];
    let after = &sarif_run(&moved)["results"][0]["partialFingerprints"];

    assert!(before.is_object());
    assert_eq!(before, after);
}

#[test]
fn sarif_of_a_correct_service_has_an_empty_list_of_results() {
    assert_eq!(sarif_run(&checkout())["results"], json!([]));
}

#[test]
fn one_run_writes_several_formats() {
    let project = fleet(3);

    let run = project.run("--format short --output gitlab=quality.out --output text=text.out");

    assert_eq!(run.stdout.lines().count(), 4);
    assert_contains(&run.stderr, "1 error, 3 warnings");
    assert!(project.read("text.out").starts_with("error["));

    let issues: Vec<Value> = serde_json::from_str(&project.read("quality.out")).unwrap();
    let fingerprints: HashSet<&str> = issues
        .iter()
        .map(|issue| text(&issue["fingerprint"]))
        .collect();
    assert_eq!(fingerprints.len(), 4);
    assert_eq!(issues[0]["severity"], "critical");
}

#[test]
fn the_committed_schemas_are_current() {
    for name in ["config", "report"] {
        let path = format!("docs/{name}.schema.json");
        assert_eq!(
            Project::empty().run(&format!("schema {name}")).stdout,
            read_repository_file(&path),
            "run `gracelint schema {name} > {path}`"
        );
    }
}
