//! Finds the `main` package of a binary whose `go build` is not in its Dockerfile.

use super::GO_COMMANDS;
use super::main_packages::MainPackages;
use crate::image::launch::Process;
use crate::image::{BuildCommand, Files, Program};
use crate::runtime::Evidence;
use crate::runtime::go::libraries::last_element;
use crate::source::names::endings;
use crate::source::{Store, paths};
use crate::syntax::image_name::ImageName;

/// The programs that run `go build` out of our sight.
const BUILD_DRIVERS: [&str; 5] = ["make", "task", "just", "mage", "goreleaser"];

/// The programs that make a binary from another language.
const OTHER_COMPILERS: [&str; 7] = [
    "cargo",
    "cmake",
    "dotnet",
    "g++",
    "gcc",
    "native-image",
    "zig",
];

/// The build files that show that a folder's binary may come from another language.
const OTHER_BUILD_FILES: [&str; 6] = [
    "CMakeLists.txt",
    "Cargo.toml",
    "build.gradle",
    "build.gradle.kts",
    "build.zig",
    "pom.xml",
];

/// The `main` package of a binary that is built before the image, or by a tool such as `make`.
pub(super) fn main_built_out_of_sight(
    evidence: &Evidence,
    process: &Process,
    image_paths: &[String],
) -> Option<String> {
    let store = evidence.context.store;
    let module = evidence.module?;
    store.find_in(module.folder, "go.mod")?;
    if process.program() != Program::Unknown {
        return None;
    }

    // With no Dockerfile, only the command tells which binary of the module is meant.
    if evidence.files.image.layers.is_empty() {
        return MainPackages::below(evidence, module.folder).named(process.name());
    }

    let origin = Origin::of(evidence.files, image_paths);
    if !origin.may_be_this_checkout(store) {
        return None;
    }

    let mains = MainPackages::below(evidence, module.folder);
    if let Some(named) = origin
        .likely_names(process)
        .find_map(|name| mains.named(name))
    {
        return Some(named);
    }

    // A script that we cannot read is no binary of this module.
    if evidence.launch.unknown.is_some() || has_other_build(store, module.folder) {
        return None;
    }
    mains.only()
}

/// What a Dockerfile shows of where a binary comes from.
struct Origin<'a> {
    /// The paths in the checkout that it may be copied from.
    copied_from: Vec<String>,
    /// The commands of each kind in the stages that it comes from.
    go_commands: Vec<BuildCommand<'a>>,
    driver_commands: Vec<BuildCommand<'a>>,
    other_compilers: Vec<BuildCommand<'a>>,
}

impl<'a> Origin<'a> {
    fn of(files: Files<'a>, image_paths: &[String]) -> Self {
        let commands = |programs: &[&str]| {
            let paths = image_paths.iter();
            paths
                .flat_map(|path| files.build_commands(path, programs))
                .collect()
        };
        let paths = image_paths.iter();
        Self {
            copied_from: paths.flat_map(|path| files.checkout_paths(path)).collect(),
            go_commands: commands(&GO_COMMANDS),
            driver_commands: commands(&BUILD_DRIVERS),
            other_compilers: commands(&OTHER_COMPILERS),
        }
    }

    /// Whether something builds the binary, and nothing shows that it is from other source.
    fn may_be_this_checkout(&self, store: &Store) -> bool {
        let is_built = !self.copied_from.is_empty()
            || !self.go_commands.is_empty()
            || !self.driver_commands.is_empty();
        // A committed file is a script or a vendor's binary, and no output of a build.
        let is_committed = self
            .copied_from
            .iter()
            .any(|path| store.find(path).is_some());
        let is_downloaded = self.go_commands.iter().any(downloads_traced_file);

        is_built && !is_committed && !is_downloaded && self.other_compilers.is_empty()
    }

    /// Yields the names that its package may have. The image may rename the binary, so the name that
    /// the build gave it comes first.
    fn likely_names<'p>(&'p self, process: &'p Process) -> impl Iterator<Item = &'p str> {
        // A loop over `cmd/*` may put the project's name before that of each package.
        let is_built_in_a_loop = self.go_commands.iter().any(builds_unknown_package);
        let ending_count = if is_built_in_a_loop { usize::MAX } else { 1 };

        // A `cp` or an `mv` after `make` may rename it too. The earliest of its paths is the last.
        let drivers = self.driver_commands.iter();
        let built_paths = drivers.filter_map(|command| command.traced_paths.last());
        let built_names = built_paths
            .chain(&self.copied_from)
            .map(|path| paths::name(path));
        built_names.chain(endings(process.name()).take(ending_count))
    }
}

/// Whether a command is a `go build` whose package is a variable, as it is in a loop.
fn builds_unknown_package(command: &BuildCommand) -> bool {
    match command.argv.as_slice() {
        [_go, verb, .., package] => verb.as_str() == "build" && !package.is_known(),
        _ => false,
    }
}

/// The `main` package of an image whose command is not known, as that of ko or Bazel is not. The
/// image has to end in the binary's name, as `shop-api` does for `cmd/api`.
pub(super) fn main_named_like_image(evidence: &Evidence) -> Option<String> {
    let module = evidence.module?;
    evidence.context.store.find_in(module.folder, "go.mod")?;

    let image = ImageName::new(&evidence.container()?.image);
    let mains = MainPackages::below(evidence, module.folder);
    endings(image.last_name()).find_map(|name| mains.named(name))
}

/// Whether a command is the `go install PATH@VERSION` of someone else's tool that makes the file.
fn downloads_traced_file(command: &BuildCommand) -> bool {
    let mut versioned = command.argv.iter().filter_map(|word| word.split_once('@'));
    versioned.any(|(import_path, _version)| {
        let mut traced = command.traced_paths.iter();
        traced.any(|path| paths::name(path) == last_element(import_path))
    })
}

/// Whether a folder also holds a build for another language.
fn has_other_build(store: &Store, folder: &str) -> bool {
    let mut names = OTHER_BUILD_FILES.iter();
    names.any(|name| store.find_in(folder, name).is_some())
}
