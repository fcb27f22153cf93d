//! Follows npm, pnpm, Yarn and Bun into the script of `package.json` that they run.
//!
//! Each of them runs the script through `sh -c` and signals only that shell, so the app gets the
//! signal only if the shell replaces itself. Yarn 1 also exits without waiting. Later releases of
//! Yarn have a shell of their own, which passes the signal on.

use super::{Chain, after_double_dash, shell_command};
use crate::build::npm::{Package, Workspaces};
use crate::image::Program;
use crate::image::launch::{
    Cause, Certainty, LauncherFault, Loss, Obstacle, PackageManagerFault, PackageScript, Process,
};
use crate::shell::{Machine, operands, option_values};
use crate::source::{Span, Text, paths};

/// The options of npm, pnpm and Yarn that name the folder to work in.
const FOLDER_OPTIONS: [&str; 4] = ["--prefix", "--cwd", "--dir", "-C"];

/// Those that choose a workspace of a monorepo, by its name or its folder. Yarn's is a subcommand.
const WORKSPACE_OPTIONS: [&str; 5] = ["--workspace", "-w", "--filter", "-F", "workspace"];

/// The subcommands that are followed by the task.
const RUN_SUBCOMMANDS: [&str; 3] = ["run", "run-script", "exec"];

/// The tasks that do one job and end, so that there is no server to follow.
const TASKS_WITHOUT_SERVER: [&str; 5] = ["test", "install", "ci", "build", "lint"];

/// The marks of a build command that may put another release of Yarn in place of the image's.
const YARN_INSTALL_MARKS: [&str; 3] = ["corepack", "yarn@", "yarnpkg"];

/// The command that stands in for a script which the files do not show. It is npm's default for
/// `start`.
const ASSUMED_COMMAND: [&str; 2] = ["node", "server.js"];

/// Turborepo's `prune` copies each `package.json` of the checkout to this folder of a build stage.
const PRUNED_PACKAGES: &str = "/out/json/";

impl Chain<'_> {
    /// Follows the script that a package manager runs, and reports a fault of the shell between
    /// them as the package manager's, since the user never wrote that shell.
    pub(super) fn follow_package_manager(&mut self, manager: &Process) {
        let name = manager.name();
        let Some((task, arguments)) = server_task(manager) else {
            return self.record_unknown(format!("`{name}` starts no server here"));
        };

        let directory = self.package_directory(manager);
        let package = directory
            .as_deref()
            .and_then(|folder| self.package_in(folder));
        let script = match &package {
            // npx runs a package's program, and not a script of that name.
            Some(package) if name != "npx" => package.script(task),
            _ => None,
        };
        let script_at = script.as_ref().map(|script| script.span);

        // With no script of that name, a program such as `next` is run.
        let is_program = matches!(Program::of(task), Program::Server | Program::Interpreter)
            && (name == "npx" || package.is_some());
        let command = script.or_else(|| is_program.then(|| task.clone()));

        let earlier_obstacles = self.launch.obstacles.len();
        self.follow_task(manager, directory, command.as_ref(), arguments);
        let inner = self.take_inner_obstacle(earlier_obstacles);

        let found = if name == "yarn" {
            self.fault_of_yarn(manager)
        } else {
            fault_behind_shell(inner.as_ref().map(|obstacle| obstacle.certainty), script_at)
        };
        let Some((fault, certainty)) = found else {
            return;
        };

        let app_command = match (&self.launch.app, command) {
            (Some(app), Some(_)) => app.argv.iter().map(Text::to_string).collect(),
            _ => ASSUMED_COMMAND.map(String::from).into(),
        };
        let cause = Cause::Launcher(LauncherFault::PackageManager(PackageScript {
            manager: name.into(),
            fault,
            at: script_at,
            app_command,
            inner_cause: inner.map(|obstacle| Box::new(obstacle.cause)),
        }));
        self.record_obstacle(Obstacle::new(cause, manager.span(), Loss::Cut, certainty));
    }

    /// Whether a process is Bun, and runs a script of `package.json` in place of a file.
    pub(super) fn is_bun_with_task(&self, process: &Process) -> bool {
        if process.name() != "bun" {
            return false;
        }
        let package = self
            .package_directory(process)
            .and_then(|folder| self.package_in(&folder));
        match (package, server_task(process)) {
            (Some(package), Some((task, _))) => package.script(task).is_some(),
            _ => false,
        }
    }

    /// Returns the fault of Yarn 1, which exits early whatever its script does, unless `yarn` is a
    /// later release. Only Corepack makes it so: the Yarn 1 of Node's images starts the project's
    /// own release as a child, and still does not wait for it.
    fn fault_of_yarn(&self, yarn: &Process) -> Option<(PackageManagerFault, Certainty)> {
        let image = self.files.image;
        let build_mentions = |text: &str| image.run_texts().any(|run| run.contains(text));

        let mut packages =
            paths::ancestors(&yarn.directory).filter_map(|folder| self.package_in(folder));
        let version = packages.find_map(|package| package.yarn_version());
        let asks_for_later = version.is_some_and(|version| version.at_least(&[2]));
        if asks_for_later && build_mentions("corepack enable") {
            return None;
        }

        let may_be_replaced = asks_for_later || YARN_INSTALL_MARKS.into_iter().any(build_mentions);
        let certainty = if image.base.is_official_node() && !may_be_replaced {
            Certainty::Certain
        } else {
            Certainty::Depends("Yarn's version")
        };
        Some((PackageManagerFault::ExitsEarly("Yarn 1"), certainty))
    }

    /// Follows the shell that runs a task's command, or the assumed one if that is not known.
    fn follow_task(
        &mut self,
        manager: &Process,
        directory: Option<String>,
        command: Option<&Text>,
        arguments: &[Text],
    ) {
        let assumed = Text::new(ASSUMED_COMMAND.join(" "), manager.span());
        // Bun takes Bash wherever there is one.
        let takes_bash =
            manager.name() == "bun" && self.files.has("bash", &manager.directory) == Some(true);
        let bash = takes_bash.then(|| Text::new("bash", manager.span()));
        let mut shell = manager.spawn(&shell_command(bash, command.unwrap_or(&assumed).clone()));
        if let Some(directory) = directory {
            shell.directory = directory;
        }

        let had_app = self.launch.app.is_some();
        self.follow_child(manager, shell);
        if !had_app && let Some(app) = &mut self.launch.app {
            if command.is_some() {
                app.argv.extend_from_slice(arguments);
            } else {
                // A `server.js` that happens to be there is not what the unseen script runs.
                app.argv.truncate(1);
            }
        }
    }

    /// Returns the folder of the package whose task is run, unless it cannot be found.
    fn package_directory(&self, manager: &Process) -> Option<String> {
        let directory = match option_values(own_words(manager), &FOLDER_OPTIONS).last() {
            Some(folder) => paths::join(&manager.directory, &folder),
            None => manager.directory.clone(),
        };
        let Some(workspace) = chosen_workspace(manager) else {
            return Some(directory);
        };

        let as_folder = paths::join(&directory, &workspace);
        if self.package_in(&as_folder).is_some() {
            return Some(as_folder);
        }

        let store = self.files.store;
        let root = self.package_text(&directory)?;
        let folder = Workspaces::of(store)
            .folders(store, &workspace)
            .find_map(|folder| paths::below(folder, store.folder(root.span.file)))?;
        Some(paths::join(&directory, folder))
    }

    pub(super) fn package_in(&self, directory: &str) -> Option<Package> {
        Package::parse(self.files.store, &self.package_text(directory)?)
    }

    /// Returns the text of the `package.json` in a folder of the image.
    fn package_text(&self, directory: &str) -> Option<Text> {
        let path = paths::join(directory, "package.json");
        if let Some(text) = self.files.read(&path) {
            return Some(text);
        }

        let store = self.files.store;
        let sources = self.files.checkout_paths(&path);
        let file = sources
            .iter()
            .filter(|source| source.contains(PRUNED_PACKAGES))
            .find_map(|source| store.find(&source.replace(PRUNED_PACKAGES, "/")))?;
        Some(store.whole(file))
    }

    /// Removes the first obstacle that was found behind the package manager, to report it as the
    /// package manager's. The fault of a script file stays, because it is repaired in that file.
    fn take_inner_obstacle(&mut self, earlier_obstacles: usize) -> Option<Obstacle> {
        let obstacles = &mut self.launch.obstacles;
        let offset = obstacles
            .iter()
            .skip(earlier_obstacles)
            .position(|obstacle| !matches!(obstacle.cause, Cause::Script(_)))?;
        Some(obstacles.remove(earlier_obstacles + offset))
    }
}

