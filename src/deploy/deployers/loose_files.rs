//! Takes the manifests that belong to no chart and no kustomization as applied side by side.

use crate::deploy::Variant;
use crate::deploy::deployment::{Declaration, Deployment, Source};
use crate::deploy::inventory::Inventory;

/// Declares one deployment of all loose files, also if there are none.
pub(super) fn declare(inventory: &Inventory, _rendered: &[Variant]) -> Vec<Declaration> {
    let source = Source::PlainFiles(inventory.loose_files.clone());
    vec![Declaration::Deployed(Deployment::of(source))]
}
