//! Tests that no input vanishes without a word, and that a run which checked too little says so.

use crate::support::project::{CONFIG, MANIFEST, Project, Run, assert_contains};
use crate::support::report::{items, text};

const MISSING_HOOK: &str = "warning missing-prestop";

const CUSTOM_RESOURCE: &str = "apiVersion: nais.io/v1alpha1\nkind: Application\n\
                               metadata: {name: ledger}\nspec: {image: shop/ledger}\n";

const STRAY_PATCH: &str = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: billing}\n\
                           spec: {replicas: 3}\n";

const SHELL_FORM: &str = "# syntax=docker/dockerfile:1\nARG TAG=3\nFROM python:$TAG AS app\n\
                          EXPOSE 8080\nCMD python server.py; true\n";

/// The message of the one input that a run left unchecked.
#[track_caller]
fn only_unchecked(project: &Project, arguments: &str) -> String {
    let report = project.json(arguments);
    let [input] = items(&report["coverage"]["unchecked"]) else {
        panic!("{}", report["coverage"]);
    };
    text(&input["message"]).to_owned()
}

#[test]
fn every_valid_way_to_write_a_workload_is_judged() {
    let kind = "kind: Deployment\n";
    for (old, new) in [
        (kind, "kind: &kind Deployment\n"),
        (kind, "kind: !!str Deployment\n"),
        (kind, "kind: # a note\n  Deployment\n"),
        (kind, "kind: >-\n  Deployment\n"),
        (kind, "<<: {kind: Deployment}\n"),
        (kind, "kind: Deployment\n# Templates open with {{\n"),
        (kind, "kind: Deployment\nlink: https://logs/{{\n  name }}\n"),
        ("apiVersion: apps/v1\n", "a: b\n...\napiVersion: apps/v1\n"),
    ] {
        let project = Project::service_without_hook().replacing(MANIFEST, old, new);
        assert_eq!(project.findings("."), [MISSING_HOOK], "{new}");
    }
}

#[test]
fn a_slip_in_the_header_is_named() {
    for (old, new, cause) in [
        ("apiVersion: apps/v1\n", "", "no `apiVersion`"),
        ("apiVersion: apps", "apiVerison: apps", "spelt `apiVersion`"),
        ("apiVersion: v1\n", "", "no `apiVersion`"),
        ("kind: Deployment\n", "", "no `kind`"),
        ("kind: Deployment", "Kind: Deployment", "spelt `kind`"),
        ("kind: Deployment", "kind: Deploymnet", "has a Deploymnet"),
        ("kind: Service", "kind: Servcie", "spelt `Service`"),
        ("---\n", "", "no `---`"),
    ] {
        let project = Project::service().replacing(MANIFEST, old, new);
        assert_contains(&only_unchecked(&project, "."), cause);
    }
}

#[test]
fn what_only_looks_like_a_workload_is_not_mentioned() {
    for other in [
        "kind: Pod\nmetadata: {name: agent}\nspec: {containers: [{image: maven}]}\n",
        "apiVersion: v1\nkind: Pod\nmetadata: {name: expected}\nspec: {nodeName: a}\n",
        "kind: Deployment\nmetadata: {name: a}\nimage: {repository: a}\n",
        "apiVersion: tekton.dev/v1\nkind: Task\nspec: {steps: [{image: maven}]}\n",
        "apiVersion: kyverno.io/v1\nkind: Policy\nspec: {containers: [{image: a}]}\n",
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {image: a}\n",
    ] {
        let project = Project::service().with("other.yaml", other);
        assert!(project.findings(".").is_empty(), "{other}");
    }
}

#[test]
fn an_unchecked_workload_is_a_warning_only_if_no_other_was_judged() {
    let project = Project::service()
        .with(".git/config", "")
        .with("ledger/app.yaml", CUSTOM_RESOURCE);
    assert_eq!(project.findings("."), ["note not-analysed"]);
    assert_eq!(project.findings("ledger/app.yaml"), ["note not-analysed"]);
    assert_eq!(project.findings("ledger"), ["warning not-analysed"]);

    let job = "apiVersion: batch/v1\nkind: Job\nmetadata: {name: migrate}\n\
               spec: {template: {spec: {containers: [{name: a, image: flyway}]}}}\n";
    let with_only_a_job = Project::empty()
        .with("app.yaml", CUSTOM_RESOURCE)
        .with("job.yaml", job);
    for arguments in [".", "app.yaml --root ."] {
        let findings = with_only_a_job.findings(arguments);
        assert_eq!(findings, ["warning not-analysed"]);
    }
}

#[test]
fn a_custom_resource_counts_once_and_is_selected_by_its_overlays() {
    let project = Project::empty()
        .with("base/app.yaml", CUSTOM_RESOURCE)
        .with("base/kustomization.yaml", "resources: [app.yaml]")
        .with("dev/kustomization.yaml", "resources: [../base]")
        .with("prod/kustomization.yaml", "resources: [../base]");

    for arguments in [".", "prod --root ."] {
        assert_contains(&only_unchecked(&project, arguments), "runs an image");
    }
}

#[test]
fn no_findings_is_said_only_if_all_was_checked() {
    let project = Project::service();
    assert!(project.run(".").stdout.starts_with("No findings."));

    project.write("ledger.yaml", CUSTOM_RESOURCE);
    project.write("gracelint.toml", "[[ignore]]\nrule = 'not-analysed'");
    let run = project.run("--strict");
    assert_eq!(run.code, 0);
    assert!(run.stdout.starts_with("Nothing to report on what was"));
    assert_contains(&run.stdout, "1 input not checked");
    assert_contains(&only_unchecked(&project, "."), "this Application");
}

