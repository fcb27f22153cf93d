//! The method of a controller that handles a URL, such as that of a preStop hook.

use std::cell::Cell;

use crate::runtime::jvm::code::sources::{SourceFile, Sources};
use crate::runtime::jvm::code::wait::{Moment, Wait};
use crate::runtime::jvm::code::waits::{Visit, waits_in};
use crate::scan::{Node, WordKind};
use crate::source::{Span, Store, paths};
use crate::syntax::contains;

/// A handler of requests in the app's code.
pub(crate) struct Route {
    /// The name of its mapping annotation.
    pub at: Span,
    pub accepts_get: bool,
    pub waits: Vec<Wait>,
}

/// The handler for the path of a URL. Of several, one that takes GET is preferred.
pub(crate) fn route(sources: Sources, url: &str) -> Option<Route> {
    let path = url.split_once('?').map_or(url, |(path, _)| path);
    let path = paths::join("/", path);

    let mut routes = Vec::new();
    for file in sources.files() {
        if !may_map(sources.store, file, &path) {
            continue;
        }
        let steps = Cell::new(0);
        let visit = Visit::new(sources, Moment::Request, &steps);
        let methods = file.tree(sources.store).root().functions();
        routes.extend(methods.filter_map(|method| method_route(method, &path, visit)));
    }
    routes.into_iter().max_by_key(|route| route.accepts_get)
}

/// Whether a file is worth parsing: it has a mapping, and a string with the path's last segment.
fn may_map(store: &Store, file: &SourceFile, path: &str) -> bool {
    let text = store.text(file.id);
    let segment = paths::name(path);
    if !contains(text, "Mapping") || !contains(text, segment) {
        return false;
    }

    // A mapping with no string at all is for the root.
    let mut words = file.language(store).words(text);
    segment.is_empty()
        || words.any(|word| word.kind == WordKind::String && word.text.contains(segment))
}

/// The route of a method, if the method is mapped to the path.
fn method_route<'a>(method: Node<'a>, path: &str, visit: Visit<'a>) -> Option<Route> {
    let annotation = mapping(method)?;
    let prefixes = mapped_paths(method.enclosing_named_type().and_then(mapping));
    let is_mapped = mapped_paths(Some(annotation)).iter().any(|suffix| {
        let mut prefixes = prefixes.iter();
        prefixes.any(|prefix| paths::join("/", &format!("./{prefix}/{suffix}")) == path)
    });
    if !is_mapped {
        return None;
    }

    Some(Route {
        at: annotation.name_node()?.span(),
        accepts_get: accepts_get(annotation),
        waits: waits_in(method.body(), visit),
    })
}

/// The `@RequestMapping`, `@GetMapping` or the like on a class or a method.
fn mapping(declaration: Node<'_>) -> Option<Node<'_>> {
    declaration
        .annotations()
        .find(|annotation| annotation.name().ends_with("Mapping"))
}

/// The paths that a mapping names. With none, or with no mapping, there is only the empty path.
fn mapped_paths(mapping: Option<Node<'_>>) -> Vec<&str> {
    let paths: Vec<&str> = mapping.into_iter().flat_map(Node::strings).collect();
    if paths.is_empty() { vec![""] } else { paths }
}

fn accepts_get(mapping: Node) -> bool {
    match mapping.name() {
        "GetMapping" => true,
        // One that names no HTTP method takes them all.
        "RequestMapping" => {
            mapping.mentions(&["GET"]) || !mapping.mentions(&["POST", "PUT", "DELETE", "PATCH"])
        }
        _ => false,
    }
}
