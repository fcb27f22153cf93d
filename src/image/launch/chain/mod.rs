//! Follows a start command from process to process until it reaches the app.
//!
//! This file decides what kind of program each process runs, and follows the kinds that pass the
//! signal on. The files beside it follow shells, and the launchers that may lose the signal.

mod init;
mod launchers;
mod package_manager;
mod runner;
mod script;
mod shell;
mod supervisor;
mod supervisor_config;

use super::{CannotStart, Certainty, Launch, Obstacle, Process};
use crate::image::programs::{EXECUTABLE_JAR, GENERATED_START_SCRIPT};
use crate::image::{Files, Program, PythonCommand, Wrapped};
use crate::shell::Invocation;
use crate::source::{Phrase, Text, UNKNOWN, paths};

/// The number of processes that are followed for one container. Scripts may call each other
/// without end.
const PROCESS_LIMIT: usize = 24;

/// What shows in a file's name that it is a start script and not the app itself.
const SCRIPT_NAME_MARKS: [&str; 5] = ["entrypoint", "start", "launch", "run", ".sh"];

/// A walk down the processes of one container, which records what it finds in a [`Launch`].
pub(super) struct Chain<'a> {
    files: Files<'a>,
    launch: &'a mut Launch,
    processes_followed: usize,
    /// Whether a script has been evaluated, whose quoting we may not have got exactly right.
    has_entered_script: bool,
}

impl<'a> Chain<'a> {
    pub(super) fn new(files: Files<'a>, launch: &'a mut Launch) -> Self {
        Self {
            files,
            launch,
            processes_followed: 0,
            has_entered_script: false,
        }
    }

    /// Follows a process, and whatever it starts, to the app.
    pub(super) fn follow(&mut self, process: Process) {
        self.processes_followed += 1;
        let executable = match process.argv.first() {
            Some(executable) if self.processes_followed <= PROCESS_LIMIT => executable,
            _ => return self.record_unknown("the start command is not in these files"),
        };

        if self.is_surely_not_a_program(executable) {
            self.launch.cannot_start = Some(CannotStart::NotAProgram(executable.clone()));
        } else if process.name().contains(UNKNOWN) {
            self.record_unknown("the start command comes from a value that is not in these files");
        } else if launchers::is_given_shell_form(&process) {
            self.follow_runtime_given_shell_form(&process);
        } else if Invocation::SHELLS.contains(&process.name()) {
            self.follow_shell(&process);
        } else if let Some(script) = self.script_run_by(&process) {
            self.follow_executable_script(&process, &script);
        } else if let Some(wrapped) = Wrapped::of(&process.argv) {
            self.follow_wrapper(&process, &wrapped);
        } else {
            self.follow_program(process);
        }
    }

    /// Follows a process by what the table of programs says about it.
    fn follow_program(&mut self, process: Process) {
        match process.program() {
            Program::Init(init) => self.follow_child(&process, init::child_of(&process, init)),
            Program::Runner(runner) => self.follow_runner(process, runner),
            Program::VariableLoader(loader) => self.follow_variable_loader(process, loader),
            Program::SwallowsSignals => self.follow_signal_swallower(&process),
            Program::SwitchUser => self.follow_user_switch(&process),
            Program::PackageManager => self.follow_package_manager(&process),
            Program::BuildTool => self.follow_build_tool(process),
            Program::Supervisor => self.follow_supervisor(&process),
            Program::Interpreter if self.is_bun_with_task(&process) => {
                self.follow_package_manager(&process)
            }
            Program::Interpreter => self.follow_interpreter(process),
            Program::Unknown => self.follow_unknown_program(process),
            _ => self.record_app(process),
        }
    }

    /// Follows a process whose parent keeps running.
    fn follow_child(&mut self, parent: &Process, child: Process) {
        self.launch.parents.push(parent.name().into());
        self.follow(child);
    }

    /// Whether the first word of a command is written for a shell, though no shell reads it.
    fn is_surely_not_a_program(&self, word: &Text) -> bool {
        // An entrypoint that we cannot see may hand the word to a shell.
        let is_run_as_written =
            self.launch.unknown.is_none() && !self.has_entered_script && word.is_known();

        let is_builtin = matches!(word.as_str(), "exec" | "cd" | "source");
        is_run_as_written && (is_builtin || is_command_line(word))
    }

    /// Returns the text of a process's program, if that is a script which the files show.
    fn script_run_by(&self, process: &Process) -> Option<Text> {
        // A project may bring its own `run-java.sh`, but hardly its own `java`.
        if !matches!(process.program(), Program::Unknown | Program::JvmScript) {
            return None;
        }
        let text = self
            .files
            .script(process.executable(), &process.directory)?;

        // Behind an entrypoint that we cannot see, the file may as well be that program's config.
        let is_script = self.launch.unknown.is_none() || text.starts_with("#!");
        is_script.then_some(text)
    }

    /// Follows the command that a wrapper such as `env` execs, with the variables that it adds.
    fn follow_wrapper(&mut self, wrapper: &Process, wrapped: &Wrapped) {
        let mut command = wrapper.exec(wrapped.command);
        command.export_all(wrapped.assignments);
        self.follow(command);
    }

