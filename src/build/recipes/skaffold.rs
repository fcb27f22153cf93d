//! The images that a Skaffold file builds.

use super::documents;
use super::recipe::{Author, Builder, DockerBuild, Recipe};
use crate::source::{FileId, Store, paths};
use crate::syntax::yaml::{Node, template};

/// Builders of which we can tell only which folder they build.
const OPAQUE_BUILDERS: [&str; 3] = ["custom", "ko", "bazel"];

/// Returns a recipe for each artifact, including those of profiles.
pub(super) fn read(store: &Store, file: FileId) -> Vec<Recipe> {
    documents::read(store, file)
        .iter()
        .flat_map(|root| std::iter::once(root).chain(root["profiles"].items()))
        .flat_map(|config| config["build"]["artifacts"].items())
        .filter_map(|artifact| recipe(store, store.folder(file), artifact))
        .collect()
}

fn recipe(store: &Store, folder: &str, artifact: &Node) -> Option<Recipe> {
    let image = artifact["image"].text()?;
    let context = paths::join(folder, artifact["context"].str().unwrap_or("."));

    let Some(builder) = module_builder(artifact) else {
        let build = docker_build(store, context, artifact)?;
        return Some(Recipe::docker(image, build, Author::Skaffold));
    };

    // Jib's `project` is a Maven module or a Gradle path such as `:services:shop`.
    let project = artifact["jib"]["project"].str().unwrap_or(".");
    let module = paths::join(&context, &project.trim_start_matches(':').replace(':', "/"));
    Some(Recipe {
        image,
        builder,
        module: Some(module),
        author: Author::Skaffold,
    })
}

/// Returns the builder of an artifact that is built without a Dockerfile. A key with no value is
/// enough to choose one.
fn module_builder(artifact: &Node) -> Option<Builder> {
    if let Some(jib) = artifact.entry("jib") {
        return Some(Builder::Jib(jib.value["fromImage"].text()));
    }
    if let Some(builder_image) = artifact["buildpacks"]["builder"].text() {
        return Some(Builder::Buildpack(Some(builder_image)));
    }

    let is_opaque = OPAQUE_BUILDERS
        .iter()
        .any(|key| artifact.entry(key).is_some());
    if is_opaque || artifact.entry("buildpacks").is_some() {
        return Some(Builder::OfModule);
    }
    None
}

/// Reads an artifact's `kaniko` or `docker` section. With neither, Docker's defaults apply.
fn docker_build(store: &Store, context: String, artifact: &Node) -> Option<DockerBuild> {
    let section = if artifact["kaniko"].is_null() {
        &artifact["docker"]
    } else {
        &artifact["kaniko"]
    };

    let dockerfile = section["dockerfile"]
        .str()
        .map(|path| paths::join(&context, path));
    let arguments = documents::variables(&section["buildArgs"])
        .into_iter()
        .map(|(name, value)| (name, template::blank_placeholders(&value).into()))
        .collect();

    Some(DockerBuild {
        arguments,
        target: section["target"].str().map(str::to_owned),
        ..DockerBuild::find(store, context, dockerfile)?
    })
}
