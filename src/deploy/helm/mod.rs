//! Charts, rendered by the real `helm template`.

mod chart;
mod hook_value;
mod origin;
mod render;

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use self::chart::Chart;
pub use self::origin::Origin;
use super::Variant;
use super::manifest::{self, Reading};
use crate::context::{ChartSetting, Context, Problem, ProblemKind, Settings};
use crate::source::{FileId, FileKind, Span, Store, paths};

/// A progress bar appears only once rendering has taken this long.
const PATIENCE: Duration = Duration::from_millis(700);

#[derive(Default)]
pub struct Charts {
    folders: FxHashSet<String>,
    /// Values files that the user named, which are no manifests.
    values: FxHashSet<String>,
    renderings: Vec<Rendering>,
    problems: Vec<Problem>,
}

/// A chart with one set of values.
struct Release {
    chart: Chart,
    /// Lowest priority first.
    values: Vec<FileId>,
    set: Vec<String>,
}

struct Rendering {
    release: Release,
    output: FileId,
}

impl Charts {
    /// Renders the charts for whose files `wanted` holds, and adds their output to the store.
    pub fn render(
        store: &mut Store,
        settings: &Settings,
        wanted: &(dyn Fn(&str) -> bool + Sync),
    ) -> Self {
        let context = Context::new(store, settings);
        let files: Vec<FileId> = store.of_kind(FileKind::Chart).collect();
        let mut releases = releases(&context, &files);
        releases.retain(|release| release.files(store).any(|file| wanted(store.path(file))));

        let bar = ProgressBar::with_draw_target(
            Some(releases.len() as u64),
            ProgressDrawTarget::hidden(),
        );
        bar.set_style(
            ProgressStyle::with_template("Rendering charts {bar:30} {pos}/{len}")
                .unwrap_or_else(|_| ProgressStyle::default_bar()),
        );
        let started = Instant::now();
        let render = |release: Release| {
            let output = render::render(&context, &release);
            if bar.is_hidden() && started.elapsed() > PATIENCE {
                bar.set_draw_target(ProgressDrawTarget::stderr());
            }
            bar.inc(1);
            Some((release, output?))
        };
        let outputs: Vec<_> = releases
            .into_par_iter()
            .with_max_len(1)
            .filter_map(render)
            .collect();
        bar.finish_and_clear();

        let problems = context.into_problems();
        let folders = files
            .iter()
            .map(|&file| store.folder(file).to_owned())
            .collect();
        let add = |(release, text): (Release, String)| Rendering {
            output: store.add(store.path(release.chart.file).to_owned(), text),
            release,
        };
        let renderings = outputs.into_iter().map(add).collect();
        Self {
            folders,
            values: settings
                .charts
                .iter()
                .flat_map(|chart| chart.values.clone())
                .collect(),
            renderings,
            problems,
        }
    }

    fn rendering_of(&self, at: Span) -> Option<&Rendering> {
        self.renderings.get(
            self.renderings
                .binary_search_by_key(&at.file, |rendering| rendering.output)
                .ok()?,
        )
    }

    /// Whether a file is a chart's template or values, and so no manifest of its own.
    pub fn owns(&self, path: &str) -> bool {
        let in_chart = |folder: &str| {
            let inner = paths::below(path, folder).filter(|_| self.folders.contains(folder));
            inner.is_some_and(|inner| {
                ["templates/", "values", "ci/", "tests/", "files/"]
                    .iter()
                    .any(|start| inner.starts_with(start))
            })
        };
        !self.folders.is_empty()
            && (self.values.contains(path) || paths::ancestors(path).any(in_chart))
    }

    /// Whether a file holds further values for a chart that is rendered with its defaults alone.
    pub(super) fn leaves_out(&self, store: &Store, file: FileId) -> bool {
        let is_further = store.name(file).starts_with("values")
            && !matches!(store.name(file), "values.yaml" | "values.schema.json");
        let is_plain = |Rendering { release, .. }: &Rendering| {
            store.folder(release.chart.file) == store.folder(file) && release.values.is_empty()
        };
        is_further
            && !self.values.contains(store.path(file))
            && self.renderings.iter().any(is_plain)
    }

