//! Finds the file of a Python module, as the interpreter would.

use crate::runtime::Evidence;
use crate::shell::Machine;
use crate::source::{Text, paths};

/// A file or folder. Code that a build installs as a package has no known path in the image, and is
/// read from the checkout.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Location {
    Image(String),
    Checkout(String),
}

impl Location {
    pub(crate) fn join(&self, relative: &str) -> Self {
        match self {
            Self::Image(path) => Self::Image(paths::join(path, relative)),
            Self::Checkout(path) => Self::Checkout(paths::join(path, relative)),
        }
    }

    /// Whether this file is that of a package.
    pub(super) fn is_package(&self) -> bool {
        let (Self::Image(path) | Self::Checkout(path)) = self;
        paths::name(path) == "__init__.py"
    }

    /// Whether this folder may hold a module or a package of this name. An image is not listed, so
    /// each of its folders may.
    fn may_hold(&self, evidence: &Evidence, name: &str) -> bool {
        let Self::Checkout(folder) = self else {
            return true;
        };
        let store = evidence.context.store;
        let package = store.resolve(&paths::join(folder, name));
        store.under(&package).next().is_some()
            || store.find_in(folder, &format!("{name}.py")).is_some()
    }

    pub(crate) fn read(&self, evidence: &Evidence) -> Option<Text> {
        let store = evidence.context.store;
        match self {
            Self::Image(path) => evidence.files.read(path),
            Self::Checkout(path) => Some(store.whole(store.find(path)?)),
        }
    }
}

/// The folders in which modules are looked for, in order.
pub(crate) struct SearchPath {
    pub folders: Vec<Location>,
}

impl SearchPath {
    /// The path of a process whose `sys.path` starts with the folder `first`.
    pub(crate) fn new(evidence: &Evidence, first: Location) -> Self {
        let directory = Location::Image(evidence.directory().to_owned());
        let mut folders = vec![first];

        if let Some(variable) = evidence.environment().value("PYTHONPATH") {
            folders.extend(variable.split(':').map(|folder| directory.join(folder)));
        }
        for project in project_folders(evidence) {
            let project = Location::Checkout(project);
            folders.extend([project.join("src"), project]);
        }
        Self { folders }
    }

    /// The path of `python -m` and of servers, which starts with the working directory.
    pub(crate) fn from_directory(evidence: &Evidence) -> Self {
        Self::new(evidence, Location::Image(evidence.directory().to_owned()))
    }

    /// The part of the path that may hold a top-level package, which is mostly one folder or none.
    pub(super) fn for_package(&self, evidence: &Evidence, package: &str) -> Self {
        let mut folders = self.folders.clone();
        folders.retain(|folder| folder.may_hold(evidence, package));
        Self { folders }
    }

    /// Finds the file of a module with an absolute name such as `depot.server`.
    pub(crate) fn find(&self, evidence: &Evidence, module: &str) -> Option<Location> {
        self.folders
            .iter()
            .find_map(|folder| module_in(evidence, folder, module))
    }
}

/// Finds the file of a module below a folder. An empty name stands for the folder's own package.
pub(super) fn module_in(evidence: &Evidence, folder: &Location, module: &str) -> Option<Location> {
    let relative = module.replace('.', "/");
    let package = folder.join(&relative).join("__init__.py");
    let file = folder.join(&format!("{relative}.py"));

    [package, file]
        .into_iter()
        .find(|candidate| candidate.read(evidence).is_some())
}

/// The folders of the checkout that may hold the app's project, likeliest first.
pub(crate) fn project_folders(evidence: &Evidence) -> Vec<String> {
    let mut folders = evidence.files.python_projects(evidence.directory());
    folders.extend(evidence.module.map(|module| module.folder.to_owned()));
    folders
}
