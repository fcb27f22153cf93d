//! Strategic merge patches.

use crate::syntax::yaml::Node;

/// Lists of built-in kinds that merge item by item, and the keys that may identify an item.
/// From the `patchMergeKey` tags of k8s.io/api. Every other list is replaced whole.
const MERGE_KEYS: [(&str, &[&str]); 11] = [
    ("containers", &["name"]),
    ("initContainers", &["name"]),
    ("ephemeralContainers", &["name"]),
    ("env", &["name"]),
    ("volumes", &["name"]),
    ("imagePullSecrets", &["name"]),
    ("volumeMounts", &["mountPath"]),
    ("volumeDevices", &["devicePath"]),
    ("hostAliases", &["ip"]),
    ("topologySpreadConstraints", &["topologyKey"]),
    ("ports", &["containerPort", "port"]),
];

const DIRECTIVE: &str = "$patch";

pub fn deletes(patch: &Node) -> bool {
    patch.is_null() || patch[DIRECTIVE].is("delete")
}

/// Kustomize has no schema for custom kinds, so it replaces all their lists.
pub fn merge(target: &mut Node, patch: &Node, built_in: bool) {
    if !patch.is_map() {
        *target = patch.clone();
        return;
    }
    if patch[DIRECTIVE].is("replace") || !target.is_map() {
        *target = Node {
            span: patch.span,
            ..Node::default()
        };
        target.entries_mut();
    }
    for entry in patch
        .entries()
        .iter()
        .filter(|entry| !entry.key.starts_with('$'))
    {
        if deletes(&entry.value) {
            target.remove(&entry.key);
            continue;
        }
        let keys = MERGE_KEYS
            .iter()
            .find(|(list, _)| built_in && *list == entry.key.as_str());
        match keys {
            Some((_, keys)) if entry.value.is_list() => {
                merge_items(target.slot(&entry.key, entry.key.span), &entry.value, keys)
            }
            _ if entry.value.is_map() => merge(
                target.slot(&entry.key, entry.key.span),
                &entry.value,
                built_in,
            ),
            _ => target.set(entry.clone()),
        }
    }
}

/// The patch's items come first, then those that it does not mention.
fn merge_items(target: &mut Node, patch: &Node, keys: &[&str]) {
    let identity = |item: &Node| {
        keys.iter()
            .find_map(|key| item[key].text())
            .map(|text| text.value)
    };
    let is_directive = |item: &&Node| item.entries().len() == 1 && !item[DIRECTIVE].is_null();
    let mut old = std::mem::take(target.items_mut());
    if patch
        .items()
        .iter()
        .filter(is_directive)
        .any(|item| !item[DIRECTIVE].is("merge"))
    {
        old.clear();
    }
    for item in patch.items().iter().filter(|item| !is_directive(item)) {
        let position = old.iter().position(|own| identity(own) == identity(item));
        let mut merged = position.map_or_else(Node::default, |index| old.remove(index));
        if !deletes(item) {
            // The item keeps its place in the base, where it is defined.
            let name = keys.iter().find_map(|key| merged.entry(key).cloned());
            merge(&mut merged, item, true);
            name.into_iter().for_each(|name| merged.set(name));
            target.items_mut().push(merged);
        }
    }
    target.items_mut().append(&mut old);
}
