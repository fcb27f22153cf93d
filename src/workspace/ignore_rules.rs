//! Git's rules for which files to leave out: `.gitignore` and `.git/info/exclude`.

use std::path::{Path, PathBuf};

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::disk::read_text;

/// The patterns of one file, chained to those of lower precedence.
pub(super) struct IgnoreRules<'a> {
    patterns: Gitignore,
    outer: Option<&'a IgnoreRules<'a>>,
}

impl<'a> IgnoreRules<'a> {
    /// Reads the `.gitignore` in a folder.
    pub fn of_gitignore(folder: &str, outer: Option<&'a Self>) -> Option<Self> {
        Self::read(&Path::new(folder).join(".gitignore"), folder, outer)
    }

    /// Reads the `info/exclude` of the repository whose work tree starts at a folder.
    pub fn of_repository(folder: &str, outer: Option<&'a Self>) -> Option<Self> {
        let file = git_directory(Path::new(folder))?.join("info/exclude");
        if !file.is_file() {
            return None;
        }
        Self::read(&file, folder, outer)
    }

    fn read(file: &Path, folder: &str, outer: Option<&'a Self>) -> Option<Self> {
        let mut builder = GitignoreBuilder::new(folder);
        // Git too passes over a line that is no valid pattern, and uses the rest.
        builder.add(file);
        let patterns = builder.build().ok()?;
        Some(Self { patterns, outer })
    }

    /// Whether Git ignores a path. The innermost file that has a pattern for it decides.
    pub fn ignores(&self, path: &str, is_folder: bool) -> bool {
        match self.patterns.matched(path, is_folder) {
            Match::Ignore(_) => true,
            Match::Whitelist(_) => false,
            Match::None => self
                .outer
                .is_some_and(|outer| outer.ignores(path, is_folder)),
        }
    }
}

/// The folder in which Git keeps the repository of a work tree.
fn git_directory(work_tree: &Path) -> Option<PathBuf> {
    let dot_git = work_tree.join(".git");
    if dot_git.is_dir() {
        return Some(dot_git);
    }

    // In a submodule or a linked work tree, `.git` is a file that names the folder.
    let pointer = read_text(&dot_git).ok()?;
    let directory = work_tree.join(pointer.strip_prefix("gitdir:")?.trim());

    // Linked work trees share the `info` folder of the main one, which `commondir` names.
    match read_text(&directory.join("commondir")) {
        Ok(common) => Some(directory.join(common.trim())),
        Err(_) => Some(directory),
    }
}
