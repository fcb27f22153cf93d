//! Finds the `main` package that a container's binary is built from.

mod go_command;
mod main_packages;
mod unseen_build;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::go_command::{main_built_by, started_by_go_run};
use self::unseen_build::{main_built_out_of_sight, main_named_like_image};
use super::package::is_main_package;
use crate::build::GoModule;
use crate::image::Program;
use crate::kubernetes::Container;
use crate::runtime::Evidence;
use crate::source::{FileKind, Span, paths};

/// The `go` command, and the wrapper with which Docker cross-compiles.
const GO_COMMANDS: [&str; 2] = ["go", "xx-go"];

/// The Go program that a container runs.
pub(super) struct Binary {
    /// The folder of its `main` package in the checkout.
    pub main_folder: String,
    /// The `go run` that compiles and starts it, if it is not built in advance.
    pub go_run: Option<Span>,
}

/// The folder of each Go module in the checkout, by its path.
struct ModuleFolders(FxHashMap<String, String>);

impl Binary {
    /// The Go program that a container runs, if its source is in the checkout.
    pub(super) fn of(evidence: &Evidence) -> Option<Self> {
        let modules = module_folders(evidence);
        if modules.0.is_empty() {
            return None;
        }
        let built = |main_folder| Self {
            main_folder,
            go_run: None,
        };

        // ko names an image by the import path of its `main` package.
        if let Some(container) = evidence.container()
            && let Some(import_path) = container.image.strip_prefix("ko://")
        {
            return modules.main_folder(evidence, import_path).map(built);
        }

        if has_unknown_entrypoint(evidence) {
            return main_named_like_image(evidence).map(built);
        }

        let process = evidence.process()?;
        if process.name() == "go" {
            return started_by_go_run(evidence, process);
        }
        if !matches!(process.program(), Program::Unknown | Program::Server) {
            return None;
        }

        let files = evidence.files;
        let image_paths = files.candidate_paths(process.executable(), &process.directory);
        let mut commands = image_paths
            .iter()
            .flat_map(|path| files.build_commands(path, &GO_COMMANDS));
        commands
            .find_map(|command| main_built_by(evidence, &command))
            .or_else(|| main_built_out_of_sight(evidence, process, &image_paths))
            .map(built)
    }
}

/// Finds every Go module of the checkout, once in a run.
fn module_folders(evidence: &Evidence) -> Arc<ModuleFolders> {
    let store = evidence.context.store;
    evidence.memo.get_or_compute("", || {
        let files = store.of_kind(FileKind::OtherBuild);
        let folders = files
            .filter(|&file| store.name(file) == "go.mod")
            .map(|file| {
                (
                    GoModule::path_in(store, file).into(),
                    store.folder(file).into(),
                )
            });
        ModuleFolders(folders.collect())
    })
}

impl ModuleFolders {
    /// The folder of an import path, if a `main` package of the checkout is there.
    fn main_folder(&self, evidence: &Evidence, import_path: &str) -> Option<String> {
        let folder = paths::ancestors(import_path).find_map(|module_path| {
            let inside = paths::below(import_path, module_path)?;
            Some(paths::join(self.0.get(module_path)?, inside))
        })?;
        is_main_package(evidence.context.store, &folder).then_some(folder)
    }
}

/// Whether the container runs its image's own program, and nothing says how that image is built.
pub(super) fn has_unknown_entrypoint(evidence: &Evidence) -> bool {
    let container = evidence.container();
    container.is_some_and(|container| container.command.is_empty())
        && evidence.launch.unknown.is_some()
        && evidence.files.image.layers.is_empty()
}

/// Whether the container runs the binary of an image that ko builds, whatever a Dockerfile says.
pub(super) fn has_entrypoint_of_ko(container: &Container) -> bool {
    container.command.is_empty() && container.image.starts_with("ko://")
}
