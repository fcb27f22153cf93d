//! Finding each patch and its targets.

use super::select::Selector;
use super::{Build, Kustomization, json_patch, merge};
use crate::deploy::{Object, manifest};
use crate::source::{Doubt, Text};
use crate::syntax::yaml::{self, Node};

impl Build<'_, '_> {
    /// Applies the entries of `patches`, `patchesJson6902` or `patchesStrategicMerge`.
    pub(super) fn patch(&mut self, own: &Kustomization, key: &str, objects: &mut Vec<Object>) {
        for entry in own.node[key].items() {
            let (inline, path) = match entry.text() {
                Some(text) if text.contains('\n') => (Some(text), None),
                Some(path) => (None, Some(path)),
                None => (entry["patch"].text(), entry["path"].text()),
            };
            let documents = inline
                .or_else(|| self.read(own, path.as_ref()?))
                .and_then(|text| self.documents(&text));
            match documents {
                Some(documents) => documents
                    .iter()
                    .for_each(|patch| self.apply(patch, entry, objects)),
                None => {
                    self.doubt = Some(Doubt::new(
                        "a patch that cannot be read",
                        path.map_or(entry.span, |path| path.span),
                    ))
                }
            }
        }
    }

    pub(super) fn documents(&self, text: &Text) -> Option<Vec<Node>> {
        let context = self.tree.context;
        let locator = context.store.locator(text);
        let all: Result<Vec<_>, _> = yaml::parse_templates(text, &locator).collect();
        let all = all
            .map_err(|error| context.malformed("this patch", &error))
            .ok()?;
        Some(
            all.into_iter()
                .map(|parsed| parsed.root)
                .filter(|root| !root.is_null())
                .collect(),
        )
    }

    fn apply(&mut self, patch: &Node, entry: &Node, objects: &mut Vec<Object>) {
        let (selector, wanted) = (Selector::new(&entry["target"]), Object::new(patch.clone()));
        let is_target = |object: &Object| match entry["target"].is_null() {
            false => selector.matches(object),
            true => {
                object.kind() == wanted.kind()
                    && object.names().any(|name| name == wanted.name())
                    && wanted
                        .namespace()
                        .is_none_or(|namespace| object.namespaces().any(|own| own == namespace))
            }
        };
        let mut matched = false;
        objects.retain_mut(|object| {
            if !is_target(object) {
                return true;
            }
            matched = true;
            object.shaped_by.push(patch.span.file);
            let name = object.name().into();
            if !patch.is_list() {
                merge_into(
                    object,
                    patch,
                    entry["options"]["allowNameChange"].boolean() == Some(true),
                );
            } else if let Err(error) = json_patch::apply(&mut object.node, patch) {
                let is_whole =
                    object.doubt.is_none() && object.kind() != manifest::CUSTOM_DEFINITION;
                if is_whole && self.doubt.is_none() {
                    self.fail(error.at, &error.message);
                }
                object.doubt = Some(Doubt::new("a patch that does not apply", error.at));
            }
            if object.name() != name {
                object.former_names.push(name);
            }
            if object.kind() == "Secret" {
                manifest::forget_values(object);
            }
            !merge::deletes(patch)
        });
        // A `target` that selects nothing is no error to Kustomize.
        if !matched && entry["target"].is_null() && !self.lacks_objects {
            self.fail(
                wanted.at,
                &format!(
                    "this patch is for {} `{}`, which is not among its resources",
                    wanted.kind(),
                    wanted.name()
                ),
            );
        }
    }
}

/// A patch names its target, but does not rename or move it.
fn merge_into(object: &mut Object, patch: &Node, may_rename: bool) {
    let mut patch = patch.clone();
    patch.remove("apiVersion");
    patch.remove("kind");
    if let Some(metadata) = patch.get_mut("metadata") {
        metadata.remove("namespace");
        if !may_rename {
            metadata.remove("name");
        }
    }
    let built_in = !object.group().contains('.') || object.group().ends_with(".k8s.io");
    let identity = ["apiVersion", "kind", "metadata"].map(|key| object.node.entry(key).cloned());
    merge::merge(&mut object.node, &patch, built_in);
    if object.kind().is_empty() {
        identity
            .into_iter()
            .flatten()
            .for_each(|entry| object.node.set(entry));
    }
}
