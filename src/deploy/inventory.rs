//! All that could be deployed, whether or not anything says that it is.

use rustc_hash::FxHashSet;

use super::helm::Catalog;
use super::kustomize::Tree;
use crate::context::Context;
use crate::source::{FileId, FileKind, Store};

/// The sources in a repository, from which the deployers choose.
pub(super) struct Inventory<'a> {
    pub context: &'a Context<'a>,
    pub charts: Catalog,
    pub kustomizations: Tree<'a>,
    /// The YAML and JSON files that belong to no chart and no kustomization.
    pub loose_files: Vec<FileId>,
    /// The manifests that were piped in.
    pub stdin: Option<FileId>,
}

impl<'a> Inventory<'a> {
    pub fn read(context: &'a Context<'a>, stdin: Option<FileId>) -> Self {
        let store = context.store;
        let charts = Catalog::read(context);
        let kustomizations = Tree::read(context);

        let settings = context.settings.charts.iter();
        let values_files: FxHashSet<&str> = settings
            .flat_map(|setting| &setting.values)
            .map(String::as_str)
            .collect();
        let is_for_a_chart =
            |path: &str| charts.owns(path) || (!charts.is_empty() && values_files.contains(path));

        let loose_files = possible_manifests(store)
            .filter(|&file| !kustomizations.uses(file) && !is_for_a_chart(store.path(file)))
            .collect();
        Self {
            context,
            charts,
            kustomizations,
            loose_files,
            stdin,
        }
    }
}

/// The files whose names allow them to be manifests.
fn possible_manifests(store: &Store) -> impl Iterator<Item = FileId> {
    // `application.yaml` is Spring's config, but it is also a common name for a manifest.
    let named_like_config = store.of_kind(FileKind::AppConfig).filter(|&file| {
        let path = store.path(file);
        !path.contains("/src/main/") && !path.ends_with(".properties")
    });
    store.of_kind(FileKind::Data).chain(named_like_config)
}
