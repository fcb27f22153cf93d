//! Applies strategic merge patches.

use std::sync::Arc;

use crate::syntax::yaml::{Entry, Node, Value};

/// The key by which a patch says how a mapping or a list is to be merged.
const DIRECTIVE: &str = "$patch";

/// What Kustomize knows about the kind of the object that is patched.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Schema {
    /// It is a kind of Kubernetes itself, some of whose lists merge item by item.
    BuiltIn,
    /// It is a custom resource, all of whose lists are replaced whole.
    Unknown,
}

impl Schema {
    pub(super) fn of_group(api_group: &str) -> Self {
        // The group of a custom resource has to be a domain name.
        if !api_group.contains('.') || api_group.ends_with(".k8s.io") {
            Self::BuiltIn
        } else {
            Self::Unknown
        }
    }

    /// Returns the keys that may identify an item of a list, or `None` if it is replaced whole.
    /// They are from the `patchMergeKey` tags of k8s.io/api.
    fn merge_keys(self, list: &str) -> Option<&'static [&'static str]> {
        if self == Self::Unknown {
            return None;
        }

        match list {
            "containers" | "initContainers" | "ephemeralContainers" => Some(&["name"]),
            "env" | "volumes" | "imagePullSecrets" => Some(&["name"]),
            "volumeMounts" => Some(&["mountPath"]),
            "volumeDevices" => Some(&["devicePath"]),
            "hostAliases" => Some(&["ip"]),
            "topologySpreadConstraints" => Some(&["topologyKey"]),
            // The first is that of a container's ports, and the second that of a Service's.
            "ports" => Some(&["containerPort", "port"]),
            _ => None,
        }
    }
}

/// Whether a patch, or a part of one, removes what it applies to.
pub(super) fn deletes(patch: &Node) -> bool {
    patch.is_null() || patch[DIRECTIVE].is("delete")
}

/// Merges a patch into a node. Each value that comes from the patch keeps its place there.
pub(super) fn merge(target: &mut Node, patch: &Node, schema: Schema) {
    if !patch.is_map() {
        *target = patch.clone();
        return;
    }

    // The patch is merged into an empty mapping, since a copy of it would keep its directives.
    if patch[DIRECTIVE].is("replace") || !target.is_map() {
        target.span = patch.span;
        target.value = Value::Map(Arc::default());
    }

    for entry in patch.entries() {
        let is_directive = entry.key.starts_with('$');
        if !is_directive {
            merge_entry(target, entry, schema);
        }
    }
}

fn merge_entry(target: &mut Node, entry: &Entry, schema: Schema) {
    let Entry { key, value } = entry;
    if deletes(value) {
        target.remove(key);
    } else if value.is_map() {
        merge(target.slot(key, key.span), value, schema);
    } else if value.is_list()
        && let Some(merge_keys) = schema.merge_keys(key)
    {
        merge_list(target.slot(key, key.span), value, merge_keys);
    } else {
        target.set(entry.clone());
    }
}

/// Merges a list item by item. The patch's items come first, then those that it does not mention.
fn merge_list(target: &mut Node, patch: &Node, merge_keys: &[&str]) {
    let merged = target.items_mut();
    let mut unmentioned = std::mem::take(merged);

    // `$patch: replace` and `$patch: delete` both drop the items that the list had.
    let mut directives = patch.items().iter().filter(|item| is_list_directive(item));
    if directives.any(|item| !item[DIRECTIVE].is("merge")) {
        unmentioned.clear();
    }

    for item_patch in patch.items() {
        if is_list_directive(item_patch) {
            continue;
        }

        let wanted = identity(item_patch, merge_keys);
        let position = unmentioned
            .iter()
            .position(|item| identity(item, merge_keys) == wanted);
        let item = match position {
            Some(position) => unmentioned.remove(position),
            None => Node::default(),
        };
        if !deletes(item_patch) {
            merged.push(merge_item(item, item_patch, merge_keys));
        }
    }
    merged.append(&mut unmentioned);
}

fn merge_item(mut item: Node, patch: &Node, merge_keys: &[&str]) -> Node {
    // An item is located by its name, which has to stay in the base that defines the item.
    let name = merge_keys.iter().find_map(|key| item.entry(key).cloned());
    merge(&mut item, patch, Schema::BuiltIn);
    if let Some(name) = name {
        item.set(name);
    }
    item
}

/// Whether an item is only `$patch: ...`, and so speaks of the whole list.
fn is_list_directive(item: &Node) -> bool {
    item.entries().len() == 1 && !item[DIRECTIVE].is_null()
}

/// The value by which an item of a list is matched with its patch, such as a container's name.
fn identity<'n>(item: &'n Node, merge_keys: &[&str]) -> Option<&'n str> {
    merge_keys.iter().find_map(|key| item[key].str())
}
