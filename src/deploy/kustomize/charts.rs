//! Adds the objects of `helmCharts`, which Helm renders between two passes of a build.

use rustc_hash::FxHashMap;

use super::{Build, Kustomization};
use crate::deploy::Object;
use crate::source::{FileId, Span};
use crate::syntax::yaml::Node;

/// Where a kustomization's charts are, unless `helmGlobals` says otherwise.
const DEFAULT_CHART_HOME: &str = "charts";

/// One item of a kustomization's `helmCharts`.
pub(in crate::deploy) struct ChartEntry {
    pub fields: Node,
    /// The folder of the kustomization, from which all its paths start.
    pub folder: String,
    pub chart_home: String,
}

impl ChartEntry {
    /// The place that stands for it, which is that of the chart's name.
    pub(crate) fn at(&self) -> Span {
        match self.fields["name"].text() {
            Some(name) => name.span,
            None => self.fields.span,
        }
    }
}

/// What a [`ChartEntry`] has come to. It has no objects if its chart could not be rendered.
pub(in crate::deploy) struct InflatedChart {
    /// The `Chart.yaml`, if the chart was found.
    pub file: Option<FileId>,
    pub objects: Vec<Object>,
}

/// The items that Helm has been run for, by their places.
pub(in crate::deploy) type Inflated = FxHashMap<Span, InflatedChart>;

impl Build<'_, '_> {
    /// Adds the objects of each chart that is inflated, and notes the others as wanted.
    pub(super) fn add_charts(&mut self, kustomization: &Kustomization, objects: &mut Vec<Object>) {
        let chart_home = kustomization.node.at("helmGlobals.chartHome").str();

        for fields in kustomization.node["helmCharts"].items() {
            // Of Helm's output only the kinds that matter are read, and a patch may be for another.
            self.lacks_objects = true;

            let entry = ChartEntry {
                fields: fields.clone(),
                folder: kustomization.folder.to_owned(),
                chart_home: chart_home.unwrap_or(DEFAULT_CHART_HOME).to_owned(),
            };
            match self.inflated.get(&entry.at()) {
                Some(chart) => {
                    objects.extend_from_slice(&chart.objects);
                    self.built.charts.extend(chart.file);
                }
                None => self.built.wanted.push(entry),
            }
        }
    }
}
