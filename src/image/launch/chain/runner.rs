//! Follows the tools that run a command in an environment that they set up, such as `uv run`.

use super::{Chain, after_double_dash};
use crate::build::npm::{installed_version, lowest_version};
use crate::image::launch::{Certainty, LauncherFault, Loss, Process};
use crate::image::runners::{Runner, VariableLoader};
use crate::shell::{Machine, operands, option_values};
use crate::source::{Text, paths};

impl Chain<'_> {
    /// Follows the command of a runner. Its other subcommands are not known.
    pub(super) fn follow_runner(&mut self, process: Process, runner: Runner) {
        let Some(command) = runner.command(process.arguments()) else {
            return self.follow_unknown_program(process);
        };
        let options = process.argv.strip_suffix(command).unwrap_or_default();
        let argv = with_interpreter(options, command, &process);

        let mut child = if runner.stays {
            process.spawn(&argv)
        } else {
            process.exec(&argv)
        };
        if let Some(directory) = option_values(options, runner.directory_options).last() {
            child.directory = paths::join(&process.directory, &directory);
        }

        child.export_all(runner.assignments(process.arguments()));

        // pipenv loads `.env` by itself, and the others load the file that an option names.
        let dotenv = paths::join(&child.directory, ".env");
        child.environment.open |= option_values(options, &["--env-file"]).next().is_some()
            || (process.name() == "pipenv" && self.files.read(&dotenv).is_some());

        if !runner.stays {
            return self.follow(child);
        }
        // Which other signals are forwarded depends on the tool and its version.
        child.signal.keep_only(&["TERM"]);
        self.follow_child(&process, child);
    }

    /// Follows the command of `dotenv` or `env-cmd`, if the app depends on a release that is known.
    pub(super) fn follow_variable_loader(&mut self, process: Process, loader: VariableLoader) {
        if !self.has_known_release(&process, loader) {
            return self.follow_unknown_program(process);
        }
        if loader.signals_itself && !process.is_pid_1 {
            let fault = LauncherFault::DoesNotWait {
                launcher: process.name().into(),
            };
            self.record_launcher(&process, fault, Loss::Cut, Certainty::Certain);
        }

        let arguments = process.arguments();
        let command =
            after_double_dash(arguments).unwrap_or_else(|| operands(arguments, loader.with_value));
        let mut child = process.spawn(command);
        child.environment.open = true;
        child.signal.keep_only(&["TERM"]);
        self.follow_child(&process, child);
    }

    /// Whether a package around a process's directory has a release of a loader that is known.
    fn has_known_release(&self, process: &Process, loader: VariableLoader) -> bool {
        let mut packages =
            paths::ancestors(&process.directory).filter_map(|folder| self.package_in(folder));
        let Some(range) = packages.find_map(|package| package.dependency(loader.package)) else {
            return false;
        };
        let version = installed_version(
            self.files.store,
            loader.package,
            range,
            &loader.first_release,
        );
        lowest_version(&version).is_some_and(|lowest| lowest.at_least(&loader.first_release))
    }
}

/// Puts `python` before a script or a module, as uv and PDM do.
fn with_interpreter(options: &[Text], command: &[Text], runner: &Process) -> Vec<Text> {
    let is_module = options
        .iter()
        .any(|option| matches!(option.as_str(), "-m" | "--module"));
    let is_script = command.first().is_some_and(|word| word.ends_with(".py"));

    let prefix: &[&str] = if is_module {
        &["python", "-m"]
    } else if is_script {
        &["python"]
    } else {
        &[]
    };
    let prefix = prefix.iter().map(|word| Text::new(*word, runner.span()));
    prefix.chain(command.iter().cloned()).collect()
}
