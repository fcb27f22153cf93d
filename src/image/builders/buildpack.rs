//! The image that a buildpack builds for a module, as with Spring Boot's `build-image`.

use super::{DefaultImage, build_property, default_image};
use crate::build::{Jvm, Module};
use crate::context::Settings;
use crate::image::programs::BUILDPACK_LAUNCHER;
use crate::image::{Base, Image};
use crate::shell::Environment;
use crate::source::{Label, Span, Text};
use crate::syntax::yaml::{ABSENT, Node};

/// Spring Boot's default builders, from its `BuildRequest`.
const DEFAULT_BUILDERS: [DefaultImage; 3] = [
    DefaultImage {
        since: &[3, 5],
        name: "paketobuildpacks/builder-noble-java-tiny",
    },
    DefaultImage {
        since: &[3, 4],
        name: "paketobuildpacks/builder-jammy-java-tiny",
    },
    DefaultImage {
        since: &[2, 3],
        name: "paketobuildpacks/builder-jammy-base",
    },
];

/// For a build variable with one of these prefixes, Paketo sets the rest of its name at launch.
/// The bare prefix comes last, because the others start with it.
const LAUNCH_PREFIXES: [&str; 5] = [
    "BPE_APPEND_",
    "BPE_PREPEND_",
    "BPE_DEFAULT_",
    "BPE_OVERRIDE_",
    "BPE_",
];

impl Image {
    /// Describes the image that a buildpack builds for a module.
    ///
    /// `at` is the line that says that a buildpack builds it, and `builder` is a builder image that
    /// is given there, which overrides the plugin's settings.
    pub(crate) fn from_buildpack(
        settings: &Settings,
        module: &Module,
        builder: Option<Text>,
        at: Span,
    ) -> Self {
        let jvm = module.jvm.as_ref();
        let plugin = jvm
            .and_then(|jvm| jvm.plugin(&Jvm::BOOT_PLUGINS))
            .map_or(&ABSENT, |plugin| &plugin.settings);

        // A builder's row in the table of bases describes the images that it makes.
        let named_base = builder
            .or_else(|| image_setting(module, plugin, "runImage"))
            .or_else(|| image_setting(module, plugin, "builder"));
        let mut image = match named_base {
            Some(name) => Self::of(Base::new(name, settings)),
            None => from_default_builder(settings, jvm, at),
        };

        // For a JVM app the launcher execs the JVM. What it starts for any other is not known.
        image.entrypoint = if jvm.is_some() {
            Some(vec![Text::new(BUILDPACK_LAUNCHER, at)])
        } else {
            None
        };
        image.command = Some(Vec::new());
        image.directory = "/workspace".into();
        // A buildpack declares no ports, so the image is taken for a server's.
        image.exposes_port = true;
        export_launch_variables(plugin, &mut image.environment);
        image
    }
}

/// Describes the base that the module's version of Spring Boot builds on when none is named.
fn from_default_builder(settings: &Settings, jvm: Option<&Jvm>, at: Span) -> Image {
    let builder = default_image(&DEFAULT_BUILDERS, jvm.and_then(Jvm::boot_version), at);
    let reason = "built by the default buildpack builder of that Spring Boot version";

    Image {
        base_reason: Some(Label::new(at, reason)),
        ..Image::of(Base::new(builder, settings))
    }
}

/// Reads a setting of the image, which Maven has under `image` or as a property, and Gradle has on
/// the task itself.
fn image_setting(module: &Module, plugin: &Node, key: &str) -> Option<Text> {
    plugin["image"][key]
        .text()
        .or_else(|| plugin[key].text())
        .or_else(|| build_property(module, &format!("spring-boot.build-image.{key}")))
}

/// Exports the variables that the plugin's settings ask Paketo to set when the app starts.
fn export_launch_variables(plugin: &Node, environment: &mut Environment) {
    let in_maven = plugin["image"]["env"].entries();
    let in_gradle = plugin["environment"].entries();

    for variable in in_maven.iter().chain(in_gradle) {
        let launch_name = LAUNCH_PREFIXES
            .iter()
            .find_map(|prefix| variable.key.strip_prefix(prefix));
        if let Some(name) = launch_name
            && let Some(value) = variable.value.text()
        {
            environment.export(Text::new(name, variable.key.span), value);
        }
    }
}
