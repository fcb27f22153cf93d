//! The packages that an app's image installs, as its build and its project's files list them.

use super::code::project_folders;
use crate::build::Version;
use crate::build::python::{major_version, names_package, pinned_version, requirements};
use crate::runtime::Evidence;

/// Whether a RUN of the image or a list of the project's dependencies names a package.
pub(super) fn is_installed(evidence: &Evidence, package: &str) -> bool {
    let folders = project_folders(evidence);
    lists(evidence, &folders).any(|list| names_package(list, package))
}

/// The version of a package, if one is pinned.
pub(super) fn installed_version(evidence: &Evidence, package: &str) -> Option<Version> {
    let folders = project_folders(evidence);
    lists(evidence, &folders).find_map(|list| pinned_version(list, package))
}

/// The major version of a package, which a range may settle too.
pub(super) fn installed_major(evidence: &Evidence, package: &str) -> Option<u32> {
    let folders = project_folders(evidence);
    lists(evidence, &folders).find_map(|list| major_version(list, package))
}

fn lists<'a>(evidence: &'a Evidence, folders: &'a [String]) -> impl Iterator<Item = &'a str> {
    let store = evidence.context.store;
    let files = folders
        .iter()
        .flat_map(|folder| requirements(store, folder));
    evidence.files.image.run_texts().chain(files)
}
