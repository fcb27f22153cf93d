//! What the user says is deployed: standard input, `[[chart]]`, `--values` and `--set`.

use crate::context::{ChartSetting, Context, ProblemKind};
use crate::deploy::Variant;
use crate::deploy::deployment::{Declaration, Deployment, Layer, Source};
use crate::deploy::helm::Chart;
use crate::deploy::inventory::Inventory;
use crate::source::Store;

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
    for chart in inventory.charts.installable() {
        let folder = context.store.folder(chart.file);
        let entries: Vec<&ChartSetting> = settings
            .iter()
            .filter(|setting| setting.path.as_deref() == Some(folder))
            .collect();

        // Each `[[chart]]` is a release of its own, and the flags go over every one.
        for &entry in &entries {
            let stack = [&[entry], flags.as_slice()].concat();
            declarations.push(release(context, chart, &stack));
        }

        // The flags name no chart, so they do not make a release of a mere dependency.
        if entries.is_empty() && !flags.is_empty() && !inventory.charts.is_dependency(chart) {
            declarations.push(release(context, chart, &flags));
        }
    }
    declarations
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
    Declaration::Deployed(chart.deployment(context.store, values))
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
