//! Fixes generated overlays, scripts and charts. Each fix has to change only what it means to, and
//! the patch of `--diff` has to give the same bytes as `--fix`.

use std::process::Command;

use proptest::prelude::*;
use proptest::sample::select;
use serde_json::Value;

use crate::fix_guard::{CHART, GRACE_FROM_VALUE, LONG_HOOK, server, worker};
use crate::fixes::FIX_ALL;
use crate::random::for_all;
use crate::support::archive::Files;
use crate::support::encoding::{Encoding, decode};
use crate::support::project::{Project, Run};
use crate::support::report::items;

const GRACE: &str = "terminationGracePeriodSeconds";

/// The folder that holds all the files, so that a run can start below the top of the checkout.
const FOLDER: &str = "shop";

/// A project with a server `api` that needs a fix, and a worker `jobs` that must not change.
#[derive(Clone, Debug)]
struct Sample {
    files: Files,
    /// Whether the server's fix has no side effect, and so has to be made.
    is_fixable: bool,
}

/// How the files of a sample are saved, and where gracelint runs.
#[derive(Clone, Copy, Debug)]
struct Setup {
    encoding: Encoding,
    ends_last_line: bool,
    working_directory: &'static str,
}

fn setups() -> impl Strategy<Value = Setup> {
    let encodings = select(vec!["", "crlf", "bom", "bom crlf"]).prop_map(Encoding::parse);
    (encodings, any::<bool>(), select(vec![".", FOLDER])).prop_map(
        |(encoding, ends_last_line, working_directory)| Setup {
            encoding,
            ends_last_line,
            working_directory,
        },
    )
}

impl Setup {
    fn project(self, files: &Files) -> Project {
        let project = Project::empty().with(".git/HEAD", "ref: refs/heads/main\n");
        for (path, text) in files {
            let text = if self.ends_last_line {
                text
            } else {
                text.trim_end()
            };
            project.write(&format!("{FOLDER}/{path}"), self.encoding.encode(text));
        }
        project
    }

    fn run(self, project: &Project, arguments: &str) -> Run {
        let folder = project.path(self.working_directory);
        Run::of(project.command(arguments).current_dir(folder))
    }
}

/// Where the server of an overlay gets its grace period from.
#[derive(Clone, Copy, Debug, PartialEq)]
enum OverlayGrace {
    Default,
    Base,
    PatchForServer,
    PatchForAll,
    /// The base has it, and the overlay copies it into a variable.
    Copied,
}

fn overlays() -> impl Strategy<Value = Sample> {
    use OverlayGrace::{Base, Copied, Default, PatchForAll, PatchForServer};

    let graces = select(vec![Default, Base, PatchForServer, PatchForAll, Copied]);
    let hooks = select(vec!["", LONG_HOOK]);
    let last_lines = select(vec![
        "exec java -jar /a.jar",
        "java -jar /a.jar",
        "cd /; java $OPTS \\\n  -jar /a.jar # é",
        "if [ -f /b.jar ]; then\n\tjava -jar /b.jar\nelse\n\tjava -jar /a.jar\nfi",
    ]);
    (graces, hooks, last_lines).prop_map(|(grace, hook, last)| overlay(grace, hook, last))
}

