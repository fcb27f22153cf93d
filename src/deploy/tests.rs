//! Tests of planning and rendering together, with a small deployer and a stand-in for Helm.
//!
//! The deployer reads each ConfigMap that has a `deploy` key as the deployment of that folder.

use std::sync::Mutex;

use super::deployers::{Authority, DEPLOYERS, Deployer};
use super::deployment::{Declaration, Deployment, Inline, Layer, PostRender, Source};
use super::helm::{Content, Failure, Job, Rendered, Runner};
use super::inventory::{Depth, Inventory};
use super::limits::DEPLOYMENT_LIMIT;
use super::load::{Request, load_with};
use super::{Object, Variant};
use crate::context::{ChartSetting, Context, ProblemKind, Settings};
use crate::source::Store;
use crate::syntax::yaml::Node;

const WORKLOAD: &str = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: shop}\n";

/// A ConfigMap that deploys a folder. `more` holds further keys of its `data`, in flow style.
fn deploy(name: &str, folder: &str, more: &str) -> String {
    format!(
        "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\n\
         data: {{deploy: {folder}, {more}}}\n"
    )
}

fn declare(inventory: &Inventory, rendered: &[Variant]) -> Vec<Declaration> {
    let objects = rendered.iter().flat_map(|variant| &variant.objects);
    objects
        .filter_map(|object| declaration(inventory, object))
        .collect()
}

fn declaration(inventory: &Inventory, object: &Object) -> Option<Declaration> {
    let data = &object.node["data"];
    let path = data["deploy"].text()?;
    let Some(located) = inventory.locate(object.at.file, None, &path) else {
        let message = format!("no folder {path}");
        let context = inventory.context;
        context.complain(ProblemKind::NotBuilt, path.span, message, "");
        return None;
    };

    let inline = |node: &Node| node.is_map().then(|| Inline(node.clone()));
    Some(Declaration::Deployed(Deployment {
        name: Some(object.name().into()),
        declared_at: Some(path.span),
        namespace: data["namespace"].str().map(str::to_owned),
        values: Vec::from_iter(inline(&data["values"]).map(Layer::Inline)),
        edit: inline(&data["edit"]),
        after: Vec::from_iter(inline(&data["after"]).map(PostRender::Kustomize)),
        shaped_by: [&[object.at.file], object.shaped_by.as_slice()].concat(),
        ..Deployment::of(inventory.source_in(&located.folder, Depth::Recursive))
    }))
}

/// Prints a chart's `templates/all.yaml`, with the number of the run in place of `RUN`.
#[derive(Default)]
struct FakeHelm {
    runs: Mutex<usize>,
}

impl Runner for FakeHelm {
    fn render(&self, jobs: Vec<Job>) -> Vec<Rendered> {
        jobs.iter().map(|job| self.run(job)).collect()
    }
}

impl FakeHelm {
    fn run(&self, job: &Job) -> Rendered {
        let mut runs = self.runs.lock().unwrap();
        *runs += 1;

        let mut files = job.files.iter();
        let template = files.find(|file| file.path.ends_with("templates/all.yaml"));
        match template.map(|file| &file.content) {
            Some(Content::Text(text)) => Ok(text.replace("RUN", &runs.to_string())),
            _ => Err(Failure::Rejected("Error: no template".into())),
        }
    }
}

/// What a repository deploys.
struct Loaded {
    variants: Vec<Variant>,
    problems: Vec<String>,
    helm_runs: usize,
}

impl Loaded {
    fn of(files: &[(&str, &str)]) -> Self {
        Self::with_settings(files, &Settings::default())
    }

    fn with_settings(files: &[(&str, &str)], settings: &Settings) -> Self {
        let store = Store::of(files);
        let context = Context::new(&store, settings);
        let helm = FakeHelm::default();
        let request = Request {
            stdin: None,
            helm: &helm,
            only_charts_in: None,
        };

        let mut deployers = DEPLOYERS.to_vec();
        deployers.push(Deployer {
            name: "the tests",
            authority: Authority::Files,
            declare,
        });
        let variants = load_with(&deployers, &context, &request).variants;
        let problems = context.into_problems().into_iter();
        Self {
            variants,
            problems: problems.map(|problem| problem.message).collect(),
            helm_runs: helm.runs.into_inner().unwrap(),
        }
    }

