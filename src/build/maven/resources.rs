//! Which folders Maven packages as resources, and whether it rewrites their files on the way.

use super::pom::Lineage;
use crate::build::jvm::{Jvm, ResourceFolder};
use crate::source::{Text, UNKNOWN};
use crate::syntax::xml::children;
use crate::syntax::yaml::Node;

/// Returns the resource folders that the poms or any of their profiles name.
pub(super) fn folders(lineage: &Lineage) -> Vec<ResourceFolder> {
    let mut folders: Vec<ResourceFolder> = main_resources(lineage).filter_map(folder).collect();

    let of_profiles = profile_resources(lineage).filter_map(folder);
    folders.extend(of_profiles.map(|folder| ResourceFolder {
        is_certain: false,
        ..folder
    }));
    folders
}

/// Whether the build may replace `${name}` in resources before the app sees it.
pub(super) fn fills_placeholders(lineage: &Lineage, jvm: &Jvm) -> bool {
    let has_boot_parent = lineage
        .poms()
        .any(|pom| pom.root["parent"]["artifactId"].is("spring-boot-starter-parent"));

    // Boot's parent turns filtering on, but changes the delimiter to `@` to leave `${}` to Spring.
    if has_boot_parent {
        return restores_dollar_delimiter(lineage, jvm);
    }

    main_resources(lineage)
        .chain(profile_resources(lineage))
        .any(|resource| resource["filtering"].is("true"))
}

/// Yields the `<resource>` elements outside profiles. The nearest list replaces the parents' lists.
fn main_resources<'p>(lineage: &Lineage<'p>) -> impl Iterator<Item = &'p Node> {
    lineage
        .poms()
        .map(|pom| &pom.root["build"]["resources"])
        .find(|list| !list.entries().is_empty())
        .into_iter()
        .flat_map(children)
}

/// Yields the `<resource>` elements of all profiles, active or not.
fn profile_resources<'p>(lineage: &Lineage<'p>) -> impl Iterator<Item = &'p Node> {
    lineage
        .profiles()
        .flat_map(|profile| children(&profile["build"]["resources"]))
}

/// Reads a `<resource>` element.
fn folder(resource: &Node) -> Option<ResourceFolder> {
    let directory = resource["directory"].text()?;
    let relative = directory
        .trim_start_matches("${project.basedir}/")
        .trim_start_matches("${basedir}/");

    // Properties are not filled in, since a profile or the command line may change them.
    let path = match relative.split_once("${") {
        Some((known, _)) => Text::new(format!("{known}{UNKNOWN}"), directory.span),
        None => Text::new(relative, directory.span),
    };
    let goes_to_classpath_root = resource["targetPath"].is_null();

    Some(ResourceFolder {
        is_certain: path.is_known() && goes_to_classpath_root,
        path,
    })
}

/// Whether a property or a plugin's configuration makes `${}` a delimiter again.
fn restores_dollar_delimiter(lineage: &Lineage, jvm: &Jvm) -> bool {
    let delimiter = jvm.properties.get("resource.delimiter");
    if delimiter.is_some_and(|delimiter| delimiter.contains('$')) {
        return true;
    }

    lineage
        .poms()
        .map(|pom| &pom.root["build"])
        .flat_map(|build| [&build["plugins"], &build["pluginManagement"]["plugins"]])
        .flat_map(children)
        .any(|plugin| configures_dollar_delimiter(&plugin["configuration"]))
}

/// Whether a plugin's configuration turns on Maven's default delimiters, or lists one with `$`.
fn configures_dollar_delimiter(configuration: &Node) -> bool {
    configuration["useDefaultDelimiters"].is("true")
        || children(&configuration["delimiters"])
            .filter_map(Node::str)
            .any(|delimiter| delimiter.contains('$'))
}
