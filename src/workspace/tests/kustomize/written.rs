//! Overlays as people write them, with patches and variables in files of their own.

use std::fs;

use super::ORDERS;
use super::compare::compare_overlays;
use crate::workspace::tests::Project;

const GRACE_PATCH: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: orders}
spec:
  template:
    spec: {terminationGracePeriodSeconds: 20}
";

const JSON_PATCH: &str = "\
- op: replace
  path: /spec/template/spec/containers/0/lifecycle/preStop/exec/command/1
  value: '40'
";

const DEFINITION: &str = "\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: carts.shop.example.com}
spec: {scope: Namespaced}
";

/// The files in each overlay's folder, besides its kustomization.
const OVERLAY_FILES: [(&str, &str); 4] = [
    ("grace.yaml", GRACE_PATCH),
    ("operations.yaml", JSON_PATCH),
    ("definition.yaml", DEFINITION),
    ("orders.env", "LOG_LEVEL=info\nSERVER_SHUTDOWN=immediate\n"),
];

const KUSTOMIZATIONS: [&str; 6] = [
    "resources: [../base]",
    "resources: [../base]\nconfigMapGenerator: [{name: settings, envs: [orders.env]}]",
    "resources: [../base]\npatches: [{path: grace.yaml}]",
    "resources: [../base]\npatches: [{path: operations.yaml, target: {kind: Deployment}}]",
    "resources: [../base]\nnamePrefix: prod-\npatchesStrategicMerge: [grace.yaml]",
    "resources: [../base, definition.yaml]\n\
     patches:\n\
     - target: {kind: CustomResourceDefinition}\n  \
       patch: '- {op: replace, path: /spec/scope, value: Cluster}'",
];

/// `GRACELINT_OVERLAYS` may name a folder of checkouts, whose overlays are then compared as well.
#[test]
#[ignore = "needs kustomize"]
fn written_overlays_build_as_with_kustomize() {
    for kustomization in KUSTOMIZATIONS {
        let project = Project::of(&[
            ("base/orders.yaml", ORDERS),
            ("base/kustomization.yaml", "resources: [orders.yaml]"),
            ("overlay/kustomization.yaml", kustomization),
        ]);
        for (name, text) in OVERLAY_FILES {
            project.write(&format!("overlay/{name}"), text);
        }
        assert_eq!(compare_overlays(project.root()), 1, "{kustomization}");
    }

    if let Some(checkouts) = std::env::var_os("GRACELINT_OVERLAYS") {
        compare_checkouts(fs::read_dir(checkouts).unwrap());
    }
}

#[expect(clippy::print_stderr, reason = "the count is quoted as evidence")]
fn compare_checkouts(checkouts: fs::ReadDir) {
    let compared: usize = checkouts
        .map(|checkout| compare_overlays(&checkout.unwrap().path()))
        .sum();
    eprintln!("{compared} overlays compared");
    assert!(compared > 0);
}