/// Returns the arguments that a package manager does not pass on to its script.
fn own_words(manager: &Process) -> &[Text] {
    let mut parts = manager.arguments().split(|word| word.as_str() == "--");
    parts.next().unwrap_or_default()
}

/// Returns the name or the folder of the workspace that a package manager is told to work in.
fn chosen_workspace(manager: &Process) -> Option<String> {
    let written = option_values(own_words(manager), &WORKSPACE_OPTIONS).last()?;

    // npm fills in `${NAME}` by itself, so that works even with no shell before it.
    if manager.name() == "npm"
        && let Some((before, rest)) = written.split_once("${")
        && let Some((name, after)) = rest.split_once('}')
        && let Some(value) = manager.environment.value(name)
    {
        return Some(format!("{before}{value}{after}"));
    }
    Some(written.to_string())
}

/// Returns the fault of npm or pnpm, given how sure that of the shell behind it is.
fn fault_behind_shell(
    inner_certainty: Option<Certainty>,
    script_at: Option<Span>,
) -> Option<(PackageManagerFault, Certainty)> {
    let found = match inner_certainty {
        // Nothing stands between the package manager and the app, as when the script says
        // `exec`.
        None => return None,
        Some(Certainty::Fragile) => (
            PackageManagerFault::ReliesOnImplicitExec,
            Certainty::Fragile,
        ),
        // The fault was found in the assumed command, and the real script may say `exec`.
        Some(Certainty::Certain) if script_at.is_none() => (
            PackageManagerFault::SignalsOnlyShell,
            Certainty::Depends("a script that is not in these files"),
        ),
        Some(certainty) => (PackageManagerFault::SignalsOnlyShell, certainty),
    };
    Some(found)
}

/// Returns the task that a package manager is asked to run, if it may start a server, and the words
/// that are passed on to it.
fn server_task(manager: &Process) -> Option<(&Text, &[Text])> {
    let with_value = [FOLDER_OPTIONS.as_slice(), &WORKSPACE_OPTIONS].concat();
    let mut words = operands(manager.arguments(), &with_value);
    if let [subcommand, rest @ ..] = words
        && RUN_SUBCOMMANDS.contains(&subcommand.as_str())
    {
        words = operands(rest, &with_value);
    }

    let (task, arguments) = words.split_first()?;
    if task.is_empty() || TASKS_WITHOUT_SERVER.contains(&task.as_str()) {
        return None;
    }

    let passed_on = match after_double_dash(arguments) {
        Some(passed_on) => passed_on,
        // npm keeps the options after the task for itself.
        None if manager.name() == "npm" => operands(arguments, &with_value),
        None => arguments,
    };
    Some((task, passed_on))
}
