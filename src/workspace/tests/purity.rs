//! Keeps I/O out of the analysis, so that it can also run on text that is not saved.

use std::path::Path;

use super::open;

/// The parts of `src` whose job it is to touch the outside world.
const MAY_DO_IO: [&str; 4] = ["main.rs", "cli/", "verify/", "workspace/"];

/// The standard library's modules for files and processes.
const IO_MODULES: [&str; 2] = ["fs", "process"];

/// The methods of `Path` that ask the file system.
const PATH_METHODS: [&str; 9] = [
    "exists",
    "try_exists",
    "is_file",
    "is_dir",
    "is_symlink",
    "metadata",
    "canonicalize",
    "read_dir",
    "read_link",
];

/// The modules of `std` that a source text names, also inside a `use std::{..}`.
fn std_modules(source: &str) -> Vec<&str> {
    let mut modules = Vec::new();
    for after_std in source.split("std::").skip(1) {
        let paths = match after_std.strip_prefix('{') {
            Some(group) => group.split(';').next().unwrap().split(',').collect(),
            None => vec![after_std],
        };
        for path in paths {
            let mut words = path.trim_start().split(|next: char| !next.is_alphabetic());
            modules.extend(words.next());
        }
    }
    modules
}

/// The first module or method by which a source text does I/O.
fn io_in(source: &str) -> Option<&'static str> {
    let modules = std_modules(source);
    if let Some(module) = IO_MODULES.into_iter().find(|io| modules.contains(io)) {
        return Some(module);
    }

    // Our own types have methods of the same names.
    if !modules.contains(&"path") {
        return None;
    }
    PATH_METHODS.into_iter().find(|method| {
        source.contains(&format!(".{method}()")) || source.contains(&format!("Path::{method}"))
    })
}

#[test]
fn the_analysis_opens_no_file_and_starts_no_program() {
    let source_folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let workspace = open(&source_folder);
    let store = &workspace.store;
    let files = store.listing(workspace.linter.scope.base());
    // An empty listing would pass the loop below.
    assert!(files.iter().any(|(path, _)| *path == "lib.rs"));

    for (path, file) in files {
        if !MAY_DO_IO.iter().any(|start| path.starts_with(start)) {
            assert_eq!(io_in(store.text(file)), None, "in {path}");
        }
    }
}

#[test]
fn the_search_for_io_finds_std_and_passes_over_our_names_that_look_alike() {
    assert_eq!(io_in("use std::{fmt, fs};"), Some("fs"));
    assert_eq!(io_in("std::process::exit(1)"), Some("process"));
    assert_eq!(io_in("std::path::Path::new(a).is_dir()"), Some("is_dir"));

    assert_eq!(io_in("use super::process::Command;"), None);
    assert_eq!(io_in("layer.kind.is_file()"), None);
}
