//! A deployment of a chart, and the files that go into it.

use super::catalog::Catalog;
use super::chart::{Chart, Template};
use super::cluster::KubernetesVersion;
use super::transcript::Transcript;
use crate::context::Settings;
use crate::deploy::deployment::{Basis, Deployment, Layer, Source};
use crate::source::{FileId, Scope, Span, Store};

/// A chart with one set of values.
pub(in crate::deploy) struct Release {
    pub(super) chart: Chart,
    pub(super) deployment: Deployment,
    /// A text for each layer of the deployment that is written somewhere, highest priority first.
    /// It is empty until [`Self::transcribe`] is called.
    layers: Vec<FileId>,
    /// Those of the texts that are no real files, in the order of their ids.
    transcripts: Vec<Transcript>,
}

/// A file, and the part of it that is meant for one template.
#[derive(Clone, Copy)]
pub(super) struct ScopedFile<'a> {
    pub file: FileId,
    /// The keys below which that part is, the outermost first.
    pub prefix: &'a [&'a str],
}

impl Release {
    /// The release that a deployment stands for, if its source is a chart.
    pub(crate) fn of(deployment: &Deployment, catalog: &Catalog) -> Option<Self> {
        let Source::Chart(file) = deployment.source else {
            return None;
        };
        Some(Self::new(catalog.get(file)?.clone(), deployment.clone()))
    }

    pub(super) fn new(chart: Chart, deployment: Deployment) -> Self {
        Self {
            chart,
            deployment,
            layers: Vec::new(),
            transcripts: Vec::new(),
        }
    }

    /// Whether a scope selects any file that can change the output.
    pub(crate) fn concerns(&self, store: &Store, scope: &Scope) -> bool {
        let family = self.chart.family().into_iter();
        let is_concerned = family
            .flat_map(|member| store.under(store.folder(member.file)))
            .chain(self.deployment.values_files())
            .chain(self.deployment.shaped_by.iter().copied())
            .any(|file| scope.selects(store.path(file)));

        if !is_concerned {
            tracing::debug!("skipped {}: no named path concerns it", self.label());
        }
        is_concerned
    }

    /// Whether its output was piped in. It cannot be rendered again, so no fix can be checked.
    pub(super) fn is_piped(&self) -> bool {
        self.deployment.name.is_none()
    }

    /// Whether nothing but the names of files says which values it is installed with.
    pub(super) fn has_guessed_values(&self) -> bool {
        match self.deployment.basis {
            Basis::Convention | Basis::Fallback | Basis::Optional => true,
            Basis::Stated => self.deployment.values.is_empty() && self.at() == self.chart.at,
            Basis::Partial => false,
        }
    }

    /// What `--verbose` calls it.
    pub(super) fn label(&self) -> String {
        let variant = self.deployment.name.as_deref().unwrap_or("");
        format!("chart {} ({variant})", self.chart.name())
    }

    /// The place at which a failure to render it is reported, if no template is to blame.
    pub(super) fn at(&self) -> Span {
        self.deployment.declared_at.unwrap_or(self.chart.at)
    }

    pub(super) fn kubernetes_version(&self, settings: &Settings) -> KubernetesVersion {
        KubernetesVersion::of(settings, &self.deployment, &self.chart)
    }

    /// The minor version of Kubernetes that it runs on, unless that is any current one.
    pub(crate) fn kubernetes_minor(&self, settings: &Settings) -> Option<u32> {
        self.kubernetes_version(settings).minor
    }

    /// Makes every layer of values searchable, by adding texts to the store.
    pub(super) fn transcribe(&mut self, store: &Store) {
        let mut parameters = Vec::new();
        for layer in &self.deployment.values {
            match layer {
                Layer::File(file) => self.layers.push(*file),
                Layer::Inline(values) => {
                    let transcript = Transcript::of_values(store, &values.0);
                    self.layers.push(transcript.file);
                    self.transcripts.push(transcript);
                }
                Layer::Parameter { key, value, .. } => {
                    let transcript = Transcript::of_parameter(store, key, value);
                    parameters.push(transcript.file);
                    self.transcripts.push(transcript);
                }
                Layer::Set(_) => {}
            }
        }
        // Helm puts parameters over all files and inline values, in whatever order they are given.
        self.layers.append(&mut parameters);
        self.layers.reverse();
    }

