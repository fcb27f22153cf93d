//! Follows npm, pnpm and Yarn into the script of `package.json` that they run.
//!
//! Each of them runs the script through `sh -c` and signals only that shell, so the app gets the
//! signal only if the shell replaces itself. Yarn 1 also exits without waiting.

use super::{Chain, shell_command};
use crate::image::launch::{
    Cause, Certainty, LauncherFault, Loss, Obstacle, PackageManagerFault, PackageScript, Process,
};
use crate::shell::{Machine, operands};
use crate::source::{Text, paths};
use crate::syntax::yaml;

/// The options of npm, pnpm and Yarn that take the next word as their value.
const OPTIONS_WITH_VALUE: [&str; 4] = ["--prefix", "--cwd", "--filter", "-w"];

/// The tasks that do one job and end, so that there is no server to follow.
const TASKS_WITHOUT_SERVER: [&str; 5] = ["test", "install", "ci", "build", "lint"];

/// The command that stands in for a script which the files do not show. It is npm's default for
/// `start`.
const ASSUMED_COMMAND: [&str; 2] = ["node", "server.js"];

impl Chain<'_> {
    /// Follows the script that a package manager runs, and reports a fault of the shell between
    /// them as the package manager's, since the user never wrote that shell.
    pub(super) fn follow_package_manager(&mut self, manager: &Process) {
        let name = manager.name();
        let Some(task) = server_task(manager) else {
            return self.record_unknown(format!("`{name}` starts no server here"));
        };

        let script = self.package_script(manager, task);
        let script_at = script.as_ref().map(|script| script.span);
        let script = script.unwrap_or_else(|| Text::new(ASSUMED_COMMAND.join(" "), manager.span()));

        let earlier_obstacles = self.launch.obstacles.len();
        self.follow_child(manager, manager.spawn(&shell_command(None, script)));
        let inner = self.take_inner_obstacle(earlier_obstacles);

        let inner_certainty = inner.as_ref().map(|obstacle| obstacle.certainty);
        let (fault, certainty) = match inner_certainty {
            // Yarn 1 exits early whatever its script does, and the version is not known here.
            _ if name == "yarn" => (
                PackageManagerFault::YarnExitsEarly,
                Certainty::Depends("Yarn's version"),
            ),
            // Nothing stands between the package manager and the app, as when the script says
            // `exec`.
            None => return,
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

        let app_command = match (&self.launch.app, script_at) {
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

    /// Returns the script for a task from the `package.json` in the working directory.
    fn package_script(&self, manager: &Process, task: &str) -> Option<Text> {
        let path = paths::join(&manager.directory, "package.json");
        let text = self.files.read(&path)?;

        // npx runs a package's program, and not a script of that name.
        if manager.name() == "npx" {
            return None;
        }

        // JSON is read as YAML, whose parser keeps the place of each value.
        let package = yaml::parse_first(&text, &self.files.store.locator(&text)).ok()?;
        package["scripts"][task].text()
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

/// Returns the task that a package manager is asked to run, if it may start a server.
fn server_task(manager: &Process) -> Option<&str> {
    let task = operands(manager.arguments(), &OPTIONS_WITH_VALUE)
        .iter()
        .map(Text::as_str)
        .find(|word| !matches!(*word, "run" | "run-script"))?;

    if task.is_empty() || TASKS_WITHOUT_SERVER.contains(&task) {
        return None;
    }
    Some(task)
}