/// Builds a base and an overlay around a server. It is not fixable if a change to its grace period
/// would also reach another workload or a variable.
fn overlay(grace: OverlayGrace, hook: &str, end_of_script: &str) -> Sample {
    let patch = |target: &str| {
        format!(
            "patches:\n  - target: {target}\n    patch: |\n      - op: add\n        \
             path: /spec/template/spec/{GRACE}\n        value: 20\n"
        )
    };
    let in_overlay = match grace {
        OverlayGrace::Default | OverlayGrace::Base => String::new(),
        OverlayGrace::PatchForServer => patch("{kind: Deployment, name: api}"),
        OverlayGrace::PatchForAll => patch("{kind: Deployment}"),
        OverlayGrace::Copied => format!(
            "replacements:
  - source: {{kind: Deployment, name: api, fieldPath: spec.template.spec.{GRACE}}}
    targets:
      - select: {{kind: Deployment, name: api}}
        fieldPaths: [spec.template.spec.containers.0.env.0.value]
"
        ),
    };
    let in_base = match grace {
        OverlayGrace::Base | OverlayGrace::Copied => format!("{GRACE}: 20"),
        _ => "imagePullSecrets: [{name: registry}]".to_owned(),
    };

    let variable = "env: [{name: WAIT, value: '1'}]";
    let dockerfile = "FROM eclipse-temurin:21-jre\nCOPY run.sh /\nCMD [\"sh\", \"/run.sh\"]\n";
    let files = [
        (
            "base/kustomization.yaml",
            "resources: [api.yaml, jobs.yaml]\n".into(),
        ),
        (
            "base/api.yaml",
            server("api", &[&in_base], &[hook, variable]),
        ),
        ("base/jobs.yaml", worker("jobs", &[], &[])),
        (
            "prod/kustomization.yaml",
            format!("resources: [../base]\n{in_overlay}"),
        ),
        ("api/Dockerfile", dockerfile.into()),
        (
            "api/run.sh",
            format!("#!/bin/sh\nset -e\n{end_of_script}\n"),
        ),
    ];
    Sample {
        files: files.map(|(path, text)| (path.to_owned(), text)).into(),
        is_fixable: !matches!(grace, OverlayGrace::PatchForAll | OverlayGrace::Copied),
    }
}

/// What else in a chart depends on the value `grace`.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Entanglement {
    Nothing,
    Variable,
    Worker,
    /// The worker reads it only under the values of `values-prod.yaml`.
    WorkerInProduction,
    SchemaMaximum,
}

fn charts() -> impl Strategy<Value = Sample> {
    use Entanglement::{Nothing, SchemaMaximum, Variable, Worker, WorkerInProduction};

    let entanglements = prop_oneof![
        Just(Nothing),
        select(vec![Variable, Worker, WorkerInProduction, SchemaMaximum]),
    ];
    let offered_hook = vec![
        "{{- with .Values.lifecycle }}",
        "lifecycle: {{ toJson . }}",
        "{{- end }}",
    ];
    let hooks = select(vec![vec![], vec![LONG_HOOK], offered_hook]);
    let more_values = select(vec!["", "lifecycle: {} # hooks\n", "lifecycle:\nsize: 1\n"]);
    (entanglements, hooks, more_values).prop_map(|(other, hook, more)| chart(other, hook, more))
}

/// Builds a chart whose grace period comes from a value. It is fixable only if nothing else uses or
/// limits that value.
fn chart(entanglement: Entanglement, mut container: Vec<&str>, more_values: &str) -> Sample {
    let mut worker_pod = Vec::new();
    let mut schema = "{}";
    match entanglement {
        Entanglement::Nothing => {}
        Entanglement::Variable => container.push("args: [--wait={{ .Values.grace }}]"),
        Entanglement::Worker => worker_pod.push(GRACE_FROM_VALUE),
        Entanglement::WorkerInProduction => {
            worker_pod = vec![
                "{{- if .Values.production }}",
                GRACE_FROM_VALUE,
                "{{- end }}",
            ];
        }
        Entanglement::SchemaMaximum => schema = r#"{"properties": {"grace": {"maximum": 25}}}"#,
    }

    let files = [
        ("Chart.yaml", CHART.into()),
        ("values.yaml", format!("grace: 20\n{more_values}")),
        ("values-prod.yaml", "production: true\n".into()),
        ("values.schema.json", schema.into()),
        (
            "templates/api.yaml",
            server("api", &[GRACE_FROM_VALUE], &container),
        ),
        ("templates/jobs.yaml", worker("jobs", &worker_pod, &[])),
    ];
    Sample {
        files: files.map(|(path, text)| (path.to_owned(), text)).into(),
        is_fixable: entanglement == Entanglement::Nothing,
    }
}

#[test]
fn overlays_and_scripts_change_only_as_intended() {
    for_all(24, (overlays(), setups()), |(sample, setup)| {
        let fixed = fix_and_check(&sample, setup, apply_with_library);

        let script = decode(&fixed.read_bytes(&format!("{FOLDER}/api/run.sh")));
        let original = &sample.files["api/run.sh"];
        assert_eq!(
            script.replace("exec java", "java").trim_end(),
            original.replace("exec java", "java").trim_end()
        );
    });
}

#[test]
#[ignore = "needs git"]
fn git_applies_every_patch_exactly() {
    for_all(24, (overlays(), setups()), |(sample, setup)| {
        fix_and_check(&sample, setup, apply_with_git);
    });
}

