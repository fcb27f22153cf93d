//! Describes the runs of Helm by which the fixer finds out what an edit does to a chart.
//!
//! They are plain data, so they can be taken before an edit and be run only if it concerns them.

use rustc_hash::FxHashSet;

use super::chart::Chart;
use super::charts::Charts;
use super::job;
use super::release::Release;
use super::runner::{Content, Job, JobFile};
use crate::context::Context;
use crate::deploy::deployment::Layer;
use crate::source::{FileId, Store};

/// A template that prints its chart's values starts its line with this, and then a schema's index.
const VALUES_MARK: &str = "gracelint-values-";

/// One chart with one set of values.
pub(crate) struct Probe {
    /// The name of its variant, or of the one that it would be.
    pub name: String,
    /// The job that renders its manifests.
    pub job: Job,
    /// The job that prints its merged values, if the chart or a dependency has a schema for them.
    pub values_job: Option<Job>,
    schemas: Vec<FileId>,
    chart: Chart,
}

/// The values of one chart as Helm has merged them, and the `values.schema.json` for them.
pub(crate) struct SchemaValues<'a> {
    pub schema: FileId,
    pub json: &'a str,
}

impl Charts {
    /// A probe for each release, and one for each values file that lies unused beside its chart.
    /// Somebody may well deploy that, in a way that the repository does not show.
    pub(crate) fn probes(&self, context: &Context) -> Vec<Probe> {
        let store = context.store;
        let releases = self.renderings.iter().map(|rendering| &rendering.release);
        let mut probes: Vec<Probe> = releases
            .clone()
            .map(|release| Probe::new(context, release))
            .collect();

        let used: FxHashSet<FileId> = releases
            .clone()
            .flat_map(|release| release.deployment.values_files())
            .collect();
        let mut seen_charts = FxHashSet::default();
        for Release { chart, .. } in releases {
            if !seen_charts.insert(chart.file) {
                continue;
            }
            for (path, file) in store.listing(store.folder(chart.file)) {
                if is_further_values_file(path) && !used.contains(&file) {
                    let release = Release::new(
                        chart.clone(),
                        chart.deployment(store, vec![Layer::File(file)]),
                    );
                    probes.push(Probe::new(context, &release));
                }
            }
        }
        probes
    }
}

/// Whether a path from a chart's folder looks like values, other than the chart's defaults.
fn is_further_values_file(path: &str) -> bool {
    let is_yaml = path.ends_with(".yaml") || path.ends_with(".yml");
    let is_in_the_chart = path.starts_with("templates/") || path.starts_with("charts/");
    is_yaml && !is_in_the_chart && path.contains("values") && path != "values.yaml"
}

impl Probe {
    fn new(context: &Context, release: &Release) -> Self {
        let store = context.store;
        let job = job::describe(context, release);

        let mut schemas = Vec::new();
        let mut printers = Vec::new();
        for member in release.chart.family() {
            if let Some(schema) = store.find_in(store.folder(member.file), "values.schema.json") {
                printers.extend(values_printers(
                    &job,
                    store.text(member.file),
                    schemas.len(),
                ));
                schemas.push(schema);
            }
        }

        Self {
            name: release.deployment.name.clone().unwrap_or_default(),
            values_job: with_only_templates(&job, printers),
            job,
            schemas,
            chart: release.chart.clone(),
        }
    }

    /// The template that Helm's output calls by this path.
    pub(crate) fn template(&self, store: &Store, helm_path: &str) -> Option<FileId> {
        self.chart.template(store, helm_path).file
    }

    /// Reads the output of the [`Self::values_job`].
    pub(crate) fn values_in<'a>(&self, output: &'a str) -> Vec<SchemaValues<'a>> {
        let read_line = |line: &'a str| {
            let (index, json) = line.strip_prefix(VALUES_MARK)?.split_once(": ")?;
            let schema = *self.schemas.get(index.parse::<usize>().ok()?)?;
            Some(SchemaValues { schema, json })
        };
        output.lines().filter_map(read_line).collect()
    }
}

/// A template that prints its values, for each copy in a job of the chart with this `Chart.yaml`.
/// Only Helm knows exactly how layers, `--set`, globals and dependencies merge.
fn values_printers(job: &Job, chart_yaml: &str, schema_index: usize) -> Vec<JobFile> {
    let mut printers = Vec::new();
    for file in &job.files {
        if let Some(folder) = file.path.strip_suffix("/Chart.yaml")
            && matches!(&file.content, Content::Text(text) if text == chart_yaml)
        {
            let template = format!("{VALUES_MARK}{schema_index}: {{{{ toJson .Values }}}}\n");
            printers.push(JobFile {
                path: format!("{folder}/templates/{VALUES_MARK}{schema_index}.yaml"),
                content: Content::Text(template),
            });
        }
    }
    printers
}

/// A job with these templates in place of the chart's, or `None` if there are none.
fn with_only_templates(job: &Job, templates: Vec<JobFile>) -> Option<Job> {
    if templates.is_empty() {
        return None;
    }

    let mut job = job.clone();
    job.label = format!("the values of {}", job.label);
    job.files.retain(|file| !file.path.contains("/templates/"));
    job.files.extend(templates);
    Some(job)
}
