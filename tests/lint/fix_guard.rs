//! Tests that a fix with a side effect is refused, and that the others are still made.

use crate::fixes::FIX_ALL;
use crate::support::project::{Project, assert_contains};

const API: &str = "chart/templates/api.yaml";
const VALUES: &str = "chart/values.yaml";
const HELPERS: &str = "chart/templates/_helpers.tpl";
const SCHEMA: &str = "chart/values.schema.json";

pub(crate) const CHART: &str = "apiVersion: v2\nname: shop\nversion: 1.0.0\n";

/// A hook that outlasts the default grace period. The safe fix raises that to 45 seconds.
pub(crate) const LONG_HOOK: &str = "lifecycle: {preStop: {sleep: {seconds: 40}}}";

pub(crate) const GRACE_FROM_VALUE: &str = "terminationGracePeriodSeconds: {{ .Values.grace }}";

/// Returns a Deployment with further lines in its pod's spec and in its container.
pub(crate) fn worker(name: &str, pod: &[&str], container: &[&str]) -> String {
    let indented = |lines: &[&str], width: usize| -> String {
        let margin = " ".repeat(width);
        lines
            .iter()
            .map(|line| format!("{margin}{line}\n"))
            .collect()
    };
    let pod = indented(pod, 6);
    let container = indented(container, 10);

    format!(
        "apiVersion: apps/v1
kind: Deployment
metadata:
  name: {name}
spec:
  replicas: 3
  selector: {{matchLabels: {{app: {name}}}}}
  template:
    metadata:
      labels: {{app: {name}}}
    spec:
{pod}      containers:
        - name: app
          readinessProbe: {{tcpSocket: {{port: 8080}}}}
{container}          image: registry.example.com/{name}:1
"
    )
}

/// Returns a [`worker`] and a Service that sends it requests.
pub(crate) fn server(name: &str, pod: &[&str], container: &[&str]) -> String {
    worker(name, pod, container)
        + &format!(
            "---
apiVersion: v1
kind: Service
metadata:
  name: {name}
spec:
  selector: {{app: {name}}}
  ports: [{{port: 8080}}]
"
        )
}

/// Makes a chart whose value `grace` is too short for its hook.
fn chart() -> Project {
    Project::empty()
        .with("chart/Chart.yaml", CHART)
        .with(VALUES, "grace: 20\n")
        .with(API, server("api", &[GRACE_FROM_VALUE], &[LONG_HOOK]))
}

/// Asserts that fixing leaves a file as it is, and gives this reason.
#[track_caller]
fn assert_refused(project: &Project, path: &str, reason: &str) {
    let before = project.read(path);

    assert_contains(&project.run(FIX_ALL).stderr, reason);

    assert_eq!(project.read(path), before);
}

#[track_caller]
fn assert_values_become(project: &Project, values: &str) {
    let template = project.read(API);

    let run = project.run(FIX_ALL);

    assert_eq!(project.read(VALUES), values, "{}", run.stderr);
    assert_eq!(project.read(API), template);
}

#[test]
fn a_patch_that_another_workload_shares_is_left_alone_and_other_fixes_are_made() {
    let kustomization = "\
resources: [api.yaml, jobs.yaml]
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: add, path: /spec/template/spec/terminationGracePeriodSeconds, value: 20}
";
    let project = Project::empty()
        .with("shop/kustomization.yaml", kustomization)
        .with("shop/api.yaml", server("api", &[], &[LONG_HOOK]))
        .with("shop/jobs.yaml", worker("jobs", &[], &[]))
        .with("web.yaml", server("web", &[], &[LONG_HOOK]));

    assert_refused(
        &project,
        "shop/kustomization.yaml",
        "also change `spec.template.spec.terminationGracePeriodSeconds` of Deployment/jobs",
    );
    assert_contains(&project.read("web.yaml"), "GracePeriodSeconds: 45");
}

#[test]
#[ignore = "needs helm"]
fn a_value_that_also_feeds_a_variable_is_left_alone() {
    let variable = "env: [{name: WAIT, value: {{ .Values.grace | quote }}}]";
    let api = server("api", &[GRACE_FROM_VALUE], &[LONG_HOOK, variable]);

    assert_refused(&chart().with(API, api), VALUES, "env[WAIT].value`");
}

#[test]
#[ignore = "needs helm"]
fn a_value_that_also_feeds_a_kind_that_no_rule_reads_is_left_alone() {
    let widget = "apiVersion: example.com/v1\nkind: Widget\nwait: {{ .Values.grace }}\n";
    let project = chart().with("chart/templates/widget.yaml", widget);

    assert_refused(&project, VALUES, "`wait` of Widget");
}

#[test]
#[ignore = "needs helm"]
fn a_value_that_would_stop_the_chart_from_rendering_is_left_alone() {
    let check = r#"{{ if gt (int .Values.grace) 30 }}{{ fail "too long" }}{{ end }}"#;
    let project = chart().with("chart/templates/check.yaml", check);

    assert_refused(&project, VALUES, "would no longer render");
}

