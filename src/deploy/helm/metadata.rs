//! What one `Chart.yaml` says.

use super::version;
use crate::context::Context;
use crate::source::{FileId, Text};
use crate::syntax::yaml::Node;

/// The fields of a `Chart.yaml` that bear on rendering.
pub(super) struct Metadata {
    pub name: Text,
    pub version: Option<Text>,
    pub app_version: Option<Text>,
    /// The range of Kubernetes versions on which the chart can be installed.
    pub kube_version: Option<Text>,
    pub is_library: bool,
    /// Whether it presents itself to strangers, with maintainers, a home page and an icon or
    /// keywords.
    pub is_published: bool,
    pub dependencies: Vec<Dependency>,
}

/// One entry of `dependencies`.
#[derive(Clone)]
pub(super) struct Dependency {
    pub name: Text,
    pub alias: Option<String>,
    /// A version or a range of them. It is empty if none is stated.
    pub version: String,
    pub repository: String,
    /// The paths of the values that may turn it off, with commas between them.
    pub condition: String,
    pub tags: Vec<Text>,
}

impl Metadata {
    /// Reads a `Chart.yaml`, unless it does not parse or has no name.
    pub(super) fn read(context: &Context, file: FileId) -> Option<Self> {
        let store = context.store;
        let node = context.read_yaml(file)?;

        // Charts of `apiVersion: v1` list their dependencies in a file of their own.
        let requirements = store
            .find_in(store.folder(file), "requirements.yaml")
            .and_then(|file| context.read_yaml(file))
            .unwrap_or_default();
        let entries = node["dependencies"].items().iter();
        let entries = entries.chain(requirements["dependencies"].items());

        let has_any = |keys: &[&str]| keys.iter().any(|&key| !node[key].is_null());
        let is_published = has_any(&["maintainers"])
            && has_any(&["home", "sources"])
            && has_any(&["icon", "keywords"]);

        Some(Self {
            is_published,
            name: node["name"].text()?,
            version: node["version"].text(),
            app_version: node["appVersion"].text(),
            kube_version: node["kubeVersion"].text(),
            is_library: node["type"].is("library"),
            dependencies: entries.filter_map(Dependency::read).collect(),
        })
    }

    pub(super) fn version(&self) -> &str {
        self.version.as_deref().unwrap_or("")
    }

    /// Whether its version is missing, or is a placeholder such as `${VERSION}`.
    pub(super) fn lacks_a_version(&self) -> bool {
        let number = self.version().trim_start_matches('v');
        !number.starts_with(|first: char| first.is_ascii_digit())
    }

    /// Whether its version is in a range. An empty range asks for nothing.
    pub(super) fn has_version_in(&self, range: &str) -> bool {
        range.is_empty() || version::satisfies(self.version(), range)
    }

    /// Whether it only wraps a published chart, and has taken that chart's name.
    pub(super) fn wraps_its_namesake(&self) -> bool {
        let mut dependencies = self.dependencies.iter();
        dependencies.any(|dependency| dependency.name.as_str() == self.name.as_str())
    }
}

impl Dependency {
    fn read(entry: &Node) -> Option<Self> {
        Some(Self {
            name: entry["name"].text()?,
            alias: entry["alias"].str().map(String::from),
            version: entry["version"].str().unwrap_or("").to_owned(),
            repository: entry["repository"].str().unwrap_or("").to_owned(),
            condition: entry["condition"].str().unwrap_or("").to_owned(),
            tags: entry["tags"].texts(),
        })
    }

    /// The key under which the parent's values reach it, and by which Helm's output names it.
    pub(super) fn key(&self) -> &str {
        self.alias.as_deref().unwrap_or(&self.name)
    }
}
