//! Objects from one file or stream. YAML that is not a manifest is none of our business.

use std::ops::Range;

use rayon::prelude::*;

use super::kinds::relevant_kind;
use super::{Object, overrides};
use crate::context::{Context, ProblemKind};
use crate::source::{Doubt, FileId, Locator, Span};
use crate::syntax::yaml::{self, Node, template};
use crate::syntax::{SyntaxError, contains, range_of};

/// Read without its `spec`.
pub const CUSTOM_DEFINITION: &str = "CustomResourceDefinition";

#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    /// Any file: only the kinds that matter are parsed, and `{{ }}` may be unfilled.
    Loose,
    /// A chart's output, in which `{{ }}` is text.
    Rendered,
    /// A file that a kustomization names. Every kind counts, since a patch may be for it.
    Whole,
}

pub fn objects(context: &Context, file: FileId, reading: Reading) -> Vec<Object> {
    let mentions_api = |text: &str| contains(text, "apiVersion") || contains(text, "apiversion");
    let is_other = |text: &str| {
        !(mentions_api(text) || (text.contains('\0') && mentions_api(&text.replace('\0', ""))))
    };
    if reading != Reading::Whole && context.store.read(file).is_ok_and(is_other) {
        return Vec::new();
    }
    let Some(text) = context.read(file) else {
        return Vec::new();
    };
    let documents = yaml::documents(text).into_par_iter().with_min_len(64);
    documents
        .flat_map_iter(|range| document(context, file, text, range, reading))
        .collect()
}

fn document(
    context: &Context,
    file: FileId,
    text: &str,
    range: Range<usize>,
    reading: Reading,
) -> Vec<Object> {
    let body = &text[range.clone()];
    let (outermost, inner) = kind_lines(body);
    if let Some(kind) = outermost.filter(|_| reading != Reading::Rendered) {
        overrides::check_deployer(context, file, kind, body);
    }
    let kind = outermost
        .or(inner)
        .filter(|kind| relevant_kind(kind).is_some());
    if kind.is_none() && reading != Reading::Whole {
        return Vec::new();
    }
    let body = if outermost == Some(CUSTOM_DEFINITION) {
        without_schema(body)
    } else {
        body
    };
    let range = range.start..range.start + body.len();
    let masked = (reading != Reading::Rendered)
        .then(|| template::mask_actions(body))
        .flatten();
    let root = match yaml::parse(
        text,
        range.clone(),
        masked.as_ref().map(|masked| masked.text.as_str()),
        &Locator::file(file),
    ) {
        Ok(parsed) => parsed.root,
        // An indented `kind:` in a broken file is as likely some tool's setting as a manifest.
        Err(_)
            if outermost.is_none() && reading == Reading::Loose && !starts_like_an_object(body) =>
        {
            return Vec::new();
        }
        Err(error) => {
            let kind_at = kind.map(|kind| Span::new(file, range_of(kind, text)));
            // No line of a Secret is ever shown.
            let at = kind_at
                .filter(|_| contains(body, "kind: Secret") || contains(body, "\"Secret\""))
                .unwrap_or(error.at);
            if masked.is_some() {
                let message = "this manifest was not checked: it is a template that is not YAML until it is filled in";
                context.complain(
                    ProblemKind::Unavailable,
                    at,
                    message,
                    "render it, and pipe the result into `gracelint - .`",
                );
            } else {
                context.malformed("this manifest", &SyntaxError { at, ..error });
            }
            return Vec::new();
        }
    };
    let mut found = Vec::new();
    unwrap_lists(context, root, &mut found);
    let holes = masked.iter().flat_map(|masked| &masked.holes);
    let holes: Vec<Span> = holes
        .map(|hole| Span::new(file, range.start + hole.start..range.start + hole.end))
        .collect();
    for object in &mut found {
        // An action above the object only decides whether it exists.
        let hole = holes
            .iter()
            .find(|hole| hole.start > object.node.span.start);
        object.doubt = hole.map(|&hole| Doubt::new("a template action", hole));
    }
    found
}

