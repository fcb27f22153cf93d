//! A chart, and the charts that it depends on.

use crate::context::Context;
use crate::deploy::deployment::{Deployment, Layer, Source};
use crate::source::{FileId, Span, Store, Text, paths};
use crate::syntax::yaml::Node;

/// How many charts one chart may pull in, directly or not.
const FAMILY_LIMIT: usize = 500;

/// How many charts may lie above a dependency.
const DEPTH_LIMIT: usize = 8;

/// A chart whose source is in the repository.
#[derive(Clone)]
pub(in crate::deploy) struct Chart {
    /// Its `Chart.yaml`.
    pub file: FileId,
    /// The place of its name in that file.
    pub at: Span,
    pub(super) name: String,
    /// The other names under which its parent installs it.
    aliases: Vec<String>,
    pub(super) is_library: bool,
    /// The dependencies whose source is in the repository too.
    pub(super) local: Vec<Self>,
    pub(super) remote: Vec<RemoteDependency>,
}

/// A dependency that only `helm dependency build` could bring.
#[derive(Clone)]
pub(super) struct RemoteDependency {
    pub name: Text,
    /// A version or a range of them. It is empty if none is stated.
    pub version: String,
}

impl Chart {
    /// Reads the chart with this `Chart.yaml`, unless that does not parse or has no name.
    pub(super) fn read(context: &Context, file: FileId) -> Option<Self> {
        Self::read_below(context, file, &[])
    }

    /// Reads a chart on which `parents` depend. It gives `None` for one that closes a cycle.
    fn read_below(context: &Context, file: FileId, parents: &[FileId]) -> Option<Self> {
        if parents.contains(&file) || parents.len() > DEPTH_LIMIT {
            return None;
        }
        let store = context.store;
        let folder = store.folder(file);
        let node = context.read_yaml(file)?;
        let name = node["name"].text()?;

        // Charts of `apiVersion: v1` list their dependencies in a file of their own.
        let requirements = store
            .find_in(folder, "requirements.yaml")
            .and_then(|file| context.read_yaml(file))
            .unwrap_or_default();
        let mut dependencies = Vec::from_iter(node["dependencies"].items());
        dependencies.extend(requirements["dependencies"].items());

        let lineage = [parents, &[file]].concat();
        let local = read_local(context, folder, &dependencies, &lineage);
        let remote = find_remote(store, folder, &dependencies, &local);
        Some(Self {
            file,
            at: name.span,
            name: name.to_string(),
            aliases: Vec::new(),
            is_library: node["type"].is("library"),
            local,
            remote,
        })
    }

    /// The deployment of this chart with some values. It is named after its values files, and
    /// after the chart's own if it has no others.
    pub fn deployment(&self, store: &Store, values: Vec<Layer>) -> Deployment {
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

    /// The chart itself, and then its local dependencies at any depth.
    pub(super) fn family(&self) -> Vec<&Self> {
        let below = self.local.iter().flat_map(Self::family);
        std::iter::once(self).chain(below).collect()
    }

    /// The remote dependencies of the whole family.
    pub(super) fn all_remote(&self) -> impl Iterator<Item = &RemoteDependency> {
        self.family().into_iter().flat_map(|member| &member.remote)
    }

    /// Finds the template that Helm calls, say, `shop/charts/orders/templates/app.yaml`.
    pub(super) fn template(&self, store: &Store, helm_path: &str) -> Template<'_> {
        // The first part is the name of this chart.
        let inner_path = helm_path.split_once('/').map_or("", |(_, rest)| rest);
        let Some(dependency_path) = inner_path.strip_prefix("charts/") else {
            let file = store.find_in(store.folder(self.file), inner_path);
            return Template { chart: self, file };
        };

        let name = dependency_path.split('/').next().unwrap_or("");
        match self.local.iter().find(|local| local.is_called(name)) {
            Some(dependency) => dependency.template(store, dependency_path),
            None => Template {
                chart: self,
                file: None,
            },
        }
    }

    fn is_called(&self, name: &str) -> bool {
        self.name == name || self.aliases.iter().any(|alias| alias == name)
    }
}

/// A template that Helm has named.
pub(super) struct Template<'a> {
    /// The chart that holds it, or that holds the archive which does.
    pub chart: &'a Chart,
    /// Its file, which a template inside an archive does not have.
    pub file: Option<FileId>,
}

/// Reads the dependencies, of the chart in this folder, whose source is in the repository.
fn read_local(
    context: &Context,
    folder: &str,
    dependencies: &[&Node],
    parents: &[FileId],
) -> Vec<Chart> {
    let mut local = Vec::new();
    let mut family_size = 0;

    for file in local_chart_files(context.store, folder, dependencies) {
        if family_size >= FAMILY_LIMIT {
            break;
        }
        let Some(mut chart) = Chart::read_below(context, file, parents) else {
            continue;
        };

        for dependency in dependencies {
            if dependency["name"].is(&chart.name)
                && let Some(alias) = dependency["alias"].str()
            {
                chart.aliases.push(alias.to_owned());
            }
        }
        family_size += chart.family().len();
        local.push(chart);
    }
    local
}

/// The `Chart.yaml` of each `file://` dependency, and of each chart that is unpacked in `charts/`.
fn local_chart_files(store: &Store, folder: &str, dependencies: &[&Node]) -> Vec<FileId> {
    let mut files = Vec::new();
    for dependency in dependencies {
        let repository = dependency["repository"].str().unwrap_or("");
        if let Some(path) = repository.strip_prefix("file://") {
            files.extend(store.find_in(&paths::join(folder, path), "Chart.yaml"));
        }
    }
    for (path, file) in store.listing(&paths::join(folder, "charts")) {
        if let Some((_subfolder, "Chart.yaml")) = path.split_once('/') {
            files.push(file);
        }
    }

    files.sort();
    files.dedup();
    files
}

/// The dependencies that are neither local nor packed in `charts/`.
fn find_remote(
    store: &Store,
    folder: &str,
    dependencies: &[&Node],
    local: &[Chart],
) -> Vec<RemoteDependency> {
    let mut remote = Vec::new();
    for dependency in dependencies {
        if let Some(name) = dependency["name"].text()
            && !local.iter().any(|chart| chart.name == name.as_str())
        {
            let version = dependency["version"].str().unwrap_or("").to_owned();
            remote.push(RemoteDependency { name, version });
        }
    }

    if !remote.is_empty() {
        for archive in archives(store, folder) {
            remote.retain(|dependency| !is_archive_of(&archive, &dependency.name));
        }
    }
    remote
}

/// The file names of the packed dependencies of the chart in this folder. They are looked for on
/// the disk, since Git usually ignores them.
pub(super) fn archives(store: &Store, chart_folder: &str) -> Vec<String> {
    let mut names = store
        .disk()
        .file_names(&paths::join(chart_folder, "charts"));
    names.retain(|name| name.ends_with(".tgz"));
    names.sort();
    names
}

/// Whether a file name is a chart's name and a version, as in `redis-19.0.1.tgz`. The version tells
/// it from `redis-cluster-9.1.0.tgz`.
pub(super) fn is_archive_of(archive: &str, chart_name: &str) -> bool {
    let after_name = archive.strip_prefix(chart_name);
    let Some(version) = after_name.and_then(|rest| rest.strip_prefix('-')) else {
        return false;
    };
    let number = version.trim_start_matches('v');
    number.starts_with(|first: char| first.is_ascii_digit())
}
