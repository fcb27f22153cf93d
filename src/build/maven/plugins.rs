//! The Maven plugins that matter to us, each with its configuration merged from all its
//! declarations.

use super::pom::Lineage;
use super::properties;
use crate::build::jvm::{
    BOOT_MAVEN_PLUGIN, DOCKER_MAVEN_PLUGIN, DOCKERFILE_MAVEN_PLUGIN, JIB_MAVEN_PLUGIN, Jvm, Plugin,
};
use crate::syntax::xml::children;
use crate::syntax::yaml::{Node, Value};

/// The plugins that say something about the app or its image.
const RELEVANT_PLUGINS: [&str; 4] = [
    BOOT_MAVEN_PLUGIN,
    JIB_MAVEN_PLUGIN,
    DOCKER_MAVEN_PLUGIN,
    DOCKERFILE_MAVEN_PLUGIN,
];

/// Reads the relevant plugins that a build uses, with the properties of `jvm` filled in.
pub(super) fn read(lineage: &Lineage, jvm: &Jvm) -> Vec<Plugin> {
    // An image is often built under a profile that only the pipeline turns on, so all count.
    let builds: Vec<&Node> = lineage
        .active_sections()
        .chain(lineage.profiles())
        .map(|section| &section["build"])
        .collect();

    RELEVANT_PLUGINS
        .iter()
        .filter_map(|name| read_plugin(name, &builds, jvm))
        .collect()
}

/// Merges a plugin's declarations in the `<build>` elements, which are given nearest first.
fn read_plugin(name: &str, builds: &[&Node], jvm: &Jvm) -> Option<Plugin> {
    let mut declarations: Vec<&Node> = builds
        .iter()
        .flat_map(|build| declarations_in(build, name))
        .collect();
    // A plugin that is only under `<pluginManagement>` is configured, but does not run.
    let at = declarations.first()?["artifactId"].span;
    for build in builds {
        declarations.extend(declarations_in(&build["pluginManagement"], name));
    }

    let mut settings = Node::default();
    for declaration in &declarations {
        inherit(&mut settings, &declaration["configuration"], jvm);
        for execution in children(&declaration["executions"]) {
            inherit(&mut settings, &execution["configuration"], jvm);
        }
    }

    let version = declarations
        .iter()
        .find_map(|declaration| properties::filled(jvm, &declaration["version"]));
    Some(Plugin {
        name: name.into(),
        version,
        at,
        settings,
    })
}

/// Yields the `<plugin>` elements of this name in a `<build>` or a `<pluginManagement>`.
fn declarations_in<'a>(section: &'a Node, name: &str) -> impl Iterator<Item = &'a Node> {
    children(&section["plugins"]).filter(move |plugin| plugin["artifactId"].is(name))
}

/// Adds to `settings` what `element` configures and they do not have yet. Mappings are merged key
/// by key, while a text or a list that is already there stays as it is.
fn inherit(settings: &mut Node, element: &Node, jvm: &Jvm) {
    let is_unset = settings.is_null();

    match element.entries() {
        // An element without children holds a text. An empty one leaves the setting open.
        [] if is_unset => {
            *settings = match properties::filled(jvm, element) {
                Some(text) if !text.is_empty() => Node::string(&text),
                _ => Node::default(),
            };
        }
        // XML writes a list by repeating an element.
        [first, second, ..] if is_unset && first.key.value == second.key.value => {
            *settings = list_of_children(element, jvm);
        }
        entries if is_unset || settings.is_map() => {
            for entry in entries {
                inherit(settings.slot(&entry.key, entry.key.span), &entry.value, jvm);
            }
        }
        _ => {}
    }
}

/// Converts repeated elements, such as the `<arg>`s of `<args>`, to a list, with properties filled
/// in.
fn list_of_children(element: &Node, jvm: &Jvm) -> Node {
    let mut items = Vec::new();
    for child in children(element) {
        let mut item = Node::default();
        inherit(&mut item, child, jvm);
        items.push(item);
    }

    Node {
        span: element.span,
        value: Value::List(items.into()),
    }
}