/// Schemas are most of the bytes in a repository that vendors operators, and only the name matters.
fn without_schema(body: &str) -> &str {
    let head = body.split_once("\nspec:").map(|(head, _)| head);
    let has = |head: &str, key: &str| head.lines().any(|line| line.starts_with(key));
    head.filter(|head| {
        ["apiVersion:", "kind:", "metadata:"]
            .iter()
            .all(|key| has(head, key))
    })
    .unwrap_or(body)
}

fn starts_like_an_object(body: &str) -> bool {
    let first = body
        .lines()
        .map(str::trim)
        .find(|line| !matches!(*line, "" | "---" | "{") && !line.starts_with('#'));
    first.is_some_and(|line| {
        ["apiVersion", "kind"]
            .iter()
            .any(|key| line.trim_start_matches(['{', '"', ' ']).starts_with(key))
    })
}

/// The value of an unindented `kind:`, and else of the first one anywhere that matters to us.
fn kind_lines(body: &str) -> (Option<&str>, Option<&str>) {
    let mut inner = None;
    for at in memchr::memmem::find_iter(body.as_bytes(), b"kind") {
        let Some(rest) = body[at + 4..]
            .trim_start_matches(['"', '\'', ' '])
            .strip_prefix(':')
        else {
            continue;
        };
        let rest = rest.trim_start_matches([' ', '\t', '\n', '"', '\'']);
        let kind = &rest[..rest
            .find(|c: char| !c.is_ascii_alphanumeric())
            .unwrap_or(rest.len())];
        if at == 0 || body.as_bytes()[at - 1] == b'\n' {
            return (Some(kind), None);
        }
        inner = inner.or(Some(kind).filter(|kind| relevant_kind(kind).is_some()));
    }
    (None, inner)
}

fn unwrap_lists(context: &Context, node: Node, found: &mut Vec<Object>) {
    let Some(kind) = node["kind"].str() else {
        return node
            .items()
            .iter()
            .for_each(|item| unwrap_lists(context, item.clone(), found));
    };
    let proper = relevant_kind(kind).filter(|_| !kind.ends_with("List"));
    if let Some(key) = node.key_span("apiversion").filter(|_| proper.is_some()) {
        return context.malformed(
            "this manifest",
            &SyntaxError::new(key, "the key is spelt `apiVersion`"),
        );
    }
    if node["apiVersion"].is_null() {
        return;
    }
    if let Some(proper) = proper.filter(|proper| *proper != kind) {
        return context.malformed(
            "this manifest",
            &SyntaxError::new(node["kind"].span, format!("the kind is spelt `{proper}`")),
        );
    }
    let members = if kind == "Template" {
        &node["objects"]
    } else {
        &node["items"]
    };
    if kind.ends_with("List") || (kind == "Template" && members.is_list()) {
        return members
            .items()
            .iter()
            .for_each(|item| unwrap_lists(context, item.clone(), found));
    }
    let mut object = Object::new(node);
    // A custom kind's group has a dot, so this is a slip of the pen.
    let has_pods = object.spec().at("template.spec.containers").is_list();
    if has_pods && object.workload_kind().is_none() && !object.group().contains('.') {
        let why = format!("no API server has a {} in this `apiVersion`", object.kind());
        return context.malformed(
            "this manifest",
            &SyntaxError::new(object.node["apiVersion"].span, why),
        );
    }
    if object.kind() == "Secret" {
        forget_values(&mut object);
    }
    found.push(object);
}

/// Keeps the names of a Secret's keys, and no way to reach their values.
pub fn forget_values(secret: &mut Object) {
    let at = secret.at;
    let sections =
        ["data", "stringData"].map(|section| secret.node.remove(section).unwrap_or_default());
    for entry in sections.iter().flat_map(Node::entries) {
        secret.node.slot("data", at).slot(&entry.key, at);
    }
}
