//! Does to rendered objects what their deployer does to them, whatever has rendered them.

use super::Object;
use super::deployers::flux;
use super::deployment::{Deployment, Inline, PostRender};
use super::kinds::relevant_kind;
use super::kustomize::{Build, Inflated, Tree};
use crate::context::Context;
use crate::source::Text;
use crate::syntax::yaml::Node;

/// Applies a deployment's `after`, `namespace` and `doubt` to the objects of its source.
pub(super) fn apply(
    context: &Context,
    tree: &Tree,
    deployment: &Deployment,
    objects: &mut Vec<Object>,
) {
    for step in &deployment.after {
        match step {
            PostRender::Kustomize(Inline(fields)) => {
                // A post-renderer has no `helmCharts` to inflate.
                let no_charts = Inflated::default();
                let build = Build::new(context, tree, &no_charts);
                *objects = build.over(std::mem::take(objects), fields).objects;
            }
            PostRender::Substitute(variables, unseen) => {
                flux::substitute(context.store, objects, variables, unseen.as_ref());
            }
        }
    }

    for object in objects {
        if let Some(namespace) = &deployment.namespace {
            default_namespace(object, namespace);
        }
        if object.doubt.is_none() {
            object.doubt.clone_from(&deployment.doubt);
        }
    }
}

/// Puts an object that names no namespace into this one.
fn default_namespace(object: &mut Object, namespace: &str) {
    let has_namespace = object.namespace().is_some_and(|stated| !stated.is_empty());
    // Of the other kinds it is not known which ones have a namespace, and nothing asks.
    let is_namespaced = relevant_kind(object.kind()).is_some() && object.kind() != "Namespace";
    if has_namespace || !is_namespaced || namespace.is_empty() {
        return;
    }

    let at = object.at;
    let metadata = object.node.slot("metadata", at);
    *metadata.slot("namespace", at) = Node::string(&Text::new(namespace, at));
}
