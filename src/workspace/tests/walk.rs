//! Which files the walk lists.

use std::path::Path;

use super::{Project, open};
use crate::source::FileKind;

/// The paths of the manifests that are found in a folder.
pub(super) fn manifests(root: &Path) -> Vec<String> {
    let store = open(root).store;
    let files = store.of_kind(FileKind::Data);
    files.map(|file| store.rooted(store.path(file))).collect()
}

#[test]
fn a_gitignore_takes_precedence_over_info_exclude() {
    let project = Project::of(&[
        (".git/info/exclude", "local-*.yaml\n"),
        ("k8s/.gitignore", "!local-kept.yaml\n"),
        ("k8s/local-kept.yaml", ""),
        ("k8s/local-scratch.yaml", ""),
        ("k8s/orders.yaml", ""),
    ]);

    let found = manifests(project.root());
    assert_eq!(found, ["k8s/local-kept.yaml", "k8s/orders.yaml"]);
}

#[test]
fn a_linked_work_tree_shares_the_info_exclude_of_the_main_one() {
    let project = Project::of(&[
        ("main/.git/info/exclude", "/scratch.yaml\n"),
        ("main/.git/worktrees/linked/commondir", "../..\n"),
        ("linked/.git", "gitdir: ../main/.git/worktrees/linked\n"),
        ("linked/orders.yaml", ""),
        ("linked/scratch.yaml", ""),
    ]);

    assert_eq!(manifests(&project.root().join("linked")), ["orders.yaml"]);
}
