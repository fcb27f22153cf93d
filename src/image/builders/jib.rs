//! The image that Jib builds for a module.

use super::{DefaultImage, build_property, default_image};
use crate::build::{Jvm, Module, Version};
use crate::context::Settings;
use crate::image::layer::{Destination, Layer, Origin};
use crate::image::{Base, Image};
use crate::source::{Span, Text};
use crate::syntax::yaml::{ABSENT, Node};

/// Jib's default bases, from its `PluginConfigurationProcessor`.
///
/// The real tag also has the project's Java version, which decides only whether the image has curl
/// and wget.
const DEFAULT_BASES: [DefaultImage; 3] = [
    DefaultImage {
        since: &[3, 2],
        name: "eclipse-temurin:jre",
    },
    DefaultImage {
        since: &[3, 0],
        name: "adoptopenjdk:jre",
    },
    DefaultImage {
        since: &[0],
        name: "gcr.io/distroless/java",
    },
];

/// The folder whose content Jib copies to `/`, unless `extraDirectories` names others.
const DEFAULT_EXTRA_DIRECTORY: &str = "src/main/jib";

/// The entrypoint by which a project asks to keep that of the base.
const INHERIT: &str = "INHERIT";

impl Image {
    /// Describes the image that Jib builds for a module.
    ///
    /// `at` is the line that says that Jib builds it, and `base` is a base image that is given
    /// there, which overrides the plugin's settings.
    pub(crate) fn from_jib(
        settings: &Settings,
        module: &Module,
        base: Option<Text>,
        at: Span,
    ) -> Self {
        let jvm = module.jvm.as_ref();
        let plugin = jvm.and_then(|jvm| jvm.plugin(&Jvm::JIB_PLUGINS));
        let jib = plugin.map_or(&ABSENT, |plugin| &plugin.settings);

        let named_base = base
            .or_else(|| jib["from"]["image"].text())
            .or_else(|| build_property(module, "jib.from.image"));
        let base_name = match named_base {
            Some(name) => without_scheme(name),
            None => {
                let version = plugin
                    .and_then(|plugin| plugin.version.as_ref())
                    .and_then(|text| Some((Version::parse(text)?, text.span)));
                default_image(&DEFAULT_BASES, version, at)
            }
        };

        let mut image = Self::of(Base::new(base_name, settings));
        configure(&mut image, &jib["container"], at);
        image.layers = extra_directories(jib, module, at);
        // Projects seldom list their ports for Jib, so the image is taken for a server's.
        image.exposes_port = true;
        image
    }
}

/// Drops a prefix such as `docker://`, which tells Jib where to fetch an image.
fn without_scheme(name: Text) -> Text {
    match name.rsplit_once("://") {
        Some((_, image)) => Text::new(image, name.span),
        None => name,
    }
}

/// Applies the plugin's `container` settings.
fn configure(image: &mut Image, container: &Node, at: Span) {
    let entrypoint = list(&container["entrypoint"]);
    match entrypoint.first().map(Text::as_str) {
        Some(INHERIT) => {}
        Some(_) => image.entrypoint = Some(entrypoint),
        None => image.entrypoint = Some(default_entrypoint(container, at)),
    }

    image.command = Some(list(&container["args"]));
    image.directory = container["workingDirectory"].str().unwrap_or("/").into();
    for variable in container["environment"].entries() {
        let value = variable.value.text().unwrap_or_default();
        image.environment.export(variable.key.clone(), value);
    }
}

/// Returns the command that Jib writes by itself. The main class's real name does not matter here.
fn default_entrypoint(container: &Node, at: Span) -> Vec<Text> {
    let mut argv = vec![Text::new("java", at)];
    argv.extend(list(&container["jvmFlags"]));
    argv.push(Text::new("MainClass", at));
    argv
}

/// Returns a layer for each folder whose content Jib copies to `/`.
fn extra_directories(jib: &Node, module: &Module, at: Span) -> Vec<Layer> {
    let mut folders = list(&jib["extraDirectories"]["paths"]);
    if folders.is_empty() {
        folders.push(Text::new(DEFAULT_EXTRA_DIRECTORY, at));
    }

    folders
        .iter()
        .map(|folder| Layer::Copy {
            from: format!("{folder}/"),
            to: Destination {
                path: "/".into(),
                is_folder: true,
            },
            origin: Origin::Context([module.folder.to_owned()].into()),
        })
        .collect()
}

/// Reads a setting that is a list, a Maven element with one child, or a string with commas.
fn list(setting: &Node) -> Vec<Text> {
    let named_children = setting.entries().iter().map(|entry| &entry.value);
    let children = setting.items().iter().chain(named_children);

    // An extra directory may be written as `from` and `into`.
    let mut items: Vec<Text> = children
        .filter_map(|child| child.text().or_else(|| child["from"].text()))
        .collect();

    if let Some(text) = setting.str() {
        for item in text.split(',') {
            items.push(Text::new(item.trim(), setting.span));
        }
    }
    items
}
