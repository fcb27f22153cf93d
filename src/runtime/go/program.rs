//! The packages of the checkout that one `main` package imports, directly or through others.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::libraries::{self, AfterSignal};
use super::package::{Package, SourceFile};
use crate::build::GoModule;
use crate::source::{Span, Store, TypedMemo};

/// The place of a package among those of a [`Program`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct PackageId(usize);

/// The part of a Go program whose source is in the checkout.
pub(super) struct Program {
    members: Vec<Member>,
    /// Every import path in the program. One that leads out of the checkout has no package.
    by_import_path: FxHashMap<String, Option<PackageId>>,
}

/// A package as a part of one program.
struct Member {
    package: Arc<Package>,
    /// Whether it, or a package that it imports at any depth, has a file with lifecycle words.
    leads_to_lifecycle: bool,
}

/// A package from elsewhere that may install a signal handler.
pub(super) struct OutsideHandler {
    pub name: String,
    pub import_path: String,
    pub after_signal: AfterSignal,
    /// The import.
    pub at: Span,
}

/// Reads the module around a folder, once in a run.
pub(super) fn module_around(
    store: &Store,
    memo: &TypedMemo,
    folder: &str,
) -> Option<Arc<GoModule>> {
    let file = GoModule::file_around(store, folder)?;
    Some(memo.get_or_compute(store.path(file), || GoModule::read(store, file)))
}

impl Program {
    pub(super) const MAIN: PackageId = PackageId(0);

    /// Follows the imports of the `main` package in a folder, one level at a time.
    pub(super) fn read(store: &Store, memo: &TypedMemo, main_folder: &str) -> Self {
        let module = module_around(store, memo, main_folder);
        let read = |folder: &str| memo.get_or_compute(folder, || Package::read(store, folder));
        let mut program = Self {
            members: Vec::new(),
            by_import_path: FxHashMap::default(),
        };

        let mut level = vec![read(main_folder)];
        program.members.extend(level.iter().map(Member::new));
        while !level.is_empty() {
            let imported: Vec<(String, Arc<Package>)> = program
                .note_new_imports(&level)
                .into_par_iter()
                .filter_map(|path| {
                    let package = read(&module.as_ref()?.folder_of(&path)?);
                    Some((path, package))
                })
                .filter(|(_, package)| !package.files.is_empty())
                .collect();

            level.clear();
            for (path, package) in imported {
                let id = PackageId(program.members.len());
                program.by_import_path.insert(path, Some(id));
                program.members.push(Member::new(&package));
                level.push(package);
            }
        }

        program.mark_importers_of_lifecycle();
        program
    }

    /// Returns the import paths in some packages that have not been met before.
    fn note_new_imports(&mut self, packages: &[Arc<Package>]) -> Vec<String> {
        let mut new_paths = Vec::new();
        let files = packages.iter().flat_map(|package| &package.files);
        for import in files.flat_map(|file| &file.imports) {
            if !self.by_import_path.contains_key(&import.path) {
                self.by_import_path.insert(import.path.clone(), None);
                new_paths.push(import.path.clone());
            }
        }
        new_paths
    }

    /// Sets `leads_to_lifecycle`, from the files with lifecycle words back along the imports.
    fn mark_importers_of_lifecycle(&mut self) {
        let mut importers = FxHashMap::<PackageId, Vec<PackageId>>::default();
        let mut pending = Vec::new();
        for (id, file) in self.files() {
            if file.has_lifecycle_words {
                pending.push(id);
            }
            let paths = file.imports.iter().map(|import| &import.path);
            for imported in paths.filter_map(|path| self.find(path)) {
                importers.entry(imported).or_default().push(id);
            }
        }

        while let Some(id) = pending.pop() {
            if let Some(member) = self.members.get_mut(id.0) {
                member.leads_to_lifecycle = true;
            }
            pending.extend(importers.remove(&id).unwrap_or_default());
        }
    }

    /// The package that an import path names, if it is in the checkout.
    pub(super) fn find(&self, import_path: &str) -> Option<PackageId> {
        *self.by_import_path.get(import_path)?
    }

    /// The package at a place.
    pub(super) fn package(&self, id: PackageId) -> Option<&Package> {
        Some(&self.members.get(id.0)?.package)
    }

    /// Whether a call into a package may end up starting or stopping a server, or catching signals.
    pub(super) fn leads_to_lifecycle(&self, id: PackageId) -> bool {
        let member = self.members.get(id.0);
        member.is_some_and(|member| member.leads_to_lifecycle)
    }

    /// Every file, with its package. Those of `main` come first.
    pub(super) fn files(&self) -> impl Iterator<Item = (PackageId, &SourceFile)> {
        self.members.iter().enumerate().flat_map(|(index, member)| {
            let files = member.package.files.iter();
            files.map(move |file| (PackageId(index), file))
        })
    }

    /// The imports of packages from elsewhere that are known, or named, to handle signals.
    pub(super) fn outside_handlers(&self) -> impl Iterator<Item = OutsideHandler> {
        let imports = self.files().flat_map(|(_, file)| &file.imports);
        imports.filter_map(|import| {
            let path = &import.path;
            let (name, after_signal) = match import.handler {
                _ if self.find(path).is_some() => return None,
                Some(handler) => (handler.library.to_owned(), handler.after_signal),
                None if libraries::is_named_like_a_handler(path) => {
                    (format!("`{path}`"), AfterSignal::MayExit)
                }
                None => return None,
            };
            Some(OutsideHandler {
                name,
                import_path: path.clone(),
                after_signal,
                at: import.at,
            })
        })
    }

    /// Whether the path of any of its imports holds one of some marks.
    pub(super) fn imports_any(&self, marks: &[&str]) -> bool {
        let mut paths = self.by_import_path.keys();
        paths.any(|path| marks.iter().any(|mark| path.contains(mark)))
    }

    /// Whether anything in it may catch a signal, going by its imports.
    pub(super) fn may_catch_signals(&self) -> bool {
        self.by_import_path.contains_key("os/signal") || self.outside_handlers().next().is_some()
    }

    /// The import path of the package that a file knows by a name.
    pub(super) fn import_named<'f>(&self, file: &'f SourceFile, name: &str) -> Option<&'f str> {
        let import = file.imports.iter().find(|import| {
            if let Some(alias) = &import.alias {
                return alias == name;
            }
            let package_name = match self.find(&import.path).and_then(|id| self.package(id)) {
                Some(package) => package.name(),
                None => libraries::default_name(&import.path),
            };
            package_name == name || libraries::is_name_without_dashes(&import.path, name)
        })?;
        Some(&import.path)
    }
}

impl Member {
    fn new(package: &Arc<Package>) -> Self {
        Self {
            package: package.clone(),
            leads_to_lifecycle: false,
        }
    }
}
