//! The images that a module's own build names: Jib, the Boot plugin, Docker plugins, Quarkus and
//! the .NET SDK.

use super::documents;
use super::recipe::{Author, Builder, DockerBuild, Recipe};
use crate::build::Modules;
use crate::build::jvm::{DOCKER_MAVEN_PLUGIN, DOCKERFILE_MAVEN_PLUGIN, Jvm};
use crate::build::module::Module;
use crate::source::{Ecosystem, FileKind, Locator, Span, Store, Text, paths};
use crate::syntax::yaml::{Entry, Node, template};
use crate::syntax::{range_of, settings};

/// What the various Docker plugins for Maven call the build context.
const CONTEXT_KEYS: [&str; 4] = [
    "dockerDirectory",
    "contextDirectory",
    "contextDir",
    "dockerFileDir",
];

/// The settings that name a Quarkus image. Each is the fallback of the one before.
const QUARKUS_IMAGE_KEYS: [&str; 3] = [
    "quarkus.container-image.image",
    "quarkus.container-image.name",
    "quarkus.application.name",
];

/// An image that a plugin builds.
struct PluginImage {
    name: Text,
    builder: Builder,
}

/// Returns a recipe for each image that a module's plugins name.
pub(super) fn read(store: &Store, modules: &Modules, module: &Module) -> Vec<Recipe> {
    let Some(jvm) = &module.jvm else {
        return Vec::from_iter(dotnet_recipe(store, module));
    };

    let mut images = Vec::new();
    if !jvm.is_aggregate {
        images.extend(jib_image(jvm));
        images.extend(boot_image(jvm));
        images.extend(docker_plugin_images(store, module.folder, jvm));
        images.extend(quarkus_image(store, modules, module));
    } else if module.is_packaging(store) {
        // An aggregate declares plugins for its children to inherit. It builds an image itself only
        // if it has a Dockerfile with which to package other modules.
        images.extend(docker_plugin_images(store, module.folder, jvm));
        let mut own_files = store.under(&paths::join(module.folder, "docker"));
        if !own_files.any(|file| store.kind(file) == FileKind::Dockerfile) {
            images.retain(|image| matches!(image.builder, Builder::Dockerfile(_)));
        }
    }

    images
        .into_iter()
        .map(|image| Recipe {
            image: image.name,
            builder: image.builder,
            module: Some(module.folder.into()),
            author: Author::Plugin,
        })
        .collect()
}

/// Returns the recipe of the image that a .NET project names for `dotnet publish`.
fn dotnet_recipe(store: &Store, module: &Module) -> Option<Recipe> {
    if module.ecosystem != Ecosystem::Dotnet {
        return None;
    }
    let text = store.text(module.file);
    let (_, from_name) = text.split_once("<ContainerRepository>")?;
    let name = from_name.split('<').next()?.trim();

    let span = Span::new(module.file, range_of(name, text));
    Some(Recipe {
        image: Text::new(template::blank_placeholders(name), span),
        builder: Builder::OfModule,
        module: Some(module.folder.into()),
        author: Author::Plugin,
    })
}

/// Returns the image that Jib's `to.image` names, in the plugin's settings or as a property.
fn jib_image(jvm: &Jvm) -> Option<PluginImage> {
    jvm.plugin(&Jvm::JIB_PLUGINS)?;
    Some(PluginImage {
        name: jvm.jib_image("to")?,
        builder: Builder::Jib(None),
    })
}

/// Returns the image that Spring Boot's plugin is told to build with buildpacks, if one is named.
fn boot_image(jvm: &Jvm) -> Option<PluginImage> {
    let configured = jvm.plugin(&Jvm::BOOT_PLUGINS).and_then(|boot| {
        let in_maven = boot.settings["image"]["name"].text();
        let in_gradle = boot.settings["imageName"].text();
        in_maven.or(in_gradle)
    });
    let name = configured.or_else(|| property(jvm, "spring-boot.build-image.imageName"))?;

    Some(PluginImage {
        name,
        builder: Builder::Buildpack(None),
    })
}

