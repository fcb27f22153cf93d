//! Compose and Skaffold files.

use super::{Author, Builder, DockerBuild, Recipe};
use crate::source::{FileId, Locator, Store, Text, paths};
use crate::syntax::words::{self, Variable};
use crate::syntax::yaml::{self, Entry, Node, template};

/// A file that does not parse is some other tool's problem: it only gives no evidence.
pub(super) fn documents(store: &Store, file: FileId) -> Vec<Node> {
    let text = store.text(file);
    let parsed = yaml::documents(text)
        .into_iter()
        .filter_map(|range| yaml::parse(text, range, None, &Locator::file(file)).ok());
    parsed.map(|parsed| parsed.root).collect()
}

/// A mapping, or a list of `NAME=value`.
pub(super) fn pairs(node: &Node) -> Vec<(String, String)> {
    let mapped = node
        .entries()
        .iter()
        .filter_map(|entry| Some((entry.key.as_str(), entry.value.str()?)));
    let listed = node
        .items()
        .iter()
        .filter_map(|item| item.str()?.split_once('='));
    mapped
        .chain(listed)
        .map(|(name, value)| (name.into(), value.into()))
        .collect()
}

pub(super) fn compose(store: &Store, file: FileId) -> Vec<Recipe> {
    let folder = store.folder(file);
    let dotenv = store
        .find_in(folder, ".env")
        .map_or("", |file| store.text(file));
    let variables = |name: &str| {
        let value = dotenv
            .lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix('='));
        value.map_or(Variable::Unseen, |value| {
            Variable::Set(value.trim().trim_matches(['"', '\'']).into())
        })
    };
    let filled = |node: &Node| node.str().map(|text| words::expand(text, &variables));
    // An override file may leave the image to the main one.
    let main = store
        .find_in(folder, &store.name(file).replace(".override", ""))
        .filter(|main| *main != file)
        .map(|main| documents(store, main))
        .unwrap_or_default();
    let recipe = |Entry {
                      key,
                      value: service,
                  }: &Entry| {
        let build = Some(&service["build"]).filter(|build| !build.is_null())?;
        let context = paths::join(
            folder,
            &filled(build)
                .or_else(|| filled(&build["context"]))
                .unwrap_or_default(),
        );
        let dockerfile = filled(&build["dockerfile"]).map(|path| paths::join(&context, &path));
        let arguments = pairs(&build["args"])
            .into_iter()
            .map(|(name, value)| (name, words::expand(&value, &variables)))
            .collect();
        let build = DockerBuild {
            arguments,
            target: filled(&build["target"]),
            ..DockerBuild::find(store, context, dockerfile)?
        };
        let images = main.iter().map(|root| &root["services"][key]["image"]);
        let image = std::iter::once(&service["image"])
            .chain(images)
            .find(|image| !image.is_null());
        Some(
            match image.and_then(|image| Some(Text::new(filled(image)?, image.span))) {
                Some(image) => Recipe::docker(image, build, Author::Compose),
                None => Recipe::docker(key.clone(), build, Author::ComposeService),
            },
        )
    };
    documents(store, file)
        .iter()
        .flat_map(|root| root["services"].entries())
        .filter_map(recipe)
        .collect()
}

pub(super) fn skaffold(store: &Store, file: FileId) -> Vec<Recipe> {
    let recipe = |artifact: &Node| {
        let image = artifact["image"].text()?;
        let context = paths::join(store.folder(file), artifact["context"].str().unwrap_or("."));
        let (builder, module) = if artifact.entry("jib").is_some() {
            let project = artifact["jib"]["project"]
                .str()
                .unwrap_or(".")
                .trim_start_matches(':')
                .replace(':', "/");
            (
                Builder::Jib(artifact["jib"]["fromImage"].text()),
                paths::join(&context, &project),
            )
        } else if artifact.entry("buildpacks").is_some() {
            (
                artifact["buildpacks"]["builder"]
                    .text()
                    .map_or(Builder::OfModule, |builder| {
                        Builder::Buildpack(Some(builder))
                    }),
                context,
            )
        } else if ["custom", "ko", "bazel"]
            .iter()
            .any(|key| artifact.entry(key).is_some())
        {
            (Builder::OfModule, context)
        } else {
            let docker = if artifact["kaniko"].is_null() {
                &artifact["docker"]
            } else {
                &artifact["kaniko"]
            };
            let dockerfile = docker["dockerfile"]
                .str()
                .map(|path| paths::join(&context, path));
            let arguments = pairs(&docker["buildArgs"])
                .into_iter()
                .map(|(name, value)| (name, template::blank_placeholders(&value).into()));
            let build = DockerBuild::find(store, context, dockerfile)?;
            let build = DockerBuild {
                arguments: arguments.collect(),
                target: docker["target"].str().map(str::to_owned),
                ..build
            };
            return Some(Recipe::docker(image, build, Author::Skaffold));
        };
        Some(Recipe {
            image,
            builder,
            module: Some(module),
            author: Author::Skaffold,
        })
    };
    let roots = documents(store, file);
    let configs = roots
        .iter()
        .flat_map(|root| std::iter::once(root).chain(root["profiles"].items()));
    configs
        .flat_map(|config| config["build"]["artifacts"].items())
        .filter_map(recipe)
        .collect()
}
