//! Checks that need Helm or Kustomize on PATH: `cargo test --test lint -- --ignored`.

use std::path::Path;
use std::process::Command;

use gracelint::context::{Context, Settings};
use gracelint::deploy::helm::Charts;
use gracelint::deploy::{Object, Variant};
use gracelint::source::{Scope, discover};
use gracelint::syntax::yaml::{self, Node};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::project::{MANIFEST, Project, Run, items, service, text};
use crate::random::for_all;

fn kustomize(folder: &Path) -> Option<String> {
    let mut command = Command::new("kustomize");
    let output = command
        .args(["build", "--load-restrictor=LoadRestrictionsNone"])
        .arg(folder)
        .output()
        .expect("kustomize is on PATH");
    output
        .status
        .success()
        .then(|| String::from_utf8(output.stdout).unwrap())
}

/// Keys that hold names of other objects. We follow former names instead of rewriting them.
const REFERENCES: [&str; 9] = [
    "configMapRef",
    "configMapKeyRef",
    "secretRef",
    "secretKeyRef",
    "configMap",
    "secret",
    "serviceAccountName",
    "imagePullSecrets",
    "claimName",
];
/// Label selectors that say nothing about shutdown.
const SCHEDULING: [&str; 2] = ["affinity", "topologySpreadConstraints"];

fn plain(node: &Node) -> Value {
    let entries = node.entries().iter().filter(|entry| {
        !REFERENCES.contains(&entry.key.as_str()) && !SCHEDULING.contains(&entry.key.as_str())
    });
    let entries: serde_json::Map<_, _> = entries
        .map(|entry| (entry.key.to_string(), plain(&entry.value)))
        .filter(|(_, value)| !value.is_null())
        .collect();
    match node.str() {
        Some("") => Value::Null,
        Some(text) => text.trim_end().into(),
        None if !node.items().is_empty() => node.items().iter().map(plain).collect(),
        None => Some(entries).filter(|entries| !entries.is_empty()).into(),
    }
}

/// All that the model reads of workloads, Services and ConfigMaps.
fn essence(objects: &[Object]) -> Vec<String> {
    let part = |object: &Object| match (object.kind(), object.pod_template()) {
        (_, Some(pod)) => Some(json!([
            object.name(),
            plain(&object.spec()["replicas"]),
            plain(&object.spec()["strategy"]),
            plain(pod)
        ])),
        ("Service", _) => Some(json!([
            object.name(),
            plain(object.spec()),
            plain(object.annotations())
        ])),
        ("ConfigMap", _) => Some(plain(&object.node["data"])),
        _ => None,
    };
    let mut all: Vec<String> = objects
        .iter()
        .filter_map(|object| {
            Some(format!(
                "{} {:?} {}",
                object.kind(),
                object.namespace(),
                part(object)?
            ))
        })
        .collect();
    all.sort();
    all
}

/// Compares every overlay under a folder that needs nothing remote, and gives their number.
fn compare_overlays(root: &Path) -> usize {
    let scope = Scope::new(&[root.to_owned()], Some(root), &[]).unwrap();
    let (store, settings) = (
        discover(&scope, &ignore::gitignore::Gitignore::empty()),
        Settings::default(),
    );
    let context = Context::new(&store, &settings);
    let variants = Variant::load(&context, &Charts::default(), None);
    let problems = context.into_problems();
    let mut compared = 0;
    for (variant, home) in variants
        .iter()
        .filter_map(|variant| Some((variant, variant.home.as_ref()?)))
    {
        let is_partial = |problem: &gracelint::context::Problem| {
            store.folder(problem.at.file) == home
                || variant
                    .objects
                    .iter()
                    .any(|object| object.shaped_by.contains(&problem.at.file))
        };
        if problems.iter().any(|problem| {
            problem.kind == gracelint::context::ProblemKind::Unavailable && is_partial(problem)
        }) {
            continue;
        }
        let Some(built) = kustomize(Path::new(home)) else {
            continue;
        };
        let locator = gracelint::source::Locator::file(Default::default());
        let real: Vec<Object> = yaml::documents(&built)
            .into_iter()
            .map(|range| Object::new(yaml::parse(&built, range, None, &locator).unwrap().root))
            .collect();
        let (ours, theirs) = (essence(&variant.objects), essence(&real));
        assert_eq!(ours.len(), theirs.len(), "{home}");
        if ours
            .iter()
            .any(|own| own.contains(gracelint::source::UNKNOWN))
        {
            continue;
        }
        ours.iter()
            .zip(&theirs)
            .for_each(|(ours, theirs)| assert_eq!(ours, theirs, "{home}"));
        assert!(
            !problems.iter().any(is_partial),
            "{home} builds, but we complain"
        );
        compared += 1;
    }
    compared
}