    /// The place where something is written that was found in one of [`Self::values_files`].
    pub(super) fn written_at(&self, store: &Store, at: Span) -> Option<Span> {
        match self.transcript(at.file) {
            Some(transcript) => transcript.written_at(store, at),
            None => Some(at),
        }
    }

    fn transcript(&self, file: FileId) -> Option<&Transcript> {
        let mut transcripts = self.transcripts.iter();
        transcripts.find(|transcript| transcript.file == file)
    }

    /// The real files in which the values that reach one member of the family are written.
    pub(super) fn sources_of_values(&self, store: &Store, member: &Chart) -> Vec<FileId> {
        let mut sources = Vec::new();
        for file in self.values_files(store, member) {
            match self.transcript(file) {
                Some(transcript) => sources.extend(transcript.sources()),
                None => sources.push(file),
            }
        }
        sources.dedup();
        sources
    }

    /// The texts of values that reach one member of the chart's family, highest priority first:
    /// those of the deployment, and then the `values.yaml` of each chart from the top down to
    /// `member`. Some may be transcripts, so pass what is found in them to [`Self::written_at`].
    pub(super) fn values_files(&self, store: &Store, member: &Chart) -> Vec<FileId> {
        let defaults = self.defaults_down_to(store, member).into_iter().flatten();
        self.layers.iter().copied().chain(defaults).collect()
    }

    /// The same texts for the chart of a template, each with the keys that lead to its values.
    pub(super) fn values_for<'a>(
        &self,
        store: &Store,
        template: &'a Template,
    ) -> Vec<ScopedFile<'a>> {
        let prefix = template.prefix.as_slice();
        let layers = self.layers.iter();
        let mut values = Vec::from_iter(layers.map(|&file| ScopedFile { file, prefix }));

        let defaults = self.defaults_down_to(store, template.chart);
        for (depth, file) in defaults.into_iter().enumerate() {
            if let (Some(file), Some(prefix)) = (file, prefix.get(depth..)) {
                values.push(ScopedFile { file, prefix });
            }
        }
        values
    }

    /// For each chart from the top down to `member`, its `values.yaml` if it has one that counts.
    fn defaults_down_to(&self, store: &Store, member: &Chart) -> Vec<Option<FileId>> {
        let mut defaults = Vec::new();
        for chart in self.chart.family() {
            // One folder can be in the family twice, under two parents, so files do not tell.
            let mut below = chart.family().into_iter();
            if below.any(|candidate| std::ptr::eq(candidate, member)) {
                defaults.push(chart.defaults(store));
            }
        }

        if self.deployment.ignores_chart_values
            && let Some(topmost) = defaults.first_mut()
        {
            *topmost = None;
        }
        defaults
    }

    /// The user's own line through which a chart of a `--source` comes into the release.
    pub(super) fn line_that_asks_for(&self, shared: &Chart) -> Span {
        for member in self.chart.family() {
            let mut below = member.family().into_iter();
            if member.is_shared && below.any(|candidate| candidate.file == shared.file) {
                let dependency = member.supplied_for.as_ref();
                return dependency.map_or(self.at(), |dependency| dependency.name.span);
            }
        }
        self.at()
    }

    /// The chart of a `--source` to which a file belongs, if it is not one of the user's own.
    pub(super) fn shared_chart_with(&self, store: &Store, file: FileId) -> Option<&Chart> {
        let member = self.chart.member_with(store, file);
        member.filter(|member| member.is_shared)
    }
}

impl ScopedFile<'_> {
    /// A text all of which is for the template.
    pub(super) fn whole(file: FileId) -> Self {
        Self { file, prefix: &[] }
    }

    /// Takes the prefix off the keys of a line, which go from the innermost outward. It gives `None`
    /// for a line that is meant for another chart.
    pub(super) fn local_keys<'k>(&self, mut keys: Vec<&'k str>) -> Option<Vec<&'k str>> {
        for outer in self.prefix {
            match keys.last() {
                // Helm passes `global` to every chart of the family.
                Some(&"global") => break,
                Some(key) if key == outer => keys.pop(),
                _ => return None,
            };
        }
        Some(keys)
    }
}
