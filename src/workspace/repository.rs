//! Finds the repository that a code host would show, and tells which files are in it.
//!
//! The root of a run may be any folder, but annotations need paths from the repository's top.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::Options;
use super::disk::real_path;
use crate::source::{Scope, paths};

/// The variables in which GitHub and GitLab name the folder of a job's checkout.
const CHECKOUT_VARIABLES: [&str; 2] = ["GITHUB_WORKSPACE", "CI_PROJECT_DIR"];

/// The repository in which gracelint was started.
pub(crate) struct Repository {
    top: String,
    /// Whether a folder below the top is in another checkout, for each that was asked about.
    is_foreign: Mutex<FxHashMap<String, bool>>,
}

impl Repository {
    /// Finds the Git work tree that holds the working directory.
    ///
    /// A job may also run beside its checkout and name it as a path, or have no `.git` at all,
    /// because `actions/checkout` unpacks an archive where Git is not installed.
    pub(crate) fn find(scope: &Scope) -> Option<Self> {
        let top = work_tree(&scope.working_directory)
            .or_else(|| work_tree(scope.base()))
            .map(str::to_owned)
            .or_else(|| job_checkout(&scope.working_directory))?;

        Some(Self {
            top,
            is_foreign: Mutex::default(),
        })
    }

    /// Spells an absolute path as it is reached from the top.
    pub(crate) fn relative(&self, path: &str) -> String {
        paths::relative(path, &self.top)
    }

    /// Whether a file is in the repository. One in a submodule or a nested checkout is not.
    pub(crate) fn contains(&self, path: &str) -> bool {
        if !paths::is_within(path, &self.top) {
            return false;
        }

        let folder = paths::parent(path);
        let mut known = self
            .is_foreign
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let is_foreign = known.entry(folder.to_owned()).or_insert_with(|| {
            let mut below_top = paths::ancestors(folder).take_while(|&above| above != self.top);
            below_top.any(is_work_tree)
        });
        !*is_foreign
    }
}

impl Options {
    /// Adds a job's checkout to the evidence if nothing in it marks a root, so that naming one
    /// folder finds the same faults with `.git` and without.
    ///
    /// It becomes a source and not the root, since baselines and fingerprints depend on the root.
    pub(crate) fn with_job_checkout(mut self) -> Self {
        if let Ok(scope) = self.scope()
            && scope.root.is_none()
            && let Some(checkout) = job_checkout(&scope.working_directory)
            && scope
                .named
                .iter()
                .all(|path| paths::is_within(path, &checkout))
        {
            self.sources.push(checkout.into());
        }
        self
    }
}

/// The top of the Git work tree that holds a folder.
fn work_tree(folder: &str) -> Option<&str> {
    paths::ancestors(folder).find(|above| is_work_tree(above))
}

/// Whether a folder is the top of a work tree. In a submodule or a linked one, `.git` is a file.
fn is_work_tree(folder: &str) -> bool {
    Path::new(folder).join(".git").exists()
}

/// The checkout that the environment of a CI job names, if it holds the working directory.
fn job_checkout(working_directory: &str) -> Option<String> {
    CHECKOUT_VARIABLES
        .into_iter()
        .filter_map(std::env::var_os)
        .filter_map(|folder| real_path(Path::new(&folder)).ok())
        .find(|folder| paths::is_within(working_directory, folder))
}
