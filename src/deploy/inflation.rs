//! Reads an item of a kustomization's `helmCharts` as the deployment of a chart.

use super::deployment::{Deployment, Inline, Layer, Source};
use super::inventory::Inventory;
use super::kustomize::ChartEntry;
use crate::context::ProblemKind;
use crate::source::{FileId, Text, paths};
use crate::syntax::yaml::Node;

/// What Helm calls a release to which Kustomize gives no name.
const GENERATED_NAME: &str = "release-name";

const PIPE_IT: &str = "run `kustomize build --enable-helm DIR | gracelint - .`";

/// What an item of `helmCharts` comes to. If a part is missing, that has been reported.
pub(super) struct Release {
    /// The `Chart.yaml` of its chart.
    pub chart: Option<FileId>,
    pub deployment: Option<Deployment>,
}

/// Finds the chart and the values that an item names.
pub(super) fn release(inventory: &Inventory, entry: &ChartEntry) -> Release {
    let chart = find_chart(inventory, entry);
    Release {
        chart,
        deployment: chart.and_then(|chart| deployment(inventory, entry, chart)),
    }
}

/// The deployment of `chart` that an item states, or `None` if one of its values files is missing.
fn deployment(inventory: &Inventory, entry: &ChartEntry, chart: FileId) -> Option<Deployment> {
    let fields = &entry.fields;
    let string = |key: &str| fields[key].str().map(str::to_owned);
    let api_versions = fields["apiVersions"].texts();

    Some(Deployment {
        name: Some(inventory.context.store.rooted(&entry.folder)),
        values: layers(inventory, entry, chart)?,
        declared_at: Some(entry.at()),
        release_name: string("releaseName").or_else(|| Some(GENERATED_NAME.into())),
        namespace: string("namespace"),
        kube_version: string("kubeVersion"),
        api_versions: api_versions.iter().map(Text::to_string).collect(),
        ..Deployment::of(Source::Chart(chart))
    })
}

/// The chart in `chartHome`, or else the one that stands for a chart of a repository.
fn find_chart(inventory: &Inventory, entry: &ChartEntry) -> Option<FileId> {
    let context = inventory.context;
    let fields = &entry.fields;
    let name = fields["name"].text().unwrap_or_default();
    let version = fields["version"].text();
    let is_remote = !fields["repo"].is_null();

    // Kustomize keeps each version that it has pulled in a folder of its own.
    let mut home = paths::join(&entry.folder, &entry.chart_home);
    if is_remote && let Some(version) = &version {
        home = paths::join(&home, &format!("{name}-{version}"));
    }
    let folder = paths::join(&home, &name);
    if let Some(chart) = context.store.find_in(&folder, "Chart.yaml") {
        return Some(chart);
    }

    if !is_remote {
        let shown = context.store.display(&folder);
        context.complain(
            ProblemKind::NotBuilt,
            entry.at(),
            format!("chart {name} was not checked: there is no chart in `{shown}`"),
            "correct its `name` or `helmGlobals.chartHome`, and keep the chart inside the root",
        );
    } else if let Some(Source::Chart(chart)) = inventory.chart_named(&name, version.as_ref()) {
        return Some(chart);
    } else {
        context.complain(
            ProblemKind::Unavailable,
            entry.at(),
            format!("chart {name} was not checked: it is remote, and nothing is fetched"),
            format!("pass a copy of the chart with `--source`, or {PIPE_IT}"),
        );
    }
    None
}

/// The values of an item, lowest priority first, or `None` if one of its files is missing.
fn layers(inventory: &Inventory, entry: &ChartEntry, chart: FileId) -> Option<Vec<Layer>> {
    let store = inventory.context.store;
    let fields = &entry.fields;
    let file = match fields["valuesFile"].text() {
        Some(path) => Some(values_file(inventory, entry, &path)?),
        None => None,
    };

    let mut layers = Vec::new();
    match (inline_values(fields), fields["valuesMerge"].str()) {
        (None, _) => layers.extend(file),
        (Some(inline), Some("replace")) => layers.push(inline),
        // The inline values only fill the gaps of the file, which by default is the chart's.
        (Some(inline), Some("merge")) => {
            let defaults = store.find_in(store.folder(chart), "values.yaml");
            layers.push(inline);
            layers.extend(file.or(defaults.map(Layer::File)));
        }
        (Some(inline), _) => {
            layers.extend(file);
            layers.push(inline);
        }
    }

    for path in fields["additionalValuesFiles"].texts() {
        layers.push(values_file(inventory, entry, &path)?);
    }
    Some(layers)
}

fn inline_values(fields: &Node) -> Option<Layer> {
    let values = &fields["valuesInline"];
    if values.entries().is_empty() {
        return None;
    }
    Some(Layer::Inline(Inline(values.clone())))
}

/// The values file at a path. If it is not at hand, that is reported.
fn values_file(inventory: &Inventory, entry: &ChartEntry, path: &Text) -> Option<Layer> {
    let context = inventory.context;
    if let Some(file) = context.store.find_in(&entry.folder, path) {
        return Some(Layer::File(file));
    }

    if path.contains("://") {
        let message = "this chart was not checked: its values are remote, and nothing is fetched";
        context.complain(ProblemKind::Unavailable, path.span, message, PIPE_IT);
    } else {
        let message = format!("this chart was not checked: its values file `{path}` is not here");
        let help = "correct the path, and keep the file inside the root";
        context.complain(ProblemKind::NotBuilt, path.span, message, help);
    }
    None
}