    /// Follows a runtime such as `python` or `node`, which is the app unless it runs a known
    /// server.
    fn follow_interpreter(&mut self, interpreter: Process) {
        // `python -m gunicorn` is gunicorn.
        let command = PythonCommand::of(&interpreter.argv);
        match command.and_then(|command| command.as_known_program()) {
            Some(argv) => self.follow(interpreter.exec(&argv)),
            None => self.record_app(interpreter),
        }
    }

    /// Follows a program that is not in the table, and whose text the files do not show.
    fn follow_unknown_program(&mut self, process: Process) {
        let name = process.name();

        let comes_from_base = process.span() == self.files.image.base.name.span;
        if comes_from_base && name == "docker-entrypoint.sh" {
            return self.follow(process.exec(&command_of_official_entrypoint(&process)));
        }

        // Behind an entrypoint that we cannot see, a jar is probably the operand of `java -jar`.
        if name.ends_with(EXECUTABLE_JAR.extension) && self.launch.unknown.is_none() {
            return self.follow_executable_jar(process);
        }

        if self
            .files
            .is_generated_start_script(process.executable(), &process.directory)
        {
            let script = Text::new(GENERATED_START_SCRIPT, process.span());
            return self.record_app(process.exec(&[&[script], process.arguments()].concat()));
        }

        // The many copies of `wait-for-it.sh` all exec what follows `--`.
        if name.starts_with("wait-for")
            && let Some(command) = after_double_dash(&process.argv)
        {
            return self.follow(process.exec(command));
        }

        let is_installed = || {
            self.files
                .console_script(name, &process.directory)
                .is_some()
        };
        if !self.is_probably_a_binary(&process) && !is_installed() {
            self.launch.has_unread_script |= name.ends_with(".sh");
            self.record_unknown(format!("`{name}` is not in these files"));
        }
        self.record_app(process);
    }

    /// Whether a program that we cannot read is the compiled app, and not a script in front of it.
    fn is_probably_a_binary(&self, process: &Process) -> bool {
        // A bare image has no shell that could run a script.
        if self.files.image.base.is_bare() {
            return true;
        }
        if self
            .files
            .is_output_of_go_build(process.executable(), &process.directory)
        {
            return true;
        }

        let name = process.name();
        let is_named_like_a_script = SCRIPT_NAME_MARKS.iter().any(|mark| name.contains(mark));
        !is_named_like_a_script
            && self
                .files
                .may_be_added(process.executable(), &process.directory)
    }

    /// Records the end of the chain. Of several apps, as on the paths of a script, the first JVM is
    /// the one that is modelled, or else the first of all.
    fn record_app(&mut self, process: Process) {
        let is_preferred = match &self.launch.app {
            Some(earlier) => process.is_jvm() && !earlier.is_jvm(),
            None => true,
        };
        if is_preferred {
            self.launch.app = Some(process);
        }
    }

    /// Records why a part of the chain cannot be followed. Only the first reason is kept.
    fn record_unknown(&mut self, why: impl Into<Phrase>) {
        self.launch.unknown.get_or_insert(why.into());
    }

    /// Records an obstacle, which cannot be certain if it lies behind a part that is unknown.
    fn record_obstacle(&mut self, mut obstacle: Obstacle) {
        if self.launch.unknown.is_some() && obstacle.is_certain() {
            obstacle.certainty =
                Certainty::Depends("a part of the start command that is not in these files");
        }
        self.launch.obstacles.push(obstacle);
    }
}

/// Whether one word holds a program and its arguments, and is not merely a path with a space.
fn is_command_line(word: &str) -> bool {
    let Some((program, arguments)) = word.split_once(' ') else {
        return false;
    };
    arguments.starts_with('-') || Program::of(paths::name(program)) != Program::Unknown
}

/// Returns the command that Node's `docker-entrypoint.sh` execs. It puts `node` before an option or
/// a JavaScript file. The script of that name in nginx's image likewise execs its arguments.
fn command_of_official_entrypoint(entrypoint: &Process) -> Vec<Text> {
    let mut command = entrypoint.arguments().to_vec();
    let needs_node = command.first().is_some_and(|word| {
        let is_javascript_file = word.ends_with("js") && !word.contains(' ');
        is_javascript_file || word.starts_with('-')
    });

    if needs_node {
        command.insert(0, Text::new("node", entrypoint.span()));
    }
    command
}

/// Returns the words after the first `--`, if there is one.
fn after_double_dash(argv: &[Text]) -> Option<&[Text]> {
    let dashes = argv.iter().position(|word| word.as_str() == "--")?;
    argv.get(dashes + 1..)
}

/// Returns the command line that has a shell run a script. The shell is `/bin/sh` unless given.
fn shell_command(shell: Option<Text>, script: Text) -> Vec<Text> {
    let shell = shell.unwrap_or_else(|| Text::new("/bin/sh", script.span));
    vec![shell, Text::new("-c", script.span), script]
}