/// Returns a property of the build, with the properties in its value filled in.
fn property(jvm: &Jvm, name: &str) -> Option<Text> {
    jvm.properties.get(name).map(|value| jvm.interpolate(value))
}

/// Returns the images that fabric8's or Spotify's Maven plugin builds for the module in `folder`.
fn docker_plugin_images(store: &Store, folder: &str, jvm: &Jvm) -> Vec<PluginImage> {
    let Some(plugin) = jvm.plugin(&[DOCKER_MAVEN_PLUGIN, DOCKERFILE_MAVEN_PLUGIN]) else {
        return Vec::new();
    };
    let settings = &plugin.settings;
    let mut images = Vec::new();

    // The plugin of fabric8 has `<images>`, which is a list only if it holds several.
    let listed = &settings["images"];
    for image in listed.items().iter().chain([&listed["image"]]) {
        images.extend(docker_image(store, folder, &image["name"], &image["build"]));
    }

    // Spotify's two plugins build one image, and keep its settings at the top.
    for key in ["imageName", "repository"] {
        images.extend(docker_image(store, folder, &settings[key], settings));
    }

    images
}

/// Reads one image of a Docker plugin, from the setting that names it and those that build it. If
/// no Dockerfile is found, the name is still tied to the module.
fn docker_image(store: &Store, folder: &str, name: &Node, build: &Node) -> Option<PluginImage> {
    let name = name.text()?;
    let context = path_setting(build, &CONTEXT_KEYS, folder).unwrap_or_else(|| folder.to_owned());
    let dockerfile = path_setting(build, &["dockerfile", "dockerFile"], &context);

    let mut arguments = documents::variables(&build["buildArgs"]);
    arguments.extend(documents::variables(&build["args"]));

    let builder = match DockerBuild::find(store, context, dockerfile) {
        Some(found) => Builder::Dockerfile(DockerBuild { arguments, ..found }),
        None => Builder::OfModule,
    };
    Some(PluginImage { name, builder })
}

/// Resolves the first of these settings that is present against the folder `base`.
fn path_setting(settings: &Node, keys: &[&str], base: &str) -> Option<String> {
    let path = keys.iter().find_map(|key| settings[key].str())?;
    Some(paths::join(base, path))
}

/// Returns the image of Quarkus' container-image extension, which the app's config names. A name
/// whose last part is a placeholder could match no image, so the next setting is tried.
fn quarkus_image(store: &Store, modules: &Modules, module: &Module) -> Option<PluginImage> {
    let has_extension = module
        .jvm
        .as_ref()?
        .dependencies
        .iter()
        .any(|dependency| dependency.artifact.starts_with("quarkus-container-image"));
    if !has_extension {
        return None;
    }

    // Quarkus also reads the config in the jars of library modules, below the app's own.
    let on_classpath = modules.classpath(module).modules.into_iter();
    let config: Vec<Entry> = on_classpath
        .flat_map(|module| application_config(store, module.folder))
        .collect();
    let name = QUARKUS_IMAGE_KEYS
        .iter()
        .filter_map(|key| production_value(&config, key))
        .find(|name| !template::has_placeholder(paths::name(name)))?;

    Some(PluginImage {
        name,
        builder: Builder::OfModule,
    })
}

/// Returns the entries of a module's `application` files, in whichever formats it has them.
fn application_config(store: &Store, folder: &str) -> Vec<Entry> {
    let mut entries = Vec::new();

    for extension in ["properties", "yml", "yaml"] {
        let path = format!("{folder}/src/main/resources/application.{extension}");
        if let Some(file) = store.find(&path)
            && let Ok(parsed) =
                settings::parse(store.name(file), store.text(file), &Locator::file(file))
        {
            entries.extend(parsed.documents.into_iter().flatten());
        }
    }

    entries
}

/// Returns the first value of a key, whether it is set for all profiles or for `prod`.
fn production_value(config: &[Entry], key: &str) -> Option<Text> {
    let entry = config
        .iter()
        .find(|entry| entry.key.trim_start_matches("%prod.") == key)?;
    entry.value.text()
}