const PATCH: &str = "patches:\n- patch: |-\n    apiVersion: apps/v1\n    kind: Deployment\n    metadata: {name: orders}\n    spec:\n      template:\n        spec:\n          ";
const JSON_PATCH: &str = "- target: {kind: Deployment, name: orders}\n  patch: |-\n    - ";

const TRANSFORMERS: &str = "\
{apiVersion: builtin, kind: LabelTransformer, metadata: {name: a}, labels: {app: t}, fieldSpecs: [{kind: Service, path: spec/selector}, {kind: Deployment, path: spec/template/metadata/annotations, create: true}, {path: spec/none}]}
---
{apiVersion: builtin, kind: ImageTagTransformer, metadata: {name: b}, imageTag: {name: registry.example.com/shop/orders, newTag: t}}
---
{apiVersion: builtin, kind: PatchTransformer, metadata: {name: c}, target: {kind: Deployment}, patch: '[{op: add, path: /spec/replicas, value: 7}]'}
";

/// What one layer of an overlay may say, with `#` for a number.
fn features() -> Vec<String> {
    let pod_patches = [
        "terminationGracePeriodSeconds: #",
        "terminationGracePeriodSeconds: null",
        "containers: [{name: app, lifecycle: {preStop: {$patch: replace, sleep: {seconds: #}}}}]",
        "containers: [{name: app, lifecycle: null}]",
        "containers: [{name: app, env: [{name: SERVER_SHUTDOWN, value: immediate}, {name: N#, value: x}]}]",
        "containers: [{name: app, env: [{name: A, $patch: delete}], args: [--n=#]}]",
        "containers: [{name: side#, image: envoy}]",
        "containers: [{name: app, ports: [{containerPort: 90#}], readinessProbe: {httpGet: {path: /r}}}]",
        "containers: [{name: app, env: [{$patch: replace}, {name: B, value: '#'}]}]",
    ];
    let operations = [
        "{op: add, path: /spec/template/spec/terminationGracePeriodSeconds, value: #}",
        "{op: replace, path: /spec/replicas, value: #}",
        "{op: add, path: /spec/template/spec/containers/-, value: {name: last#, image: busybox}}",
        "{op: add, path: /spec/template/spec/containers/0/args, value: [a, '#']}",
        "{op: copy, from: /metadata/name, path: /spec/template/metadata/labels/a~1b}",
        "{op: remove, path: /spec/template/spec/containers/0/livenessProbe}",
    ];
    let others = [
        "namePrefix: p#-",
        "nameSuffix: -s#",
        "namespace: n#",
        "commonLabels: {app: a#, tier: web}",
        "labels: [{pairs: {team: t#}, includeTemplates: true}, {pairs: {only: top}}]",
        "commonAnnotations: {note: n#}",
        "replicas: [{name: orders, count: #}]",
        "images: [{name: registry.example.com/shop/orders, newTag: v#}]",
        "images: [{name: registry.example.com/shop/orders, newName: other/orders, digest: 'sha256:#'}]",
        "configMapGenerator: [{name: settings, behavior: merge, literals: [SPRING_LIFECYCLE_TIMEOUTPERSHUTDOWNPHASE=#s]}]",
        "configMapGenerator: [{name: settings, behavior: replace, literals: ['B=\"#\"']}]",
        "components: [../component]",
        "transformers: [../component/transformers.yaml]",
        "labels: [{pairs: {f: f#}, fields: [{kind: Deployment, path: spec/template/metadata/labels}]}]",
        "replacements: [{source: {kind: Service, fieldPath: spec.ports.0.port}, targets: [{select: {kind: Deployment}, fieldPaths: ['spec.template.spec.containers.[name=app].ports.0.containerPort']}]}]",
    ];
    let json_patches = ["patches", "patchesJson6902"]
        .into_iter()
        .flat_map(|key| operations.map(|operation| format!("{key}:\n{JSON_PATCH}{operation}")));
    pod_patches
        .map(|patch| format!("{PATCH}{patch}"))
        .into_iter()
        .chain(json_patches)
        .chain(others.map(String::from))
        .collect()
}

