//! Renders each planned deployment once, and keeps its objects and its problems until it is known
//! whether the final plan has it.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::deployers::Authority;
use super::deployment::{Deployment, Inline, Source};
use super::helm::{Charts, Release};
use super::inventory::Inventory;
use super::kustomize::{self, ChartEntry, Inflated};
use super::load::Request;
use super::manifest;
use super::plan::{Inclusion, Planned, RenderId};
use super::{Object, Variant, inflation, piped, post_render, schedule};
use crate::context::{Context, Problem};
use crate::source::FileId;

/// What rendering has given.
#[derive(Clone, Default)]
struct Output {
    objects: Vec<Object>,
    /// The charts whose output is among the objects, though the source is no chart.
    charts: Vec<FileId>,
    problems: Vec<Problem>,
}

/// What decides the objects of a source that is no chart, before they are post-rendered.
#[derive(Clone, PartialEq, Eq, Hash)]
struct BuildKey {
    source: Source,
    edit: Option<Inline>,
}

impl BuildKey {
    fn of(deployment: &Deployment) -> Self {
        Self {
            source: deployment.source.clone(),
            edit: deployment.edit.clone(),
        }
    }
}

/// Releases that Helm has rendered side by side, and the problems of them all.
struct Batch {
    members: Vec<RenderId>,
    problems: Vec<Problem>,
}

/// All that has been rendered in one run.
pub(super) struct Renderer<'a> {
    inventory: &'a Inventory<'a>,
    request: &'a Request<'a>,
    /// A chart that is skipped or does not render has no output, and so no variant.
    outputs: FxHashMap<RenderId, Option<Output>>,
    /// One overlay on many clusters is built once, whatever each of them then does to it.
    builds: FxHashMap<BuildKey, Output>,
    batches: Vec<Batch>,
    inflated: Inflated,
    charts: Charts,
}

/// Looking at a plan.
impl<'a> Renderer<'a> {
    pub(super) fn new(inventory: &'a Inventory<'a>, request: &'a Request<'a>) -> Self {
        Self {
            inventory,
            request,
            outputs: FxHashMap::default(),
            builds: FxHashMap::default(),
            batches: Vec::new(),
            inflated: Inflated::default(),
            charts: Charts::default(),
        }
    }

    /// The ids of those deployments of a plan that have been rendered, in ascending order.
    pub(super) fn rendered_among(&self, plan: &[Planned]) -> Vec<RenderId> {
        let mut ids: Vec<RenderId> = plan.iter().map(|planned| planned.id).collect();
        ids.retain(|id| self.outputs.contains_key(id));
        ids.sort();
        ids
    }

    pub(super) fn pending_among<'p>(&self, plan: &'p [Planned]) -> Vec<&'p Planned> {
        let is_pending = |planned: &&Planned| !self.outputs.contains_key(&planned.id);
        plan.iter().filter(is_pending).collect()
    }

    /// The variants of a plan, as far as it has been rendered.
    pub(super) fn variants(&self, plan: &[Planned]) -> Vec<Variant> {
        let mut named_by_deployers = FxHashSet::<FileId>::default();
        for planned in plan {
            if let Source::Folder { files } = &planned.deployment.source {
                named_by_deployers.extend(files);
            }
        }

        let overriding = self.overriding_objects(plan);

        let store = self.inventory.context.store;
        let variants = plan.par_iter().filter_map(|planned| {
            let deployment = &planned.deployment;
            let mut objects = self.output_of(planned)?.objects.clone();
            // A file that a deployer names is in that deployer's variant, and is not judged twice.
            if matches!(deployment.source, Source::PlainFiles(_)) {
                objects.retain(|object| !named_by_deployers.contains(&object.at.file));
            }
            for later in &deployment.overridden_by {
                replace_namesakes(&mut objects, overriding.get(later).copied().unwrap_or(&[]));
            }
            for object in &mut objects {
                object.shaped_by.extend(&deployment.shaped_by);
            }

            Some(Variant {
                is_declared: planned.authority == Authority::Files,
                is_published: self.inventory.charts.is_published(&deployment.source),
                ..deployment.variant(store, objects)
            })
        });
        variants.collect()
    }

    /// The objects of each render key that overrides another.
    fn overriding_objects(&self, plan: &[Planned]) -> FxHashMap<Deployment, &[Object]> {
        let wanted: FxHashSet<&Deployment> = plan
            .iter()
            .flat_map(|planned| &planned.deployment.overridden_by)
            .collect();
        if wanted.is_empty() {
            return FxHashMap::default();
        }

        let mut by_key = FxHashMap::default();
        for planned in plan {
            let key = planned.deployment.render_key();
            if wanted.contains(&key)
                && let Some(output) = self.output_of(planned)
            {
                by_key.insert(key, output.objects.as_slice());
            }
        }
        by_key
    }

    /// The charts that the rendered deployments of a plan include.
    pub(super) fn inclusions(&self, plan: &[Planned]) -> Vec<Inclusion> {
        let mut inclusions = Vec::new();
        for planned in plan {
            let Some(output) = self.output_of(planned) else {
                continue;
            };
            inclusions.extend(output.charts.iter().map(|&chart| Inclusion {
                source: Source::Chart(chart),
                // Even a guessed overlay states how its charts are deployed.
                authority: planned.authority.max(Authority::Files),
            }));
        }
        inclusions
    }

    /// Reports the problems of the final plan, and gives the way back from Helm's outputs.
    pub(super) fn finish(mut self, context: &Context, plan: &[Planned]) -> Charts {
        for output in plan.iter().filter_map(|planned| self.output_of(planned)) {
            context.record(output.problems.clone());
        }

        let by_id: FxHashMap<RenderId, &Deployment> = plan
            .iter()
            .map(|planned| (planned.id, &planned.deployment))
            .collect();
        for batch in std::mem::take(&mut self.batches) {
            let kept = batch.members.iter().filter_map(|id| by_id.get(id).copied());
            let kept: Vec<&Deployment> = kept.collect();

            if kept.len() == batch.members.len() {
                context.record(batch.problems);
            } else if !batch.problems.is_empty() {
                // The batch's problems may be those of a release that has left the plan. A second
                // run records only those of the rest, and is cheap since Helm's answers are kept.
                self.run_helm(context, &kept);
            }
        }
        self.charts
    }

    fn output_of(&self, planned: &Planned) -> Option<&Output> {
        self.outputs.get(&planned.id)?.as_ref()
    }
}