    fn names(&self) -> Vec<&str> {
        let variants = self.variants.iter();
        let mut names: Vec<&str> = variants
            .filter_map(|variant| variant.name.as_deref())
            .collect();
        names.sort();
        names
    }

    fn variant(&self, name: &str) -> &Variant {
        let mut variants = self.variants.iter();
        variants
            .find(|variant| variant.name.as_deref() == Some(name))
            .unwrap()
    }

    /// The workloads of all variants.
    fn workloads(&self) -> Vec<&Object> {
        let objects = self.variants.iter().flat_map(|variant| &variant.objects);
        objects
            .filter(|object| object.workload_kind().is_some())
            .collect()
    }
}

const SOURCES: &[(&str, &str)] = &[
    ("/base/kustomization.yaml", "resources: [shop.yaml]"),
    ("/base/shop.yaml", WORKLOAD),
    ("/prod/kustomization.yaml", "resources: [../base]"),
    ("/shop/Chart.yaml", "name: shop"),
    ("/shop/charts/till/Chart.yaml", "name: till"),
    ("/shop/templates/all.yaml", WORKLOAD),
    ("/other/big.yaml", "replicas: 3"),
];

fn with_sources(more: &[(&str, &str)]) -> Loaded {
    Loaded::of(&[SOURCES, more].concat())
}

fn with_shop_values(path: &str, more: &[(&str, &str)]) -> Loaded {
    let settings = Settings {
        charts: vec![ChartSetting {
            path: Some("/shop".into()),
            values: vec![path.into()],
            ..ChartSetting::default()
        }],
        ..Settings::default()
    };
    Loaded::with_settings(&[SOURCES, more].concat(), &settings)
}

#[test]
fn the_guess_leaves_out_bases_and_dependencies() {
    assert_eq!(with_sources(&[]).names(), ["prod", "shop/values.yaml"]);
}

#[test]
fn the_config_goes_before_deployers_and_guesses() {
    let application = deploy("app", "shop", "values: {a: 1}");
    let loaded = with_shop_values("/other/big.yaml", &[("/app.yaml", &application)]);
    assert_eq!(loaded.names(), ["other/big.yaml", "prod"]);
}

#[test]
fn missing_values_do_not_fall_back_to_the_defaults() {
    assert_eq!(with_shop_values("/elsewhere.yaml", &[]).names(), ["prod"]);
}

#[test]
fn a_chart_that_an_overlay_deploys_is_rendered_only_so() {
    let loaded = with_sources(&[
        ("/apps/kustomization.yaml", "resources: [app.yaml]"),
        ("/apps/app.yaml", &deploy("app", "shop", "values: {a: 1}")),
    ]);
    assert_eq!(loaded.names(), ["app", "apps", "prod"]);
    assert_eq!(loaded.helm_runs, 1);
}

#[test]
fn an_overlay_on_many_clusters_is_one_variant_under_its_old_name() {
    let applications = deploy("east", "base", "") + &deploy("west", "base", "");
    let loaded = with_sources(&[("/apps.yaml", &applications)]);
    assert_eq!(loaded.names(), ["base", "prod", "shop/values.yaml"]);
}

#[test]
fn namespaces_make_variants_only_if_they_change_the_objects() {
    let applications = deploy("a", "k8s", "namespace: a") + &deploy("b", "k8s", "namespace: b");
    let with_kustomization = |fields| {
        Loaded::of(&[
            ("/apps.yaml", &applications),
            ("/k8s/kustomization.yaml", fields),
            ("/k8s/shop.yaml", WORKLOAD),
        ])
    };

    let without_namespace = with_kustomization("resources: [shop.yaml]");
    assert_eq!(without_namespace.names(), ["k8s (a)", "k8s (b)"]);
    let with_namespace = with_kustomization("{resources: [shop.yaml], namespace: c}");
    assert_eq!(with_namespace.names(), ["k8s"]);
}

