//! A shell in the chain: which command is the app, and whether the shell gives way to it.

use super::endings::{Rank, endings, rank};
use super::trap::{self, Forwarding};
use super::{CannotStart, Certainty, Chain, Obstacle, ObstacleKind, Process};
use crate::image::Program;
use crate::shell::{self, Call, Flavour, Invocation, Machine, State, Trace};
use crate::source::{Label, Store, Text, UNKNOWN, paths};

/// A script and the shell that runs it.
struct Run<'a> {
    process: &'a Process,
    store: &'a Store,
    text: &'a Text,
    flavour: Flavour,
    inline: bool,
    trace: Trace,
}

impl Chain<'_> {
    pub(super) fn shell(&mut self, process: &Process) {
        let invocation = Invocation::new(&process.argv[1..]);
        let Some((script, rest)) = invocation.operands.split_first() else {
            return self.give_up("it starts an interactive shell");
        };
        let almost_json = self
            .files
            .image
            .almost_json
            .iter()
            .find(|flawed| flawed.at == script.span);
        if let Some(flawed) = almost_json {
            self.launch.cannot_start = Some(CannotStart::AlmostJson(flawed.clone()));
        } else if self.files.has(&process.argv[0], &process.directory) == Some(false) {
            self.launch.cannot_start = Some(CannotStart::NoShell(process.argv[0].clone()));
        } else if let Some(last) = rest.last().filter(|_| {
            invocation.inline
                && matches!(
                    Program::of(paths::name(script)),
                    Program::Jvm | Program::Interpreter
                )
                && !script.contains(' ')
        }) {
            self.launch.cannot_start = Some(CannotStart::SplitScript(script.span.to(last.span)));
        } else if invocation.inline {
            self.run(
                process,
                script,
                if rest.is_empty() {
                    &process.argv[..1]
                } else {
                    rest
                },
                &invocation,
            );
        } else if let Some(text) = self.files.read(&paths::join(&process.directory, script)) {
            self.run(process, &text, invocation.operands, &invocation);
        } else if Program::of(paths::name(script)) == Program::Unknown {
            self.give_up(format!("`{script}` is not in these files"));
        } else {
            self.follow(process.with(invocation.operands));
        }
    }

    /// A file that is run by its `#!` line.
    pub(super) fn executable(&mut self, process: &Process, text: &Text) {
        let line = text
            .lines()
            .next()
            .and_then(|line| line.strip_prefix("#!"))
            .unwrap_or("sh");
        let locator = self.files.store.locator(text);
        let interpreter = line
            .split_whitespace()
            .filter(|word| !word.ends_with("/env") && *word != "-S");
        let interpreter: Vec<Text> = interpreter
            .map(|word| Text::new(word, locator.span(0..text.find('\n').unwrap_or(0))))
            .collect();
        let started = process.with(&[interpreter, process.argv.clone()].concat());
        if !Invocation::SHELLS.contains(&started.name()) {
            self.arrive(started);
        } else if self.files.has(&started.argv[0], &process.directory) == Some(false) {
            self.launch.cannot_start = Some(CannotStart::NoShell(started.argv[0].clone()));
        } else {
            let invocation = Invocation {
                inline: false,
                ..Invocation::new(&started.argv[1..])
            };
            self.run(&started, text, &process.argv, &invocation);
        }
    }

    fn run(&mut self, process: &Process, text: &Text, arguments: &[Text], invocation: &Invocation) {
        let mut state = State::new(process.environment.clone(), &process.directory, arguments);
        (state.exits_on_error, self.is_in_script) = (invocation.exits_on_error, true);
        let trace = shell::evaluate(self.files.store, &self.files, text, state);
        let run = Run {
            process,
            store: self.files.store,
            text,
            flavour: self.files.shell(&process.argv[0]),
            inline: invocation.inline,
            trace,
        };
        let endings = endings(&run.trace);
        if endings.is_empty() {
            return self.give_up("its script starts no program that could be the app");
        }
        let (known, mut faulty) = (self.launch.obstacles.len(), 0);
        for &index in &endings {
            let before = self.launch.obstacles.len();
            self.ending(&run, index);
            faulty += usize::from(
                self.launch.obstacles[before..]
                    .iter()
                    .any(|obstacle| obstacle.certainty == Certainty::Certain),
            );
        }
        for obstacle in self.launch.obstacles[known..]
            .iter_mut()
            .filter(|obstacle| faulty < endings.len() && obstacle.certainty == Certainty::Certain)
        {
            obstacle.certainty = Certainty::Depends("which path the script takes");
        }
    }

    fn ending(&mut self, run: &Run, index: usize) {
        let (call, process) = (&run.trace.calls[index], run.process);
        let mut app = Process {
            environment: call.state.environment.exported(),
            directory: call.state.directory.to_string(),
            ..process.with(&call.argv)
        };
        if call.program().contains(UNKNOWN) {
            return self.follow(app);
        }
        if call.replaces_shell() {
            if let Some(ignoring) = trap::ignoring(&run.trace, index, process) {
                let cause = "`trap ''` makes the app ignore it".into();
                self.obstruct(Obstacle {
                    at: ignoring.span,
                    cause,
                    cuts: false,
                    advice: "remove the trap".into(),
                    ..run.obstacle(call, Certainty::Certain)
                });
            }
            return self.follow(app);
        }
        let execs = if run.inline {
            run.flavour.decide(|shell| {
                shell.execs_by_itself(run.text, &run.trace, call) && call.program() != "time"
            })
        } else {
            Some(false)
        };
        let mut obstacle = run.obstacle(call, Certainty::Certain);
        if execs == Some(true) {
            let cause = format!(
                "{} happens to replace itself with this command",
                run.flavour.name()
            );
            self.obstruct(Obstacle {
                certainty: Certainty::Fragile,
                cause,
                ..obstacle
            });
            return self.follow(app);
        }
        let forwarding = run
            .flavour
            .decide(|shell| trap::forwarding(self.files, &run.trace, index, process, shell));
        // A command that the shell idles after has to return: it is a step, or it starts a daemon.
        let idles_after = !call.place.background
            && run.trace.calls[index..]
                .iter()
                .any(|later| Program::of(later.program()) == Program::Idle);
        let may_return = idles_after && !call.argv.iter().any(|word| paths::name(word) == "java");
        let forwarding = forwarding.map(|own| {
            if may_return && matches!(own, Forwarding::Fails { .. }) {
                Forwarding::Unclear
            } else {
                own
            }
        });
        match forwarding.clone() {
            Some(Forwarding::Forwards { signal, sleeps }) => {
                (app.signal, self.launch.trap_sleeps) = (signal, sleeps)
            }
            Some(Forwarding::Unclear) => {
                self.give_up("what its script's trap does is not clear from the files")
            }
            Some(Forwarding::Fails { cause, cuts, at }) => {
                obstacle.labels.push(Label::new(at, "the trap"));
                let advice = "`exec` the app; or start it with `&`, keep `pid=$!`, and use `trap 'kill -TERM $pid; wait $pid' TERM` before `wait $pid`";
                self.obstruct(Obstacle {
                    cause: cause.into(),
                    cuts,
                    advice: advice.into(),
                    exec_at: None,
                    ..obstacle
                });
            }
            Some(Forwarding::NoTrap) | None => {
                if execs.is_none() || forwarding.is_none() {
                    obstacle.certainty = Certainty::Depends("the image's shell");
                } else if rank(call) == Rank::Unknown && idles_after {
                    obstacle.certainty = Certainty::Depends("whether this command is the app");
                }
                if run.inline
                    && !call.place.piped
                    && !call.place.background
                    && self.files.image.base.name.is_known()
                    && process.name() == "sh"
                {
                    let shell = if run.flavour == Flavour::Unknown {
                        "not known"
                    } else {
                        run.flavour.name()
                    };
                    obstacle.labels = self
                        .files
                        .image
                        .base_labels(format!("its /bin/sh is {shell}"));
                }
                self.obstruct(obstacle);
            }
        }
        self.launch.parents.push(process.name().into());
        self.follow(Process {
            is_pid_1: false,
            ..app
        });
    }
}

