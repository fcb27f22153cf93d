//! Image names in a module's own build: Jib, the Boot plugin, Docker plugins and Quarkus.

use super::declared::pairs;
use super::{Author, Builder, DockerBuild, Recipe};
use crate::build::{Jvm, Module};
use crate::source::{Locator, Store, Text, paths};
use crate::syntax::settings;
use crate::syntax::yaml::{Node, template};

pub(super) fn read(store: &Store, module: &Module) -> Vec<Recipe> {
    let Some(jvm) = module.jvm.as_ref().filter(|jvm| !jvm.is_aggregate) else {
        return Vec::new();
    };
    let property = |name: &str| jvm.properties.get(name).map(|value| jvm.interpolate(value));
    let mut named = Vec::new();
    if let Some(jib) = jvm.plugin(&Jvm::JIB_PLUGINS) {
        named.extend(
            jib.settings["to"]["image"]
                .text()
                .or_else(|| property("jib.to.image"))
                .map(|image| (image, Builder::Jib(None))),
        );
    }
    let boot = jvm.plugin(&Jvm::BOOT_PLUGINS).and_then(|boot| {
        boot.settings["image"]["name"]
            .text()
            .or_else(|| boot.settings["imageName"].text())
    });
    named.extend(
        boot.or_else(|| property("spring-boot.build-image.imageName"))
            .map(|image| (image, Builder::Buildpack(None))),
    );
    if let Some(docker) = jvm.plugin(&["docker-maven-plugin", "dockerfile-maven-plugin"]) {
        let images = &docker.settings["images"];
        let fabric8 = images
            .items()
            .iter()
            .chain([&images["image"]])
            .map(|image| (&image["name"], &image["build"]));
        let spotify =
            ["imageName", "repository"].map(|key| (&docker.settings[key], &docker.settings));
        named.extend(fabric8.chain(spotify).filter_map(|(name, build)| {
            Some((name.text()?, docker_build(store, module.folder, build)))
        }));
    }
    if jvm
        .dependencies
        .iter()
        .any(|dependency| dependency.artifact.starts_with("quarkus-container-image"))
    {
        named.extend(quarkus_image(store, module.folder).map(|image| (image, Builder::OfModule)));
    }
    named
        .into_iter()
        .map(|(image, builder)| Recipe {
            image,
            builder,
            module: Some(module.folder.into()),
            author: Author::Plugin,
        })
        .collect()
}

fn docker_build(store: &Store, folder: &str, build: &Node) -> Builder {
    let path = |base: &str, keys: &[&str]| {
        keys.iter()
            .find_map(|key| build[key].str())
            .map(|path| paths::join(base, path))
    };
    let context = path(
        folder,
        &[
            "dockerDirectory",
            "contextDirectory",
            "contextDir",
            "dockerFileDir",
        ],
    )
    .unwrap_or(folder.into());
    let dockerfile = path(&context, &["dockerfile", "dockerFile"]);
    let arguments = [pairs(&build["buildArgs"]), pairs(&build["args"])].concat();
    DockerBuild::find(store, context, dockerfile).map_or(Builder::OfModule, |build| {
        Builder::Dockerfile(DockerBuild { arguments, ..build })
    })
}

fn quarkus_image(store: &Store, folder: &str) -> Option<Text> {
    let files = ["properties", "yml", "yaml"]
        .iter()
        .filter_map(|extension| {
            store.find(&format!(
                "{folder}/src/main/resources/application.{extension}"
            ))
        });
    let parsed = files.filter_map(|file| {
        settings::parse(store.name(file), store.text(file), &Locator::file(file)).ok()
    });
    let entries: Vec<_> = parsed
        .flat_map(|settings| settings.documents.concat())
        .collect();
    let value = |key: &str| {
        entries
            .iter()
            .find(|entry| entry.key.trim_start_matches("%prod.") == key)?
            .value
            .text()
    };
    let keys = [
        "quarkus.container-image.image",
        "quarkus.container-image.name",
        "quarkus.application.name",
    ];
    keys.iter()
        .filter_map(|key| value(key))
        .find(|name| !template::has_placeholder(paths::name(name)))
}