    pub(super) fn variants(&self, context: &Context) -> Vec<Variant> {
        let store = context.store;
        self.problems.iter().for_each(|problem| {
            context.complain(problem.kind, problem.at, &problem.message, &problem.help)
        });
        let variant = |rendering @ Rendering { release, output }: &Rendering| {
            let mut objects = manifest::objects(context, *output, Reading::Rendered);
            for object in &mut objects {
                let (chart, template) = rendering.source_of(store, object.at);
                object.shaped_by = [template.unwrap_or(chart.file), release.chart.file]
                    .into_iter()
                    .chain(release.values_files(store, chart))
                    .collect();
                // Helm fills in `default` where the install will name a namespace.
                if object.namespace() == Some("default") {
                    object
                        .node
                        .get_mut("metadata")
                        .map(|metadata| metadata.remove("namespace"));
                }
            }
            let folder = store.folder(release.chart.file);
            let values = release
                .values
                .iter()
                .map(|&file| store.rooted(store.path(file)))
                .collect::<Vec<_>>()
                .join(", ");
            let name = if values.is_empty() {
                store.rooted(&paths::join(folder, "values.yaml"))
            } else {
                values
            };
            Variant {
                name: Some(name),
                home: Some(folder.into()),
                is_overlay: false,
                objects,
            }
        };
        self.renderings.par_iter().map(variant).collect()
    }
}

impl Release {
    /// Every file that can change its output.
    fn files(&self, store: &Store) -> impl Iterator<Item = FileId> {
        self.chart
            .family()
            .into_iter()
            .flat_map(|chart| store.under(store.folder(chart.file)))
            .chain(self.values.iter().copied())
    }

    /// The values that reach one of its charts, highest priority first.
    fn values_files(&self, store: &Store, target: &Chart) -> Vec<FileId> {
        let above = self.chart.family().into_iter().filter(|chart| {
            chart
                .family()
                .iter()
                .any(|member| std::ptr::eq(*member, target))
        });
        let own = above.filter_map(|chart| store.find_in(store.folder(chart.file), "values.yaml"));
        self.values.iter().rev().copied().chain(own).collect()
    }
}

/// Each chart that is not part of another, once for every `[[chart]]` that names it.
fn releases(context: &Context, files: &[FileId]) -> Vec<Release> {
    let store = context.store;
    let charts: Vec<Chart> = files
        .iter()
        .filter_map(|&file| Chart::read(context, file, &mut Vec::new()))
        .collect();
    let parts: FxHashSet<FileId> = charts
        .iter()
        .flat_map(|chart| chart.family().into_iter().skip(1))
        .map(|part| part.file)
        .collect();
    let (common, named): (Vec<&ChartSetting>, Vec<_>) = context
        .settings
        .charts
        .iter()
        .partition(|setting| setting.path.is_none());
    let (mut releases, plain) = (Vec::new(), ChartSetting::default());
    for chart in charts.iter().filter(|chart| !chart.is_library) {
        let mut own: Vec<_> = named
            .iter()
            .copied()
            .filter(|setting| setting.path.as_deref() == Some(store.folder(chart.file)))
            .collect();
        own.extend((own.is_empty() && !parts.contains(&chart.file)).then_some(&plain));
        for setting in own {
            let all = || std::iter::once(setting).chain(common.iter().copied());
            let values: Option<Vec<FileId>> = all()
                .flat_map(|setting| &setting.values)
                .map(|path| store.find(path))
                .collect();
            match values {
                Some(values) => releases.push(Release {
                    chart: chart.clone(),
                    values,
                    set: all().flat_map(|setting| setting.set.clone()).collect(),
                }),
                None => context.complain(
                    ProblemKind::NotBuilt,
                    chart.at,
                    "this chart was not checked: a values file for it cannot be read",
                    "keep it inside the root",
                ),
            }
        }
    }
    releases
}
