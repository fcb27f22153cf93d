//! Tests that need real files.

mod bug;
mod git;
mod kustomize;
mod purity;
mod walk;

use std::fs;
use std::path::{Path, PathBuf};

use super::{Options, Workspace};

/// A temporary folder of files.
struct Project(tempfile::TempDir);

impl Project {
    /// A project from pairs of a relative path and a text.
    fn of(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        for (path, text) in files {
            project.write(path, text);
        }
        project
    }

    fn root(&self) -> &Path {
        self.0.path()
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.root().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
}

/// Opens a folder as its own root, without Helm.
fn open(root: &Path) -> Workspace {
    let options = Options {
        root: Some(PathBuf::from(root)),
        no_helm: true,
        ..Options::default()
    };
    Workspace::open(&options).unwrap()
}
