//! How the code is built: modules with their dependencies, and the recipes that turn them into
//! images.

mod bazel;
mod classpath;
pub(crate) mod dotnet;
mod go;
mod gradle;
mod jvm;
mod maven;
mod module;
pub(crate) mod npm;
pub(crate) mod python;
pub(crate) mod recipes;
mod tokens;
mod version;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub(crate) use classpath::Classpath;
pub(crate) use go::GoModule;
pub(crate) use jvm::{Dependency, Jvm};
pub(crate) use module::Module;
pub(crate) use version::Version;

use crate::context::Context;
use crate::source::{Ecosystem, FileKind, Store, paths};

/// All the modules of a repository.
pub(crate) struct Modules<'a> {
    /// The modules in path order, one per folder.
    pub all: Vec<Module<'a>>,
    index_by_folder: FxHashMap<&'a str, usize>,
}

impl<'a> Modules<'a> {
    /// Reads every build file in the store.
    pub(crate) fn read(context: &Context<'a>) -> Self {
        let store = context.store;
        let reading = Context::new(store, context.settings);
        let (maven, gradle) =
            rayon::join(|| maven::modules(&reading), || gradle::modules(&reading));
        // The build files among test fixtures are often broken on purpose.
        let problems = reading.take_problems().into_iter();
        context.record(problems.filter(|problem| !store.is_fixture(problem.at.file)));

        // The sort is stable, so of several build files of one ecosystem the first of these counts.
        let mut all = maven;
        all.extend(gradle);
        all.extend(modules_implied_by_config(store));
        all.extend(modules_outside_the_jvm(store));
        all.par_sort_by_key(|module| (module.folder, module.ecosystem));
        all.dedup_by_key(|module| module.folder);

        let index_by_folder = all
            .iter()
            .enumerate()
            .map(|(index, module)| (module.folder, index))
            .collect();
        Self {
            all,
            index_by_folder,
        }
    }

    /// Returns the module in exactly this folder.
    pub(crate) fn at(&self, folder: &str) -> Option<&Module<'a>> {
        self.all.get(*self.index_by_folder.get(folder)?)
    }

    /// Collects a module's dependencies, then those that reach it through its sibling modules.
    pub(crate) fn classpath<'m>(&'m self, module: &'m Module<'a>) -> Classpath<'m> {
        Classpath::collect(module, |folder| self.at(folder))
    }
}

/// Yields the modules of npm, Go and the like. Their build files only mark the folder.
fn modules_outside_the_jvm(store: &Store) -> impl Iterator<Item = Module<'_>> {
    store.of_kind(FileKind::OtherBuild).filter_map(|file| {
        let folder = store.folder(file);
        let name = store.name(file).to_ascii_lowercase();
        // Inside a Python package, `setup.py` is an ordinary source file. A package's subfolder
        // needs no `__init__.py` of its own.
        let is_package = |folder| store.find_in(folder, "__init__.py").is_some();
        if name == "setup.py" && paths::ancestors(folder).take(2).any(is_package) {
            return None;
        }

        Some(Module {
            folder,
            file,
            ecosystem: Ecosystem::of_build_file(&name)?,
            jvm: None,
        })
    })
}

/// Yields a module for each packaged config file, since its build file may be missing.
fn modules_implied_by_config(store: &Store) -> impl Iterator<Item = Module<'_>> {
    store.of_kind(FileKind::AppConfig).filter_map(|file| {
        let (folder, _) = store.path(file).rsplit_once("/src/main/resources/")?;
        Some(Module {
            folder,
            file,
            ecosystem: Ecosystem::Jvm,
            jvm: Some(Jvm {
                boms: Vec::from_iter(bazel::locked_boot(store, folder)),
                ..Jvm::default()
            }),
        })
    })
}
