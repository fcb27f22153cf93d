//! An exec hook, followed through its shells and scripts.

use super::{HookFault, Run};
use crate::image::Program;
use crate::kubernetes::Handler;
use crate::shell::{self, Environment, Flavour, Invocation, Kill, Machine, Place, State, operands};
use crate::source::{Fact, Label, Span, Text, UNKNOWN, paths};
use crate::syntax::{duration, words};

const DEPTH_LIMIT: usize = 8;
const COMMAND_LIMIT: usize = 2000;

/// Where a command stands in the hook.
#[derive(Clone)]
struct Setting {
    environment: Environment,
    directory: String,
    place: Place,
    is_conditional: bool,
    shell: Flavour,
    depth: usize,
}

impl Run<'_> {
    pub(super) fn exec(&mut self, argv: &[Text], key: Span) {
        let (image, container) = (self.files.image, self.container);
        let directory = container.node["workingDir"]
            .str()
            .unwrap_or(&image.directory)
            .to_owned();
        let setting = Setting {
            environment: image.environment.under(&container.environment),
            directory,
            place: Place::default(),
            is_conditional: false,
            shell: Flavour::Unknown,
            depth: 0,
        };
        let whole = argv[0].span.to(argv[argv.len() - 1].span);
        let repaired = if argv[0].trim().contains(' ') {
            self.broken(
                whole,
                format!(
                    "no shell splits `{}`, so it is looked for as one file name",
                    argv[0]
                ),
                "write each word as an item of its own",
            );
            let is_plain = argv.len() == 1
                && !argv[0].contains(['&', '|', ';', '$', '>', '<', '*', '"', '\'', UNKNOWN]);
            is_plain.then(|| words::unquoted(&argv[0]).map(|(word, _)| word).collect())
        } else {
            self.command(argv, whole, &setting);
            // `["sh", "-c", "sleep", "10"]`
            (argv.len() == 4 && argv[1].as_str() == "-c" && argv[2].as_str() == "sleep").then(
                || {
                    vec![
                        argv[0].to_string(),
                        "-c".into(),
                        format!("sleep {}", argv[3]),
                    ]
                },
            )
        };
        match &mut self.hook.fault {
            Some(HookFault::Broken { repaired: slot, .. }) => {
                *slot =
                    repaired.map(|words| (words.clone(), lone_sleep(&words, &setting.environment)))
            }
            Some(HookFault::Missing { sleep, .. }) => {
                *sleep = lone_sleep(
                    &argv.iter().map(Text::to_string).collect::<Vec<_>>(),
                    &setting.environment,
                )
            }
            None => self
                .hook
                .steps
                .iter_mut()
                .for_each(|step| step.because = vec![Label::new(key, "")]),
        }
    }

    fn command(&mut self, argv: &[Text], at: Span, setting: &Setting) {
        let Some((program, arguments)) = argv.split_first() else {
            return;
        };
        let name = paths::name(program);
        self.commands += 1;
        if setting.depth > DEPTH_LIMIT || self.commands > COMMAND_LIMIT {
            return self.unknown("its scripts call one another without end", at);
        }
        let lacks = if setting.depth == 0 {
            self.files.has(program, &setting.directory) == Some(false)
        } else {
            self.files.lacks(program, &setting.directory)
        };
        if lacks {
            let has_fallback = setting.is_conditional
                || (setting.place.tested
                    && matches!(name, "curl" | "wget")
                    && self
                        .files
                        .has(if name == "curl" { "wget" } else { "curl" }, "/")
                        == Some(true)
                    && self
                        .context
                        .store
                        .slice(at.to(Span {
                            end: at.end + 12,
                            ..at
                        }))
                        .contains("|| "));
            if !has_fallback {
                self.hook.fault.get_or_insert(HookFault::Missing {
                    program: program.clone(),
                    sleep: None,
                });
            }
            return;
        }
        if !setting.is_conditional && self.files.is_not_executable(program, &setting.directory) {
            let advice = "give the volume `defaultMode: 0755`, or run the script with `sh`";
            return self.broken(
                program.span,
                format!("`{name}` is mounted with mode 0644, so it cannot be run"),
                advice,
            );
        }
        let mentions = |marks: &[&str]| {
            arguments
                .iter()
                .any(|word| marks.iter().any(|mark| word.contains(mark)))
        };
        match (name, Program::of(name)) {
            ("sleep", _) => self.sleep_command(arguments, at, setting),
            (shell, _) if Invocation::SHELLS.contains(&shell) => self.shell(argv, at, setting),
            ("kill" | "pkill" | "killall", _) => self.kill(argv, at, setting),
            ("curl" | "wget", _)
                if mentions(&["/shutdown"]) && mentions(&["POST", "--post", "-d"]) =>
            {
                self.stop_app(at, true)
            }
            ("nginx", _) if mentions(&["quit", "stop"]) => self.stop_app(at, true),
            ("curl" | "wget", _) if mentions(&["/actuator/shutdown"]) => self.broken(
                at,
                "it sends GET to the shutdown endpoint, which takes only POST",
                "sleep instead: SIGTERM shuts the app down anyway",
            ),
            // The registry endpoint changes the status only on POST, and only if it is exposed.
            ("curl" | "wget", _)
                if mentions(&["/serviceregistry", "/service-registry"])
                    && (!mentions(&["POST", "--post", "-d", "--json"])
                        || self
                            .app
                            .iter()
                            .flat_map(|app| &app.endpoints.hidden)
                            .any(|path| mentions(&[path]))) => {}
            ("curl" | "wget", _) => {
                self.hook
                    .deregisters_before
                    .get_or_insert(self.hook.steps.len());
                if !mentions(&[
                    "serviceregistry",
                    "service-registry",
                    "/eureka/",
                    "/nacos/",
                    "/v1/agent/",
                ]) {
                    self.unknown("it waits for an HTTP request", at);
                }
            }
            (_, Program::Wrapper { with_value, skip }) if name != "timeout" => {
                let inner = operands(arguments, with_value).get(skip..).unwrap_or(&[]);
                self.command(
                    &inner[inner.iter().take_while(|word| word.contains('=')).count()..],
                    at,
                    setting,
                );
            }
            (_, Program::Utility) => {}
            _ => match self
                .files
                .script(program, &setting.directory)
                .filter(|text| is_shell_script(text))
            {
                Some(text) => self.script(&text, argv, false, setting),
                None => {
                    self.hook
                        .deregisters_before
                        .get_or_insert(self.hook.steps.len());
                    self.unknown(format!("it runs `{name}`"), at);
                }
            },
        }
    }

    fn kill(&mut self, argv: &[Text], at: Span, setting: &Setting) {
        let Some(Kill { signal, targets }) = Kill::in_command(argv, setting.shell) else {
            return;
        };
        // On SIGQUIT a JVM only dumps its threads.
        let stops = matches!(signal.as_str(), "TERM" | "INT" | "KILL" | "WINCH")
            || (signal == "QUIT" && !self.app.is_some_and(|app| app.is_jvm));
        let may_be_the_app = |target: &Text| {
            let is_named = Program::of(target.split(['.', ' ']).next().unwrap_or(""))
                != Program::Unknown
                || target.contains(".jar")
                || self.container.image.contains(target.as_str());
            is_named || !target.is_known() || target.as_str() == "1"
        };
        if stops && targets.iter().any(may_be_the_app) {
            self.stop_app(at, !targets.iter().any(|word| word.as_str() == "1"));
        }
    }

    fn shell(&mut self, argv: &[Text], at: Span, setting: &Setting) {
        let (invocation, setting) = (
            Invocation::new(&argv[1..]),
            &Setting {
                shell: self.files.shell(&argv[0]),
                ..setting.clone()
            },
        );
        let Some((script, rest)) = invocation.operands.split_first() else {
            return self.broken(
                at,
                "it gives the shell nothing to run",
                "add the command after `-c`",
            );
        };
        let substituted = script
            .split("$(")
            .skip(1)
            .filter_map(|rest| rest.split_once(')'))
            .find(|(name, _)| setting.environment.get(name).is_some());
        if invocation.inline {
            let known = self.hook.steps.len();
            self.script(script, rest, invocation.exits_on_error, setting);
            // The shell goes on after a program that is not found, so a sleep elsewhere in it still works.
            if let Some((name, _)) = substituted.filter(|_| self.slept.is_none()) {
                self.hook.steps.truncate(known);
                self.broken(
                    script.span,
                    format!(
                        "hooks do not expand `$({name})`, so the shell runs a program of that name"
                    ),
                    format!("write `${name}`"),
                );
            }
        } else if let Some(text) = self.files.read(&paths::join(&setting.directory, script)) {
            self.script(
                &text,
                invocation.operands,
                invocation.exits_on_error,
                setting,
            );
        } else if script.contains(' ') || script.as_str() == "sleep" {
            self.broken(
                at,
                "without `-c` the shell takes the command for a file name",
                "put \"-c\" after the shell",
            );
        } else if self
            .files
            .has(&paths::join(&setting.directory, script), "/")
            == Some(false)
        {
            self.hook.fault.get_or_insert(HookFault::Missing {
                program: script.clone(),
                sleep: None,
            });
        } else {
            self.hook
                .deregisters_before
                .get_or_insert(self.hook.steps.len());
            self.unknown(format!("`{script}` is not in these files"), at);
        }
    }

    fn script(&mut self, text: &Text, arguments: &[Text], exits_on_error: bool, outer: &Setting) {
        let interpreter = text
            .strip_prefix("#!")
            .and_then(|rest| rest.split_whitespace().find(|word| !word.ends_with("/env")));
        if let Some(interpreter) = interpreter.filter(|own| {
            outer.depth == 0
                && arguments
                    .first()
                    .is_some_and(|first| Some(first) == self.first_word())
                && self.files.has(own, "/") == Some(false)
        }) {
            let at = self
                .context
                .store
                .locator(text)
                .span(0..text.find('\n').unwrap_or(0));
            self.hook.fault.get_or_insert(HookFault::Missing {
                program: Text::new(interpreter, at),
                sleep: None,
            });
            return;
        }
        let mut state = State::new(outer.environment.clone(), &outer.directory, arguments);
        state.exits_on_error = exits_on_error;
        for call in shell::evaluate(self.context.store, &self.files, text, state).calls {
            let place = Place {
                looped: call.place.looped || outer.place.looped,
                ..call.place
            };
            let (environment, directory) = (
                call.state.environment.exported(),
                call.state.directory.to_string(),
            );
            let setting = Setting {
                environment,
                directory,
                place,
                is_conditional: outer.is_conditional || call.is_conditional(),
                shell: outer.shell,
                depth: outer.depth + 1,
            };
            self.command(&call.argv, call.span, &setting);
        }
    }

    fn first_word(&self) -> Option<&Text> {
        if let Handler::Exec { argv, .. } = &self.container.pre_stop.as_ref()?.handler {
            argv.first()
        } else {
            None
        }
    }

    fn sleep_command(&mut self, operands: &[Text], at: Span, setting: &Setting) {
        // The runtime waits for a background job for as long as that holds the hook's output open.
        if setting.place.background && setting.place.redirected {
            return;
        }
        let may_be_filled_in = |word: &Text| {
            !word.is_known()
                || (word.starts_with("${") && self.container.environment.open)
                || word.starts_with(['<', '_'])
        };
        if setting.place.looped || setting.is_conditional || operands.iter().any(may_be_filled_in) {
            return self.unknown(
                if setting.place.looped || setting.is_conditional {
                    "its sleep depends on a condition"
                } else {
                    "the length of its sleep is not in these files"
                },
                at,
            );
        }
        match operands.iter().find(|word| duration::sleep(word).is_none()) {
            None if operands.is_empty() => self.broken(
                at,
                "`sleep` gets no operand, so it fails at once",
                "write the whole command as one string after `-c`, and set any variable that it uses",
            ),
            Some(word) if word.starts_with('$') => self.broken(
                at,
                format!("hooks expand no variables, so `sleep` gets the text `{word}`"),
                "write the number itself, or let a shell expand it: [\"sh\", \"-c\", \"sleep $NAME\"]",
            ),
            Some(word) => self.broken(
                at,
                format!("`sleep` does not take `{word}`, so it fails at once"),
                "give it seconds only; operators such as `&&` need `sh -c`",
            ),
            None => {
                let is_in_place = |word: &&Text| {
                    at.contains(word.span)
                        && self.context.store.slice(word.span).trim_matches(['"', '\'']) == word.as_str()
                };
                let only = operands
                    .first()
                    .filter(is_in_place)
                    .filter(|_| operands.len() == 1 && self.hook.stops_app.is_none());
                self.hook.adjustable =
                    self.hook.adjustable.or(only.and_then(|word| Some((duration::sleep(word)?, word.span))));
                let via = operands
                    .iter()
                    .filter(|word| !at.contains(word.span))
                    .map(|word| Label::new(word.span, "the length of the sleep"))
                    .collect();
                self.sleep(
                    Fact::Stated {
                        value: operands.iter().filter_map(|word| duration::sleep(word)).sum(),
                        at,
                        via,
                    },
                    at,
                );
            }
        }
    }
}

fn is_shell_script(text: &str) -> bool {
    text.lines()
        .next()
        .and_then(|line| line.strip_prefix("#!"))
        .is_none_or(|line| {
            line.split([' ', '/'])
                .any(|word| Invocation::SHELLS.contains(&word))
        })
}

/// The seconds of a hook that is one sleep and nothing else.
fn lone_sleep(argv: &[String], environment: &Environment) -> Option<f64> {
    let words: Vec<String> = match argv {
        [_, flag, script] if flag.as_str() == "-c" => script
            .split_whitespace()
            .map(|word| words::expand(word, &|name: &str| environment.lookup(name)))
            .collect(),
        _ => argv.to_vec(),
    };
    let [program, seconds] = &words[..] else {
        return None;
    };
    duration::sleep(seconds.trim_end_matches(';'))
        .filter(|seconds| paths::name(program) == "sleep" && seconds.is_finite())
}
