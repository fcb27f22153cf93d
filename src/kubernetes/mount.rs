//! Works out which files a volume mount puts into a container.

use super::cluster::{Cluster, Placed};
use super::config_data::ConfigReference;
use crate::source::{Span, Text, paths};
use crate::syntax::yaml::Node;

/// One item of a container's `volumeMounts`.
pub(crate) struct Mount {
    /// The absolute path in the container.
    pub path: String,
    pub at: Span,
    /// Absolute paths and their contents, or `None` if the volume's content is not in the files.
    pub files: Option<Vec<(String, Text)>>,
    /// Whether the volume is made from a ConfigMap or a Secret.
    pub holds_config: bool,
    /// Whether it holds config and sets no mode, so that its files get 0644 and cannot be run.
    pub has_default_mode: bool,
}

impl Mount {
    /// Describes a mount of one of the volumes in `pod_spec`. One with no path gives `None`.
    pub(super) fn describe<'a>(
        cluster: &Cluster<'a>,
        workload: Placed<'a>,
        pod_spec: &Node,
        mount: &Node,
    ) -> Option<Self> {
        let path = paths::join("/", mount["mountPath"].str()?);
        let at = mount["mountPath"].span;

        let mut volumes = pod_spec["volumes"].items().iter();
        // If the pod spec has no volume of this name, the mount's content is unknown.
        let Some(volume) = volumes.find(|volume| volume["name"].str() == mount["name"].str())
        else {
            return Some(Self {
                path,
                at,
                files: None,
                holds_config: false,
                has_default_mode: false,
            });
        };

        let holds_config = sources(volume).any(|source| source.node.is_map());
        let sets_mode = !volume["projected"]["defaultMode"].is_null()
            || sources(volume).any(|source| sets_file_mode(source.node));
        Some(Self {
            files: mounted_files(cluster, workload, volume, &path, mount["subPath"].str()),
            path,
            at,
            holds_config,
            has_default_mode: holds_config && !sets_mode,
        })
    }
}

/// Iterates over what a volume is made from: each source if it is projected, or else itself.
fn sources(volume: &Node) -> impl Iterator<Item = ConfigReference<'_>> {
    let sources = match volume["projected"]["sources"].items() {
        [] => std::slice::from_ref(volume),
        projected => projected,
    };
    sources.iter().map(ConfigReference::in_volume)
}

/// Whether a ConfigMap or Secret source sets a mode, for all of its files or for any one.
fn sets_file_mode(source: &Node) -> bool {
    let mut items = source["items"].items().iter();
    !source["defaultMode"].is_null() || items.any(|item| !item["mode"].is_null())
}

/// Lists the files that appear under `mount_path`, or returns `None` if any source is unknown.
fn mounted_files<'a>(
    cluster: &Cluster<'a>,
    workload: Placed<'a>,
    volume: &Node,
    mount_path: &str,
    sub_path: Option<&str>,
) -> Option<Vec<(String, Text)>> {
    let mut files = Vec::new();
    for source in sources(volume) {
        for entry in source.data(cluster, workload)? {
            if let Some(relative) = path_in_mount(source.node, &entry.key, sub_path) {
                files.push((paths::join(mount_path, relative), entry.value));
            }
        }
    }
    Some(files)
}

/// Returns the path below the mount at which a key appears, or `None` if the source's `items` or
/// the mount's `subPath` leave it out.
fn path_in_mount<'n>(source: &'n Node, key: &'n str, sub_path: Option<&str>) -> Option<&'n str> {
    let path_in_volume = match source["items"].items() {
        [] => key,
        items => items.iter().find(|item| item["key"].is(key))?["path"].str()?,
    };

    match sub_path {
        Some(sub_path) => paths::below(path_in_volume, sub_path),
        None => Some(path_in_volume),
    }
}
