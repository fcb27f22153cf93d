//! Works out which environments a variant is deployed in.
//!
//! An environment is an overlay, or the values of a chart, from which deployers start: nothing else
//! declares it, and its output declares other variants. It is known by its file, which all that it
//! declares has among its declaring files.

use rustc_hash::FxHashSet;

use super::Variant;
use super::deployment::Source;
use crate::source::{FileId, FileKind, Store};

/// Fills in the `environments` of each variant.
pub(super) fn assign(store: &Store, variants: &mut [Variant]) {
    let declaring_files: FxHashSet<FileId> = variants
        .iter()
        .filter(|variant| variant.is_declared)
        .flat_map(|variant| variant.deployment.shaped_by.iter().copied())
        .collect();

    let mut environments = FxHashSet::<FileId>::default();
    for variant in variants.iter_mut() {
        variant.environments = starting_files(store, variant);
        variant
            .environments
            .retain(|file| declaring_files.contains(file));
        environments.extend(&variant.environments);
    }

    for variant in variants.iter_mut().filter(|variant| variant.is_declared) {
        let files = variant.deployment.shaped_by.iter();
        let inherited = files.filter(|file| environments.contains(file));
        variant.environments.extend(inherited);
    }
}

/// The files that stand for a variant, if deployers may start from it.
fn starting_files(store: &Store, variant: &Variant) -> Vec<FileId> {
    let deployment = &variant.deployment;
    let mut files = match &deployment.source {
        Source::Kustomization(file) => vec![*file],
        Source::Folder { files } => {
            let files = files.iter().copied();
            let is_kustomization = |&file: &FileId| store.kind(file) == FileKind::Kustomization;
            files.filter(is_kustomization).collect()
        }
        // The last values file has the highest priority, and so is taken for the environment's own.
        Source::Chart(_) => Vec::from_iter(deployment.values_files().next_back()),
        Source::PlainFiles(_) | Source::Stream(_) => Vec::new(),
    };

    // Flux and Argo CD commonly manage the very folder that they are started from.
    if variant.is_declared {
        files.retain(|file| deployment.shaped_by.contains(file));
    }
    files
}