#[test]
fn a_deployed_folder_leaves_the_loose_files_and_includes_its_kustomizations() {
    let application = deploy("app", "k8s", "edit: {namePrefix: x-}, namespace: live");
    let loaded = Loaded::of(&[
        ("/app.yaml", &application),
        ("/k8s/shop.yaml", WORKLOAD),
        ("/k8s/unit/kustomization.yaml", "resources: [a.yaml]"),
        ("/k8s/unit/a.yaml", &WORKLOAD.replace("shop", "a")),
        ("/k8s/unit/unlisted.txt", WORKLOAD),
    ]);

    assert_eq!(loaded.names(), ["app"]);
    let workloads = loaded.workloads();
    let names: Vec<&str> = workloads.iter().map(|object| object.name()).collect();
    assert_eq!(names, ["x-shop", "x-a"]);
    assert_eq!(workloads[0].namespace(), Some("live"));
}

#[test]
fn an_edit_replaces_a_prefix_and_a_later_pass_adds_one() {
    let changes = "edit: {namePrefix: edit-}, after: {namePrefix: after-}";
    let loaded = Loaded::of(&[
        ("/app.yaml", &deploy("app", "k8s", changes)),
        (
            "/k8s/kustomization.yaml",
            "{resources: [a.yaml], namePrefix: old-}",
        ),
        ("/k8s/a.yaml", WORKLOAD),
    ]);
    assert_eq!(loaded.workloads()[0].name(), "after-edit-shop");
}

#[test]
fn what_only_a_dropped_guess_declares_or_complains_of_is_dropped_too() {
    // The cluster deploys itself, with a patch that corrects the path of its app.
    let patch = "edit: {patches: [{target: {name: app}, \
                 patch: '[{op: replace, path: /data/deploy, value: k8s}]'}]}";
    let objects = deploy("root", "cluster", patch) + &deploy("app", "nowhere", "");
    let loaded = Loaded::of(&[
        ("/cluster/kustomization.yaml", "resources: [all.yaml]"),
        ("/cluster/all.yaml", &objects),
        ("/k8s/shop.yaml", WORKLOAD),
    ]);
    assert_eq!(loaded.names(), ["app", "root"]);
    assert_eq!(loaded.problems, [""; 0]);
}

#[test]
fn only_the_charts_of_the_final_plan_are_complained_of() {
    let loaded = Loaded::of(&[
        ("/apps/Chart.yaml", "name: apps"),
        (
            "/apps/templates/all.yaml",
            &deploy("app", "bad", "values: {a: 1}"),
        ),
        ("/bad/Chart.yaml", "name: bad"),
        ("/worse/Chart.yaml", "name: worse"),
    ]);
    assert_eq!(loaded.problems.len(), 2, "{:?}", loaded.problems);
}

#[test]
fn environments_name_their_variants_and_stay_apart() {
    let overlay = |count| {
        format!(
            "{{resources: [../apps], patches: [{{target: {{name: app}}, \
             patch: '[{{op: add, path: /data/values, value: {{a: {count}}}}}]'}}]}}"
        )
    };
    let loaded = with_sources(&[
        ("/apps/kustomization.yaml", "resources: [app.yaml]"),
        ("/apps/app.yaml", &deploy("app", "shop", "")),
        ("/east/kustomization.yaml", &overlay(1)),
        ("/west/kustomization.yaml", &overlay(2)),
    ]);

    let in_east = loaded.variant("app (east)");
    assert!(loaded.variant("east").may_provide_for(in_east));
    assert!(!loaded.variant("west").may_provide_for(in_east));
    assert!(!loaded.variant("app (west)").may_provide_for(in_east));
}

#[test]
fn folders_that_deploy_each_other_are_each_judged_once() {
    let loaded = Loaded::of(&[
        ("/a/app.yaml", &deploy("b", "b", "")),
        ("/b/app.yaml", &deploy("a", "a", "")),
        ("/b/shop.yaml", WORKLOAD),
    ]);
    assert_eq!(loaded.names(), ["a", "b"]);
    assert_eq!(loaded.workloads().len(), 1);
}

fn chart_that_deploys_itself(values: &str) -> Loaded {
    let template = deploy("again", "apps", values) + "# kind: Application\n";
    Loaded::of(&[
        ("/apps/Chart.yaml", "name: apps"),
        ("/apps/templates/all.yaml", &template),
        ("/shop.yaml", WORKLOAD),
    ])
}

