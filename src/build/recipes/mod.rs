//! Files that say which source becomes which image.

mod bake;
mod commands;
mod compose;
mod documents;
pub(crate) mod goreleaser;
mod pipelines;
mod plugins;
mod recipe;
mod scripts;
mod skaffold;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub(crate) use self::recipe::{Author, Builder, DockerBuild, Recipe};
use self::recipe::{FileRecipes, Retag};
use super::Modules;
use crate::context::Context;
use crate::source::{FileId, FileKind, Store, paths};
use crate::syntax::image_name::ImageName;

/// Collects the recipes of the modules' build plugins, and those of every other file.
pub(crate) fn read(context: &Context, modules: &Modules) -> Vec<Recipe> {
    let store = context.store;
    let files: Vec<FileId> = store
        .of_kind(FileKind::Data)
        .chain(store.of_kind(FileKind::Script))
        .collect();
    let by_file: Vec<FileRecipes> = files
        .into_par_iter()
        .map(|file| read_file(store, modules, file))
        .collect();

    let mut recipes: Vec<Recipe> = modules
        .all
        .par_iter()
        .flat_map_iter(|module| plugins::read(store, modules, module))
        .collect();
    for recipe in by_file.iter().flat_map(|file| &file.recipes) {
        override_base_image(&mut recipes, recipe);
    }

    let mut retags = Vec::new();
    for file in by_file {
        recipes.extend(file.recipes);
        retags.extend(file.retags);
    }
    follow_retags(store, &mut recipes, &retags);
    recipes
}

/// Hands a file to the reader that its name calls for. Pipelines are known by their whole path, so
/// their reader gets all other files, and passes over most.
fn read_file(store: &Store, modules: &Modules, file: FileId) -> FileRecipes {
    let name = store.name(file).to_ascii_lowercase();

    if name.ends_with(".hcl") {
        FileRecipes::from(bake::read(store, file))
    } else if store.kind(file) == FileKind::Script {
        scripts::read(store, file)
    } else if name.contains("compose") {
        FileRecipes::from(compose::read(store, file))
    } else if name.trim_start_matches('.').starts_with("goreleaser")
        && !store.path(file).contains("/workflows/")
    {
        FileRecipes::from(goreleaser::read(store, file))
    } else if name.starts_with("skaffold") {
        FileRecipes::from(skaffold::read(store, &modules.all, file))
    } else {
        pipelines::read(store, file)
    }
}

/// Applies a command such as `mvn jib:build -Djib.from.image=…` to the recipes of its module's
/// plugins. It gives a base and no name, so it builds the image that the plugin names.
fn override_base_image(plugin_recipes: &mut [Recipe], command: &Recipe) {
    let gives_base = matches!(
        command.builder,
        Builder::Jib(Some(_)) | Builder::Buildpack(Some(_))
    );
    // A command without a name was given that of its module's folder.
    let is_unnamed = command.module.as_deref().map(paths::name) == Some(command.image.as_str());
    if !gives_base || !is_unnamed {
        return;
    }

    for recipe in plugin_recipes {
        if recipe.module == command.module {
            recipe.builder = command.builder.clone();
        }
    }
}

/// Adds, for each `docker tag`, a copy of the nearest recipe for its source under the new name.
fn follow_retags(store: &Store, recipes: &mut Vec<Recipe>, retags: &[Retag]) {
    let last_name = |image: &str| ImageName::new(image).last_name().to_owned();
    let mut positions_by_name = FxHashMap::<String, Vec<usize>>::default();
    for (position, recipe) in recipes.iter().enumerate() {
        let positions = positions_by_name.entry(last_name(&recipe.image));
        positions.or_default().push(position);
    }

    for retag in retags {
        let source_name = last_name(&retag.source);
        let target_name = last_name(&retag.target);
        // Images are matched by their last name, so another registry or tag needs no new recipe.
        if source_name == target_name {
            continue;
        }

        let retag_path = store.path(retag.source.span.file);
        let positions = positions_by_name.get(&source_name).into_iter().flatten();
        let nearest = positions
            .filter_map(|&position| recipes.get(position))
            .max_by_key(|recipe| {
                paths::shared_depth(store.path(recipe.image.span.file), retag_path)
            });
        let Some(mut renamed) = nearest.cloned() else {
            continue;
        };

        // One retag may build on another, so the new recipe is indexed too.
        let positions = positions_by_name.entry(target_name).or_default();
        positions.push(recipes.len());
        renamed.image = retag.target.clone();
        recipes.push(renamed);
    }
}