impl Run<'_> {
    fn obstacle(&self, call: &Call, certainty: Certainty) -> Obstacle {
        let (place, name, shell) = (call.place, call.program(), self.flavour.name());
        let can_exec = self.trace.is_last(call)
            && !(place.piped || place.background || place.subshell || place.looped)
            && name != "time";
        let has_trap = self.trace.calls.iter().any(|call| call.program() == "trap");
        let first_word = call
            .offset
            .and_then(|offset| self.text.get(offset..)?.split_whitespace().next());
        let is_written_there =
            first_word.is_some_and(|word| self.store.slice(call.span).starts_with(word));
        let (cause, advice) = match () {
            () if place.piped => (
                format!("{shell} stays to run the pipeline"),
                format!(
                    "drop the pipe and `exec {name}`; to copy the output, use bash's `exec {name} … > >(tee FILE)`"
                ),
            ),
            () if place.background => (
                format!("{shell} runs `{name}` in the background and sets no trap"),
                format!("run it in the foreground, last, with `exec {name}`"),
            ),
            () if place.looped => (
                format!("{shell} stays to run the loop"),
                format!("`exec {name}` once, and let Kubernetes restart it"),
            ),
            () if can_exec => (
                format!("{shell} starts `{name}` without `exec`"),
                format!("write `exec {name}`; variables still expand"),
            ),
            () => (
                format!("{shell} starts `{name}` without `exec`"),
                format!("make it the last command, and write `exec {name}`"),
            ),
        };
        Obstacle {
            kind: if self.inline {
                ObstacleKind::InlineShell
            } else {
                ObstacleKind::Script
            },
            certainty,
            at: call.span,
            cause,
            cuts: !self.process.is_pid_1,
            labels: Vec::new(),
            advice,
            exec_at: (can_exec && !has_trap && is_written_there).then_some(call.span),
        }
    }
}
