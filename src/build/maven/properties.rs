//! The properties that a pom's `${name}` placeholders can refer to.

use compact_str::CompactString;
use rustc_hash::FxHashMap;

use super::pom::Lineage;
use crate::build::jvm::Jvm;
use crate::source::{Span, Text};
use crate::syntax::yaml::Node;

type Properties = FxHashMap<CompactString, Text>;

/// Collects the properties of a build that turns on no profile. The first definition wins.
pub(super) fn effective(lineage: &Lineage) -> Properties {
    let mut properties = built_in(lineage);

    let written = lineage
        .active_sections()
        .flat_map(|section| section["properties"].entries());
    for entry in written {
        if let Some(value) = entry.value.text() {
            properties.entry(entry.key.value.clone()).or_insert(value);
        }
    }

    properties
}

/// Returns the properties that Maven derives from the pom itself.
fn built_in(lineage: &Lineage) -> Properties {
    let project = &lineage.pom.root;
    let parent = &project["parent"];
    let file_start = Span::new(lineage.pom.file, 0..0);

    let artifact = project["artifactId"].text();
    let name = project["name"].text().or_else(|| artifact.clone());
    let group = project["groupId"]
        .text()
        .or_else(|| parent["groupId"].text());
    let version = project["version"]
        .text()
        .or_else(|| parent["version"].text());
    let final_name = project["build"]["finalName"].text();
    let folder = Text::new(lineage.pom.folder, file_start);
    let top_folder = Text::new(lineage.topmost().folder, file_start);

    [
        ("project.artifactId", artifact),
        ("project.name", name),
        ("project.groupId", group),
        ("project.version", version),
        ("project.parent.version", parent["version"].text()),
        ("project.basedir", Some(folder)),
        ("project.build.finalName", final_name),
        ("maven.multiModuleProjectDirectory", Some(top_folder)),
    ]
    .into_iter()
    .filter_map(|(name, value)| Some((name.into(), value?)))
    .collect()
}

/// Names the properties to which an optional profile gives another value than the `effective` one.
pub(super) fn contested(lineage: &Lineage, effective: &Properties) -> Vec<CompactString> {
    lineage
        .optional_profiles()
        .flat_map(|profile| profile["properties"].entries())
        .filter(|entry| effective.get(entry.key.as_str()).map(Text::as_str) != entry.value.str())
        .map(|entry| entry.key.value.clone())
        .collect()
}

/// Returns the text of an element, with the properties of `jvm` filled in.
pub(super) fn filled(jvm: &Jvm, element: &Node) -> Option<Text> {
    element.text().map(|text| jvm.interpolate(&text))
}
