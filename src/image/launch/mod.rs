//! The chain from a container's first process to its app, and whether the stop signal gets through.

mod endings;
mod launchers;
mod script;
mod trap;

use super::{AlmostJson, Files, Program};
use crate::kubernetes::Container;
use crate::shell::{Environment, Invocation, operands};
use crate::source::{Fact, Label, Phrase, Span, Text, UNKNOWN, paths};

const CHAIN_LIMIT: usize = 24;

/// Options of inits that take a value.
const INIT_OPTIONS: [&str; 15] = [
    "-p",
    "-e",
    "-r",
    "--rewrite",
    "-u",
    "-wait",
    "-timeout",
    "-template",
    "-stdout",
    "-stderr",
    "-delims",
    "-wait-retry-interval",
    "-wait-http-header",
    "--wait",
    "--timeout",
];

#[derive(Default)]
pub struct Launch {
    pub app: Option<Process>,
    /// What the first process starts with.
    pub environment: Environment,
    pub obstacles: Vec<Obstacle>,
    /// Why the chain could not be followed to its end, or may begin otherwise than we think.
    pub unknown: Option<Phrase>,
    pub cannot_start: Option<CannotStart>,
    /// What a trap sleeps before it passes the signal on.
    pub trap_sleeps: Vec<Fact<f64>>,
    /// The programs that stay above the app, outermost first.
    pub parents: Vec<String>,
}

#[derive(Clone)]
pub struct Process {
    /// Never empty.
    pub argv: Vec<Text>,
    pub environment: Environment,
    pub directory: String,
    /// The stop signal as it reaches this process, if known.
    pub signal: Option<String>,
    /// Whether its parent signals the whole process group.
    group_signalled: bool,
    is_pid_1: bool,
}

