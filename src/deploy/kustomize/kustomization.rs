//! One `kustomization.yaml`, parsed.

use crate::context::Context;
use crate::source::{FileId, Store, Text};
use crate::syntax::yaml::Node;

/// A longer string is an inline patch or some other data, and is not tried as a path.
const PATH_LENGTH_LIMIT: usize = 500;

/// A kustomization or a component.
pub(super) struct Kustomization<'a> {
    pub file: FileId,
    /// The folder from which its paths start.
    pub folder: &'a str,
    /// Its content, which is null if it does not parse.
    pub node: Node,
}

impl<'a> Kustomization<'a> {
    /// Reads a file that is named like a kustomization, unless it turns out to be something else.
    pub(super) fn read(context: &Context<'a>, file: FileId) -> Option<Self> {
        let store = context.store;
        let node = context.read_yaml(file).unwrap_or_default();

        // Flux has a resource of the same name.
        let is_flux = node["apiVersion"].str().unwrap_or("").contains("fluxcd");
        // A chart's template of this name is Helm's to render.
        let is_chart_template =
            store.path(file).contains("/templates/") && store.text(file).contains("{{");
        if is_flux || is_chart_template {
            return None;
        }

        Some(Self {
            file,
            folder: store.folder(file),
            node,
        })
    }

    /// Whether it is a component, which only changes the objects of those that use it.
    pub(super) fn is_component(&self) -> bool {
        self.node["kind"].is("Component")
    }

    /// The strings in the lists under these keys, in order.
    pub(super) fn listed(&self, keys: &[&str]) -> Vec<Text> {
        keys.iter().flat_map(|key| self.node[key].texts()).collect()
    }

    /// Every file that it names. Many fields hold paths, so each string is tried as one.
    pub(super) fn named_files(&self, store: &Store) -> Vec<FileId> {
        let mut files = Vec::new();
        let mut pending = vec![&self.node];

        while let Some(node) = pending.pop() {
            pending.extend(node.items());
            pending.extend(node.entries().iter().map(|entry| &entry.value));

            if let Some(text) = node.str()
                && text.len() < PATH_LENGTH_LIMIT
            {
                // A generator names a file as `path` or as `key=path`.
                let path = text.rsplit_once('=').map_or(text, |(_key, path)| path);
                files.extend(store.find_in(self.folder, path));
            }
        }
        files
    }
}
