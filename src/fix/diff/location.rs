//! Names files in a patch as `git apply` needs them named.

use crate::fix::edit::Reason;
use crate::source::{Scope, Store, harmless, paths};

/// Where a patch is going to be applied.
pub(super) struct PatchLocation {
    /// The folder in which `git apply` runs. It passes over any file outside, without a word.
    folder: String,
    /// The top of the checkout around that folder, or else the folder itself.
    top: String,
}

impl PatchLocation {
    pub(super) fn new(store: &Store, scope: &Scope) -> Self {
        let folder = folder_to_apply_in(store, scope);
        let mut above = paths::ancestors(folder);
        let top = above.find(|above| store.is_checkout(above));
        Self {
            folder: folder.to_owned(),
            top: top.unwrap_or(folder).to_owned(),
        }
    }

    /// The lines that come before the hunks of the file at an absolute path.
    pub(super) fn header(&self, path: &str) -> Result<String, Reason> {
        if !paths::is_within(path, &self.folder) {
            return Err(
                "its diff is withheld, as `git apply` skips files outside the working directory; \
                 run from further up, or use `--fix`",
            );
        }
        let from_top = paths::relative(path, &self.top);
        if from_top.chars().any(|letter| harmless(letter) != letter) {
            return Err("its diff is withheld, as the file's name has a control code; use `--fix`");
        }

        let old = quoted(&format!("a/{from_top}"));
        let new = quoted(&format!("b/{from_top}"));

        // Git reads paths from the working directory, unless this line says that they are from the
        // top. With it, the patch applies both here and at the top.
        let mut header = String::new();
        if self.folder != self.top {
            header = format!("diff --git {old} {new}\n");
        }
        Ok(format!("{header}--- {old}\n+++ {new}\n"))
    }
}

/// The working directory, unless the run is about another place altogether.
fn folder_to_apply_in<'a>(store: &Store, scope: &'a Scope) -> &'a str {
    let here = scope.working_directory.as_str();
    let Some(first_named) = scope.named.first() else {
        return here;
    };

    // The project is the root, or else the folder of the first named path.
    let project = match &scope.root {
        Some(root) => root,
        None if store.find(first_named).is_some() => paths::parent(first_named),
        None => first_named,
    };
    // The run is about this place if the working directory is inside the root or holds the project.
    let is_in_root = scope.root.is_some() && paths::is_within(here, project);
    if is_in_root || paths::is_within(project, here) {
        here
    } else {
        project
    }
}

/// A path in the quotes that Git needs around one with a space, a quote or a backslash.
fn quoted(path: &str) -> String {
    if !path.contains([' ', '"', '\\']) {
        return path.to_owned();
    }
    format!("\"{}\"", path.replace('\\', "\\\\").replace('"', "\\\""))
}