/// What comes of one attempt to build a source.
enum BuildOutcome {
    Built(Output),
    /// These items of `helmCharts` have to be inflated first.
    NeedsCharts(Vec<ChartEntry>),
}

/// Rendering.
impl<'a> Renderer<'a> {
    /// Renders these deployments, post-renders their objects, and keeps the outputs.
    pub(super) fn render(&mut self, due: &[&Planned]) {
        let mut releases = Vec::new();
        let mut others = Vec::new();
        for &planned in due {
            let deployment = &planned.deployment;
            let name = deployment.name.as_deref().unwrap_or("manifests");
            let kind = deployment.source.kind();
            tracing::debug!("planned {kind} {name}, from {}", planned.deployer);

            self.outputs.insert(planned.id, None);
            match deployment.source {
                Source::Chart(chart) if self.is_out_of_scope(deployment, chart) => {}
                Source::Chart(_) => releases.push(planned),
                _ => others.push(planned),
            }
        }

        let mut rendered = self.render_in_process(&others);
        rendered.extend(self.render_releases(&releases));

        rendered.par_iter_mut().for_each(|(planned, output)| {
            let context = self.fresh_context();
            let tree = &self.inventory.kustomizations;
            post_render::apply(&context, tree, &planned.deployment, &mut output.objects);
            output.problems.extend(context.take_problems());
        });
        for (planned, output) in rendered {
            self.outputs.insert(planned.id, Some(output));
        }
    }

    /// Whether the paths that the user names cannot concern a release.
    fn is_out_of_scope(&self, deployment: &Deployment, chart: FileId) -> bool {
        let store = self.inventory.context.store;
        let Some(scope) = self.request.only_charts_in else {
            return false;
        };

        let mut declaring_files = deployment.shaped_by.iter();
        // A chart of Applications may decide how the named paths are deployed.
        let is_concerned = declaring_files.any(|&file| scope.selects(store.path(file)))
            || schedule::may_declare(store, chart)
            || Release::of(deployment, &self.inventory.charts)
                .is_some_and(|release| release.concerns(store, scope));
        !is_concerned
    }

