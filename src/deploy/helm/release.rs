//! A deployment of a chart, and the files that go into it.

use super::catalog::Catalog;
use super::chart::Chart;
use crate::deploy::deployment::{Deployment, Source};
use crate::source::{FileId, Scope, Span, Store};

/// A chart with one set of values.
pub(in crate::deploy) struct Release {
    pub(super) chart: Chart,
    pub(super) deployment: Deployment,
}

impl Release {
    /// The release that a deployment stands for, if its source is a chart.
    pub fn of(deployment: &Deployment, catalog: &Catalog) -> Option<Self> {
        let Source::Chart(file) = deployment.source else {
            return None;
        };
        Some(Self {
            chart: catalog.get(file)?.clone(),
            deployment: deployment.clone(),
        })
    }

    /// Whether a scope selects any file that can change the output.
    pub fn concerns(&self, store: &Store, scope: &Scope) -> bool {
        let family = self.chart.family().into_iter();
        let is_concerned = family
            .flat_map(|member| store.under(store.folder(member.file)))
            .chain(self.deployment.values_files())
            .any(|file| scope.selects(store.path(file)));

        if !is_concerned {
            tracing::debug!("skipped {}: no named path concerns it", self.label());
        }
        is_concerned
    }

    /// What `--verbose` calls it.
    pub(super) fn label(&self) -> String {
        let variant = self.deployment.name.as_deref().unwrap_or("");
        format!("chart {} ({variant})", self.chart.name)
    }

    /// The place at which a failure to render it is reported, if no template is to blame.
    pub(super) fn at(&self) -> Span {
        self.deployment.declared_at.unwrap_or(self.chart.at)
    }

    /// The values files that reach one member of the chart's family, highest priority first: those
    /// of the deployment, and then the `values.yaml` of each chart from the top down to `member`.
    pub(super) fn values_files(&self, store: &Store, member: &Chart) -> Vec<FileId> {
        let mut files: Vec<FileId> = self.deployment.values_files().rev().collect();

        for chart in self.chart.family() {
            // One folder can be in the family twice, under two parents, so files do not tell.
            let mut below = chart.family().into_iter();
            if below.any(|candidate| std::ptr::eq(candidate, member)) {
                files.extend(store.find_in(store.folder(chart.file), "values.yaml"));
            }
        }
        files
    }
}
