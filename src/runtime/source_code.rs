//! Finds the few source files of an app that can bear on its shutdown, and parses only those.

use std::sync::{Arc, OnceLock};

use aho_corasick::{AhoCorasick, MatchKind};
use rayon::prelude::*;

use super::Evidence;
use crate::scan::{Language, Tree};
use crate::source::{FileId, FolderUse, Memo, Store, paths};

/// What shows in a file's name that it holds tests, or is a bundle that nobody wrote.
const FOREIGN_NAME_MARKS: [&str; 5] = ["_test.", ".test.", ".spec.", "-spec.", ".min."];

/// A search for some words in the files of one language.
pub(super) struct WordSearch {
    /// The endings of the files' names, with their dots.
    extensions: &'static [&'static str],
    words: &'static [&'static str],
    matcher: OnceLock<AhoCorasick>,
}

/// The files that each search has found, by the search's address and the folder.
struct Results(Memo<(usize, String), Vec<FileId>>);

impl WordSearch {
    pub(super) const fn new(
        extensions: &'static [&'static str],
        words: &'static [&'static str],
    ) -> Self {
        Self {
            extensions,
            words,
            matcher: OnceLock::new(),
        }
    }

    /// The app's own files below a folder that hold one of the words, if only in a comment.
    pub(super) fn files_below(&'static self, store: &Store, folder: &str) -> Vec<FileId> {
        // Many containers may run one app, each with another command.
        let Results(results) = &*store.index(|_| Results(Memo::default()));
        let key = (std::ptr::from_ref(self).addr(), folder.to_owned());
        results.get(key, || self.search_below(store, folder))
    }

    fn search_below(&self, store: &Store, folder: &str) -> Vec<FileId> {
        let candidates: Vec<FileId> = store
            .under(folder)
            .filter(|&file| self.covers(store.path(file), folder))
            .collect();

        candidates
            .into_par_iter()
            .filter(|&file| self.is_in(store.text(file)))
            .collect()
    }

    /// Whether a text holds one of the words.
    pub(super) fn is_in(&self, text: &str) -> bool {
        let matcher = self.matcher.get_or_init(|| matcher_of(self.words));
        matcher.is_match(text)
    }

    /// Whether a file is in the language of the search, and a part of the app in `folder`.
    fn covers(&self, path: &str, folder: &str) -> bool {
        let mut extensions = self.extensions.iter();
        extensions.any(|extension| path.ends_with(extension))
            && paths::below(path, folder).is_some_and(is_shipped)
    }
}

/// Makes a search for any of some words, whose matches do not overlap.
pub(super) fn matcher_of(words: &[&str]) -> AhoCorasick {
    // Only a leftmost search uses the processor's vector instructions for this many words.
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(words)
        .expect("a few short words are within the automaton's limits")
}

/// Whether a source file is part of the running app, by its path from the app's folder.
pub(super) fn is_shipped(relative_path: &str) -> bool {
    let mut parts = relative_path.split('/');
    let name = parts.next_back().unwrap_or_default();

    let is_test = name.starts_with("test_") || name == "conftest.py";
    let has_foreign_name = is_test || FOREIGN_NAME_MARKS.iter().any(|mark| name.contains(mark));
    let is_in_foreign_folder = parts.any(|folder| {
        folder.starts_with('.')
            || FolderUse::of(folder).is_some_and(|folder_use| !folder_use.may_hold_app_code())
    });
    !has_foreign_name && !is_in_foreign_folder
}

impl Evidence<'_> {
    /// Parses a file, once in a run. That is slow, so a search first shows that the file matters.
    pub(super) fn tree(&self, file: FileId, language: &'static Language) -> Arc<Tree> {
        let store = self.context.store;
        self.memo.get_or_compute(store.path(file), || {
            let tree = Tree::parse(file, store.text(file), language);
            let extent = if tree.first_gap().is_some() {
                " in part"
            } else {
                ""
            };
            tracing::debug!("parsed {}{extent}", store.display(store.path(file)));
            tree
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_leaves_out_tests_and_other_languages() {
        static SEARCH: WordSearch = WordSearch::new(&[".js"], &["SIGTERM"]);
        let store = Store::of(&[
            ("/test/app/lib/stop.js", "SIGTERM"),
            ("/test/app/lib/stop.test.js", "SIGTERM"),
            ("/test/app/lib/other.js", "SIGINT"),
            ("/test/app/stop.sh", "SIGTERM"),
            ("/test/app/tests/stop.js", "SIGTERM"),
        ]);

        let found = SEARCH.files_below(&store, "/test/app");

        let paths: Vec<&str> = found.into_iter().map(|file| store.path(file)).collect();
        assert_eq!(paths, ["/test/app/lib/stop.js"]);
    }
}
