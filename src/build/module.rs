//! One module of a repository, and the folders that it packages.

use super::jvm::{Jvm, ResourceFolder};
use crate::source::{Doubt, Ecosystem, FileId, FileKind, Store, UNKNOWN, paths};

/// The folder that Maven and Gradle package without being told to.
const STANDARD_RESOURCES: &str = "src/main/resources";

/// The folders in which a JVM module keeps its own code.
const CODE_FOLDERS: [&str; 4] = [
    "src/main/java",
    "src/main/kotlin",
    "src/main/scala",
    "src/main/groovy",
];

/// How the names of Spring Boot's starters for a web server begin.
const WEB_STARTER: &str = "spring-boot-starter-web";

/// A folder with a build file.
pub(crate) struct Module<'a> {
    pub folder: &'a str,
    /// The build file or, if there is none, the config file that gave the module away.
    pub file: FileId,
    pub ecosystem: Ecosystem,
    /// What the build says, if the module is built for the JVM.
    pub jvm: Option<Jvm>,
}

impl Module<'_> {
    /// Yields the folders whose files are sure to be on the classpath.
    pub(crate) fn resource_folders(&self) -> impl Iterator<Item = String> {
        self.declared_resources()
            .filter(|resources| resources.is_certain)
            .map(|resources| resources.path.as_str())
            .chain([STANDARD_RESOURCES])
            .map(|path| paths::join(self.folder, path))
    }

    /// Returns a doubt if a folder that may or may not be packaged holds config.
    pub(crate) fn unsure_resources(&self, store: &Store) -> Option<Doubt> {
        let resources = self
            .declared_resources()
            .find(|resources| !resources.is_certain && self.may_hold_config(resources, store))?;

        Some(Doubt::new(
            "config that the build chooses",
            resources.path.span,
        ))
    }

    /// Whether the module only groups other modules.
    pub(crate) fn is_aggregate(&self) -> bool {
        self.jvm.as_ref().is_some_and(|jvm| jvm.is_aggregate)
    }

    /// Yields the folders of the modules in the repository that it depends on directly.
    pub(crate) fn sibling_folders(&self) -> impl Iterator<Item = &str> {
        let dependencies = self.jvm.iter().flat_map(|jvm| &jvm.dependencies);
        dependencies.filter_map(|dependency| dependency.sibling.as_deref())
    }

    /// Whether it may only wrap other modules into a distribution or an image, as it depends on
    /// some and has no app of its own.
    pub(crate) fn is_packaging(&self, store: &Store) -> bool {
        let Some(jvm) = &self.jvm else {
            return false;
        };
        if self.sibling_folders().next().is_none() {
            return false;
        }

        let has_code = CODE_FOLDERS.iter().any(|code| {
            let mut files = store.under(&paths::join(self.folder, code));
            files.next().is_some()
        });
        jvm.is_aggregate || !(has_code || jvm.packages_an_app())
    }

    /// Whether its build suggests an app that can be run, as opposed to a library.
    pub(crate) fn looks_like_app(&self) -> bool {
        self.jvm.as_ref().is_some_and(|jvm| {
            let mut dependencies = jvm.dependencies.iter();
            jvm.packages_an_app()
                || dependencies.any(|dependency| dependency.artifact.starts_with(WEB_STARTER))
        })
    }

    /// Whether it is a Go module that has the folder `cmd/NAME` or `NAME/cmd`.
    pub(crate) fn has_go_command(&self, store: &Store, name: &str) -> bool {
        let folders = [format!("cmd/{name}"), format!("{name}/cmd")].into_iter();
        let mut files = folders.flat_map(|folder| store.under(&paths::join(self.folder, &folder)));
        self.ecosystem == Ecosystem::Go && !name.is_empty() && files.next().is_some()
    }

    fn declared_resources(&self) -> impl Iterator<Item = &ResourceFolder> {
        self.jvm.iter().flat_map(|jvm| &jvm.resources)
    }

    /// Whether there is config, other than the standard folder's, where the path could lead.
    fn may_hold_config(&self, resources: &ResourceFolder, store: &Store) -> bool {
        let known_prefix = resources.path.split(UNKNOWN).next().unwrap_or_default();
        let standard_folder = paths::join(self.folder, STANDARD_RESOURCES);

        store
            .starting_with(&paths::join(self.folder, known_prefix))
            .filter(|&file| store.kind(file) == FileKind::AppConfig)
            .any(|file| store.folder(file) != standard_folder)
    }
}
