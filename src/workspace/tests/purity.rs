//! Keeps I/O out of the analysis, so that it can also run on text that is not saved.

use std::path::Path;

use super::open;

/// The parts of `src` whose job it is to touch the outside world.
const MAY_DO_IO: [&str; 4] = ["main.rs", "cli/", "verify/", "workspace/"];

/// The ways of naming the standard library's modules for files and processes, also after a
/// `use std::{..}`.
const IO_MODULES: [&str; 4] = ["std::fs", "std::process", " fs::", "process::Command"];

#[test]
fn the_analysis_opens_no_file_and_starts_no_program() {
    let source_folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let workspace = open(&source_folder);
    let store = &workspace.store;
    let files = store.listing(workspace.linter.scope.base());
    assert!(files.iter().any(|(path, _)| *path == "lib.rs"));

    for (path, file) in files {
        if MAY_DO_IO.iter().any(|start| path.starts_with(start)) {
            continue;
        }
        for module in IO_MODULES {
            assert!(!store.text(file).contains(module), "{path} uses {module}");
        }
    }
}
