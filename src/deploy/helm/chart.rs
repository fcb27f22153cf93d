//! A chart, and the charts that it depends on.

use std::sync::Arc;

use super::archive::Archive;
use super::metadata::{Dependency, Metadata};
use crate::deploy::deployment::{Deployment, Layer, Source};
use crate::source::{FileId, Span, Store, paths};

/// A chart whose source is among the files.
#[derive(Clone)]
pub(in crate::deploy) struct Chart {
    /// Its `Chart.yaml`.
    pub file: FileId,
    /// The place of its name in that file.
    pub at: Span,
    pub(super) metadata: Arc<Metadata>,
    /// Whether it lies only in a `--source`, and so is somebody else's to change.
    pub(super) is_shared: bool,
    /// Whether it lies among test fixtures, and so is rendered only if something deploys it.
    pub(super) is_fixture: bool,
    /// The remote dependency of its parent for which it was taken, if it was found by its name.
    pub(super) supplied_for: Option<Dependency>,
    /// The dependencies whose source is among the files too.
    pub(super) local: Vec<Self>,
    pub(super) archives: Vec<Archive>,
    /// The dependencies that only `helm dependency build` could bring.
    pub(super) missing: Vec<Dependency>,
}

impl Chart {
    pub(crate) fn name(&self) -> &str {
        &self.metadata.name
    }

    /// The deployment of this chart with some values. It is named after its values files, and
    /// after the chart's own if it has no others.
    pub(crate) fn deployment(&self, store: &Store, values: Vec<Layer>) -> Deployment {
        let mut deployment = Deployment {
            values,
            declared_at: Some(self.at),
            ..Deployment::of(Source::Chart(self.file))
        };

        let mut names: Vec<String> = deployment
            .values_files()
            .map(|file| store.rooted(store.path(file)))
            .collect();
        if names.is_empty() {
            names.push(store.rooted(&paths::join(store.folder(self.file), "values.yaml")));
        }
        deployment.name = Some(names.join(", "));
        deployment
    }

    /// Its own `values.yaml`.
    pub(super) fn defaults(&self, store: &Store) -> Option<FileId> {
        store.find_in(store.folder(self.file), "values.yaml")
    }

    /// The files in its `templates` folder, each with its path from there.
    pub(super) fn templates<'a>(&self, store: &'a Store) -> Vec<(&'a str, FileId)> {
        store.listing(&paths::join(store.folder(self.file), "templates"))
    }

    /// Whether its templates use a named template of a dependency, such as `library.deployment`.
    pub(super) fn calls_templates_of(&self, store: &Store, dependency: &Dependency) -> bool {
        let start_of_name = format!("\"{}.", dependency.name);
        let mut templates = self.templates(store).into_iter();
        templates.any(|(_, file)| store.text(file).contains(&start_of_name))
    }

    /// The chart itself, and then its local dependencies at any depth.
    pub(super) fn family(&self) -> Vec<&Self> {
        let below = self.local.iter().flat_map(Self::family);
        std::iter::once(self).chain(below).collect()
    }

    /// The missing dependencies of the whole family.
    pub(super) fn all_missing(&self) -> impl Iterator<Item = &Dependency> {
        self.family().into_iter().flat_map(|member| &member.missing)
    }

    /// The member of the family to whose folder a file belongs.
    pub(super) fn member_with(&self, store: &Store, file: FileId) -> Option<&Self> {
        let members = self.family().into_iter();
        members
            .filter(|member| paths::is_within(store.path(file), store.folder(member.file)))
            .max_by_key(|member| store.folder(member.file).len())
    }

    /// Finds the template that Helm calls, say, `shop/charts/orders/templates/app.yaml`.
    pub(super) fn template<'a>(&'a self, store: &Store, helm_path: &'a str) -> Template<'a> {
        // The first part is the name of this chart.
        let mut inner_path = helm_path.split_once('/').map_or("", |(_, rest)| rest);
        let mut prefix = Vec::new();
        while let Some(below) = inner_path.strip_prefix("charts/")
            && let Some((key, rest)) = below.split_once('/')
        {
            prefix.push(key);
            inner_path = rest;
        }

        let mut template = Template {
            chart: self,
            file: None,
            packed_in: None,
            prefix,
            inner_path,
        };
        for key in &template.prefix {
            let parent = template.chart;
            let entry = parent.dependency_with_key(key);
            let name = entry.map_or(*key, |entry| &entry.name);

            match parent.local.iter().find(|local| local.name() == name) {
                Some(local) => template.chart = local,
                None => {
                    template.packed_in = Some(Packed {
                        name,
                        at: entry.map_or(parent.at, |entry| entry.name.span),
                    });
                    return template;
                }
            }
        }
        template.file = store.find_in(store.folder(template.chart.file), inner_path);
        template
    }

    pub(super) fn dependency_with_key(&self, key: &str) -> Option<&Dependency> {
        let mut dependencies = self.metadata.dependencies.iter();
        dependencies.find(|dependency| dependency.key() == key)
    }
}

/// A template that Helm has named.
pub(super) struct Template<'a> {
    /// The chart that holds it, or that holds the archive which does.
    pub chart: &'a Chart,
    /// Its file, which a template inside an archive does not have.
    pub file: Option<FileId>,
    pub packed_in: Option<Packed<'a>>,
    /// The keys below which the values of the release reach it, the outermost first.
    pub prefix: Vec<&'a str>,
    /// Its path in its own chart, such as `templates/app.yaml`.
    pub inner_path: &'a str,
}

/// A dependency that is an archive.
pub(super) struct Packed<'a> {
    pub name: &'a str,
    /// The line of `Chart.yaml` that asks for it.
    pub at: Span,
}

/// Whether a path in `templates` is that of a file of named templates. Helm renders none of those.
pub(super) fn is_partial(path: &str) -> bool {
    paths::name(path).starts_with('_')
}
