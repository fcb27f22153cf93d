//! Does what `kustomize build` does, but in process, so that every merged value keeps its span.

mod build;
mod generate;
mod json_patch;
mod kustomization;
mod merge;
mod patch;
mod replace;
mod select;
mod transform;
mod transformers;
mod tree;

use self::build::{Build, PIPE_IT};
use self::kustomization::Kustomization;
pub(super) use self::tree::Tree;
use super::Object;
use crate::source::FileId;

/// The objects that the kustomization in this file gives. What cannot be built is reported.
pub(super) fn build(tree: &Tree, file: FileId) -> Vec<Object> {
    match tree.in_folder(tree.context.store.folder(file)) {
        Some(kustomization) => Build::objects_of(tree, kustomization),
        None => Vec::new(),
    }
}