#[test]
fn serving_containers_with_an_unknown_drain_are_counted() {
    let known = Project::service();
    let coverage = &known.json(".")["coverage"];
    assert_eq!(coverage["serving"], 1);
    assert_eq!(coverage["unknown_drains"], 0);

    let unknown = Project::empty().with(MANIFEST, known.read(MANIFEST));
    assert_eq!(unknown.json(".")["coverage"]["unknown_drains"], 1);
    let output = unknown.run(".").stdout;
    assert_contains(&output, "drain unknown in 1 serving container");
}

#[test]
fn standard_input_with_no_manifests_fails_whatever_else_is_named() {
    for input in ["", "\n---\n# Source: kind.yaml\n", "Error: no chart\n"] {
        let project = Project::service();
        let run = Run::with_input(&mut project.command("- ."), input);
        run.assert_ends_with(2, "standard input holds no manifests");
    }
}

#[test]
fn strict_names_a_stray_patch_in_the_named_paths_and_no_other() {
    let project = Project::service().with("other/patch.yaml", STRAY_PATCH);
    assert_eq!(project.run("k8s --root . --strict").code, 0);
    assert_eq!(project.json(".")["summary"]["fragments"], 1);

    for flags in ["", "--diff", "--fix", "--write-baseline base.json"] {
        let run = project.run(&format!("--strict {flags}"));
        run.assert_ends_with(2, "other/patch.yaml:3: this Deployment was not checked");
    }
}

#[test]
fn a_dockerfile_is_known_by_its_text_where_its_name_leaves_doubt() {
    let standalone = |path: &str, text: &str, arguments: &str| {
        let project = Project::service().with(path, text);
        project.json(arguments)["coverage"]["standalone"].clone()
    };

    assert_eq!(standalone("ml/Dockerfile.py", SHELL_FORM, "."), 1);
    assert_eq!(standalone("ml/dockerfile.py", "from a import b\n", "."), 0);
    assert_eq!(standalone("ml/image.txt", SHELL_FORM, "."), 0);
    assert_eq!(standalone("ml/image.txt", SHELL_FORM, "ml/image.txt"), 1);
}

#[test]
fn config_with_which_spring_does_not_start_is_an_error() {
    let project = Project::service().with(CONFIG, "server: {port: 8080}\nserver: {}\n");

    assert_eq!(project.findings(".")[0], "error invalid-setting");
    assert_eq!(project.json(".")["summary"]["unchecked"], 0);
}

#[test]
fn config_of_a_profile_that_may_not_be_active_is_no_error() {
    let profile_file = "src/main/resources/application-local.yml";
    let project = Project::service()
        .with(profile_file, "server: {port: 8080}\nserver: {}\n")
        .replacing(
            MANIFEST,
            "          lifecycle:\n",
            "          env: [{name: SPRING_PROFILES_ACTIVE, value: '${PROFILE}'}]\n          \
             lifecycle:\n",
        );

    assert_eq!(project.findings("."), ["warning unreadable-input"]);
}

#[test]
fn a_baseline_entry_excuses_an_unchecked_input_from_a_strict_diff() {
    let project = Project::service().with("ledger.yaml", CUSTOM_RESOURCE);
    project.run("--write-baseline base.json");

    assert_eq!(project.run("--diff --strict").code, 2);
    assert_eq!(project.run("--diff --strict --baseline base.json").code, 0);
}

#[cfg(unix)]
#[test]
fn a_linked_manifest_is_judged_or_named() {
    use std::os::unix::fs::symlink;

    let manifest = Project::service_without_hook().read(MANIFEST);
    for target in ["common/orders.yaml", "common/orders.shared"] {
        let project = Project::empty()
            .with(target, &manifest)
            .with("prod/README.md", "");
        symlink(project.path(target), project.path("prod/orders.yaml")).unwrap();

        assert_eq!(project.findings("prod --root ."), [MISSING_HOOK]);
        assert_contains(&only_unchecked(&project, "prod"), "out of the root");
        assert_eq!(project.findings("prod --source common"), [MISSING_HOOK]);
    }
}

#[test]
fn whatever_holds_a_pod_template_and_is_no_workload_is_named() {
    let body = "metadata: {name: a}, spec: {template: {spec: {containers: [{name: a, image: a}]}}}";
    let item = format!("{{apiVersion: apps/v1, kind: Deployment, {body}}}");
    let block = body.replace(", spec", "\nspec");

    for (text, cause) in [
        (
            format!("apps.k8s.io/v1\nkind: Deployment\n{block}"),
            "no API server",
        ),
        (
            format!("argoproj.io/v1alpha1\nkind: Rolout\n{block}"),
            "pod template",
        ),
        (format!("v1\nkind: List\nitem: [{item}]"), "spelt `items`"),
        (format!("v1\nkind: List\nitems: {item}"), "must be a list"),
        (format!("v1\nkind: Lsit\nitems: [{item}]"), "pod template"),
        (format!("v1\nitems: [{item}]"), "no `kind`"),
    ] {
        let project = Project::service().with("other.yaml", format!("apiVersion: {text}\n"));
        assert_contains(&only_unchecked(&project, "."), cause);
    }
}

#[test]
#[ignore = "needs helm"]
fn a_chart_that_renders_none_of_its_workloads_is_named() {
    let project = Project::service();
    let template = format!(
        "{{{{- if .Values.enabled }}}}\n{}{{{{- end }}}}\n",
        project.read(MANIFEST)
    );
    let project = project
        .with(
            "chart/Chart.yaml",
            "apiVersion: v2\nname: app\nversion: 1.0.0\n",
        )
        .with("chart/templates/app.yaml", template);
    assert_eq!(project.findings("."), ["note not-analysed"]);

    project.write("chart/values-prod.yaml", "enabled: true\n");
    assert_eq!(project.findings("."), [""; 0]);
}