#[test]
#[ignore = "needs helm and git"]
fn charts_change_only_as_intended() {
    for_all(12, (charts(), setups()), |(sample, setup)| {
        let before = render_for_production(&setup.project(&sample.files));

        let fixed = fix_and_check(&sample, setup, apply_with_git);

        let after = render_for_production(&fixed);
        assert_eq!(without_shutdown(&after), without_shutdown(&before));
        assert_eq!(after.matches(GRACE).count(), before.matches(GRACE).count());
        assert!(after.matches("lifecycle").count() <= 1, "{after}");
    });
}

/// Fixes one copy of a sample, patches another with `apply`, and returns the fixed one.
fn fix_and_check(sample: &Sample, setup: Setup, apply: fn(&Project, Setup, &str)) -> Project {
    let patched = setup.project(&sample.files);
    let before = patched.json(".");
    let patch = setup.run(&patched, "--diff --unsafe-fixes").stdout;
    if !patch.is_empty() {
        apply(&patched, setup, &patch);
    }

    let fixed = setup.project(&sample.files);
    let run = setup.run(&fixed, FIX_ALL);
    for path in sample.files.keys() {
        let path = format!("{FOLDER}/{path}");
        assert_eq!(patched.read(&path), fixed.read(&path), "{path}\n{patch}");
    }

    // Each fix of the server needs a longer grace period, so a tangled one stops them all.
    let after = fixed.json(".");
    assert_eq!(budgets_of("jobs", &after), budgets_of("jobs", &before));
    let is_changed = budgets_of("api", &after) != budgets_of("api", &before);
    assert_eq!(is_changed, sample.is_fixable, "{}", run.stderr);
    fixed
}

/// Returns the grace period and the delay of a workload, in each variant.
fn budgets_of(name: &str, report: &Value) -> Vec<[Value; 2]> {
    let mut budgets = Vec::new();
    for workload in items(&report["workloads"]) {
        if workload["name"] == name {
            let delay = &workload["containers"][0]["prestop_seconds"];
            budgets.push([workload["grace_seconds"].clone(), delay.clone()]);
        }
    }
    assert!(!budgets.is_empty(), "there is no {name}");
    budgets
}

fn apply_with_library(project: &Project, _setup: Setup, patch: &str) {
    // The library takes one file's patch at a time, and no line that is special to Git.
    let lines = patch.split_inclusive('\n');
    let plain: String = lines
        .filter(|line| !line.starts_with("diff --git"))
        .collect();

    for part in format!("\n{plain}").split("\n--- a/").skip(1) {
        let path = part.lines().next().unwrap();
        let of_file = format!("--- a/{}\n", part.trim_end_matches('\n'));
        let of_file = diffy::Patch::from_str(&of_file).unwrap();
        project.write(path, diffy::apply(&project.read(path), &of_file).unwrap());
    }
}

fn apply_with_git(project: &Project, setup: Setup, patch: &str) {
    project.write("fixes.patch", patch);

    output_of(Command::new("git").arg("init").current_dir(project.root()));
    let mut git = Command::new("git");
    git.args(["-c", "core.autocrlf=false", "apply"])
        .arg(project.path("fixes.patch"))
        .current_dir(project.path(setup.working_directory));
    output_of(&mut git);
}

/// Returns what the real Helm makes of the chart. Its schema refers to nothing.
fn render_for_production(project: &Project) -> String {
    let mut helm = Command::new("helm");
    helm.args(["template", "shop", ".", "--values", "values-prod.yaml"])
        .current_dir(project.path(FOLDER));
    output_of(&mut helm)
}

/// Returns the lines of manifests that are not about the grace period or a hook.
fn without_shutdown(manifests: &str) -> Vec<&str> {
    let keys = [GRACE, "lifecycle:", "preStop:", "sleep:", "seconds:"];
    let is_about_shutdown = |line: &str| keys.iter().any(|key| line.trim().starts_with(key));
    let lines = manifests.lines();
    lines.filter(|line| !is_about_shutdown(line)).collect()
}

fn output_of(command: &mut Command) -> String {
    let output = command.output().expect("the program is not on PATH");
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {errors}");
    String::from_utf8(output.stdout).unwrap()
}
