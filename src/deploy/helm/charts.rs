//! Renders releases, and remembers them so that findings can be traced back to their charts.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::origin::{self, Origin};
use super::outlines::Outlines;
use super::release::Release;
use super::rendering::Rendering;
use super::runner::{Failure, Runner};
use super::salvage::Fidelity;
use super::shared::{self, FindingInChart, SharedChartAdvice};
use super::{complaints, job, salvage};
use crate::context::Context;
use crate::deploy::Variant;
use crate::deploy::deployment::Basis;
use crate::source::{FileId, Span, Store};

/// The releases that one run has rendered.
#[derive(Default)]
pub(crate) struct Charts {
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
        // With `--no-helm`, each release is reported in place of being rendered.
        if releases.is_empty() || !context.settings.use_helm {
            for release in &releases {
                complaints::helm_is_off(context, release);
            }
            return Vec::new();
        }

        let (optional, releases): (Vec<_>, Vec<_>) = releases
            .into_iter()
            .partition(|release| release.deployment.basis == Basis::Optional);
        // A fallback is rendered only if its chart has rendered with no other values.
        let (fallbacks, releases): (Vec<_>, Vec<_>) = releases
            .into_iter()
            .partition(|release| release.deployment.basis == Basis::Fallback);
        let mut batch = Batch::default();
        batch.run(context, helm, releases);

        let needed = fallbacks.into_iter();
        let needed = needed.filter(|release| !batch.has_rendered(release));
        batch.run(context, helm, needed.collect());
        batch.salvage(context, helm);
        batch.report_failures(context);
        batch.run_in_silence(context, helm, optional);

        let mut renderings = batch.renderings;
        let variants = renderings
            .par_iter()
            .map(|rendering| rendering.variant(context))
            .collect();
        self.renderings.append(&mut renderings);
        variants
    }

    /// The files from which any rendered release has taken values.
    pub(in crate::deploy) fn values_in_use(&self, store: &Store) -> impl Iterator<Item = FileId> {
        let releases = self.renderings.iter().map(|rendering| &rendering.release);
        releases.flat_map(move |release| release.sources_of_values(store, &release.chart))
    }

    /// The lines of a chart that are behind a place, or `None` if that is in no chart's output.
    pub(crate) fn origin(&self, outlines: &Outlines, at: Span) -> Option<Origin> {
        let rendering = self.rendering_of(at)?;
        let mut origin = origin::trace(outlines, rendering, at);
        // Piped output cannot be rendered again, so a fix to it could not be checked.
        if rendering.release.is_piped() {
            origin.editable = None;
        }

        // The values may be those of an Application that another chart has printed. That output is
        // older than this one, so the search ends.
        if let Some(values) = origin.values
            && let Some(further) = self.origin(outlines, values)
        {
            origin.values = Some(further.values.unwrap_or(further.template));
        }
        if let Some(editable) = origin.editable
            && let Some(further) = self.origin(outlines, editable)
        {
            origin.editable = further.editable;
        }
        Some(origin)
    }

    /// The places in the outputs of other charts through which a value has come to this place, as
    /// when a chart prints an Application. An edit to the value changes them all.
    pub(crate) fn passed_through(&self, outlines: &Outlines, mut at: Span) -> Vec<Span> {
        let mut places = Vec::new();
        while let Some(rendering) = self.rendering_of(at)
            && let Some(earlier) = origin::trace(outlines, rendering, at).editable
            && self.rendering_of(earlier).is_some()
        {
            places.push(earlier);
            at = earlier;
        }
        places
    }

    /// What to add to a finding, if a chart that the user cannot edit defines its workload.
    pub(crate) fn shared_chart_advice(
        &self,
        outlines: &Outlines,
        finding: &FindingInChart,
    ) -> Option<SharedChartAdvice> {
        shared::advise(outlines, self.rendering_of(finding.workload)?, finding)
    }

    /// The template that a place in a chart's output comes from.
    pub(crate) fn template_of(&self, store: &Store, at: Span) -> Option<FileId> {
        self.rendering_of(at)?.template_at(store, at).file
    }

    pub(super) fn rendering_of(&self, at: Span) -> Option<&Rendering> {
        let renderings = &self.renderings;
        let index = renderings.binary_search_by_key(&at.file, |rendering| rendering.output);
        renderings.get(index.ok()?)
    }
}

