//! Git's rules for which files to leave out: `.gitignore` and `.git/info/exclude`.

use std::path::Path;

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// The patterns of one file, chained to those of lower precedence.
pub(super) struct IgnoreRules<'a> {
    patterns: Gitignore,
    outer: Option<&'a IgnoreRules<'a>>,
}

impl<'a> IgnoreRules<'a> {
    /// Reads a file of patterns for what is below a folder, if there is such a file.
    pub(super) fn read(file: &Path, folder: &str, outer: Option<&'a Self>) -> Option<Self> {
        if !file.is_file() {
            return None;
        }

        let mut builder = GitignoreBuilder::new(folder);
        // Git too passes over a line that is no valid pattern, and uses the rest.
        builder.add(file);
        let patterns = builder.build().ok()?;
        Some(Self { patterns, outer })
    }

    /// Whether a pattern ignores a path. The innermost file that has a pattern for it decides.
    pub(super) fn ignores(&self, path: &str, is_folder: bool) -> bool {
        match self.patterns.matched(path, is_folder) {
            Match::Ignore(_) => true,
            Match::Whitelist(_) => false,
            Match::None => self
                .outer
                .is_some_and(|outer| outer.ignores(path, is_folder)),
        }
    }
}
