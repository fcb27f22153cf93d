//! Files that say which source becomes which image.

mod commands;
mod declared;
mod pipelines;
mod plugins;

use rayon::prelude::*;

use super::Modules;
use crate::context::Context;
use crate::source::{FileId, FileKind, Store, Text, paths};
use crate::syntax::image_name::ImageName;

/// Where a recipe is written. Among equally near ones the last kind wins: it is likeliest to
/// build what is deployed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Author {
    /// It names no image, so the service's name stands in for one.
    ComposeService,
    Compose,
    Script,
    Plugin,
    Skaffold,
    Pipeline,
}

#[derive(Clone, Debug)]
pub struct Recipe {
    pub image: Text,
    pub builder: Builder,
    /// The module's folder, if the recipe names one.
    pub module: Option<String>,
    pub author: Author,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Builder {
    Dockerfile(DockerBuild),
    /// With the base image, if the recipe names one.
    Jib(Option<Text>),
    /// With the builder image, if the recipe names one.
    Buildpack(Option<Text>),
    /// The recipe names the module, and the module decides.
    OfModule,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DockerBuild {
    pub file: FileId,
    pub context: Option<String>,
    pub arguments: Vec<(String, String)>,
    pub target: Option<String>,
}

impl DockerBuild {
    pub fn of(file: FileId) -> Self {
        Self {
            file,
            ..Self::default()
        }
    }

    /// `None` if there is no such Dockerfile.
    fn find(store: &Store, context: String, dockerfile: Option<String>) -> Option<Self> {
        let default = || {
            ["Dockerfile", "dockerfile", "Containerfile"]
                .iter()
                .find_map(|name| store.find_in(&context, name))
        };
        let file = dockerfile.map_or_else(default, |path| store.find(&path))?;
        Some(Self {
            context: Some(context),
            ..Self::of(file)
        })
    }
}

impl Recipe {
    fn docker(image: Text, build: DockerBuild, author: Author) -> Self {
        Self {
            image,
            builder: Builder::Dockerfile(build),
            module: None,
            author,
        }
    }
}

/// What one file says: recipes, and pairs of an image and a further name for it.
#[derive(Default)]
struct Findings {
    recipes: Vec<Recipe>,
    retags: Vec<(Text, Text)>,
}

pub fn read(context: &Context, modules: &Modules) -> Vec<Recipe> {
    let store = context.store;
    let read_file = |file: FileId| {
        let (name, mut found) = (store.name(file).to_ascii_lowercase(), Findings::default());
        match store.kind(file) {
            FileKind::Script => commands::in_file(store, file, &mut found),
            _ if name.contains("compose") => found.recipes = declared::compose(store, file),
            _ if name.starts_with("skaffold") => found.recipes = declared::skaffold(store, file),
            _ => pipelines::read(store, file, &mut found),
        }
        found
    };
    let files: Vec<FileId> = store
        .of_kind(FileKind::Data)
        .chain(store.of_kind(FileKind::Script))
        .collect();
    let found: Vec<Findings> = files.into_par_iter().map(read_file).collect();
    let mut recipes: Vec<Recipe> = modules
        .all
        .par_iter()
        .flat_map_iter(|module| plugins::read(store, module))
        .collect();
    let commands = || found.iter().flat_map(|found| &found.recipes);
    // A command that gives a base and no name builds the image that the module names.
    for command in commands().filter(|own| {
        matches!(
            own.builder,
            Builder::Jib(Some(_)) | Builder::Buildpack(Some(_))
        )
    }) {
        let is_unnamed = command
            .module
            .as_deref()
            .is_some_and(|folder| paths::name(folder) == command.image.as_str());
        let named = recipes
            .iter_mut()
            .filter(|own| is_unnamed && own.module == command.module);
        named.for_each(|own| own.builder = command.builder.clone());
    }
    recipes.extend(commands().cloned());

    for (old, new) in found.iter().flat_map(|found| &found.retags) {
        let last_name = |image| ImageName::new(image).last_name();
        let sources = recipes.iter().filter(|recipe| {
            last_name(&recipe.image) == last_name(old) && last_name(old) != last_name(new)
        });
        let nearest = sources.max_by_key(|recipe| {
            paths::shared_depth(
                store.path(recipe.image.span.file),
                store.path(old.span.file),
            )
        });
        recipes.extend(nearest.cloned().map(|recipe| Recipe {
            image: new.clone(),
            ..recipe
        }));
    }
    recipes
}
