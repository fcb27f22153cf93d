//! What the user says is deployed: standard input, `[[chart]]`, `--values` and `--set`.

use rustc_hash::FxHashSet;

use crate::context::{ChartSetting, Context, ProblemKind};
use crate::deploy::Variant;
use crate::deploy::deployment::{Declaration, Deployment, Layer, Source};
use crate::deploy::helm::Chart;
use crate::deploy::inventory::Inventory;
use crate::source::{Store, paths};

/// Declares what was piped in, and each chart for which the user has given values.
pub(super) fn declare(inventory: &Inventory, _rendered: &[Variant]) -> Vec<Declaration> {
    let context = inventory.context;
    let settings = &context.settings.charts;
    let mut declarations = Vec::new();

    if let Some(stdin) = inventory.stdin {
        let stream = Deployment::of(Source::Stream(stdin));
        declarations.push(Declaration::Deployed(stream));
    }

    let flags: Vec<&ChartSetting> = settings
        .iter()
        .filter(|setting| is_flags(setting))
        .collect();

    // Each `[[chart]]` is a release of its own, and the flags go over every one.
    let mut configured = FxHashSet::default();
    for entry in settings.iter().filter(|setting| setting.path.is_some()) {
        for (chart, entry) in expand(inventory, entry) {
            configured.insert(chart.file);
            let stack = [&[&entry], flags.as_slice()].concat();
            declarations.push(release(context, chart, &stack));
        }
    }

    // The flags name no chart, so they do not make a release of a mere dependency.
    for chart in inventory.charts.installable() {
        let is_dependency = inventory.charts.is_dependency(chart);
        if !flags.is_empty() && !configured.contains(&chart.file) && !is_dependency {
            declarations.push(release(context, chart, &flags));
        }
    }
    declarations
}

/// The releases of a `[[chart]]`: each chart that it names, with values that have no glob.
fn expand<'a>(inventory: &'a Inventory, entry: &ChartSetting) -> Vec<(&'a Chart, ChartSetting)> {
    let context = inventory.context;
    let pattern = entry.path.as_deref().unwrap_or("");

    let mut releases = Vec::new();
    for chart in inventory.charts.installable_anywhere() {
        let folder = context.store.folder(chart.file);
        // A glob passes over mere dependencies, but an exact path may name one.
        let is_named = folder == pattern
            || (paths::matches_glob(pattern, folder) && !inventory.charts.is_dependency(chart));

        if is_named {
            for values in expand_values(inventory, folder, &entry.values) {
                let mut entry = entry.clone();
                entry.values = values;
                releases.push((chart, entry));
            }
        }
    }

    let mut written = entry.values.iter().chain(&entry.path);
    if releases.is_empty() && written.any(|path| paths::is_glob(path)) {
        context.complain(
            ProblemKind::NotBuilt,
            entry.at,
            "this `[[chart]]` was not checked: its globs match no chart or no values file",
            "write paths from the folder of gracelint.toml; `*` stays in one folder, and `**` \
             crosses folders",
        );
    }
    releases
}

/// One list of values files for each file that the glob among them matches. A file in the folder of
/// another chart is not meant for this one.
fn expand_values(inventory: &Inventory, chart_folder: &str, values: &[String]) -> Vec<Vec<String>> {
    let store = inventory.context.store;
    let Some(glob) = values.iter().find(|path| paths::is_glob(path)) else {
        return vec![values.to_vec()];
    };
    let fixed_start = glob.split('*').next().unwrap_or(glob);

    let mut lists = Vec::new();
    for file in store.starting_with(fixed_start) {
        let path = store.path(file);
        let is_for_this = paths::is_within(path, chart_folder) || !inventory.charts.covers(path);

        if is_for_this && paths::matches_glob(glob, path) {
            let list = values
                .iter()
                .map(|value| if value == glob { path } else { value });
            lists.push(list.map(String::from).collect());
        }
    }
    lists
}

/// Whether a setting holds what `--values` or `--set` gave.
fn is_flags(setting: &ChartSetting) -> bool {
    let is_empty = setting.values.is_empty() && setting.set.is_empty();
    setting.path.is_none() && !is_empty
}

/// Declares a chart with the values of these settings, of which later ones win.
fn release(context: &Context, chart: &Chart, settings: &[&ChartSetting]) -> Declaration {
    let Some(values) = layers(context.store, settings) else {
        context.complain(
            ProblemKind::NotBuilt,
            chart.at,
            "this chart was not checked: a values file for it cannot be read",
            "keep it inside the root",
        );
        return Declaration::NotFollowed(Source::Chart(chart.file));
    };

    let mut deployment = chart.deployment(context.store, values);
    // Only a `[[chart]]` states these, and it comes before the flags.
    if let Some(entry) = settings.first() {
        deployment.release_name.clone_from(&entry.release_name);
        deployment.namespace.clone_from(&entry.namespace);
        deployment.api_versions.clone_from(&entry.api_versions);
    }
    Declaration::Deployed(deployment)
}

/// The layers of some settings, or `None` if one of their files is not in the store.
fn layers(store: &Store, settings: &[&ChartSetting]) -> Option<Vec<Layer>> {
    let mut layers = Vec::new();
    for path in settings.iter().flat_map(|setting| &setting.values) {
        layers.push(Layer::File(store.find(path)?));
    }
    for assignment in settings.iter().flat_map(|setting| &setting.set) {
        layers.push(Layer::Set(assignment.clone()));
    }
    Some(layers)
}
