//! Images that are built with no Dockerfile: Jib and buildpacks.

use super::files::Origin;
use super::{Base, Image, Layer};
use crate::build::{Jvm, Module, Version};
use crate::context::Settings;
use crate::source::{Label, Span, Text, UNKNOWN};
use crate::syntax::yaml::{ABSENT, Node};

/// Jib's default base from each version on. From its `PluginConfigurationProcessor`.
/// The Temurin tag follows the project's Java version, which decides only curl and wget.
const JIB_BASES: [(&[u32], &str); 3] = [
    (&[3, 2], "eclipse-temurin:jre"),
    (&[3, 0], "adoptopenjdk:jre"),
    (&[0], "gcr.io/distroless/java"),
];

/// Spring Boot's default builder from each version on. From its `BuildRequest`.
const BOOT_BUILDERS: [(&[u32], &str); 3] = [
    (&[3, 5], "paketobuildpacks/builder-noble-java-tiny"),
    (&[3, 4], "paketobuildpacks/builder-jammy-java-tiny"),
    (&[2, 3], "paketobuildpacks/builder-jammy-base"),
];

/// Paketo sets the variables that follow these at launch.
const LAUNCH_PREFIXES: [&str; 5] = [
    "BPE_APPEND_",
    "BPE_PREPEND_",
    "BPE_DEFAULT_",
    "BPE_OVERRIDE_",
    "BPE_",
];

fn default_for(
    table: &[(&[u32], &str)],
    version: Option<(Version, Span)>,
    otherwise: Span,
) -> Text {
    let known = version.and_then(|(version, at)| {
        Some(Text::new(
            table.iter().find(|(from, _)| version.at_least(from))?.1,
            at,
        ))
    });
    known.unwrap_or_else(|| Text::new(UNKNOWN.to_string(), otherwise))
}

/// A list, a Maven element with one child, or a comma-separated string.
fn words(node: &Node) -> Vec<Text> {
    let children = node
        .items()
        .iter()
        .chain(node.entries().iter().map(|entry| &entry.value));
    let inline = node
        .str()
        .into_iter()
        .flat_map(|text| text.split(','))
        .map(|word| Text::new(word.trim(), node.span));
    children
        .filter_map(|child| child.text().or_else(|| child["from"].text()))
        .chain(inline)
        .collect()
}

impl Image {
    /// `at` is the line that says that Jib builds it.
    pub fn from_jib(settings: &Settings, module: &Module, base: Option<Text>, at: Span) -> Self {
        let plugin = module
            .jvm
            .as_ref()
            .and_then(|jvm| jvm.plugin(&Jvm::JIB_PLUGINS));
        let jib = plugin.map_or(&ABSENT, |plugin| &plugin.settings);
        let property = || {
            module
                .jvm
                .as_ref()
                .and_then(|jvm| Some(jvm.interpolate(jvm.properties.get("jib.from.image")?)))
        };
        let named = base
            .or_else(|| jib["from"]["image"].text())
            .or_else(property);
        let version = plugin
            .and_then(|plugin| plugin.version.as_ref())
            .and_then(|text| Some((Version::parse(text)?, text.span)));
        let base = named
            .map(|name| Text::new(name.rsplit("://").next().unwrap_or(""), name.span))
            .unwrap_or_else(|| default_for(&JIB_BASES, version, at));
        let mut image = Self {
            exposes_port: true,
            ..Self::of(Base::new(base, settings))
        };

        let container = &jib["container"];
        match words(&container["entrypoint"]) {
            inherit
                if inherit
                    .first()
                    .is_some_and(|word| word.as_str() == "INHERIT") => {}
            own if !own.is_empty() => image.entrypoint = Some(own),
            _ => {
                image.entrypoint = Some(
                    [
                        vec![Text::new("java", at)],
                        words(&container["jvmFlags"]),
                        vec![Text::new("MainClass", at)],
                    ]
                    .concat(),
                )
            }
        }
        image.command = Some(words(&container["args"]));
        image.directory = container["workingDirectory"].str().unwrap_or("/").into();
        for entry in container["environment"].entries() {
            image
                .environment
                .export(entry.key.clone(), entry.value.text().unwrap_or_default());
        }
        let extra =
            Some(words(&jib["extraDirectories"]["paths"])).filter(|paths| !paths.is_empty());
        for from in extra.unwrap_or_else(|| vec![Text::new("src/main/jib", at)]) {
            let origin = Origin::Context([module.folder.to_owned()].into());
            image.layers.push(Layer::Copy {
                from: format!("{from}/"),
                to: "/".into(),
                into_folder: true,
                origin,
            });
        }
        image
    }

    /// `at` is the line that says that a buildpack builds it.
    pub fn from_buildpack(
        settings: &Settings,
        module: &Module,
        builder: Option<Text>,
        at: Span,
    ) -> Self {
        let jvm = module.jvm.as_ref();
        let plugin = jvm
            .and_then(|jvm| jvm.plugin(&Jvm::BOOT_PLUGINS))
            .map_or(&ABSENT, |plugin| &plugin.settings);
        let setting = |key: &str| {
            let property = || {
                jvm.and_then(|jvm| {
                    Some(
                        jvm.interpolate(
                            jvm.properties
                                .get(format!("spring-boot.build-image.{key}").as_str())?,
                        ),
                    )
                })
            };
            plugin["image"][key]
                .text()
                .or_else(|| plugin[key].text())
                .or_else(property)
        };
        let named = builder
            .or_else(|| setting("runImage"))
            .or_else(|| setting("builder"));
        let base_reason = named.is_none().then(|| {
            Label::new(
                at,
                "built by the default buildpack builder of that Spring Boot version",
            )
        });
        let base = named
            .unwrap_or_else(|| default_for(&BOOT_BUILDERS, jvm.and_then(Jvm::boot_version), at));
        // The launcher execs the JVM, and Paketo hands it JAVA_OPTS.
        let entrypoint = jvm.map(|_| vec![Text::new(super::programs::BUILDPACK_LAUNCHER, at)]);
        let mut image = Self {
            entrypoint,
            command: Some(Vec::new()),
            directory: "/workspace".into(),
            exposes_port: true,
            base_reason,
            ..Self::of(Base::new(base, settings))
        };
        for entry in [&plugin["image"]["env"], &plugin["environment"]]
            .into_iter()
            .flat_map(Node::entries)
        {
            let name = LAUNCH_PREFIXES
                .iter()
                .find_map(|prefix| entry.key.strip_prefix(prefix));
            if let Some((name, value)) = name.zip(entry.value.text()) {
                image
                    .environment
                    .export(Text::new(name, entry.key.span), value);
            }
        }
        image
    }
}