/// The outcome of releases that are rendered together.
#[derive(Default)]
struct Batch {
    renderings: Vec<Rendering>,
    failures: Vec<(Release, Failure)>,
    /// The `Chart.yaml` of each chart that has rendered with some values.
    rendered_charts: FxHashSet<FileId>,
}

impl Batch {
    fn run(&mut self, context: &Context, helm: &dyn Runner, releases: Vec<Release>) {
        let jobs = releases
            .par_iter()
            .map(|release| job::describe(context, release));
        let results = helm.render(jobs.collect());

        // Texts are added one after the other, so that their ids do not depend on timing.
        for (release, result) in releases.into_iter().zip(results) {
            match result {
                Ok(text) => self.add(context.store, release, text, Fidelity::Faithful),
                Err(failure) => self.failures.push((release, failure)),
            }
        }
    }

    fn add(&mut self, store: &Store, mut release: Release, text: String, fidelity: Fidelity) {
        release.transcribe(store);
        self.rendered_charts.insert(release.chart.file);
        let output = store.add(store.path(release.chart.file).to_owned(), text);
        self.renderings.push(Rendering {
            release,
            output,
            fidelity,
        });
    }

    /// Renders what it can of each chart that has rendered with none of its guessed values. Where
    /// something states the values, the real install fails too, and that is what has to be said.
    fn salvage(&mut self, context: &Context, helm: &dyn Runner) {
        let rendered_whole = self.rendered_charts.clone();

        for (release, failure) in std::mem::take(&mut self.failures) {
            // Fallbacks come last, so it is known by then whether they are needed.
            let is_needed = match release.deployment.basis {
                Basis::Fallback => !self.has_rendered(&release),
                _ => !rendered_whole.contains(&release.chart.file),
            };

            if is_needed
                && release.has_guessed_values()
                && let Failure::Rejected(stderr) = &failure
                && let Some(salvaged) = salvage::render(context, helm, &release, stderr)
            {
                complaints::salvaged(context, &release, stderr);
                self.add(context.store, release, salvaged.output, salvaged.fidelity);
            } else {
                self.failures.push((release, failure));
            }
        }
    }

    /// Renders what it can of releases that need not render, and reports nothing.
    fn run_in_silence(&mut self, context: &Context, helm: &dyn Runner, releases: Vec<Release>) {
        self.failures.clear();
        self.run(context, helm, releases);

        for (release, failure) in std::mem::take(&mut self.failures) {
            if let Failure::Rejected(stderr) = &failure
                && let Some(salvaged) = salvage::render(context, helm, &release, stderr)
            {
                self.add(context.store, release, salvaged.output, salvaged.fidelity);
            }
        }
    }

    /// Whether the chart of a release has rendered with any values.
    fn has_rendered(&self, release: &Release) -> bool {
        self.rendered_charts.contains(&release.chart.file)
    }

    /// Reports the releases that did not render. Values that were only guessed are not held against
    /// a chart that renders with others.
    fn report_failures(&self, context: &Context) {
        let mut reported_charts = FxHashSet::default();
        for (release, failure) in &self.failures {
            let is_stated = matches!(release.deployment.basis, Basis::Stated | Basis::Partial);
            let is_fallback = release.deployment.basis == Basis::Fallback;
            let has_values = !release.deployment.values.is_empty();

            match failure {
                _ if is_stated => complaints::failure(context, release, failure.clone()),
                Failure::Rejected(_) if is_fallback && self.has_rendered(release) => {}
                Failure::Rejected(stderr) if self.has_rendered(release) => {
                    complaints::environment_failure(context, release, stderr);
                }
                // A chart that renders with none of its values files is reported once.
                Failure::Rejected(_) if !has_values => {}
                Failure::Rejected(_) if !reported_charts.insert(release.chart.file) => {}
                _ => complaints::failure(context, release, failure.clone()),
            }
        }
    }
}
