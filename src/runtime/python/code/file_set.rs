//! The files that an entry file leads to, which all the containers that start it share.

use std::ops::Deref;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::files::SourceFile;
use super::imports::Import;
use crate::source::{Memo, Span};

/// The files of a process, with the entry file first. Many workloads may run one app of thousands
/// of files, so each search through them is made only once.
pub(crate) struct FileSet {
    files: Vec<SourceFile>,
    /// For the first import of each module that is not the app's own, the positions of its file and
    /// of the import in that file.
    foreign_imports: Vec<(usize, usize)>,
    by_words: Memo<String, Arc<[usize]>>,
    by_declaration: Memo<(String, Span), Arc<[usize]>>,
}

impl Deref for FileSet {
    type Target = [SourceFile];

    fn deref(&self) -> &Self::Target {
        &self.files
    }
}

impl FileSet {
    pub(super) fn new(files: Vec<SourceFile>) -> Self {
        let mut seen = FxHashSet::default();
        let mut foreign_imports = Vec::new();
        for (file_index, file) in files.iter().enumerate() {
            for (index, import) in file.imports.iter().enumerate() {
                if !file.own_modules.contains_key(import.package()) && seen.insert(&import.path) {
                    foreign_imports.push((file_index, index));
                }
            }
        }

        Self {
            files,
            foreign_imports,
            by_words: Memo::default(),
            by_declaration: Memo::default(),
        }
    }

    /// Yields the first import of each module that is not the app's own, with the file that has it.
    pub(super) fn foreign_imports(&self) -> impl Iterator<Item = (&SourceFile, &Import)> {
        self.foreign_imports.iter().filter_map(|&(file, index)| {
            let file = self.get(file)?;
            Some((file, file.imports.get(index)?))
        })
    }

    /// The files that hold one of the words, if only in a comment.
    pub(crate) fn mentioning(&self, words: &[&str]) -> Vec<&SourceFile> {
        let search = || self.positions_where(|_, file| file.mentions(words));
        self.at(&self.by_words.get(words.join("\n"), search))
    }

    /// The files that mention a name which one of them declares, and can see it: that file, those
    /// that import it, and those that import one of these in turn, since a package often passes on
    /// the names of its modules.
    pub(super) fn using(&self, name: &str, declarer: &SourceFile) -> Vec<&SourceFile> {
        let key = (name.to_owned(), declarer.text.span);
        self.at(&self.by_declaration.get(key, || {
            let is_own = |file: &SourceFile| std::ptr::eq(file, declarer);
            let mut sees: Vec<bool> = self.iter().map(is_own).collect();

            for _ in 0..2 {
                let imports_one = |file: &SourceFile| {
                    let mut imported = file.own_modules.values();
                    is_own(file) || imported.any(|&index| sees.get(index) == Some(&true))
                };
                sees = self.iter().map(imports_one).collect();
            }
            self.positions_where(|index, file| {
                sees.get(index) == Some(&true) && file.mentions(&[name])
            })
        }))
    }

    fn positions_where(&self, test: impl Fn(usize, &SourceFile) -> bool) -> Arc<[usize]> {
        let passing = self
            .iter()
            .enumerate()
            .filter(|&(index, file)| test(index, file));
        passing.map(|(index, _)| index).collect()
    }

    fn at(&self, positions: &[usize]) -> Vec<&SourceFile> {
        positions
            .iter()
            .filter_map(|&index| self.get(index))
            .collect()
    }
}