#[test]
fn a_chart_may_manage_itself() {
    let loaded = chart_that_deploys_itself("values: {a: 1}");
    assert_eq!(loaded.names(), ["again"]);
    assert_eq!(loaded.problems, [""; 0]);
}

#[test]
fn an_endless_cycle_is_reported_and_the_rest_is_kept() {
    let loaded = chart_that_deploys_itself("values: {a: RUN}");
    assert_eq!(loaded.problems.len(), 1, "{:?}", loaded.problems);
    assert!(loaded.problems[0].contains("cycle"));
    assert_eq!(loaded.workloads().len(), 1);
}

#[test]
fn deployments_past_the_limit_are_reported_once() {
    let applications: String = (0..=DEPLOYMENT_LIMIT)
        .map(|number| deploy("app", "k8s", &format!("namespace: n{number}")))
        .collect();
    let loaded = Loaded::of(&[("/apps.yaml", &applications), ("/k8s/shop.yaml", WORKLOAD)]);

    assert_eq!(loaded.workloads().len(), DEPLOYMENT_LIMIT);
    assert_eq!(loaded.problems.len(), 1);
}

#[test]
fn paths_are_found_by_whole_names_and_folders_are_read_to_their_depth() {
    let store = Store::of(&[("/k8s/shop.yaml", WORKLOAD)]);
    let settings = Settings::default();
    let context = Context::new(&store, &settings);
    let inventory = Inventory::read(&context, None);
    let from = store.find("/k8s/shop.yaml").unwrap();

    assert!(inventory.locate(from, None, "./k8s/").is_some());
    assert!(inventory.locate(from, None, "k8").is_none());
    let source = inventory.source_in("/", Depth::TopLevel);
    assert!(source == Source::Folder { files: Vec::new() });
}

/// Whatever deploys whatever, the plan comes to rest before its limit, under unique names.
#[test]
fn fuzz_graphs_of_deployers() {
    const FOLDERS: [&str; 7] = ["p0", "p1", "k0", "k1", "c0", "c1", "gone"];
    const CHANGES: [&str; 6] = [
        "",
        "namespace: a",
        "values: {a: 1}",
        "edit: {namePrefix: x-, images: [3], components: [../k0], labels: 1}",
        "edit: {patches: [{target: {name: n0}, patch: '{kind: a, $patch: delete}'}]}",
        "after: {patches: [{target: {}, patch: '[{op: remove, path: /data}]'}]}",
    ];
    let rounds = u64::from(crate::seeded::config(200).cases);

    for seed in 0..rounds {
        // Knuth's linear congruential generator, whose high bits are the random ones.
        let mut state: u64 = seed;
        let mut pick = |count: usize| {
            state = state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1);
            (state >> 33) as usize % count
        };
        let texts: [String; 6] = std::array::from_fn(|_| {
            let mut text = WORKLOAD.to_owned();
            for number in 0..pick(3) {
                let (folder, change) = (FOLDERS[pick(7)], CHANGES[pick(6)]);
                text += &deploy(&format!("n{number}"), folder, change);
            }
            text
        });

        let loaded = Loaded::of(&[
            ("/p0/all.yaml", &texts[0]),
            ("/p1/all.yaml", &texts[1]),
            ("/k0/all.yaml", &texts[2]),
            ("/k1/all.yaml", &texts[3]),
            ("/c0/templates/all.yaml", &texts[4]),
            ("/c1/templates/all.yaml", &texts[5]),
            ("/k0/kustomization.yaml", "resources: [all.yaml]"),
            ("/k1/kustomization.yaml", "resources: [all.yaml]"),
            ("/c0/Chart.yaml", "name: c0"),
            ("/c1/Chart.yaml", "name: c1"),
        ]);

        let mut problems = loaded.problems.iter();
        assert!(!problems.any(|problem| problem.contains("steps")), "{seed}");
        assert!(loaded.names().is_sorted_by(|a, b| a < b), "{seed}");
        for home in ["/k0", "/k1", "/c0", "/c1"] {
            let mut homes = loaded.variants.iter().map(|variant| &variant.home);
            assert!(homes.any(|found| found.as_deref() == Some(home)), "{seed}");
        }
    }
}
