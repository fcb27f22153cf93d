//! Finds where an app's code creates one of the [`LIBRARIES`], and how it sets that up.

use std::cell::Cell;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use rayon::prelude::*;

use super::libraries::{LIBRARIES, Library};
use super::sources::{SourceFile, Sources};
use super::wait::Moment;
use super::waits::{MILLISECOND, Visit, seconds};
use crate::runtime::source_code::matcher_of;
use crate::scan::{Kind, Node};
use crate::source::{Fact, Span, Store};
use crate::syntax::contains;

/// Finds the package of any of the libraries.
static PACKAGES: LazyLock<AhoCorasick> = LazyLock::new(|| {
    matcher_of(&Vec::from_iter(
        LIBRARIES.iter().map(|library| library.package),
    ))
});

/// What an app's code says about a server that it embeds.
pub(crate) struct Embedded {
    /// The library's first row. All of its rows are set up by the same calls.
    pub library: &'static Library,
    pub created_at: Span,
    /// The call that makes the library add a hook.
    pub own_hook: Option<Span>,
    /// The seconds that the code tells it to wait.
    pub limit: Option<Fact<f64>>,
}

/// The libraries whose server the code creates, in the order of the table.
pub(super) fn find(sources: Sources) -> Vec<Embedded> {
    let mut libraries: Vec<&Library> = LIBRARIES.iter().collect();
    libraries.dedup_by_key(|library| library.name);

    // One search leaves few files in which to look for each library.
    let files = Vec::from_iter(sources.files());
    let users: Vec<&SourceFile> = files
        .into_par_iter()
        .filter(|file| PACKAGES.is_match(sources.store.text(file.id)))
        .collect();

    let embedded = libraries.into_iter().filter_map(|library| {
        Some(Embedded {
            library,
            created_at: creation(sources.store, &users, library)?,
            own_hook: own_hook(sources, library),
            limit: limit(sources, library),
        })
    });
    embedded.collect()
}

/// Whether a call in a file with this text is the one by which a hook stops a library's server.
pub(super) fn is_stop_call(call: Node, text: &str) -> bool {
    let Some(name) = call.receiver().and_then(Node::value_name) else {
        return false;
    };

    LIBRARIES.iter().any(|library| {
        let Some((class, method)) = library.stop_call.and_then(|call| call.split_once('.')) else {
            return false;
        };
        // A variable that is declared with `var` or `val` shows its class only in its value.
        let holds_server = || {
            call.type_of_variable(name).map(Node::name) == Some(class)
                || call.values_of(name).any(|value| value.mentions(&[class]))
        };
        call.name() == method && contains(text, library.package) && holds_server()
    })
}

fn creation(store: &Store, files: &[&SourceFile], library: &Library) -> Option<Span> {
    let creates = |call: &Node| {
        let class = call.receiver().and_then(Node::value_name);
        let is_written_as = |written: &&str| match written.split_once('.') {
            Some((owner, method)) => class == Some(owner) && call.name() == method,
            None => call.name() == *written,
        };
        library.created_by.iter().any(is_written_as)
    };

    let may_create = |file: &&&SourceFile| {
        let text = store.text(file.id);
        let mut ways = library.created_by.iter();
        contains(text, library.package)
            && ways.any(|written| written.split('.').all(|name| contains(text, name)))
    };

    let files = files.iter().filter(may_create);
    let call = files
        .flat_map(|file| file.tree(store).root().calls())
        .find(creates)?;
    Some(call.span_from_name())
}

fn own_hook(sources: Sources, library: &Library) -> Option<Span> {
    let names = library.hook_calls.iter();
    let mut calls = names.flat_map(|name| calls_named(sources, name));
    let call = calls.find(|call| call.only_argument().map(Node::text) != Some("false"))?;
    Some(call.span_from_name())
}

fn limit(sources: Sources, library: &Library) -> Option<Fact<f64>> {
    let steps = Cell::new(0);
    let visit = Visit::new(sources, Moment::Teardown, &steps);

    let mut limits = Vec::new();
    for setter in library.limit_calls {
        for call in calls_named(sources, setter.name) {
            let at = call.span_from_name();
            limits.push(match call.arguments().nth(setter.position) {
                Some(amount) => seconds(amount, MILLISECOND, at, visit),
                None => Fact::stated(f64::INFINITY, at),
            });
        }
    }

    // The parts of a server, such as Jetty's thread pool, may have a method of the same name.
    let limit = limits.pop()?;
    if limits.iter().any(|other| other.value() != limit.value()) {
        return Some(Fact::unknown("its code sets several", limit.span()));
    }
    Some(limit)
}

/// The calls of a method. Only the files that hold its name are parsed.
fn calls_named<'a>(sources: Sources<'a>, name: &'a str) -> impl Iterator<Item = Node<'a>> {
    let store = sources.store;
    let has_name = move |file: &&SourceFile| contains(store.text(file.id), name);
    let files = sources.files().filter(has_name);
    files
        .flat_map(move |file| file.tree(store).root().calls())
        .filter(move |call| call.is(Kind::Call) && call.name() == name)
}
