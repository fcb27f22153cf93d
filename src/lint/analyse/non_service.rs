//! Recognises the images that are plainly for development, tests or a one-shot task.
//!
//! This is asked only of an image that no workload runs, since no rollout may ever stop it.

use rustc_hash::FxHashSet;

use crate::build::recipes::{Author, Builder, Recipe};
use crate::image::launch::Process;
use crate::link::{Source, dockerfile_qualifier};
use crate::model::{ImageModel, LinkedWorkload, NonService};
use crate::source::names::normalised;
use crate::source::{FileId, FolderUse, Store, paths};

/// The words that mark such an image at the end of a name, as in `Dockerfile.dev`. Those of
/// [`FolderUse`] do so too.
const LAST_WORDS: &str =
    "bench debug dev devel development migrate migration migrations seed testing";

/// The names of folders and Dockerfiles that mark it only as a whole, since `cloud-backup` or
/// `shop-builder` may well be a service.
const WHOLE_NAMES: &str = "all-in-one backup builder devcontainer do-not-build do-not-use \
    gitpod guides lint old";

/// What a command has in it if it starts a development server or runs tests.
const COMMANDS: [&str; 15] = [
    "run dev",
    "yarn dev",
    "pnpm dev",
    "next dev",
    "start:dev",
    "quarkus:dev",
    "ng serve",
    "nodemon",
    "run test",
    "npm test",
    "yarn test",
    "go test",
    "dotnet test",
    "mvn test",
    "pytest",
];

/// Tells which of the images that no workload runs are no services.
pub(super) struct NonServices<'a> {
    store: &'a Store,
    manifests: Manifests,
    /// The Dockerfiles that only Compose builds, and gives no name under which to push them.
    only_for_compose: FxHashSet<FileId>,
    /// The programs that the `command`s of containers with no known source start.
    untraced_programs: FxHashSet<String>,
}

/// What the files show of how their images are run.
#[derive(Clone, Copy)]
enum Manifests {
    /// They deploy no service, so the manifests of any image may be in another repository.
    Elsewhere,
    /// They deploy services, and one that was not traced may run any image.
    PartlyTraced,
    /// They deploy services, and each was traced, but for those that run public images.
    Traced,
}

impl<'a> NonServices<'a> {
    pub(super) fn new(store: &'a Store, workloads: &[LinkedWorkload], recipes: &[Recipe]) -> Self {
        Self {
            store,
            manifests: Manifests::of(workloads),
            only_for_compose: only_for_compose(recipes),
            untraced_programs: untraced_programs(workloads),
        }
    }

    /// Says why an image or app is no service, if its path, its command or the manifests show that.
    pub(super) fn recognise(&self, source: &Source, running: &ImageModel) -> Option<NonService> {
        if self.is_for_development(source, running) {
            return Some(NonService::Development);
        }
        let process = running.launch.app.as_ref();
        if process.is_some_and(|process| self.untraced_programs.contains(process.name())) {
            return Some(NonService::CommandReplaced);
        }
        self.is_left_out(source, running)
            .then_some(NonService::LeftOut)
    }

    fn is_for_development(&self, source: &Source, running: &ImageModel) -> bool {
        let build_file = source.module.map(|module| module.file);
        let Some(file) = source.dockerfile().or(build_file) else {
            return false;
        };

        let mut names = self
            .store
            .folders_inside_checkout(file)
            .map(paths::name)
            .chain(dockerfile_qualifier(self.store.name(file)));
        names.any(is_development_name) || is_development_command(&running.image.command_line())
    }

    /// Whether the services have manifests here, and this image shows no sign of being one of them.
    fn is_left_out(&self, source: &Source, running: &ImageModel) -> bool {
        let has_module = source.module.is_some();
        let is_only_for_compose = !has_module
            && source
                .dockerfile()
                .is_some_and(|file| self.only_for_compose.contains(&file));
        let process = running.launch.app.as_ref();
        let runs_a_server = process.is_some_and(Process::is_usually_a_server)
            || (has_module && running.app().is_some());
        let exposes_port = running.image.exposes_port;

        match self.manifests {
            // The other repository may well build and push an image that only Compose builds here.
            Manifests::Elsewhere => false,
            _ if is_only_for_compose => true,
            _ if runs_a_server => false,
            Manifests::PartlyTraced => !exposes_port,
            Manifests::Traced => !exposes_port || !has_module,
        }
    }
}

impl Manifests {
    fn of(workloads: &[LinkedWorkload]) -> Self {
        let services: Vec<&LinkedWorkload> = workloads
            .iter()
            .filter(|linked| linked.workload.is_long_running() && linked.may_run_own_image())
            .collect();
        let is_traced = |linked: &&LinkedWorkload| linked.sources().next().is_some();

        if services.is_empty() {
            Self::Elsewhere
        } else if services.iter().all(is_traced) {
            Self::Traced
        } else {
            Self::PartlyTraced
        }
    }
}

/// Collects the programs that services start by a `command`, in images that may be built here.
fn untraced_programs(workloads: &[LinkedWorkload]) -> FxHashSet<String> {
    let services = workloads
        .iter()
        .filter(|linked| linked.workload.is_long_running());
    services
        .flat_map(LinkedWorkload::untraced_own_containers)
        .filter_map(|container| container.command.first())
        .map(|program| paths::name(program).to_owned())
        .collect()
}

/// Collects the Dockerfiles that only Compose builds, with no image name.
fn only_for_compose(recipes: &[Recipe]) -> FxHashSet<FileId> {
    let mut unnamed = FxHashSet::default();
    let mut named = FxHashSet::default();
    for recipe in recipes {
        match &recipe.builder {
            Builder::Dockerfile(build) if recipe.author == Author::ComposeService => {
                unnamed.insert(build.file)
            }
            Builder::Dockerfile(build) => named.insert(build.file),
            _ => continue,
        };
    }
    &unnamed - &named
}

fn is_development_name(name: &str) -> bool {
    // .NET projects write their words together, as in `ShopSmokeTests`.
    if name.ends_with("Test") || name.ends_with("Tests") {
        return true;
    }

    let name = normalised(name);
    let name = name.trim_start_matches('-');
    let last_word = name.rsplit('-').next().unwrap_or(name);

    LAST_WORDS.split(' ').any(|word| word == last_word)
        || FolderUse::of_endings(name).any(|(_, folder_use)| folder_use != FolderUse::Dependencies)
        || name.split('-').any(|word| word == "tests" || word == "e2e")
        || WHOLE_NAMES.split(' ').any(|whole| whole == name)
}

fn is_development_command(command_line: &str) -> bool {
    // The spaces make each phrase match whole words only.
    let padded = format!(" {command_line} ");
    COMMANDS
        .iter()
        .any(|command| padded.contains(&format!(" {command} ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_counts_by_its_last_word_or_as_a_whole() {
        for name in [
            "api-test",
            "unit-tests-debian",
            "local",
            "DO_NOT_BUILD",
            "Shop.Migrations",
            "ShopSmokeTests",
        ] {
            assert!(is_development_name(name), "{name}");
        }
        for name in ["dev-portal", "local-news", "page-builder", "build", "prod"] {
            assert!(!is_development_name(name), "{name}");
        }
    }

    #[test]
    fn a_command_counts_by_whole_words() {
        assert!(is_development_command("/bin/sh -c npm run dev"));
        assert!(!is_development_command("npm run devices"));
    }
}
