//! All the charts of a repository.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::chart::Chart;
use crate::context::Context;
use crate::source::{FileId, FileKind, paths};

/// How the paths start, from a chart's folder, of the YAML files that only Helm can make sense of.
const CHART_CONTENT: [&str; 5] = ["templates/", "values", "ci/", "tests/", "files/"];

/// The charts, whether or not they are deployed.
pub(in crate::deploy) struct Catalog {
    /// Each chart that can be read, by its `Chart.yaml`.
    charts: BTreeMap<FileId, Chart>,
    /// The `Chart.yaml` of each chart on which another depends.
    dependencies: FxHashSet<FileId>,
    /// The folder of every chart, also of one that cannot be read.
    folders: FxHashSet<String>,
}

impl Catalog {
    pub fn read(context: &Context) -> Self {
        let store = context.store;
        let mut catalog = Self {
            charts: BTreeMap::new(),
            dependencies: FxHashSet::default(),
            folders: FxHashSet::default(),
        };

        for file in store.of_kind(FileKind::Chart) {
            catalog.folders.insert(store.folder(file).to_owned());
            if let Some(chart) = Chart::read(context, file) {
                let below = chart.local.iter().flat_map(Chart::family);
                catalog.dependencies.extend(below.map(|member| member.file));
                catalog.charts.insert(file, chart);
            }
        }
        catalog
    }

    pub fn is_empty(&self) -> bool {
        self.folders.is_empty()
    }

    /// The chart with this `Chart.yaml`.
    pub fn get(&self, file: FileId) -> Option<&Chart> {
        self.charts.get(&file)
    }

    /// The first installable chart with this name.
    pub fn named(&self, name: &str) -> Option<&Chart> {
        self.installable().find(|chart| chart.name == name)
    }

    /// The charts that Helm can install, which libraries are not, in path order.
    pub fn installable(&self) -> impl Iterator<Item = &Chart> {
        self.charts.values().filter(|chart| !chart.is_library)
    }

    /// Whether another chart depends on this one.
    pub fn is_dependency(&self, chart: &Chart) -> bool {
        self.dependencies.contains(&chart.file)
    }

    /// Whether the file at a path is a chart's template or values, and so no manifest by itself.
    pub fn owns(&self, path: &str) -> bool {
        if self.is_empty() {
            return false;
        }
        paths::ancestors(path)
            .filter(|folder| self.folders.contains(*folder))
            .filter_map(|chart_folder| paths::below(path, chart_folder))
            .any(|inner| CHART_CONTENT.iter().any(|start| inner.starts_with(start)))
    }
}
