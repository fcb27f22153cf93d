//! Dockerfiles and apps that no workload runs. Their manifests may be in another repository, so
//! they are still checked, on their own.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::build::recipes::{Builder, DockerBuild, Recipe};
use crate::build::{Module, Modules};
use crate::link::{Link, Source, Sources};
use crate::lint::Linter;
use crate::source::{FileId, paths};

/// The Dockerfiles and apps under the named paths that no container is linked to.
pub(super) fn find<'a>(
    linter: &Linter,
    sources: &Sources<'a>,
    recipes: &[Recipe],
    links: &[Option<Link<'a>>],
) -> Vec<Source<'a>> {
    let store = sources.context.store;
    let linked = || links.iter().flatten().map(|link| &link.source);
    let linked_dockerfiles: FxHashSet<FileId> = linked().filter_map(Source::dockerfile).collect();
    let mut judged_modules: FxHashSet<&str> = linked()
        .filter_map(|source| Some(source.module?.folder))
        .collect();

    let mut found: Vec<Source> = sources
        .dockerfiles
        .par_iter()
        .filter(|file| !linked_dockerfiles.contains(file))
        .filter(|&&file| is_in_scope(linter, store.folder(file)))
        .map(|&file| sources.of_dockerfile(build_of(recipes, file)))
        .collect();

    // Each app is judged once: in the workload that runs it, with its real environment, or else
    // with the first of its Dockerfiles.
    for source in &mut found {
        if let Some(module) = source.module
            && !judged_modules.insert(module.folder)
        {
            source.module = None;
        }
    }

    for module in apps(sources.modules) {
        if !judged_modules.contains(module.folder) && is_in_scope(linter, module.folder) {
            found.push(Source {
                module: Some(module),
                builder: None,
            });
        }
    }
    found
}

/// Whether a folder lies under a named path or holds one, or the run models everything.
fn is_in_scope(linter: &Linter, folder: &str) -> bool {
    let mut named = linter.scope.named.iter().chain(&linter.scope.linked);
    linter.models_everything
        || named.any(|path| paths::is_within(folder, path) || paths::is_within(path, folder))
}

/// How a Dockerfile is built: with the context and arguments of a recipe for it, if there is one.
fn build_of(recipes: &[Recipe], dockerfile: FileId) -> DockerBuild {
    for recipe in recipes {
        if let Builder::Dockerfile(build) = &recipe.builder
            && build.file == dockerfile
        {
            // The recipe's target may be a stage for development, while the last one ships.
            return DockerBuild {
                target: None,
                ..build.clone()
            };
        }
    }
    DockerBuild::of(dockerfile)
}

/// The modules that may be apps: those that hold code, and that no other module depends on.
fn apps<'a>(modules: &'a Modules<'a>) -> impl Iterator<Item = &'a Module<'a>> {
    let libraries: FxHashSet<&str> = modules
        .all
        .iter()
        .filter_map(|module| module.jvm.as_ref())
        .flat_map(|jvm| &jvm.dependencies)
        .filter_map(|dependency| dependency.sibling.as_deref())
        .collect();

    modules.all.iter().filter(move |module| {
        module.jvm.is_some() && !module.is_aggregate() && !libraries.contains(module.folder)
    })
}
