//! Renders releases, and remembers them so that findings can be traced back to their charts.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::origin::{self, Origin};
use super::release::Release;
use super::rendering::Rendering;
use super::runner::Runner;
use super::{complaints, job};
use crate::context::Context;
use crate::deploy::Variant;
use crate::source::{FileId, Span, Store};

/// The releases that one run has rendered.
#[derive(Default)]
pub struct Charts {
    /// They are in the order of their outputs' ids.
    pub(super) renderings: Vec<Rendering>,
}

impl Charts {
    /// Renders releases, adds their output to the store, and gives their variants. A release that
    /// does not render is reported, and has none.
    pub(in crate::deploy) fn render(
        &mut self,
        context: &Context,
        helm: &dyn Runner,
        releases: Vec<Release>,
    ) -> Vec<Variant> {
        if releases.is_empty() || !context.settings.use_helm {
            for release in &releases {
                complaints::helm_is_off(context, release);
            }
            return Vec::new();
        }

        let jobs = releases
            .par_iter()
            .map(|release| job::describe(context, release));
        let results = helm.render(jobs.collect());

        // Outputs are added one after the other, so that their ids do not depend on timing.
        let mut renderings = Vec::new();
        for (release, result) in releases.into_iter().zip(results) {
            match result {
                Ok(text) => {
                    complaints::remote_dependencies(context, &release);
                    let path = context.store.path(release.chart.file).to_owned();
                    let output = context.store.add(path, text);
                    renderings.push(Rendering { release, output });
                }
                Err(failure) => complaints::failure(context, &release, failure),
            }
        }

        let variants = renderings
            .par_iter()
            .map(|rendering| rendering.variant(context))
            .collect();
        self.renderings.append(&mut renderings);
        variants
    }

    /// The folders of the charts that were rendered with no values file but their own.
    pub(in crate::deploy) fn rendered_without_values<'a>(
        &self,
        store: &'a Store,
    ) -> FxHashSet<&'a str> {
        self.renderings
            .iter()
            .map(|rendering| &rendering.release)
            .filter(|release| release.deployment.values_files().next().is_none())
            .map(|release| store.folder(release.chart.file))
            .collect()
    }

    /// The lines of a chart that are behind a place, or `None` if that is in no chart's output.
    pub fn origin(&self, store: &Store, at: Span) -> Option<Origin> {
        Some(origin::trace(store, self.rendering_of(at)?, at))
    }

    /// The template that a place in a chart's output comes from.
    pub fn template_of(&self, store: &Store, at: Span) -> Option<FileId> {
        self.rendering_of(at)?.template_at(store, at).file
    }

    pub(super) fn rendering_of(&self, at: Span) -> Option<&Rendering> {
        let renderings = &self.renderings;
        let index = renderings.binary_search_by_key(&at.file, |rendering| rendering.output);
        renderings.get(index.ok()?)
    }
}
