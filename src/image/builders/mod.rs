//! Images that a build plugin makes without a Dockerfile.

mod buildpack;
mod jib;

use crate::build::{Module, Version};
use crate::source::{Span, Text};

/// The image that a tool uses by default, from one of its versions on.
struct DefaultImage {
    /// The leading numbers of the first such version, such as `[3, 2]`.
    since: &'static [u32],
    name: &'static str,
}

/// Picks the default image for a tool's version from a table that has the newest first.
///
/// The name is placed where the version is written, since that line chooses it. If there is no
/// answer, the name is unknown and is placed at `fallback_at`.
fn default_image(
    defaults: &[DefaultImage],
    version: Option<(Version, Span)>,
    fallback_at: Span,
) -> Text {
    if let Some((version, version_at)) = version
        && let Some(image) = defaults.iter().find(|image| version.at_least(image.since))
    {
        return Text::new(image.name, version_at);
    }
    Text::unknown(fallback_at)
}

/// Returns a Maven or Gradle property of a module, with the properties in its value filled in.
fn build_property(module: &Module, name: &str) -> Option<Text> {
    let jvm = module.jvm.as_ref()?;
    Some(jvm.interpolate(jvm.properties.get(name)?))
}