#[test]
#[ignore = "needs kustomize"]
fn random_overlays_build_as_with_kustomize() {
    let layer = prop::collection::vec((prop::sample::select(features()), 11..99u32), 0..5);
    let built = std::cell::Cell::new(0);
    for_all(300, prop::collection::vec(layer, 1..4), |layers| {
        let variables = "          env: [{name: A, value: a}, {name: Z, value: z}]\n          envFrom: [{configMapRef: {name: settings}}]\n          ports:\n";
        let mut project = Project::service()
            .replacing(MANIFEST, "          ports:\n", variables)
            .with("k8s/kustomization.yaml", "resources: [orders.yaml]\nconfigMapGenerator: [{name: settings, literals: [SPRING_LIFECYCLE_TIMEOUTPERSHUTDOWNPHASE=7s]}]\n")
            .with("component/kustomization.yaml", format!("apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n{PATCH}hostPID: true\n"));
        project = project.with("component/transformers.yaml", TRANSFORMERS);
        let mut top = "k8s".to_owned();
        for (index, mut features) in layers.into_iter().enumerate() {
            features.sort();
            features.dedup_by_key(|(feature, _)| feature.split(':').next().map(str::to_owned));
            let body: String = features
                .iter()
                .map(|(feature, number)| feature.replace('#', &number.to_string()) + "\n")
                .collect();
            project = project.with(
                &format!("layer{index}/kustomization.yaml"),
                format!("resources: [../{top}]\n{body}"),
            );
            top = format!("layer{index}");
        }
        let Some(output) = kustomize(&project.path(&top)) else {
            return;
        };
        built.set(built.get() + compare_overlays(&project.path("")));
        // The budgets show that references follow the renames.
        let sources = Project::of(
            &service()
                .into_iter()
                .filter(|(path, _)| path != MANIFEST)
                .collect(),
        );
        let piped = Run::of(&mut sources.command("- . --format json"), output.as_bytes()).json();
        let budgets = |report: &Value| {
            items(&report["workloads"][0]["containers"])
                .iter()
                .map(|own| json!([own["graceful"], own["drain_seconds"], own["verdict"]]))
                .collect::<Vec<_>>()
        };
        assert_eq!(budgets(&project.json(".")), budgets(&piped));
    });
    assert!(built.get() > 200, "only {} overlays built", built.get());
}

/// `GRACELINT_OVERLAYS` may name a folder of checkouts to compare instead of our own cases.
#[test]
#[ignore = "needs kustomize"]
fn written_overlays_build_as_with_kustomize() {
    let compared: usize = match std::env::var_os("GRACELINT_OVERLAYS") {
        Some(folder) => std::fs::read_dir(folder)
            .unwrap()
            .map(|entry| compare_overlays(&entry.unwrap().path()))
            .sum(),
        None => crate::cases::load("overlays")
            .iter()
            .map(|case| compare_overlays(&case.project().path("")))
            .sum(),
    };
    std::io::Write::write_all(
        &mut std::io::stderr(),
        format!("{compared} overlays compared\n").as_bytes(),
    )
    .unwrap();
    assert!(compared >= 5);
}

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
