//! Tests of charts. All but the first need Helm on PATH, and so run only with `--ignored`.

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;

use crate::fix_properties::assert_fixes_do_no_harm;
use crate::fixes::FIX_ALL;
use crate::support::case::{self, Case};
use crate::support::project::{HOOK, MANIFEST, Project, Run, assert_contains, service};
use crate::support::report::{findings, text};

const TEMPLATE: &str = "chart/templates/orders.yaml";
const VALUES: &str = "chart/values.yaml";

/// Makes the service as a chart, whose value `grace` is too short for the drain.
fn chart() -> Project {
    Case::load("helm/helm-values").project()
}

/// Returns the service's manifest with these lines in place of its hook.
fn template_with(lines: &[&str]) -> String {
    service()[MANIFEST].replace(HOOK, &(lines.join("\n") + "\n"))
}

#[test]
fn without_helm_a_chart_is_reported_and_never_judged_as_text() {
    let project = Case::load("helm/helm-configured-values").project();

    let report = Run::of(project.command("--format json").env("PATH", "")).json();
    assert_eq!(findings(&report), ["warning not-analysed"]);
    assert_eq!(report["workloads"], json!([]));

    assert_eq!(project.findings("--no-helm"), ["warning not-analysed"]);
}

#[test]
#[ignore = "needs helm"]
fn every_chart_case_is_fixed_without_harm() {
    for name in case::names() {
        if case::needs_helm(&name) {
            assert_fixes_do_no_harm(&Case::load(&name));
        }
    }
}

#[test]
#[ignore = "needs helm"]
fn a_flag_overrides_the_values() {
    assert_eq!(chart().findings(". --set grace=60"), [""; 0]);
}

#[test]
#[ignore = "needs helm"]
fn a_fix_lands_on_the_line_of_the_values() {
    let project = chart();
    let template = project.read(TEMPLATE);

    assert_eq!(project.run(". --fix").code, 0);

    assert_eq!(project.read(VALUES).lines().last(), Some("grace: 35"));
    assert_eq!(project.read(TEMPLATE), template);
}

#[test]
#[ignore = "needs helm"]
fn a_key_that_the_template_can_emit_is_not_added_again() {
    let template = template_with(&[
        "          {{- with .Values.pause }}",
        "          lifecycle:",
        "            preStop: {sleep: {seconds: {{ . }}}}",
        "          {{- end }}",
    ]);
    let project = chart().with(TEMPLATE, &template);

    let run = project.run(FIX_ALL);

    assert_contains(&run.stderr, "the template already has that key");
    assert_eq!(project.read(TEMPLATE), template);
}

#[test]
#[ignore = "needs helm"]
fn a_new_hook_fills_the_empty_value_that_the_template_emits() {
    let template = template_with(&[
        "          {{- with .Values.app.lifecycle }}",
        "          lifecycle:",
        "            {{- toYaml . | nindent 12 }}",
        "          {{- end }}",
    ]);
    let project = chart()
        .with(TEMPLATE, &template)
        .with(VALUES, "app:\n  lifecycle: {} # hooks\n");

    assert_eq!(project.run(FIX_ALL).code, 0);

    assert_eq!(project.read(TEMPLATE), template);
    assert_eq!(
        project.read(VALUES),
        "app:\n  # hooks\n  lifecycle:\n    preStop:\n      sleep:\n        seconds: 10\n"
    );
}

#[test]
#[ignore = "needs helm"]
fn a_chart_that_never_finishes_is_one_finding() {
    let endless = "{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}";

    let report = chart().with("chart/templates/slow.yaml", endless).json(".");

    assert_eq!(findings(&report), ["warning not-analysed"]);
    assert_contains(text(&report["findings"][0]["message"]), "limit of 15s");
}

#[cfg(unix)]
#[test]
#[ignore = "needs helm"]
fn helm_sees_no_file_outside_the_root_and_no_schema() {
    let outside = Project::empty().with("grace", "99");
    let from_file = r#".Files.Get "grace" | default 77"#;
    let project = chart()
        .replacing(TEMPLATE, ".Values.grace", from_file)
        .with("chart/values.schema.json", r#"{"required": ["missing"]}"#);
    std::os::unix::fs::symlink(outside.path("grace"), project.path("chart/grace")).unwrap();

    assert_eq!(project.json(".")["workloads"][0]["grace_seconds"], 77);
}

#[test]
#[ignore = "needs helm"]
fn a_fix_lands_on_the_values_behind_an_application() {
    let project = Case::load("helm/app-of-apps-keeps-the-origin").project();
    let before = project.read("apps/values.yaml");

    assert_eq!(project.run(". --fix").code, 0);

    let all_but_the_last_value = before.strip_suffix("20\n").unwrap();
    let expected = format!("{all_but_the_last_value}35\n");
    assert_eq!(project.read("apps/values.yaml"), expected);
}

#[test]
#[ignore = "needs helm"]
fn a_fixed_parameter_stays_a_string() {
    let project = Case::load("helm/parameter-keeps-its-origin").project();

    assert_eq!(project.run(". --fix").code, 0);

    assert_contains(&project.read("app.yaml"), "value: \"35\"");
}

#[test]
#[ignore = "needs helm"]
fn a_packed_chart_is_traced_to_the_users_values() {
    let template = service()[MANIFEST].replace("Seconds: 45", "Seconds: {{ .Values.stop }}");
    let files = [
        (
            "web/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0",
        ),
        ("web/templates/app.yaml", template.as_str()),
    ];
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (path, text) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        archive
            .append_data(&mut header, path, text.as_bytes())
            .unwrap();
    }
    let project = chart()
        .with(TEMPLATE, "")
        .with(VALUES, "stop: 20\nweb:\n  stop: 20\n")
        .with("chart/charts/web-1.0.0.tgz", "");
    let packed = archive.into_inner().unwrap().finish().unwrap();
    std::fs::write(project.path("chart/charts/web-1.0.0.tgz"), packed).unwrap();

    let report = project.json(".");
    assert_contains(text(&report["findings"][0]["help"]), "`web.stop`");

    assert_eq!(project.run(". --fix").code, 0);
    assert_eq!(project.read(VALUES), "stop: 20\nweb:\n  stop: 35\n");
}