pub enum CannotStart {
    AlmostJson(AlmostJson),
    NoShell(Text),
    /// An exec form that is written as if a shell read it.
    NotAProgram(Text),
    /// The command after `-c` is split over several arguments, so the shell runs only its first word.
    SplitScript(Span),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObstacleKind {
    InlineShell,
    Script,
    Launcher,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Certainty {
    Certain,
    /// The loss depends on this, which the files do not show.
    Depends(&'static str),
    /// The signal arrives, by a habit of this shell.
    Fragile,
}

/// Something that stands between the stop signal and the app.
#[derive(Clone)]
pub struct Obstacle {
    pub kind: ObstacleKind,
    pub certainty: Certainty,
    pub at: Span,
    /// What it does, as a clause.
    pub cause: String,
    /// True if the container ends at once, false if it runs on until SIGKILL.
    pub cuts: bool,
    pub labels: Vec<Label>,
    pub advice: String,
    /// The command before which `exec` can be put without changing anything else.
    pub exec_at: Option<Span>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Signal {
    Delivered,
    /// The app never gets it, or is cut off before it can drain.
    Lost,
    #[default]
    Unknown,
}

impl Process {
    pub fn name(&self) -> &str {
        paths::name(&self.argv[0])
    }

    pub fn program(&self) -> Program {
        Program::of(self.name())
    }

    pub fn is_jvm(&self) -> bool {
        matches!(
            self.program(),
            Program::Jvm | Program::JvmScript | Program::BuildTool
        ) || self.name().ends_with(".jar")
    }

    /// Whether it does one job and ends, rather than serve.
    pub fn is_task(&self) -> bool {
        let runs = || {
            self.argv.iter().any(|goal| {
                [":run", "Run", ":dev", "Dev", "exec:"]
                    .iter()
                    .any(|mark| goal.contains(mark))
                    || goal.as_str() == "run"
            })
        };
        self.program() == Program::OneShot || (self.program() == Program::BuildTool && !runs())
    }

    fn with(&self, argv: &[Text]) -> Self {
        Self {
            argv: argv.to_vec(),
            ..self.clone()
        }
    }

    fn child(&self, argv: &[Text]) -> Self {
        Self {
            is_pid_1: false,
            ..self.with(argv)
        }
    }
}

impl Launch {
    /// With no `container`, the image is started as it is, in surroundings that we do not know.
    pub fn new(files: Files, container: Option<&Container>, shares_processes: bool) -> Self {
        let image = files.image;
        let given = |pick: fn(&Container) -> &Vec<Text>| {
            container
                .map(pick)
                .filter(|words| !words.is_empty())
                .cloned()
        };
        let (command, args) = (given(|own| &own.command), given(|own| &own.args));
        let mut chain = Chain {
            files,
            launch: Self::default(),
            steps: 0,
            is_in_script: false,
        };
        if command.is_none() && image.entrypoint.is_none() {
            chain.give_up(format!(
                "the entrypoint of {} is not known",
                image.base.name
            ));
        }
        let rest = if command.is_some() {
            args
        } else {
            args.or_else(|| image.command.clone())
        };
        let argv = [
            command
                .or_else(|| image.entrypoint.clone())
                .unwrap_or_default(),
            rest.unwrap_or_default(),
        ]
        .concat();
        let mut environment = container.map_or_else(
            || image.environment.clone(),
            |own| image.environment.under(&own.environment),
        );
        environment.open |= container.is_none();
        chain.launch.environment = environment.clone();
        let directory = container
            .and_then(|own| own.node["workingDir"].str())
            .map_or(image.directory.clone(), |own| paths::join("/", own));
        let signal = image.stop_signal.get().cloned();
        chain.follow(Process {
            argv,
            environment,
            directory,
            signal,
            group_signalled: false,
            is_pid_1: !shares_processes,
        });
        let refused = image
            .almost_json
            .iter()
            .find(|flawed| flawed.fails_build)
            .cloned();
        Self {
            cannot_start: refused
                .map(CannotStart::AlmostJson)
                .or(chain.launch.cannot_start),
            ..chain.launch
        }
    }

    pub fn signal(&self) -> Signal {
        let any = |wanted: fn(&Certainty) -> bool| {
            self.obstacles
                .iter()
                .any(|obstacle| wanted(&obstacle.certainty))
        };
        if any(|certainty| *certainty == Certainty::Certain) {
            Signal::Lost
        } else if self.unknown.is_some()
            || self.cannot_start.is_some()
            || any(|certainty| matches!(certainty, Certainty::Depends(_)))
        {
            Signal::Unknown
        } else {
            Signal::Delivered
        }
    }
}

struct Chain<'a> {
    files: Files<'a>,
    launch: Launch,
    steps: usize,
    /// Whether a script has been followed, whose quoting we may not have got exactly right.
    is_in_script: bool,
}

impl Chain<'_> {
    fn give_up(&mut self, why: impl Into<Phrase>) {
        self.launch.unknown.get_or_insert(why.into());
    }

    /// Whatever lies behind a part of the chain that we cannot see is in doubt.
    fn obstruct(&mut self, mut obstacle: Obstacle) {
        if self.launch.unknown.is_some() && obstacle.certainty == Certainty::Certain {
            obstacle.certainty =
                Certainty::Depends("a part of the start command that is not in these files");
        }
        self.launch.obstacles.push(obstacle);
    }

    fn follow(&mut self, process: Process) {
        self.steps += 1;
        let Some(first) = process.argv.first().filter(|_| self.steps <= CHAIN_LIMIT) else {
            return self.give_up("the start command is not in these files");
        };
        let (name, arguments) = (process.name(), &process.argv[1..]);
        let is_command_line = first.split_once(' ').is_some_and(|(program, rest)| {
            rest.starts_with('-') || Program::of(paths::name(program)) != Program::Unknown
        });
        if (is_command_line || matches!(first.as_str(), "exec" | "cd" | "source"))
            && self.launch.unknown.is_none()
            && !self.is_in_script
            && first.is_known()
        {
            self.launch.cannot_start = Some(CannotStart::NotAProgram(first.clone()));
            return;
        }
        if name.contains(UNKNOWN) {
            return self.give_up("the start command comes from a value that is not in these files");
        }
        if Invocation::SHELLS.contains(&name) {
            return self.shell(&process);
        }
        let program = process.program();
        if matches!(program, Program::Unknown | Program::JvmScript)
            && let Some(text) = self.files.script(first, &process.directory)
// After an entrypoint that we cannot see, a file may as well be its config.
&& (self.launch.unknown.is_none() || text.starts_with("#!"))
        {
            return self.executable(&process, &text);
        }
        match program {
            Program::Wrapper { with_value, skip } => self.wrapper(
                &process,
                operands(arguments, with_value).get(skip..).unwrap_or(&[]),
            ),
            Program::Init { group, flags } => {
                let inner = operands(arguments, &INIT_OPTIONS);
                let own = &arguments[..arguments.len() - inner.len()];
                let by_variable = process.environment.get("TINI_KILL_PROCESS_GROUP").is_some()
                    && name.starts_with("tini");
                let group_signalled = by_variable
                    || group != own.iter().any(|option| flags.contains(&option.as_str()));
                let rewrites = own
                    .iter()
                    .any(|option| option.starts_with("-r") || option.starts_with("--rewrite"));
                self.launch.parents.push(name.into());
                self.follow(Process {
                    group_signalled,
                    signal: process.signal.clone().filter(|_| !rewrites),
                    ..process.child(inner)
                });
            }
            Program::SwallowsSignals => self.deaf(&process),
            Program::SwitchUser => self.switch_user(&process),
            Program::PackageManager => self.package_manager(&process),
            Program::BuildTool => self.build_tool(process),
            Program::Supervisor => self.supervisor(&process),
            Program::Interpreter
                if arguments.len() > 1
                    && arguments[0].as_str() == "-m"
                    && Program::of(&arguments[1]) == Program::Server =>
            {
                self.follow(process.with(&arguments[1..]));
            }
            Program::Interpreter if !process.is_pid_1 => {
                // Behind an init, a script with no handler of its own dies at once.
                let entry = operands(arguments, &[]).first().and_then(|path| {
                    self.files
                        .script(&paths::join(&process.directory, path), "/")
                });
                if entry.is_some_and(|text| !text.contains("SIGTERM"))
                    && self.launch.obstacles.is_empty()
                {
                    self.give_up(
                        "the app's entry file sets no SIGTERM handler, so it may end at once",
                    );
                }
                self.arrive(process);
            }
            Program::Unknown => self.unseen(process),
            _ => self.arrive(process),
        }
    }

    /// Of several apps, one on each path of a script, the first JVM is the one that we model.
    fn arrive(&mut self, process: Process) {
        if self
            .launch
            .app
            .as_ref()
            .is_none_or(|earlier| !earlier.is_jvm() && process.is_jvm())
        {
            self.launch.app = Some(process);
        }
    }

    fn wrapper(&mut self, process: &Process, mut inner: &[Text]) {
        let mut environment = process.environment.clone();
        while let Some((name, value)) = inner
            .first()
            .and_then(|word| word.split_once('='))
            .filter(|_| process.name() == "env")
        {
            environment.export(
                Text::new(name, inner[0].span),
                Text::new(value, inner[0].span),
            );
            inner = &inner[1..];
        }
        self.follow(Process {
            environment,
            ..process.with(inner)
        });
    }

    /// A program that is in no table, and whose text we do not have.
    fn unseen(&mut self, process: Process) {
        let (name, image) = (process.name(), self.files.image);
        let is_inherited = process.argv[0].span == image.base.name.span;
        let after_dashes = process.argv.iter().position(|word| word.as_str() == "--");
        let looks_like_a_script = ["entrypoint", "start", "launch", "run", ".sh"]
            .iter()
            .any(|mark| name.contains(mark));
        if is_inherited && name == "docker-entrypoint.sh" {
            // Node's entrypoint puts `node` before anything that is no command.
            let needs_node = process.argv.get(1).is_some_and(|word| {
                word.starts_with('-') || (word.ends_with("js") && !word.contains(' '))
            });
            let node = needs_node.then(|| Text::new("node", process.argv[0].span));
            self.follow(
                process.with(
                    &node
                        .into_iter()
                        .chain(process.argv[1..].iter().cloned())
                        .collect::<Vec<_>>(),
                ),
            );
        } else if name.ends_with(".jar") && self.launch.unknown.is_none() {
            self.executable_jar(process);
        } else if let Some(dashes) = after_dashes.filter(|_| name.starts_with("wait-for")) {
            self.follow(process.with(&process.argv[dashes + 1..]));
        } else {
            let is_binary = image.base.is_bare()
                || (!looks_like_a_script
                    && self.files.was_added(&process.argv[0], &process.directory));
            if !is_binary {
                self.give_up(format!("`{name}` is not in these files"));
            }
            self.arrive(process);
        }
    }
}
