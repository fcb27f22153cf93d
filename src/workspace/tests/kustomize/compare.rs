//! Compares the objects that we build with those that `kustomize build` prints.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::context::{Context, Problem, ProblemKind};
use crate::deploy::{self, Object, Request, Variant};
use crate::source::{FileId, FileKind, Locator, Store, UNKNOWN};
use crate::syntax::yaml::{self, Node};
use crate::workspace::tests::open;

/// The keys that are not compared.
const IGNORED_KEYS: [&str; 11] = [
    // These hold the names of other objects. Kustomize rewrites them, and we follow former names.
    "configMapRef",
    "configMapKeyRef",
    "secretRef",
    "secretKeyRef",
    "configMap",
    "secret",
    "serviceAccountName",
    "imagePullSecrets",
    "claimName",
    // These hold label selectors that say nothing about shutdown.
    "affinity",
    "topologySpreadConstraints",
];

/// What the real Kustomize prints for a folder, or `None` if it refuses to build it.
pub(super) fn kustomize_build(folder: &Path) -> Option<String> {
    let output = Command::new("kustomize")
        .args(["build", "--load-restrictor=LoadRestrictionsNone"])
        .arg(folder)
        .output()
        .expect("kustomize has to be on PATH");

    if !output.status.success() {
        return None;
    }
    Some(String::from_utf8(output.stdout).unwrap())
}

/// Compares each overlay under a folder that needs nothing remote, and says how many those were.
pub(super) fn compare_overlays(root: &Path) -> usize {
    let workspace = open(root);
    let store = &workspace.store;
    let context = Context::new(store, &workspace.linter.settings);
    let request = Request {
        stdin: None,
        helm: workspace.linter.helm.as_ref(),
        only_charts_in: None,
    };
    let mut overlays = deploy::load(&context, &request).variants;
    overlays.retain(Variant::is_overlay);
    let problems = context.into_problems();

    let mut compared = 0;
    for overlay in &overlays {
        let mut unavailable = problems.iter().filter(|problem| is_unavailable(problem));
        if unavailable.any(|problem| may_concern(store, problem, overlay, &overlays)) {
            // The real Kustomize would download what is missing.
            continue;
        }
        if builds_alike(overlay) {
            let complaint = problems
                .iter()
                .find(|problem| concerns(store, problem, overlay));
            assert_eq!(
                complaint, None,
                "{:?} builds, but we complain",
                overlay.home
            );
            compared += 1;
        }
    }
    compared
}

fn is_unavailable(problem: &Problem) -> bool {
    problem.kind == ProblemKind::Unavailable
}

/// Whether a problem lies in an overlay's folder, or in a file that shaped one of its objects.
fn concerns(store: &Store, problem: &Problem, overlay: &Variant) -> bool {
    let file = problem.at.file;
    let mut objects = overlay.objects.iter();
    overlay.home.as_deref() == Some(store.folder(file))
        || objects.any(|object| object.shaped_by.contains(&file))
}

/// Like [`concerns`], but a kustomization that gave no object at all may belong to any overlay.
fn may_concern(store: &Store, problem: &Problem, overlay: &Variant, all: &[Variant]) -> bool {
    let is_of_unknown_overlay = store.kind(problem.at.file) == FileKind::Kustomization
        && !all.iter().any(|other| concerns(store, problem, other));
    is_of_unknown_overlay || concerns(store, problem, overlay)
}

/// Asserts that the real Kustomize gives the same objects. Returns false if it refuses the overlay,
/// or if ours have unknown values, so that they cannot be compared.
fn builds_alike(overlay: &Variant) -> bool {
    let home = overlay.home.as_deref().unwrap();
    let Some(printed) = kustomize_build(Path::new(home)) else {
        return false;
    };

    let ours = describe_all(&overlay.objects);
    let theirs = describe_all(&parse(&printed));
    assert_eq!(ours.len(), theirs.len(), "{home}");

    // We leave the values of `vars` unknown.
    if ours.iter().any(|description| description.contains(UNKNOWN)) {
        return false;
    }
    for (ours, theirs) in ours.iter().zip(&theirs) {
        assert_eq!(ours, theirs, "{home}");
    }
    true
}

fn parse(manifests: &str) -> Vec<Object> {
    let locator = Locator::file(FileId::default());
    yaml::documents(manifests)
        .into_iter()
        .map(|range| yaml::parse(manifests, range, None, &locator).unwrap())
        .map(|parsed| Object::new(parsed.root))
        .collect()
}

/// One line for each object that the model reads, sorted.
fn describe_all(objects: &[Object]) -> Vec<String> {
    let mut lines: Vec<String> = objects.iter().filter_map(describe).collect();
    lines.sort();
    lines
}

/// All that the model reads of a workload, a Service or a ConfigMap.
fn describe(object: &Object) -> Option<String> {
    let spec = object.spec();
    let content = match (object.kind(), object.pod_template()) {
        (_, Some(pod)) => json!({
            "name": object.name(),
            "replicas": to_json(&spec["replicas"]),
            "strategy": to_json(&spec["strategy"]),
            "pod": to_json(pod),
        }),
        ("Service", None) => json!({
            "name": object.name(),
            "spec": to_json(spec),
            "annotations": to_json(object.annotations()),
        }),
        // The name is left out, because Kustomize appends a hash to that of a generated one.
        ("ConfigMap", None) => to_json(&object.node["data"]),
        _ => return None,
    };
    Some(format!(
        "{} {:?} {content}",
        object.kind(),
        object.namespace()
    ))
}

/// A node as JSON in which all that is empty is null or left out, as it means the same.
fn to_json(node: &Node) -> Value {
    match node.str() {
        Some("") => return Value::Null,
        Some(text) => return text.trim_end().into(),
        None if !node.items().is_empty() => return node.items().iter().map(to_json).collect(),
        None => {}
    }

    let mut map = serde_json::Map::new();
    for entry in node.entries() {
        let value = to_json(&entry.value);
        if !value.is_null() && !IGNORED_KEYS.contains(&entry.key.as_str()) {
            map.insert(entry.key.to_string(), value);
        }
    }
    if map.is_empty() {
        Value::Null
    } else {
        map.into()
    }
}
