//! `transformers`: the configs of built-in ones, each read as the kustomization field that does the same.

use super::select::Selector;
use super::{Build, Kustomization, PIPE_IT};
use crate::context::ProblemKind;
use crate::deploy::Object;
use crate::source::Doubt;
use crate::syntax::yaml::Node;

/// A config's kind, the field, and the config's key that holds the field's value. With no key, it all does.
const FIELDS: [(&str, &str, Option<&str>); 6] = [
    ("PatchTransformer", "patches", None),
    ("PatchJson6902Transformer", "patches", None),
    (
        "PatchStrategicMergeTransformer",
        "patchesStrategicMerge",
        Some("paths"),
    ),
    ("ImageTagTransformer", "images", Some("imageTag")),
    ("ReplicaCountTransformer", "replicas", Some("replica")),
    (
        "ReplacementTransformer",
        "replacements",
        Some("replacements"),
    ),
];

impl Build<'_, '_> {
    pub(super) fn run_transformers(&mut self, own: &Kustomization, objects: &mut Vec<Object>) {
        for entry in own.listed(&["transformers"]) {
            let store = self.tree.context.store;
            let file = store
                .find_in(own.folder, &entry)
                .map(|file| store.whole(file));
            let configs = file
                .or(entry.contains('\n').then(|| entry.clone()))
                .and_then(|text| self.documents(&text));
            if !configs.is_some_and(|all| {
                all.iter()
                    .all(|config| self.run(own, config, objects).is_some())
            }) {
                let message = "this transformer was not applied: it needs the real Kustomize";
                self.tree
                    .context
                    .complain(ProblemKind::Unavailable, entry.span, message, PIPE_IT);
                self.lacks_objects = true;
                self.doubt = Some(Doubt::new("a Kustomize transformer", entry.span));
            }
        }
    }

    fn run(&mut self, own: &Kustomization, config: &Node, objects: &mut Vec<Object>) -> Option<()> {
        let kind = config["kind"]
            .str()
            .filter(|_| config["apiVersion"].is("builtin"))?;
        match kind {
            "LabelTransformer" => {
                return add_by_field_specs(objects, &config["labels"], &config["fieldSpecs"]);
            }
            "AnnotationsTransformer" => {
                return add_by_field_specs(objects, &config["annotations"], &config["fieldSpecs"]);
            }
            _ => {}
        }
        let (_, field, key) = FIELDS.iter().find(|(known, ..)| *known == kind)?;
        let value = key.map_or(config, |key| &config[key]);
        if value.is_null() || !config["jsonOp"].is_null() || !config["patches"].is_null() {
            return None;
        }
        let mut node = Node::default();
        *node.slot(field, value.span).items_mut() = if value.is_list() {
            value.items().to_vec()
        } else {
            vec![value.clone()]
        };
        self.transform(&Kustomization { node, ..*own }, objects);
        Some(())
    }
}

/// Sets `pairs` in each mapping that a spec names. Gives `None` for a path through a list.
pub(super) fn add_by_field_specs(objects: &mut [Object], pairs: &Node, specs: &Node) -> Option<()> {
    for spec in specs.items() {
        let (selector, creates) = (Selector::new(spec), spec["create"].boolean() == Some(true));
        let path = spec["path"]
            .text()
            .filter(|path| !path.contains(['[', '\\']))?;
        for object in objects.iter_mut().filter(|object| selector.matches(object)) {
            let target = path.split('/').try_fold(&mut object.node, |node, key| {
                match creates && !node.is_list() {
                    true => Some(node.slot(key, pairs.span)),
                    false => node.get_mut(key),
                }
            });
            if let Some(target) = target {
                pairs
                    .entries()
                    .iter()
                    .for_each(|pair| target.set(pair.clone()));
            }
        }
    }
    Some(())
}