#[test]
#[ignore = "needs helm"]
fn random_values_and_checksums_are_no_side_effects() {
    let annotations = "      annotations:
        restart: {{ randAlphaNum 20 | quote }}
        checksum/values: {{ toYaml .Values | sha256sum }}
    spec:\n";
    let project = chart().replacing(API, "    spec:\n", annotations);

    assert_values_become(&project, "grace: 45\n");
}

#[test]
#[ignore = "needs helm"]
fn a_value_is_raised_only_as_far_as_its_schema_allows() {
    let schema = |maximum: u32| format!(r#"{{"properties":{{"grace":{{"maximum":{maximum}}}}}}}"#);

    assert_refused(&chart().with(SCHEMA, schema(44)), VALUES, "reject `grace`");
    assert_values_become(&chart().with(SCHEMA, schema(45)), "grace: 45\n");
}

#[test]
#[ignore = "needs helm"]
fn no_key_is_written_that_a_helper_writes_under_other_values() {
    let helper = r#"{{- define "pod" }}
{{- if .Values.slow }}
terminationGracePeriodSeconds: 120
{{- end }}
{{- end }}"#;
    let include = r#"{{- include "pod" . | nindent 6 }}"#;
    let project = chart()
        .with(API, server("api", &[include], &[LONG_HOOK]))
        .with(HELPERS, helper)
        .with("chart/more/slow.values.yaml", "slow: true\n");

    assert_refused(&project, API, "`terminationGracePeriodSeconds` twice");
}

/// Makes a chart in which `api` and a second workload get their image from one helper.
fn sharing_a_helper(second: &str) -> Project {
    let helper = "{{- define \"image\" -}}\nimage: registry.example.com/shop:1\n{{- end }}\n";
    let include = r#"{{- include "image" . | nindent 10 }}"#;
    let api = server("api", &[], &[]).replace("image: registry.example.com/api:1", include);

    chart().with(HELPERS, helper).with(API, api).with(
        "chart/templates/second.yaml",
        second.replace("image: registry.example.com/second:1", include),
    )
}

#[test]
#[ignore = "needs helm"]
fn a_hook_goes_into_a_shared_helper_only_if_all_its_users_need_it() {
    let with_worker = sharing_a_helper(&worker("second", &[], &[]));
    assert_refused(&with_worker, HELPERS, "lifecycle` of Deployment/second");

    let with_server = sharing_a_helper(&server("second", &[], &[]));
    with_server.run(FIX_ALL);
    assert_eq!(with_server.findings("."), [""; 0]);
}

#[test]
#[ignore = "needs helm"]
fn the_values_that_a_chart_offers_are_filled_in() {
    let pod = [
        "{{- with .Values.pod.grace }}",
        "terminationGracePeriodSeconds: {{ . }}",
        "{{- end }}",
    ];
    let container = [
        "{{- if .Values.hooks }}",
        "lifecycle: {{ toJson .Values.hooks }}",
        "{{- end }}",
    ];
    let project = chart()
        .with(API, server("api", &pod, &container))
        .with(VALUES, "pod:\n  grace:\nsize: 1\n");

    assert_values_become(
        &project,
        "pod:\n  grace: 40\nsize: 1\nhooks:\n  preStop:\n    sleep:\n      seconds: 10\n",
    );
}

#[test]
#[ignore = "needs helm"]
fn a_default_in_a_template_is_overridden_by_its_value() {
    let project = chart()
        .replacing(API, ".Values.grace", ".Values.wait | default 20")
        .with(VALUES, "size: 1\n");

    assert_values_become(&project, "size: 1\nwait: 45\n");
}

/// Returns an Application that deploys the chart with these lines under `helm`.
fn application(name: &str, helm: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: {name}
spec:
  destination: {{namespace: {name}}}
  source:
    repoURL: https://git.example.com/shop.git
    path: chart
    helm:
{helm}"
    )
}

#[test]
#[ignore = "needs helm"]
fn values_inside_an_application_are_fixed_there() {
    for helm in [
        "      valuesObject:\n        grace: 25\n",
        "      values: |\n        grace: 25\n",
        "      parameters: [{name: grace, value: '25'}]\n",
    ] {
        let project = chart().with("apps/shop.yaml", application("shop", helm));

        let run = project.run(FIX_ALL);

        let fixed = application("shop", &helm.replace("25", "45"));
        assert_eq!(project.read("apps/shop.yaml"), fixed, "{}", run.stderr);
        assert_eq!(project.read(VALUES), "grace: 20\n");
    }
}

#[test]
#[ignore = "needs helm"]
fn an_offered_value_is_filled_in_the_application_and_not_in_the_chart_that_others_share() {
    let container = [
        "{{- with .Values.lifecycle }}",
        "lifecycle: {{ toJson . }}",
        "{{- end }}",
    ];
    let helm = "      values: |\n        grace: 25\n";
    let project = chart()
        .with(API, server("api", &[GRACE_FROM_VALUE], &container))
        .with(VALUES, "grace: 20\nlifecycle: {}\n")
        .with("apps/shop.yaml", application("shop", helm));

    let run = project.run(FIX_ALL);

    assert_eq!(project.findings("."), [""; 0], "{}", run.stderr);
    assert_contains(&project.read("apps/shop.yaml"), "\n        lifecycle:\n");
    assert_eq!(project.read(VALUES), "grace: 20\nlifecycle: {}\n");
}
