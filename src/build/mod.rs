//! How the code is built: modules with their dependencies, and the recipes that turn them into images.

mod gradle;
mod maven;
mod module;
pub mod recipes;
mod version;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub use module::{Dependency, Jvm, Module, Plugin, ResourceFolder};
pub use version::Version;

use crate::context::Context;
use crate::source::{FileKind, paths};

pub struct Modules<'a> {
    /// In path order, one per folder.
    pub all: Vec<Module<'a>>,
    by_folder: FxHashMap<&'a str, usize>,
}

impl<'a> Modules<'a> {
    pub fn read(context: &Context<'a>) -> Self {
        let store = context.store;
        let (mut all, gradle) =
            rayon::join(|| maven::modules(context), || gradle::modules(context));
        all.extend(gradle);
        all.extend(store.of_kind(FileKind::OtherBuild).map(|file| Module {
            folder: store.folder(file),
            file,
            jvm: None,
        }));
        // Config with no build file beside it still belongs to a module.
        let bare = store.of_kind(FileKind::AppConfig).filter_map(|file| {
            let folder = store.path(file).rsplit_once("/src/main/resources/")?.0;
            Some(Module {
                folder,
                file,
                jvm: Some(Jvm::default()),
            })
        });
        all.extend(bare);
        all.par_sort_by_key(|module| module.folder);
        all.dedup_by_key(|module| module.folder);
        let by_folder = all
            .iter()
            .enumerate()
            .map(|(index, module)| (module.folder, index))
            .collect();
        Self { all, by_folder }
    }

    pub fn at(&self, folder: &str) -> Option<&Module<'a>> {
        self.by_folder.get(folder).map(|&index| &self.all[index])
    }

    /// The innermost module that holds a path.
    pub fn around(&self, path: &str) -> Option<&Module<'a>> {
        paths::ancestors(path).find_map(|folder| self.at(folder))
    }

    /// A module's own dependencies, then those that reach it through its sibling modules.
    pub fn classpath<'m>(&'m self, module: &'m Module<'a>) -> Classpath<'m> {
        let mut classpath = Classpath {
            modules: vec![module],
            dependencies: Vec::new(),
            is_complete: true,
        };
        let (mut seen, mut excluded) = (FxHashSet::from_iter([module.folder]), Vec::<&str>::new());
        let mut next = 0;
        while let Some(jvm) = classpath
            .modules
            .get(next)
            .map(|module| module.jvm.as_ref())
        {
            classpath.is_complete &= jvm.is_some_and(|jvm| jvm.is_complete);
            let passed_on = |dependency: &&Dependency| {
                next == 0
                    || (dependency.is_transitive
                        && !excluded.contains(&dependency.artifact.as_str()))
            };
            for dependency in jvm
                .iter()
                .flat_map(|jvm| &jvm.dependencies)
                .filter(passed_on)
                .collect::<Vec<_>>()
            {
                excluded.extend(dependency.exclusions.iter().map(String::as_str));
                match dependency
                    .sibling
                    .as_deref()
                    .and_then(|folder| self.at(folder))
                {
                    Some(sibling) => classpath
                        .modules
                        .extend(seen.insert(sibling.folder).then_some(sibling)),
                    None => classpath.dependencies.push(dependency),
                }
            }
            next += 1;
        }
        classpath
    }
}

#[derive(Default)]
pub struct Classpath<'m> {
    pub modules: Vec<&'m Module<'m>>,
    pub dependencies: Vec<&'m Dependency>,
    /// False if a parent or plugin that we cannot read may add more.
    pub is_complete: bool,
}

impl<'m> Classpath<'m> {
    /// The first dependency whose artifact matches one of these wildcard patterns.
    pub fn find(&self, patterns: &[&str]) -> Option<&'m Dependency> {
        self.dependencies.iter().copied().find(|dependency| {
            patterns
                .iter()
                .any(|pattern| paths::wildcard(pattern, &dependency.artifact))
        })
    }

    pub fn has(&self, patterns: &[&str]) -> bool {
        self.find(patterns).is_some()
    }

    pub fn excludes(&self, artifact: &str) -> bool {
        self.dependencies.iter().any(|dependency| {
            dependency
                .exclusions
                .iter()
                .any(|excluded| excluded == artifact)
        })
    }

    /// The version of a library: its own, or that of the BOM that manages it.
    pub fn version_of(&self, dependency: &Dependency, bom: &str) -> Option<Version> {
        let boms = self
            .modules
            .iter()
            .flat_map(|module| &module.jvm)
            .flat_map(|jvm| &jvm.boms);
        let managed = boms.filter(|own| own.artifact == bom || own.artifact == dependency.artifact);
        std::iter::once(dependency)
            .chain(managed)
            .find_map(|own| Version::parse(own.version.as_ref()?))
    }
}
