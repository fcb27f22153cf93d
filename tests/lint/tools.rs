//! Checks that need Helm on PATH: `cargo test --test lint -- --ignored`.

use crate::project::{MANIFEST, Project, text};

#[test]
#[ignore = "needs helm"]
fn chart_cases_hold_and_their_fixes_settle() {
    crate::cases::load("helm")
        .iter()
        .for_each(crate::fixes::check_case);
}

fn chart() -> Project {
    crate::cases::load("helm")
        .into_iter()
        .find(|case| case.name == "helm-values")
        .unwrap()
        .project()
}

#[test]
#[ignore = "needs helm"]
fn a_fix_lands_on_the_values_line_and_flags_override_values() {
    let project = chart();
    assert_eq!(project.findings(". --set grace=60"), [""; 0]);
    let template = project.read("chart/templates/orders.yaml");
    assert_eq!(project.run(". --fix").code, 0);
    assert!(
        project.read("chart/values.yaml").ends_with("grace: 35\n")
            && project.read("chart/templates/orders.yaml") == template
    );
}

/// The manifest with these lines in place of its hook.
fn template_with(lines: &str) -> String {
    let ports = "          ports:\n";
    Project::service()
        .without_hook()
        .replacing(MANIFEST, ports, &[lines, ports].concat())
        .read(MANIFEST)
}

#[test]
#[ignore = "needs helm"]
fn a_key_that_the_template_can_emit_is_not_added_again() {
    let optional = "          {{- with .Values.lifecycle }}\n          lifecycle: {{ toJson . }}\n          {{- end }}\n";
    let template = template_with(optional);
    let project = chart().with("chart/templates/orders.yaml", &template);
    assert!(
        project
            .run("--fix --unsafe-fixes")
            .err
            .contains("`lifecycle` is already written there")
    );
    assert_eq!(project.read("chart/templates/orders.yaml"), template);
}

#[test]
#[ignore = "needs helm"]
fn a_new_hook_fills_the_empty_value_that_the_template_emits() {
    let optional = "          {{- with .Values.app.lifecycle }}\n          lifecycle:\n            {{- toYaml . | nindent 12 }}\n          {{- end }}\n";
    let template = template_with(optional);
    let project = chart()
        .with("chart/templates/orders.yaml", &template)
        .with("chart/values.yaml", "app:\n  lifecycle: {} # hooks\n");
    assert_eq!(project.run("--fix --unsafe-fixes").code, 0);
    assert_eq!(project.read("chart/templates/orders.yaml"), template);
    assert_eq!(
        project.read("chart/values.yaml"),
        "app:\n  # hooks\n  lifecycle:\n    preStop:\n      sleep:\n        seconds: 10\n"
    );
}

#[test]
#[ignore = "needs helm"]
fn a_chart_that_never_finishes_is_one_finding() {
    let endless = "{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}";
    let report = chart().with("chart/templates/slow.yaml", endless).json(".");
    assert_eq!(crate::project::findings(&report), ["warning not-analysed"]);
    assert!(text(&report["findings"][0]["message"]).contains("limit of 15s"));
}

#[cfg(unix)]
#[test]
#[ignore = "needs helm"]
fn helm_sees_no_file_outside_the_root_and_no_schema() {
    let outside = Project::empty().with("grace", "99");
    let project = chart()
        .replacing(
            "chart/templates/orders.yaml",
            ".Values.grace",
            ".Files.Get \"grace\" | default 77",
        )
        .with("chart/values.schema.json", r#"{"required": ["missing"]}"#);
    std::os::unix::fs::symlink(outside.path("grace"), project.path("chart/grace")).unwrap();
    assert_eq!(project.json(".")["workloads"][0]["grace_seconds"], 77);
}
