//! Applies the `transformers` field, as far as it lists configs of Kustomize's built-in ones.
//!
//! Most of those do the same as a field of a kustomization, and are read as that field.

use super::transform::{Outcome, add_by_field_specs};
use super::{Build, Kustomization, PIPE_IT};
use crate::context::ProblemKind;
use crate::deploy::Object;
use crate::source::{Doubt, Text};
use crate::syntax::yaml::Node;

impl Build<'_, '_> {
    /// Applies each of a kustomization's transformers, and reports those that cannot be applied.
    pub(super) fn run_transformers(
        &mut self,
        kustomization: &Kustomization,
        objects: &mut Vec<Object>,
    ) {
        for entry in kustomization.node["transformers"].texts() {
            if self.run_entry(kustomization, &entry, objects) == Outcome::Applied {
                continue;
            }

            let message = "this transformer was not applied: it needs the real Kustomize";
            let context = self.context;
            context.complain(ProblemKind::Unavailable, entry.span, message, PIPE_IT);

            // A plugin may add objects as well as change them.
            self.lacks_objects = true;
            self.doubt = Some(Doubt::new("a Kustomize transformer", entry.span));
        }
    }

    /// Applies the configs that one item of `transformers` holds or names, up to the first that
    /// is not supported.
    fn run_entry(
        &mut self,
        kustomization: &Kustomization,
        entry: &Text,
        objects: &mut Vec<Object>,
    ) -> Outcome {
        let store = self.context.store;
        let configs = match store.find_in(kustomization.folder, entry) {
            Some(file) => self.parse_documents(&store.whole(file)),
            None if entry.contains('\n') => self.parse_documents(entry),
            // It is a folder, a remote address or a missing file.
            None => None,
        };
        let Some(configs) = configs else {
            return Outcome::Unsupported;
        };

        for config in &configs {
            if self.run_config(kustomization, config, objects) == Outcome::Unsupported {
                return Outcome::Unsupported;
            }
        }
        Outcome::Applied
    }

    fn run_config(
        &mut self,
        kustomization: &Kustomization,
        config: &Node,
        objects: &mut Vec<Object>,
    ) -> Outcome {
        if !config["apiVersion"].is("builtin") {
            return Outcome::Unsupported;
        }

        let field_specs = &config["fieldSpecs"];
        if config["kind"].is("LabelTransformer") {
            return add_by_field_specs(objects, &config["labels"], field_specs);
        }
        if config["kind"].is("AnnotationsTransformer") {
            return add_by_field_specs(objects, &config["annotations"], field_specs);
        }

        let Some(node) = as_kustomization_field(config) else {
            return Outcome::Unsupported;
        };
        let equivalent = Kustomization {
            node,
            ..*kustomization
        };
        self.transform(&equivalent, objects);
        Outcome::Applied
    }
}

/// Returns a kustomization with the one field that does the same as a transformer's config.
fn as_kustomization_field(config: &Node) -> Option<Node> {
    // These two hold patches in a form that no field has.
    if !config["jsonOp"].is_null() || !config["patches"].is_null() {
        return None;
    }

    let (field, value) = match config["kind"].str()? {
        "PatchTransformer" | "PatchJson6902Transformer" => ("patches", config),
        "PatchStrategicMergeTransformer" => ("patchesStrategicMerge", &config["paths"]),
        "ImageTagTransformer" => ("images", &config["imageTag"]),
        "ReplicaCountTransformer" => ("replicas", &config["replica"]),
        "ReplacementTransformer" => ("replacements", &config["replacements"]),
        _ => return None,
    };
    if value.is_null() {
        return None;
    }

    // Each of the fields is a list, while some configs hold a single item.
    let mut fields = Node::default();
    let items = fields.slot(field, value.span).items_mut();
    if value.is_list() {
        items.extend_from_slice(value.items());
    } else {
        items.push(value.clone());
    }
    Some(fields)
}
