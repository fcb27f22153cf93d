//! Finds and reads gracelint's own files: the config and the baseline.

use std::path::Path;

use super::disk::read_text;
use super::error::Error;
use crate::policy::baseline::{Baseline, Malformed};
use crate::policy::config::Invalid;
use crate::source::{Scope, paths};

pub(super) const CONFIG_NAME: &str = "gracelint.toml";

/// The config before it is parsed.
pub(super) struct ConfigFile {
    /// The absolute path.
    pub path: String,
    pub text: String,
}

impl ConfigFile {
    pub(super) fn read(path: String) -> Result<Self, Error> {
        tracing::debug!("reading the config {path}");
        let text = read_text(Path::new(&path))?;
        Ok(Self { path, text })
    }

    /// The config that applies to a scope, or an empty one if there is none.
    pub(super) fn nearest(scope: &Scope) -> Result<Self, Error> {
        match find(scope) {
            Some(path) => Self::read(path),
            None => Ok(Self {
                path: paths::join(scope.base(), CONFIG_NAME),
                text: String::new(),
            }),
        }
    }

    /// The folder from which the paths in the config start.
    pub(super) fn folder(&self) -> &str {
        paths::parent(&self.path)
    }

    /// Turns a complaint about some bytes of the config into an error that quotes their line.
    pub(super) fn locate(
        &self,
        Invalid { range, message }: Invalid,
        working_directory: &str,
    ) -> Error {
        let before = self.text.get(..range.start).unwrap_or("");
        let number = before.matches('\n').count() + 1;
        let path = paths::relative(&self.path, working_directory);
        Error::at_line(path, &self.text, number, message)
    }
}

/// The first config, from the root down, whose folder holds all the named paths.
///
/// The outermost one wins so that naming a subfolder does not change what is found in it.
fn find(scope: &Scope) -> Option<String> {
    let root = scope.root.as_deref()?;
    let start = scope.named.first().unwrap_or(&scope.working_directory);

    let mut folders: Vec<&str> = paths::ancestors(start)
        .filter(|folder| paths::is_within(folder, root) && holds_all(folder, &scope.named))
        .collect();
    // The named paths may lie outside a root that the user has chosen.
    folders.push(root);

    folders
        .into_iter()
        .rev()
        .map(|folder| paths::join(folder, CONFIG_NAME))
        .find(|path| Path::new(path).is_file())
}

/// Whether each of these paths is the folder or lies below it.
pub(super) fn holds_all(folder: &str, named: &[String]) -> bool {
    named.iter().all(|path| paths::is_within(path, folder))
}

pub(crate) fn read_baseline(path: &Path) -> Result<Baseline, Error> {
    let text = read_text(path)?;
    Baseline::parse(&text).map_err(|Malformed { line, message }| {
        Error::at_line(path.display().to_string(), &text, line, message)
    })
}
