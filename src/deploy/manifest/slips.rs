//! Finds the slips in an object's `apiVersion` and `kind` with which no API server would take it.
//!
//! Many tools have YAML with a `kind` or an `apiVersion` of their own. So a slip is reported only in
//! a document that has the kind or the shape of an object that matters.

use crate::deploy::kinds::relevant_kind;
use crate::deploy::{Object, custom};
use crate::source::Span;
use crate::syntax::SyntaxError;
use crate::syntax::yaml::{Node, Parsed, template};

/// Where controllers list their containers. A bare pod spec is left out, because CI servers and
/// schedulers take one as a template, with no `apiVersion` or `kind`.
const CONTAINER_PATHS: [&str; 2] = [
    "spec.template.spec.containers",
    "spec.jobTemplate.spec.template.spec.containers",
];

/// Rejects a document that is two objects with no `---` between them. The keys of the second
/// overwrite those of the first, which is thus never applied.
pub(super) fn check_separator(parsed: &Parsed) -> Result<(), SyntaxError> {
    let repeated_key = |key: &str| {
        let at = parsed.root.key_span(key)?;
        let mut duplicates = parsed.duplicate_keys.iter();
        duplicates.any(|again| again.span == at).then_some(at)
    };

    // One repeated key alone is more likely a line that was written twice.
    match (repeated_key("kind"), repeated_key("metadata")) {
        (Some(kind), Some(_)) => {
            let message = "a second object starts here, with no `---` before it";
            Err(SyntaxError::new(kind, message))
        }
        _ => Ok(()),
    }
}

/// Rejects an object of a kind that we know, if `apiVersion` or the kind is in the wrong case.
pub(super) fn check_spelling(node: &Node, kind: &str) -> Result<(), SyntaxError> {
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

/// Rejects a node that lacks this key, if it is otherwise plainly a workload, a list of them, a
/// Service or a ConfigMap.
pub(super) fn check_missing(node: &Node, key: &str) -> Result<(), SyntaxError> {
    // A list of workloads has no name, so it is told by its items.
    if node["apiVersion"].is("v1") && custom::holds_pod_template(&node["items"]) {
        return Err(missing_key(node, key, node["apiVersion"].span));
    }

    let name = &node["metadata"]["name"];
    let has_image = containers(node).any(|container| !container["image"].is_null());
    let is_config_map = node["kind"].is("ConfigMap") && node["data"].is_map();
    if name.str().is_none() || !(has_image || is_like_a_service(node) || is_config_map) {
        return Ok(());
    }

    Err(missing_key(node, key, name.span))
}

/// Rejects a list that holds a workload somewhere else than in a sequence under `items`.
pub(super) fn check_items(list: &Node) -> Result<(), SyntaxError> {
    if list["items"].is_list() || !custom::holds_pod_template(list) {
        return Ok(());
    }
    match list.key_span("items") {
        Some(key) => Err(SyntaxError::new(key, "`items` must be a list")),
        None => Err(missing_key(list, "items", list["kind"].span)),
    }
}

/// The complaint that a key is missing. It points at a misspelling of it, or else at `fallback`.
fn missing_key(node: &Node, key: &str, fallback: Span) -> SyntaxError {
    let mut written_keys = node.entries().iter().map(|entry| &entry.key);
    match written_keys.find(|written| is_typo_of(written, key)) {
        Some(typo) => SyntaxError::new(typo.span, format!("the key is spelt `{key}`")),
        None => SyntaxError::new(fallback, format!("it has no `{key}`")),
    }
}

/// Rejects a workload or Service whose kind does not exist in its built-in API group, such as a
/// `v1` Deployment or a `Servcie`.
pub(super) fn check_group(object: &Object) -> Result<(), SyntaxError> {
    let node = &object.node;
    let kind = object.kind();
    if node["apiVersion"].is("v1") && is_like_a_service(node) && is_typo_of(kind, "Service") {
        let message = "the kind is spelt `Service`";
        return Err(SyntaxError::new(node["kind"].span, message));
    }

    let has_pods = CONTAINER_PATHS.iter().any(|path| node.at(path).is_list());
    // The group of a custom kind always has a dot. Kubernetes keeps `k8s.io` for itself, and has
    // none of its workloads there.
    let is_reserved = object.group().ends_with(".k8s.io") && relevant_kind(kind).is_some();
    let may_be_custom =
        (object.group().contains('.') && !is_reserved) || template::has_placeholder(kind);

    if has_pods && !may_be_custom && object.workload_kind().is_none() {
        let message = format!("no API server has a {kind} in this `apiVersion`");
        return Err(SyntaxError::new(node["apiVersion"].span, message));
    }
    Ok(())
}

fn containers(node: &Node) -> impl Iterator<Item = &Node> {
    CONTAINER_PATHS
        .iter()
        .flat_map(|path| node.at(path).items())
}

fn is_like_a_service(node: &Node) -> bool {
    node["spec"]["ports"].is_list() && node["spec"]["selector"].is_map()
}

fn is_typo_of(written: &str, meant: &str) -> bool {
    const MOST_EDITS: usize = 2;

    written != meant
        && written.len().abs_diff(meant.len()) <= MOST_EDITS
        && strsim::osa_distance(&written.to_lowercase(), &meant.to_lowercase()) <= MOST_EDITS
}
