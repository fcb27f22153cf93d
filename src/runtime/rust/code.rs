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
        "#[path",
        "serve(",
        "serve_with_",
        "HttpServer",
        "graceful_shutdown",
        "shutdown_signal",
        "shutdown_timeout",
        "disable_signals",
        "ctrl_c",
        "ctrlc",
        "SignalKind",
        "SIGTERM",
        "sigaction",
    ],
);

/// How the names of the files end that hold a module of tests.
const TEST_FILE_ENDINGS: [&str; 3] = ["/test.rs", "/tests.rs", "_tests.rs"];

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
            .map(|folder| paths::join(folder, "src/lib.rs"));
        files.extend(library.and_then(|path| store.find(&path)));

        files
            .retain(|&file| !(TEST_FILE_ENDINGS.iter()).any(|end| store.path(file).ends_with(end)));
        files.sort_unstable();
        files.dedup();
        let trees = files.into_iter().map(parse).collect();
        Self { binary, trees }
    }

    /// The first place that could not be parsed.
    pub(super) fn first_gap(&self) -> Option<Span> {
        self.trees.iter().find_map(|tree| tree.first_gap())
    }

    /// A `#[path]` that leads out of its folder, to a module that may not have been read.
    pub(super) fn outside_module(&self) -> Option<Span> {
        let names = self.named(Kind::Name, &["path"]).into_iter();
        names
            .filter_map(|name| name.ancestors().nth(1))
            .find(|outer| outer.text().starts_with("#[path") && outer.text().contains(".."))
            .map(Node::span)
    }

    /// The nodes of a kind, but for those in tests and in `use` lines that rename nothing.
    pub(super) fn matching(&self, kind: Kind, test: impl Fn(Node) -> bool) -> Vec<Node<'_>> {
        let is_left_out = |outer: Node| {
            (outer.is(Kind::Import) && !outer.text().contains(" as "))
                || (outer.is(Kind::Type) && matches!(outer.name(), "test" | "tests"))
        };
        let nodes = self.trees.iter().flat_map(|tree| tree.root().all(kind));
        nodes
            .filter(|&node| test(node) && !node.ancestors().any(is_left_out))
            .collect()
    }

    /// Those of them that have one of some names.
    pub(super) fn named(&self, kind: Kind, names: &[&str]) -> Vec<Node<'_>> {
        self.matching(kind, |node| names.contains(&node.name()))
    }

    /// Whether the parsed files have a function of this name.
    pub(super) fn defines(&self, name: &str) -> bool {
        !self.named(Kind::Function, &[name]).is_empty()
    }

    /// Whether `main` surely waits for a call to end, and races it against nothing.
    pub(super) fn is_awaited_by_main(&self, call: Node) -> bool {
        if !is_awaited_in_place(call) {
            return false;
        }

        let mut pending = Vec::from_iter(call.enclosing(Kind::Function));
        let mut visited = Vec::new();
        while let Some(function) = pending.pop() {
            let name = function.name();
            if name == "main" && function.span().file == self.binary.entry {
                return true;
            }
            if visited.contains(&name) {
                continue;
            }
            visited.push(name);

            // Calls are told apart only by name, so a caller has to await all that it has of this one.
            pending.extend(self.matching(Kind::Function, |caller| {
                let calls = || caller.body().occurrences(name).map(Node::named_node);
                calls().next().is_some() && calls().all(is_awaited_in_place)
            }));
        }
        false
    }
}

/// Whether a name is that of a function which is called, also within a macro.
pub(super) fn is_called(name: Node) -> bool {
    let rest = (name.parent()).and_then(|parent| parent.text().get(name.end() - parent.start()..));
    rest.is_some_and(|rest| rest.starts_with('('))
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
    let binary_of = |file| match paths::below(store.path(file), source)? {
        "main.rs" => Some("main.rs"),
        path => path.strip_prefix("bin/")?.split('/').next(),
    };
    // A folder in `bin` with no `main.rs` holds modules, which any of the binaries may use.
    let is_binary = |name: &str| {
        let main = paths::join(source, &format!("bin/{name}/main.rs"));
        name.ends_with(".rs") || store.find(&main).is_some()
    };
    binary_of(file).is_some_and(|name| Some(name) != binary_of(entry) && is_binary(name))
}
