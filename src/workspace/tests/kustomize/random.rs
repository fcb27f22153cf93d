//! Stacks of overlays that combine Kustomize's features at random, from a fixed seed.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::test_runner::{Config, TestRunner};

use super::ORDERS;
use super::compare::{compare_overlays, kustomize_build};
use crate::runtime::Tier;
use crate::source::STDIN;
use crate::workspace::Workspace;
use crate::workspace::tests::{Project, open};

/// Stands for a random number in the text of a feature.
const NUMBER: char = '#';

/// Strategic merge patches, each given from the pod's `spec` on.
const POD_PATCHES: &[&str] = &[
    "terminationGracePeriodSeconds: #",
    "terminationGracePeriodSeconds: null",
    "containers: [{name: app, lifecycle: {preStop: {$patch: replace, sleep: {seconds: #}}}}]",
    "containers: [{name: app, lifecycle: null}]",
    "containers: [{name: app, \
     env: [{name: SERVER_SHUTDOWN, value: immediate}, {name: N#, value: x}]}]",
    "containers: [{name: app, env: [{name: A, $patch: delete}], args: [--n=#]}]",
    "containers: [{name: side#, image: envoy}]",
    "containers: [{name: app, ports: [{containerPort: 90#}], \
     readinessProbe: {httpGet: {path: /r}}}]",
    "containers: [{name: app, env: [{$patch: replace}, {name: B, value: '#'}]}]",
];

/// Operations of JSON patches to the Deployment.
const OPERATIONS: &[&str] = &[
    "{op: add, path: /spec/template/spec/terminationGracePeriodSeconds, value: #}",
    "{op: replace, path: /spec/replicas, value: #}",
    "{op: add, path: /spec/template/spec/containers/-, value: {name: last#, image: busybox}}",
    "{op: add, path: /spec/template/spec/containers/0/args, value: [a, '#']}",
    "{op: copy, from: /metadata/name, path: /spec/template/metadata/labels/a~1b}",
    "{op: remove, path: /spec/template/spec/containers/0/livenessProbe}",
];

/// Whole fields of a kustomization.
const FIELDS: &[&str] = &[
    "namePrefix: p#-",
    "nameSuffix: -s#",
    "namespace: n#",
    "commonLabels: {app: a#, tier: web}",
    "labels: [{pairs: {team: t#}, includeTemplates: true}, {pairs: {only: top}}]",
    "commonAnnotations: {note: n#}",
    "replicas: [{name: orders, count: #}]",
    "images: [{name: registry.example.com/shop/orders, newTag: v#}]",
    "images: [{name: registry.example.com/shop/orders, newName: other/orders, \
     digest: 'sha256:#'}]",
    "configMapGenerator: [{name: settings, behavior: merge, \
     literals: [SPRING_LIFECYCLE_TIMEOUTPERSHUTDOWNPHASE=#s]}]",
    "configMapGenerator: [{name: settings, behavior: replace, literals: ['B=\"#\"']}]",
    "components: [../component]",
    "transformers: [../component/transformers.yaml]",
    "labels: [{pairs: {f: f#}, fields: [{kind: Deployment, path: spec/template/metadata/labels}]}]",
    "replacements: [{source: {kind: Service, fieldPath: spec.ports.0.port}, \
     targets: [{select: {kind: Deployment}, \
     fieldPaths: ['spec.template.spec.containers.[name=app].ports.0.containerPort']}]}]",
];

const BASE: &str = "\
resources: [orders.yaml]
configMapGenerator: [{name: settings, literals: [SPRING_LIFECYCLE_TIMEOUTPERSHUTDOWNPHASE=7s]}]
";

const TRANSFORMERS: &str = "\
apiVersion: builtin
kind: LabelTransformer
metadata: {name: a}
labels: {app: t}
fieldSpecs:
  - {kind: Service, path: spec/selector}
  - {kind: Deployment, path: spec/template/metadata/annotations, create: true}
  - {path: spec/none}
---
apiVersion: builtin
kind: ImageTagTransformer
metadata: {name: b}
imageTag: {name: registry.example.com/shop/orders, newTag: t}
---
apiVersion: builtin
kind: PatchTransformer
metadata: {name: c}
target: {kind: Deployment}
patch: '- {op: add, path: /spec/replicas, value: 7}'
";

const POM: &str = "\
<project>
  <parent>
    <groupId>org.springframework.boot</groupId>
    <artifactId>spring-boot-starter-parent</artifactId>
    <version>3.3.5</version>
  </parent>
  <artifactId>orders</artifactId>
  <dependencies>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-web</artifactId>
    </dependency>
  </dependencies>
