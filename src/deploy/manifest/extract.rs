//! Turns a parsed document into objects: it opens lists, and rejects what no API server would take.

use crate::context::Context;
use crate::deploy::Object;
use crate::deploy::kinds::relevant_kind;
use crate::syntax::SyntaxError;
use crate::syntax::yaml::Node;

/// The objects in a document. Those with a slip in their `apiVersion` or `kind` are reported.
pub(super) fn objects(context: &Context, document: Node) -> Vec<Object> {
    let mut found = Vec::new();
    if let Err(error) = collect(context, document, &mut found) {
        context.malformed("this manifest", &error);
    }
    found
}

/// Adds the object that a node is, or the objects that it lists.
fn collect(context: &Context, node: Node, found: &mut Vec<Object>) -> Result<(), SyntaxError> {
    let Some(kind) = node["kind"].str() else {
        // A bare array of objects has no kind. Anything else has no items.
        collect_items(context, &node, found);
        return Ok(());
    };

    check_spelling(&node, kind)?;
    if node["apiVersion"].is_null() {
        return Ok(());
    }

    if kind.ends_with("List") {
        collect_items(context, &node["items"], found);
    } else if kind == "Template" && node["objects"].is_list() {
        // An OpenShift template is a list by another name.
        collect_items(context, &node["objects"], found);
    } else {
        let mut object = Object::new(node);
        check_group(&object)?;
        if object.kind() == "Secret" {
            forget_values(&mut object);
        }
        found.push(object);
    }
    Ok(())
}

fn collect_items(context: &Context, list: &Node, found: &mut Vec<Object>) {
    for item in list.items() {
        found.extend(objects(context, item.clone()));
    }
}

/// Rejects an object of a kind that we know, if `apiVersion` or the kind is in the wrong case.
fn check_spelling(node: &Node, kind: &str) -> Result<(), SyntaxError> {
    let proper_kind = match relevant_kind(kind) {
        Some(proper_kind) if !kind.ends_with("List") => proper_kind,
        _ => return Ok(()),
    };

    if let Some(key) = node.key_span("apiversion") {
        return Err(SyntaxError::new(key, "the key is spelt `apiVersion`"));
    }
    // With no `apiVersion` at all, `kind: service` is some other tool's setting.
    if kind != proper_kind && !node["apiVersion"].is_null() {
        let message = format!("the kind is spelt `{proper_kind}`");
        return Err(SyntaxError::new(node["kind"].span, message));
    }
    Ok(())
}

/// Rejects an object that has pods but is in the wrong built-in group, such as a `v1` Deployment.
fn check_group(object: &Object) -> Result<(), SyntaxError> {
    let has_pods = object.spec().at("template.spec.containers").is_list();
    // The group of a custom kind always has a dot.
    let may_be_custom = object.group().contains('.');

    if has_pods && !may_be_custom && object.workload_kind().is_none() {
        let message = format!("no API server has a {} in this `apiVersion`", object.kind());
        return Err(SyntaxError::new(object.node["apiVersion"].span, message));
    }
    Ok(())
}

/// Keeps the names of a Secret's keys, and drops their values and places, so that no report can
/// ever show them.
pub(in crate::deploy) fn forget_values(secret: &mut Object) {
    let at = secret.at;
    let data = secret.node.remove("data").unwrap_or_default();
    let string_data = secret.node.remove("stringData").unwrap_or_default();

    for entry in data.entries().iter().chain(string_data.entries()) {
        secret.node.slot("data", at).slot(&entry.key, at);
    }
}
