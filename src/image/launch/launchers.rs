//! Programs that start the app as their child, each with habits of its own.

use super::{Certainty, Chain, Obstacle, ObstacleKind, Process};
use crate::shell::{Flavour, Machine, operands, option_values};
use crate::source::{Label, Text, paths};
use crate::syntax::{lines, range_of, words, yaml};

const SUPERVISOR_CONFIGS: [&str; 4] = [
    "supervisord.conf",
    "/etc/supervisord.conf",
    "/etc/supervisor/conf.d/supervisord.conf",
    "/etc/supervisor/supervisord.conf",
];

fn launcher(
    process: &Process,
    certainty: Certainty,
    cause: String,
    cuts: bool,
    advice: impl Into<String>,
) -> Obstacle {
    let at = process.argv[0].span;
    Obstacle {
        kind: ObstacleKind::Launcher,
        certainty,
        at,
        cause,
        cuts,
        labels: Vec::new(),
        advice: advice.into(),
        exec_at: None,
    }
}

fn through_shell(shell: Option<Text>, script: Text) -> [Text; 3] {
    [
        shell.unwrap_or_else(|| Text::new("/bin/sh", script.span)),
        Text::new("-c", script.span),
        script,
    ]
}

impl Chain<'_> {
    pub(super) fn deaf(&mut self, process: &Process) {
        let (name, inner) = (
            process.name(),
            operands(&process.argv[1..], &["-f", "-o", "-n", "-I"]),
        );
        // `setsid` forks only if it leads a process group, which a container's first process does.
        let certainty = if name == "setsid" && !process.is_pid_1 {
            Certainty::Depends("whether `setsid` forks")
        } else {
            Certainty::Certain
        };
        self.obstruct(launcher(
            process,
            certainty,
            format!("`{name}` does not pass it on"),
            !process.is_pid_1,
            format!("start the app without `{name}`"),
        ));
        self.launch.parents.push(name.into());
        self.follow(process.child(inner));
    }

    /// BusyBox's `su` execs. That of util-linux forwards the signal and kills its child 2 s later.
    pub(super) fn switch_user(&mut self, process: &Process) {
        let (name, argv) = (process.name(), &process.argv);
        let (shell, script) = (
            option_values(argv, &["-s", "--shell"]).last(),
            option_values(argv, &["-c", "--command"]).last(),
        );
        let after_dashes = argv
            .iter()
            .position(|word| word.as_str() == "--")
            .map(|dashes| &argv[dashes + 1..]);
        let inner = match script {
            Some(script) => through_shell(shell, script).to_vec(),
            None => shell
                .into_iter()
                .chain(
                    after_dashes
                        .unwrap_or_else(|| operands(&argv[1..], &["-u", "-g"]))
                        .iter()
                        .cloned(),
                )
                .collect(),
        };
        let certainty = match self.files.shell("sh") {
            Flavour::Busybox if name == "su" => return self.follow(process.with(&inner)),
            Flavour::Unknown => Certainty::Depends("which `su` the image has"),
            _ => Certainty::Certain,
        };
        let advice = "set the user with USER or `runAsUser`, or switch with `gosu` or `setpriv`";
        self.obstruct(launcher(
            process,
            certainty,
            format!("`{name}` kills its child 2s after passing it on"),
            true,
            advice,
        ));
        self.launch.parents.push(name.into());
        self.follow(process.child(&inner));
    }

    /// npm and pnpm signal only the shell that runs the script. Yarn 1 also exits without waiting.
    pub(super) fn package_manager(&mut self, process: &Process) {
        let (name, words) = (
            process.name(),
            operands(&process.argv[1..], &["--prefix", "--cwd", "--filter", "-w"]),
        );
        let task = words
            .iter()
            .find(|word| !matches!(word.as_str(), "run" | "run-script"))
            .map_or("", Text::as_str);
        if matches!(task, "" | "test" | "install" | "ci" | "build" | "lint") {
            return self.give_up(format!("`{name}` starts no server here"));
        }
        let manifest = self
            .files
            .read(&paths::join(&process.directory, "package.json"));
        let script = manifest.and_then(|text| {
            yaml::parse_first(&text, &self.files.store.locator(&text)).ok()?["scripts"][task].text()
        });
        let script = script.filter(|_| name != "npx");
        let known = self.launch.obstacles.len();
        self.launch.parents.push(name.into());
        let assumed = Text::new("node server.js", process.argv[0].span);
        self.follow(process.child(&through_shell(None, script.clone().unwrap_or(assumed))));

        let inner = self
            .launch
            .obstacles
            .iter()
            .skip(known)
            .position(|obstacle| obstacle.kind != ObstacleKind::Script);
        let inner = inner.map(|index| self.launch.obstacles.remove(known + index));
        let (certainty, cause) = match inner.as_ref().map(|inner| inner.certainty.clone()) {
            _ if name == "yarn" => (
                Certainty::Depends("Yarn's version"),
                "Yarn 1 exits without waiting for the app".into(),
            ),
            None => return,
            Some(Certainty::Certain) if script.is_none() => (
                Certainty::Depends("a script that is not in these files"),
                format!("{name} signals only the shell that runs its script"),
            ),
            Some(Certainty::Fragile) => (
                Certainty::Fragile,
                format!("this image's shell happens to exec {name}'s script"),
            ),
            Some(certainty) => (
                certainty,
                format!("{name} signals only the shell that runs its script"),
            ),
        };
        let app = self
            .launch
            .app
            .as_ref()
            .filter(|_| script.is_some())
            .map(|app| {
                app.argv
                    .iter()
                    .map(|word| format!("{:?}", word.as_str()))
                    .collect::<Vec<_>>()
            });
        let advice = format!(
            "start the app itself, as in `CMD [{}]`",
            app.map_or("\"node\", \"server.js\"".into(), |words| words.join(", "))
        );
        let labels = script
            .map(|script| Label::new(script.span, "run through `sh -c`"))
            .into_iter()
            .chain(inner.into_iter().flat_map(|inner| inner.labels))
            .collect();
        self.obstruct(Obstacle {
            labels,
            ..launcher(process, certainty, cause, true, advice)
        });
    }

    /// Maven's Boot plugin stops its child and waits for it. Gradle's client leaves that to a daemon.
    pub(super) fn build_tool(&mut self, process: Process) {
        if process.name().starts_with("gradle")
            && process
                .argv
                .iter()
                .any(|task| task.ends_with("bootRun") || task.as_str() == "run")
        {
            let cause =
                "the app is a child of the Gradle daemon, and the client does not wait for it"
                    .into();
            self.obstruct(launcher(
                &process,
                Certainty::Depends("Gradle's daemon"),
                cause,
                true,
                "build a jar, and start it with `java -jar`",
            ));
        }
        self.arrive(process);
    }

    pub(super) fn executable_jar(&mut self, process: Process) {
        let cause = "the script inside a fully executable jar runs Java as its child".into();
        self.obstruct(launcher(
            &process,
            Certainty::Certain,
            cause,
            !process.is_pid_1,
            format!("start it with `java -jar {}`", process.argv[0]),
        ));
        self.arrive(process);
    }

    pub(super) fn supervisor(&mut self, process: &Process) {
        let named =
            option_values(&process.argv, &["-c", "--configuration"]).map(|path| path.to_string());
        let mut configs = named
            .chain(SUPERVISOR_CONFIGS.map(String::from))
            .filter_map(|path| self.files.read(&paths::join(&process.directory, &path)));
        let Some(config) = configs.find(|config| config.contains("[program:")) else {
            return self.give_up("the configuration of supervisord is not in these files");
        };
        let locator = self.files.store.locator(&config);
        self.launch.parents.push("supervisord".into());
        for section in config
            .split("\n[")
            .filter(|section| section.trim_start_matches('[').starts_with("program:"))
        {
            let value = |key: &str| {
                lines(section).find_map(|(_, line)| {
                    line.strip_prefix(key)?
                        .trim_start()
                        .strip_prefix('=')
                        .map(str::trim)
                })
            };
            let Some(command) = value("command") else {
                continue;
            };
            let start = range_of(command, &config).start;
            let argv: Vec<Text> = words::unquoted(command)
                .map(|(word, range)| {
                    Text::new(word, locator.span(start + range.start..start + range.end))
                })
                .collect();
            self.follow(Process {
                group_signalled: value("stopasgroup") == Some("true"),
                signal: None,
                ..process.child(&argv)
            });
        }
    }
}