</project>
";

const DOCKERFILE: &str = r#"FROM eclipse-temurin:21-jre
COPY target/*.jar /app.jar
ENTRYPOINT ["java", "-jar", "/app.jar"]
"#;

/// The app that the Deployment runs. Its budget depends on the generated ConfigMap.
const APP: &[(&str, &str)] = &[
    ("pom.xml", POM),
    ("Dockerfile", DOCKERFILE),
    (
        "src/main/resources/application.yml",
        "server.shutdown: graceful",
    ),
];

/// `GRACELINT_SEED` and `GRACELINT_ROUNDS` try other and more inputs.
#[test]
#[ignore = "needs kustomize"]
fn random_overlays_build_as_with_kustomize() {
    let config = crate::seeded::config(300);
    let rounds = config.cases;
    let mut runner = TestRunner::new(Config {
        max_shrink_iters: 200,
        ..config
    });

    let compared = Cell::new(0);
    let result = runner.run(&prop::collection::vec(any_layer(), 1..4), |layers| {
        compared.set(compared.get() + check_stack(&layers));
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));

    // Some combinations do not build, but if most did not, the test would prove little.
    let compared = compared.get();
    assert!(compared > rounds as usize * 2 / 3, "only {compared} built");
}

/// The text of one kustomization, without its `resources`.
fn any_layer() -> impl Strategy<Value = String> {
    let feature = (prop::sample::select(features()), 11..99_u32)
        .prop_map(|(feature, number)| feature.replace(NUMBER, &number.to_string()));

    prop::collection::vec(feature, 0..5).prop_map(|mut features| {
        // Each field may be there only once.
        features.sort();
        features.dedup_by_key(|feature| feature.split(':').next().map(str::to_owned));
        features.join("\n")
    })
}

/// Each thing that a layer may say.
fn features() -> Vec<String> {
    let mut features: Vec<String> = POD_PATCHES.iter().copied().map(pod_patch).collect();
    for field in ["patches", "patchesJson6902"] {
        for operation in OPERATIONS {
            let target = "{kind: Deployment, name: orders}";
            features.push(format!(
                "{field}:\n- target: {target}\n  patch: |-\n    - {operation}"
            ));
        }
    }
    features.extend(FIELDS.iter().copied().map(String::from));
    features
}

/// The `patches` field that merges one entry into the pod's `spec`.
fn pod_patch(entry: &str) -> String {
    format!(
        "patches:
- patch: |-
    apiVersion: apps/v1
    kind: Deployment
    metadata: {{name: orders}}
    spec:
      template:
        spec:
          {entry}"
    )
}

/// Stacks the layers on the base, and checks the top one. It says how many overlays were compared.
fn check_stack(layers: &[String]) -> usize {
    let component = format!(
        "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n{}",
        pod_patch("hostPID: true")
    );
    let project = Project::of(APP);
    project.write("k8s/orders.yaml", ORDERS);
    project.write("k8s/kustomization.yaml", BASE);
    project.write("component/kustomization.yaml", &component);
    project.write("component/transformers.yaml", TRANSFORMERS);

    let mut top = String::from("k8s");
    for (index, layer) in layers.iter().enumerate() {
        let text = format!("resources: [../{top}]\n{layer}\n");
        top = format!("layer{index}");
        project.write(&format!("{top}/kustomization.yaml"), &text);
    }
    let Some(printed) = kustomize_build(&project.root().join(top)) else {
        return 0;
    };

    // The objects' references to one another are left out of the comparison. To check that we
    // follow them, the budgets must equal those from linting the real Kustomize's output.
    let app_alone = Project::of(APP);
    let mut piped = open(app_alone.root());
    piped.linter.stdin = Some(piped.store.add(STDIN.into(), printed));
    assert_eq!(budgets(&open(project.root())), budgets(&piped));

    compare_overlays(project.root())
}

/// For each container: whether it drains, for how long, and its verdict.
fn budgets(workspace: &Workspace) -> Vec<String> {
    let outcome = workspace.linter.run(&workspace.store);
    let mut budgets = Vec::new();
    for container in &outcome.workloads[0].containers {
        let drain = container.budget.total(Tier::Drain);
        let verdict = serde_json::json!(container.verdict);
        budgets.push(format!("{:?} {drain} {verdict}", container.graceful));
    }
    budgets
}
