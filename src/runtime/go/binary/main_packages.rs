//! The `main` packages below a folder, and the names that their binaries get.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::build::GoModule;
use crate::build::recipes::goreleaser;
use crate::runtime::Evidence;
use crate::runtime::go::libraries::last_element;
use crate::runtime::go::package::is_main_package;
use crate::runtime::source_code::is_shipped;
use crate::source::{Store, only_one, paths};

/// The folders whose programs help to develop a project, and are not deployed.
const TOOL_FOLDERS: [&str; 4] = ["hack", "scripts", "tools", "magefiles"];

/// The `main` packages of one module, or of a part of it.
pub(super) struct MainPackages {
    folders: Vec<String>,
    /// The folders by the names of their binaries.
    by_name: FxHashMap<String, Vec<String>>,
}

impl MainPackages {
    /// Finds those below a folder, once in a run. Only one file in each folder is read.
    pub(super) fn below(evidence: &Evidence, top: &str) -> Arc<Self> {
        let store = evidence.context.store;
        evidence.memo.get_or_compute(top, || Self::find(store, top))
    }

    /// Finds those below a folder that belong to its module.
    fn find(store: &Store, top: &str) -> Self {
        let module = GoModule::file_around(store, top);
        let candidates: FxHashSet<&str> = store
            .under(top)
            .map(|file| store.path(file))
            .filter(|path| {
                path.ends_with(".go") && paths::below(path, top).is_some_and(is_deployed)
            })
            .map(paths::parent)
            .collect();
        let folders: Vec<String> = candidates
            .into_par_iter()
            .filter(|folder| is_main_package(store, folder))
            .filter(|folder| GoModule::file_around(store, folder) == module)
            .map(str::to_owned)
            .collect();

        let mut by_name = FxHashMap::<String, Vec<String>>::default();
        for folder in &folders {
            let name = match module {
                Some(file) if store.folder(file) == folder => {
                    last_element(GoModule::path_in(store, file))
                }
                _ => paths::name(folder),
            };
            by_name.entry(name.into()).or_default().push(folder.clone());
        }
        // The package `orders/cmd/service` also goes by `orders`, unless another is called so.
        let mut by_owner = FxHashMap::<String, Vec<String>>::default();
        for folder in &folders {
            if let Some((owner, _)) = format!("{folder}/").rsplit_once("/cmd/")
                && owner != top
            {
                by_owner
                    .entry(paths::name(owner).into())
                    .or_default()
                    .push(folder.clone());
            }
        }
        by_owner.extend(by_name);
        let mut by_name = by_owner;

        // What the project's own build says outweighs the default.
        let mut outputs = outputs_in_makefile(store, top);
        outputs.extend(goreleaser::binaries(store, top));
        for (name, package) in outputs {
            let folder = folder_of_package(&package);
            if is_main_package(store, folder) {
                by_name.insert(name, vec![folder.to_owned()]);
            }
        }
        Self { folders, by_name }
    }

    /// The one whose binary has this name.
    pub(super) fn named(&self, name: &str) -> Option<String> {
        only_one(self.by_name.get(name)?).cloned()
    }

    /// The one `main` package, if there is no other.
    pub(super) fn only(&self) -> Option<String> {
        only_one(&self.folders).cloned()
    }
}

/// The folder of a package that is named by its folder or by one of its files.
pub(super) fn folder_of_package(place: &str) -> &str {
    if place.ends_with(".go") {
        paths::parent(place)
    } else {
        place
    }
}

/// Whether a file is part of the product, and not of its tests or its developers' tools.
fn is_deployed(relative_path: &str) -> bool {
    let first_folder = relative_path.split('/').next().unwrap_or_default();
    is_shipped(relative_path) && !TOOL_FOLDERS.contains(&first_folder)
}

/// The name and the `main` package of each binary that a line of the folder's Makefile spells out,
/// as in `go build -o bin/manager ./cmd`.
fn outputs_in_makefile(store: &Store, top: &str) -> Vec<(String, String)> {
    let text = store.find_in(top, "Makefile").map(|file| store.text(file));
    let outputs = text.unwrap_or_default().lines().filter_map(|line| {
        let (command, after_flag) = line.split_once(" -o ")?;
        if !command.contains(" build") || command.contains("cd ") {
            return None;
        }

        let mut words = after_flag.split_whitespace();
        let name = paths::name(words.next()?);
        Some((name.to_owned(), paths::join(top, words.last()?)))
    });
    outputs.collect()
}
