//! Renders the plan step by step, and puts the resulting variants in order.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::deployers::DEPLOYERS;
use super::deployment::{Deployment, Source};
use super::helm::{Charts, Release, Runner};
use super::inventory::Inventory;
use super::manifest::{self, Reading};
use super::plan::Plan;
use super::{Object, Variant, VariantKind, kustomize, overrides};
use crate::context::{Context, ProblemKind};
use crate::source::{FileId, Scope};

/// How many steps the plan may take. A deployment whose output declares ever new ones would
/// otherwise never end.
const STEP_LIMIT: usize = 32;

/// What [`load`] needs besides the files and the settings.
pub struct Request<'a> {
    /// The manifests that were piped in.
    pub stdin: Option<FileId>,
    pub helm: &'a dyn Runner,
    /// Helm is slow, so a chart is not rendered if this scope selects none of its files.
    pub only_charts_in: Option<&'a Scope>,
}

/// Everything that is deployed.
pub struct Deployed {
    /// The plain files with what was piped in, then the overlays, then the charts.
    pub variants: Vec<Variant>,
    /// The way back from a chart's output to its templates and values.
    pub charts: Charts,
}

/// Works out what is deployed, and builds its objects.
pub fn load(context: &Context, request: &Request) -> Deployed {
    let inventory = Inventory::read(context, request.stdin);
    let mut plan = Plan::new(DEPLOYERS);
    let mut deployed = Deployed {
        variants: Vec::new(),
        charts: Charts::default(),
    };

    let mut steps = 0;
    while let Some(step) = plan.next_step(&inventory, &deployed.variants) {
        if steps == STEP_LIMIT {
            report_step_limit(context, &step);
            break;
        }
        deployed.render(&inventory, request, &step);
        steps += 1;
    }

    // What is piped in was rendered with the values that the user chose.
    if request.stdin.is_none() {
        let folders = deployed.charts.rendered_without_values(context.store);
        overrides::check_values(context, &folders);
    }

    deployed.apply_streams();
    deployed.sort(context);
    deployed
}

impl Deployed {
    /// Hands each deployment to its renderer, and adds the variants that come back.
    fn render(&mut self, inventory: &Inventory, request: &Request, step: &[Deployment]) {
        let context = inventory.context;
        let in_process = step.par_iter().filter_map(|deployment| {
            let objects = build_in_process(inventory, &deployment.source)?;
            Some(deployment.variant(context.store, objects))
        });
        self.variants.par_extend(in_process);

        let mut releases: Vec<Release> = step
            .iter()
            .filter_map(|deployment| Release::of(deployment, &inventory.charts))
            .collect();
        if let Some(scope) = request.only_charts_in {
            releases.retain(|release| release.concerns(context.store, scope));
        }
        let rendered = self.charts.render(context, request.helm, releases);
        self.variants.extend(rendered);
    }

    /// Moves the objects of streams among the plain files, beside which they are applied.
    ///
    /// A stream is usually the output of some of our own files. So it replaces the objects of the
    /// same name in every variant, which would else be judged twice.
    fn apply_streams(&mut self) {
        let is_stream = |variant: &mut Variant| variant.kind == VariantKind::Stream;
        let streams = self.variants.extract_if(.., is_stream);
        let piped: Vec<Object> = streams.flat_map(|stream| stream.objects).collect();
        if piped.is_empty() {
            return;
        }

        let mut piped_by_name = FxHashMap::<(&str, &str), Vec<&Object>>::default();
        for object in &piped {
            let key = (object.kind(), object.name());
            piped_by_name.entry(key).or_default().push(object);
        }
        for variant in &mut self.variants {
            variant.objects.retain(|object| {
                let same_name = piped_by_name.get(&(object.kind(), object.name()));
                let mut same_name = same_name.into_iter().flatten();
                !same_name.any(|piped| piped.shares_namespace(object))
            });
        }

        let mut variants = self.variants.iter_mut();
        if let Some(plain) = variants.find(|variant| variant.kind == VariantKind::Plain) {
            plain.objects.extend(piped);
        }
    }

    /// Orders the variants by kind, and charts by path, whichever deployer declared them.
    fn sort(&mut self, context: &Context) {
        self.variants.sort_by_cached_key(|variant| {
            let chart_file = match (variant.kind, &variant.home) {
                (VariantKind::Chart, Some(home)) => context.store.find_in(home, "Chart.yaml"),
                _ => None,
            };
            (variant.kind, chart_file)
        });
    }
}

/// The objects of a source, or `None` for a chart, which needs Helm.
fn build_in_process(inventory: &Inventory, source: &Source) -> Option<Vec<Object>> {
    let context = inventory.context;
    match source {
        Source::PlainFiles(files) | Source::Folder { files } => {
            Some(manifest::loose_objects(context, files))
        }
        Source::Stream(file) => Some(manifest::objects(context, *file, Reading::Rendered)),
        Source::Kustomization(file) => Some(kustomize::build(&inventory.kustomizations, *file)),
        Source::Chart(_) => None,
    }
}

fn report_step_limit(context: &Context, left_out: &[Deployment]) {
    for at in left_out.iter().filter_map(|left| left.declared_at) {
        context.complain(
            ProblemKind::NotBuilt,
            at,
            format!("this was not checked: deployments nest deeper than the limit of {STEP_LIMIT}"),
            "render it, and pipe the result into `gracelint - .`",
        );
    }
}