    /// Renders charts with Helm, as one batch. Those that do not render are left out.
    fn render_releases<'p>(&mut self, due: &[&'p Planned]) -> Vec<(&'p Planned, Output)> {
        let context = self.fresh_context();
        let deployments: Vec<&Deployment> = due.iter().map(|planned| &planned.deployment).collect();
        let mut by_deployment = self.run_helm(&context, &deployments);
        self.batches.push(Batch {
            members: due.iter().map(|planned| planned.id).collect(),
            problems: context.take_problems(),
        });

        let mut rendered = Vec::new();
        for &planned in due {
            if let Some(objects) = by_deployment.remove(&planned.deployment) {
                let output = Output {
                    objects,
                    ..Output::default()
                };
                rendered.push((planned, output));
            }
        }
        rendered
    }

    /// The objects of each of these releases that renders.
    fn run_helm(
        &mut self,
        context: &Context,
        deployments: &[&Deployment],
    ) -> FxHashMap<Deployment, Vec<Object>> {
        let releases = deployments
            .iter()
            .filter_map(|deployment| Release::of(deployment, &self.inventory.charts))
            .collect();

        let variants = self.charts.render(context, self.request.helm, releases);
        variants
            .into_iter()
            .map(|variant| (variant.deployment, variant.objects))
            .collect()
    }

    /// Renders the sources that are no charts. Deployments with the same [`BuildKey`] share one
    /// build.
    fn render_in_process<'p>(&mut self, due: &[&'p Planned]) -> Vec<(&'p Planned, Output)> {
        let mut seen = FxHashSet::default();
        let mut unbuilt = Vec::new();
        for planned in due {
            let key = BuildKey::of(&planned.deployment);
            if let Source::Stream(file) = key.source {
                let output = self.read_stream(file);
                self.builds.insert(key, output);
            } else if !self.builds.contains_key(&key) && seen.insert(key.clone()) {
                unbuilt.push(key);
            }
        }

        // The first pass shows which charts the kustomizations need, and the second has them.
        let waiting = self.build_all(unbuilt);
        self.build_all(waiting);

        let rendered = due.par_iter().filter_map(|&planned| {
            let output = self.builds.get(&BuildKey::of(&planned.deployment))?;
            Some((planned, output.clone()))
        });
        rendered.collect()
    }

    /// Builds sources, and gives back those that lacked a chart, which has been inflated since.
    fn build_all(&mut self, keys: Vec<BuildKey>) -> Vec<BuildKey> {
        let results: Vec<_> = keys.par_iter().map(|key| self.build(key)).collect();

        let mut waiting = Vec::new();
        let mut wanted = Vec::new();
        for (key, result) in keys.into_iter().zip(results) {
            match result {
                BuildOutcome::Built(output) => {
                    self.builds.insert(key, output);
                }
                BuildOutcome::NeedsCharts(entries) => {
                    waiting.push(key);
                    wanted.extend(entries);
                }
            }
        }
        self.inflate(wanted);
        waiting
    }

    fn build(&self, key: &BuildKey) -> BuildOutcome {
        let context = self.fresh_context();
        let build = kustomize::Build::new(&context, &self.inventory.kustomizations, &self.inflated);
        let edit = key.edit.as_ref().map(|Inline(fields)| fields);

        let built = match &key.source {
            Source::Kustomization(file) => build.overlay(*file, edit),
            Source::Folder { files } => build.folder(files, edit),
            Source::PlainFiles(files) => kustomize::Built {
                objects: manifest::loose_objects(&context, files),
                ..kustomize::Built::default()
            },
            // Neither is built from files.
            Source::Chart(_) | Source::Stream(_) => kustomize::Built::default(),
        };
        if !built.wanted.is_empty() {
            return BuildOutcome::NeedsCharts(built.wanted);
        }
        BuildOutcome::Built(Output {
            objects: built.objects,
            charts: built.charts,
            problems: context.take_problems(),
        })
    }

    /// Renders the charts that items of `helmCharts` name.
    fn inflate(&mut self, mut entries: Vec<ChartEntry>) {
        entries.sort_by_key(ChartEntry::at);
        entries.dedup_by_key(|entry| entry.at());

        let inventory = self.inventory;
        let releases: Vec<inflation::Release> = entries
            .iter()
            .map(|entry| inflation::release(inventory, entry))
            .collect();
        let deployments: Vec<&Deployment> = releases
            .iter()
            .filter_map(|release| release.deployment.as_ref())
            .collect();
        let mut by_deployment = self.run_helm(inventory.context, &deployments);

        for (entry, release) in entries.iter().zip(releases) {
            let deployment = release.deployment.as_ref();
            let objects = deployment.and_then(|deployment| by_deployment.remove(deployment));
            let chart = kustomize::InflatedChart {
                file: release.chart,
                objects: objects.unwrap_or_default(),
            };
            self.inflated.insert(entry.at(), chart);
        }
    }

    fn read_stream(&mut self, file: FileId) -> Output {
        let stream = piped::read(self.inventory, &mut self.charts, file);
        Output {
            objects: stream.objects,
            charts: stream.charts,
            problems: Vec::new(),
        }
    }

    /// A context that collects the problems of one piece of work.
    fn fresh_context(&self) -> Context<'a> {
        let context = self.inventory.context;
        Context::new(context.store, context.settings)
    }
}

/// Puts each later object in the place of the one with its kind, namespace and name. It is thus
/// judged with the Services and ConfigMaps of the object that it replaces.
fn replace_namesakes(objects: &mut [Object], later: &[Object]) {
    fn id(object: &Object) -> (&str, &str, Option<&str>, &str) {
        (
            object.group(),
            object.kind(),
            object.namespace(),
            object.name(),
        )
    }

    let by_id: FxHashMap<_, &Object> = later.iter().map(|object| (id(object), object)).collect();
    for object in objects {
        if let Some(replacement) = by_id.get(&id(object)).copied() {
            *object = replacement.clone();
        }
    }
}
