//! All the charts of a repository.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::chart::Chart;
use super::complaints;
use super::environment::{self, ValuesFile};
use super::family::{Index, Wanted};
use crate::context::Context;
use crate::deploy::deployment::Source;
use crate::source::{FileId, FileKind, Store, Text, paths};

/// How the paths start, from a chart's folder, of the YAML files that only Helm can make sense of.
const CHART_CONTENT: [&str; 5] = ["templates/", "values", "ci/", "tests/", "files/"];

/// The charts, whether or not they are deployed.
pub(in crate::deploy) struct Catalog {
    /// Each chart that can be read, by its `Chart.yaml`.
    charts: BTreeMap<FileId, Chart>,
    index: Index,
    /// The `Chart.yaml` of each chart that is a part of another. One that is published, and that
    /// another asks for by its name, is not.
    dependencies: FxHashSet<FileId>,
    /// The folder of every chart, also of one that cannot be read.
    folders: FxHashSet<String>,
    /// The values files in and beside each chart, by its `Chart.yaml`.
    environments: OnceLock<FxHashMap<FileId, Vec<ValuesFile>>>,
}

impl Catalog {
    pub(crate) fn read(context: &Context) -> Self {
        let store = context.store;
        let index = Index::read(context);
        let charts: BTreeMap<FileId, Chart> = index
            .charts(store)
            .map(|chart| (chart.file, chart))
            .collect();

        // A chart that a test wraps is still installed by itself.
        let dependencies = charts
            .values()
            .filter(|chart| !chart.is_fixture)
            .flat_map(|chart| &chart.local)
            .filter(|local| local.supplied_for.is_none())
            .map(|local| local.file)
            .collect();
        let folders = store
            .of_kind(FileKind::Chart)
            .map(|file| store.folder(file).to_owned())
            .collect();
        Self {
            charts,
            index,
            dependencies,
            folders,
            environments: OnceLock::new(),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.folders.is_empty()
    }

    /// Whether a source is a chart that is made for others to install.
    pub(in crate::deploy) fn is_published(&self, source: &Source) -> bool {
        let &Source::Chart(file) = source else {
            return false;
        };
        self.get(file)
            .is_some_and(|chart| chart.metadata.is_published)
    }

    /// The chart with this `Chart.yaml`.
    pub(crate) fn get(&self, file: FileId) -> Option<&Chart> {
        self.charts.get(&file)
    }

    /// The chart that stands for the one of this name in a Helm or OCI repository. If its version
    /// is not the one that is asked for, that is reported.
    pub(crate) fn named(
        &self,
        context: &Context,
        name: &Text,
        version: Option<&Text>,
    ) -> Option<&Chart> {
        let wanted = Wanted {
            name,
            version: version.map_or("", Text::as_str),
            repository: "",
            from: name.span.file,
        };
        let chart = self.get(self.index.supplier(context.store, &wanted)?)?;
        // A library cannot be installed.
        if chart.metadata.is_library {
            return None;
        }

        if let Some(version) = version {
            let problem = complaints::other_version(context.store, chart, version, version.span);
            context.record(problem);
        }
        Some(chart)
    }

    /// The charts that Helm can install, which libraries are not, in path order.
    pub(crate) fn installable_anywhere(&self) -> impl Iterator<Item = &Chart> {
        let charts = self.charts.values();
        charts.filter(|chart| !chart.metadata.is_library)
    }

    /// The installable charts that are the user's. Those that lie only in a `--source` are there to
    /// be depended on, and are not rendered for their own sake. Nor are test fixtures.
    pub(crate) fn installable(&self) -> impl Iterator<Item = &Chart> {
        self.installable_anywhere()
            .filter(|chart| !chart.is_shared && !chart.is_fixture)
    }

    /// The values files in and beside a chart, other than its `values.yaml`.
    pub(crate) fn environments(&self, store: &Store, chart: &Chart) -> &[ValuesFile] {
        let all = self
            .environments
            .get_or_init(|| environment::find_all(store, self));
        all.get(&chart.file).map_or(&[], Vec::as_slice)
    }

    /// Whether a path lies in the folder of any chart.
    pub(crate) fn covers(&self, path: &str) -> bool {
        paths::ancestors(path).any(|folder| self.folders.contains(folder))
    }

    /// Whether another chart depends on this one.
    pub(crate) fn is_dependency(&self, chart: &Chart) -> bool {
        self.dependencies.contains(&chart.file)
    }

    /// Whether the file at a path is a chart's template or values, and so no manifest by itself.
    pub(crate) fn owns(&self, path: &str) -> bool {
        if self.is_empty() {
            return false;
        }
        paths::ancestors(path)
            .filter(|folder| self.folders.contains(*folder))
            .filter_map(|chart_folder| paths::below(path, chart_folder))
            .any(|inner| CHART_CONTENT.iter().any(|start| inner.starts_with(start)))
    }
}
