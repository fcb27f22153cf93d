//! Finds calls and names in the source of one Rust binary.

use std::sync::Arc;

use super::crates::Binary;
use crate::runtime::source_code::WordSearch;
use crate::scan::{Kind, Node, Tree};
use crate::source::{FileId, Span, Store, paths};

/// The words without which a file neither serves nor deals with signals.
static LIFECYCLE_WORDS: WordSearch = WordSearch::new(
    &[".rs"],
    &[
        "serve(",
        "HttpServer",
        "graceful_shutdown",
        "shutdown_timeout",
        "disable_signals",
        "ctrl_c",
        "ctrlc",
        "SignalKind",
        "SIGTERM",
        "sigaction",
    ],
);

/// How many calls may lie between `main` and a server that it awaits.
const CALL_DEPTH_LIMIT: usize = 4;

/// The parsed files of a binary: its entry, the top of its own library, and all with lifecycle words.
pub(super) struct Code<'a> {
    pub binary: &'a Binary,
    trees: Vec<Arc<Tree>>,
}

impl<'a> Code<'a> {
    pub(super) fn read(
        store: &Store,
        binary: &'a Binary,
        parse: &dyn Fn(FileId) -> Arc<Tree>,
    ) -> Self {
        let mut files = vec![binary.entry];
        for folder in &binary.folders {
            let source = source_folder(store, folder, binary.entry);
            let found = LIFECYCLE_WORDS.files_below(store, &source).into_iter();
            files.extend(
                found.filter(|&file| !is_of_other_binary(store, file, &source, binary.entry)),
            );
        }
        let library = binary
            .folders
            .first()
            .map(|own| paths::join(own, "src/lib.rs"));
        files.extend(library.and_then(|path| store.find(&path)));

        files.sort_unstable();
        files.dedup();
        let trees = files.into_iter().map(parse).collect();
        Self { binary, trees }
    }

    /// The first place that could not be parsed.
    pub(super) fn first_gap(&self) -> Option<Span> {
        self.trees.iter().find_map(|tree| tree.first_gap())
    }

    /// The nodes of a kind that have one of some names, but for those in tests and in `use` lines
    /// that rename nothing.
    pub(super) fn named(&self, kind: Kind, names: &[&str]) -> Vec<Node<'_>> {
        let is_left_out = |outer: Node| {
            (outer.is(Kind::Import) && !outer.text().contains(" as "))
                || (outer.is(Kind::Type) && matches!(outer.name(), "test" | "tests"))
        };
        let nodes = self.trees.iter().flat_map(|tree| tree.root().all(kind));
        nodes
            .filter(|node| names.contains(&node.name()))
            .filter(|node| !node.ancestors().any(is_left_out))
            .collect()
    }

    /// Whether `main` surely waits for a call to end, and races it against nothing.
    pub(super) fn is_awaited_by_main(&self, call: Node) -> bool {
        self.is_awaited_within(call, CALL_DEPTH_LIMIT)
    }

    fn is_awaited_within(&self, call: Node, depth: usize) -> bool {
        let Some(function) = call.enclosing(Kind::Function) else {
            return false;
        };
        if !is_awaited_in_place(call) || depth == 0 {
            return false;
        }
        if function.name() == "main" {
            return true;
        }

        // Calls are told apart only by name, so the caller has to await all that it has of this one.
        let name = function.name();
        let awaits_each = |caller: Node| {
            let mentions = caller
                .body()
                .all(Kind::Name)
                .filter(|other| other.text() == name);
            mentions.map(Node::named_node).all(is_awaited_in_place)
        };
        self.named(Kind::Call, &[name]).into_iter().any(|outer| {
            outer.enclosing(Kind::Function).is_some_and(awaits_each)
                && self.is_awaited_within(outer, depth - 1)
        })
    }
}

/// Whether a call is awaited by its own function, and not in a task or another future.
fn is_awaited_in_place(call: Node) -> bool {
    let is_awaited = call
        .parent()
        .is_some_and(|parent| parent.operator() == "await");
    let mut blocks = call.ancestors().filter(|outer| outer.is(Kind::Lambda));
    is_awaited
        && blocks.all(|block| {
            block
                .passed_to()
                .is_some_and(|runner| runner.name() == "block_on")
        })
}

/// The folder that holds a crate's source, which is its `src` unless its manifest names other paths.
fn source_folder(store: &Store, folder: &str, entry: FileId) -> String {
    let usual = paths::join(folder, "src");
    let entry = store.path(entry);
    let has_entry_elsewhere = paths::is_within(entry, folder) && !paths::is_within(entry, &usual);
    if has_entry_elsewhere || store.under(&usual).next().is_none() {
        return folder.to_owned();
    }
    usual
}

/// Whether a file below a crate's `src` belongs to another binary than the one that starts at `entry`.
fn is_of_other_binary(store: &Store, file: FileId, source: &str, entry: FileId) -> bool {
    let binaries = paths::join(source, "bin");
    match paths::below(store.path(file), source) {
        Some("main.rs") => file != entry,
        Some(_) if store.folder(file) == binaries => file != entry,
        _ => false,
    }
}
