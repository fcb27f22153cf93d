//! Writes a deployer's settings into a kustomization, as Argo CD and Flux do before they build it.

use crate::syntax::yaml::Node;

/// The lists in which an item replaces the one of the same `name`. Other lists are appended to.
const KEYED_BY_NAME: [&str; 2] = ["images", "replicas"];

/// The fields of a kustomization once `edit` has been written into them.
pub(super) fn apply(fields: &Node, edit: &Node) -> Node {
    let mut edited = fields.clone();

    for entry in edit.entries() {
        let value = &entry.value;
        if value.is_null() || value.is("") {
            continue;
        }

        let field = edited.slot(&entry.key, entry.key.span);
        if value.is_list() {
            let items = field.items_mut();
            if KEYED_BY_NAME.contains(&entry.key.as_str()) {
                value
                    .items()
                    .iter()
                    .for_each(|item| set_by_name(items, item));
            } else {
                items.extend_from_slice(value.items());
            }
        } else if value.is_map() {
            for pair in value.entries() {
                field.set(pair.clone());
            }
        } else {
            *field = value.clone();
        }
    }
    edited
}

fn set_by_name(items: &mut Vec<Node>, item: &Node) {
    let name = item["name"].str();
    match items.iter_mut().find(|old| old["name"].str() == name) {
        Some(old) => *old = item.clone(),
        None => items.push(item.clone()),
    }
}
