//! Translates the `kustomize` block of a source into the fields of a kustomization, as Argo CD does
//! with `kustomize edit` before it builds.

use super::application::{Application, mark_unknown};
use super::tree::{self, empty_map, is_zero, put, string, unquoted};
use crate::deploy::deployment::Inline;
use crate::deploy::inventory::{Inventory, Located};
use crate::source::{Text, paths};
use crate::syntax::yaml::Node;

/// The fields that an Application and a kustomization spell alike.
const SAME_FIELDS: [&str; 6] = [
    "namespace",
    "namePrefix",
    "nameSuffix",
    "commonAnnotations",
    "patches",
    "components",
];

/// The fields that a source writes into its kustomization, if there are any.
pub(super) fn edit(
    inventory: &Inventory,
    application: &Application,
    source: &Node,
    place: &Located,
) -> Option<Inline> {
    let block = &source["kustomize"];
    let mut edit = empty_map(block.span);

    for entry in block.entries() {
        if SAME_FIELDS.contains(&entry.key.as_str()) && !is_zero(&entry.value) {
            edit.set(entry.clone());
        }
    }
    if block["ignoreMissingComponents"].boolean() == Some(true) {
        drop_missing_components(inventory, place, &mut edit);
    }

    for written in block["images"].texts() {
        let expanded = application.expand_variables(source, &written);
        let image = image(&Text::new(expanded, written.span));
        edit.slot("images", written.span).items_mut().push(image);
    }
    for written in block["replicas"].items() {
        let replicas = edit.slot("replicas", written.span);
        replicas.items_mut().push(replica_count(written));
    }
    add_labels(application, source, &mut edit);

    if edit.entries().is_empty() {
        return None;
    }
    mark_unknown(&mut edit);
    Some(Inline(edit))
}

fn drop_missing_components(inventory: &Inventory, place: &Located, edit: &mut Node) {
    let Some(components) = edit.get_mut("components") else {
        return;
    };
    components.items_mut().retain(|component| {
        let folder = paths::join(&place.folder, component.str().unwrap_or(""));
        inventory.kustomizations.file_in(&folder).is_some()
    });
}

/// An item of a kustomization's `images`, from `[OLD=]NAME[:TAG][@DIGEST]`.
fn image(written: &Text) -> Node {
    let (old_name, new) = match written.split_once('=') {
        Some((old_name, new)) => (Some(old_name), new),
        None => (None, written.as_str()),
    };
    let (tagged, digest) = new.split_once('@').unwrap_or((new, ""));
    let (name, tag) = match tagged.rsplit_once(':') {
        // A colon before a slash starts the port of the registry.
        Some((name, tag)) if !tag.contains('/') => (name, tag),
        _ => (tagged, ""),
    };

    let mut image = empty_map(written.span);
    for (key, value) in [
        ("name", old_name.unwrap_or(name)),
        ("newName", if old_name.is_some() { name } else { "" }),
        ("newTag", tag),
        ("digest", digest),
    ] {
        // A star keeps what the image has.
        if !matches!(value, "" | "*") {
            put(&mut image, key, string(value, written.span));
        }
    }
    image
}

/// An item of a kustomization's `replicas`. An Application may write the count as a string.
fn replica_count(written: &Node) -> Node {
    let mut item = written.clone();
    if let Some(count) = written["count"].text() {
        put(&mut item, "count", unquoted(&count, count.span));
    }
    item
}

/// Translates `commonLabels`. With `labelWithoutSelector` they become an item of `labels`, which
/// leaves selectors alone.
fn add_labels(application: &Application, source: &Node, edit: &mut Node) {
    let block = &source["kustomize"];
    let mut pairs = block["commonLabels"].clone();
    if pairs.entries().is_empty() {
        return;
    }
    tree::rewrite_scalars(&mut pairs, &|value| {
        Some(application.expand_variables(source, value))
    });

    if block["labelWithoutSelector"].boolean() != Some(true) {
        put(edit, "commonLabels", pairs);
        return;
    }

    let at = pairs.span;
    let mut labels = empty_map(at);
    put(&mut labels, "pairs", pairs);
    if let Some(include) = block.entry("labelIncludeTemplates") {
        put(&mut labels, "includeTemplates", include.value.clone());
    }
    edit.slot("labels", at).items_mut().push(labels);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Span;

    fn fields(written: &str) -> String {
        let image = image(&Text::new(written, Span::NOWHERE));
        let entries = image.entries().iter();
        let pairs = entries.map(|entry| format!("{}={}", entry.key, entry.value.str().unwrap()));
        pairs.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn an_image_override_has_up_to_four_parts() {
        assert_eq!(fields("host:5000/app:2"), "name=host:5000/app newTag=2");
        assert_eq!(
            fields("app=host:5000/app"),
            "name=app newName=host:5000/app"
        );
        assert_eq!(
            fields("app=*:2@sha256:f"),
            "name=app newTag=2 digest=sha256:f"
        );
    }
}
