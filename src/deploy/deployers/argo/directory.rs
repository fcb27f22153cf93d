//! Picks the plain manifests that an Application applies from a folder.

use super::gap::Gap;
use super::pattern::{Pattern, Star};
use super::tree::stated;
use crate::deploy::deployment::Source;
use crate::deploy::inventory::{Inventory, Located};
use crate::source::{FileKind, Span};
use crate::syntax::contains;
use crate::syntax::yaml::Node;

/// Argo CD passes over a file that has this text anywhere.
const SKIP_MARKER: &str = "+argocd:skip-file-rendering";

/// The manifests in a folder, given the source's `directory` block.
pub(super) fn manifests(
    inventory: &Inventory,
    directory: &Node,
    place: &Located,
    declared_at: Span,
) -> Result<Source, Gap> {
    let store = inventory.context.store;
    let recurses = directory["recurse"].boolean() == Some(true);
    let include = pattern(&directory["include"])?;
    let exclude = pattern(&directory["exclude"])?;

    let mut files = Vec::new();
    for (path, file) in store.listing(&place.folder) {
        let is_selected = (recurses || !path.contains('/'))
            && include.as_ref().is_none_or(|glob| glob.matches(path))
            && !exclude.as_ref().is_some_and(|glob| glob.matches(path));
        if !is_selected {
            continue;
        }

        // Unlike Flux, Argo CD does not build a kustomization that it meets on the way down.
        let is_manifest = matches!(store.kind(file), FileKind::Data | FileKind::AppConfig);
        match path.rsplit('.').next() {
            Some("yaml" | "yml" | "json")
                if is_manifest && !contains(store.text(file), SKIP_MARKER) =>
            {
                files.push(file);
            }
            Some("jsonnet") => Gap::unavailable(declared_at, "only Argo CD evaluates it")
                .report(inventory.context, "the Jsonnet in this folder"),
            _ => {}
        }
    }
    Ok(Source::Folder { files })
}

fn pattern(field: &Node) -> Result<Option<Pattern>, Gap> {
    stated(field)
        .map(|glob| Pattern::new(&glob, Star::AcrossFolders))
        .transpose()
}
