//! `pm2-runtime`, which stops its app with SIGINT, and kills it soon after.

use super::RUNTIME;
use super::code::property;
use super::process::NodeProcess;
use super::shutdown::{Drain, Outcome, shorter};
use super::stop::StopContext;
use crate::runtime::options::milliseconds;
use crate::runtime::{App, Failure, FailureKind, Remedy};
use crate::scan::{JAVASCRIPT, Kind, Tree};
use crate::shell::{operands, option_values};
use crate::source::{Fact, Label, Span, Store, Text, only_one};
use crate::syntax::yaml;

const DEFAULT_SIGNAL: &str = "SIGINT";
const DEFAULT_KILL_SECONDS: f64 = 1.6;

/// The options that take the next word as their value. `--kill-timeout` has no effect.
const OPTIONS_WITH_VALUE: [&str; 9] = [
    "-i",
    "--instances",
    "-n",
    "--name",
    "--env",
    "--only",
    "--kill-timeout",
    "--max-memory-restart",
    "--node-args",
];

/// The endings by which pm2 tells a file that lists apps from a script.
const DATA_ENDINGS: [&str; 3] = [".json", ".yml", ".yaml"];
const CODE_ENDINGS: [&str; 3] = [".config.js", ".config.cjs", ".config.mjs"];

/// The one app that pm2 runs.
struct ManagedApp {
    script: Text,
    kill_timeout: Option<Text>,
}

/// Describes the app that `pm2-runtime` runs with these arguments.
pub(super) fn describe(node: NodeProcess, arguments: &[Text]) -> App {
    let environment = node.environment();
    let signal = environment
        .value("PM2_KILL_SIGNAL")
        .map_or(DEFAULT_SIGNAL, Text::as_str);
    let (Some(managed), "SIGINT" | "SIGTERM") = (managed_app(node, arguments), signal) else {
        return node.undecided("it cannot be told which script pm2 runs, or how it stops that");
    };

    // The app is a child of pm2, and so never PID 1.
    let stop = StopContext {
        signal: signal.to_owned(),
        command: node.command(),
        engine: "Node",
        with_no_handler: FailureKind::Cuts,
    };
    let analysis = node.analyse_script(&managed.script, signal);

    let app = match analysis.outcome {
        Outcome::Drains(drain) => stop.app(drain_until_killed(drain, &managed.kill_time(node))),
        Outcome::NoHandler if let Some(close) = analysis.drain_on_sigterm => {
            wrong_signal(stop.command, close)
        }
        Outcome::HandlerDoesNothing(at) => {
            stop.app(Outcome::undecided("it serves on until pm2 kills it", at))
        }
        outcome => stop.app_with_server(outcome, analysis.server),
    };
    app.depending_on(environment)
}

impl ManagedApp {
    /// The seconds after which pm2 kills the app. The ecosystem file beats the variable.
    fn kill_time(&self, node: NodeProcess) -> Fact<f64> {
        let variable = node.environment().value("PM2_KILL_TIMEOUT");
        match self.kill_timeout.as_ref().or(variable) {
            Some(stated) => milliseconds(stated),
            None => Fact::default_of(DEFAULT_KILL_SECONDS, "pm2", Some(node.command())),
        }
    }
}

/// An app that would drain at `close` on SIGTERM, but gets SIGINT from pm2.
fn wrong_signal(command: Span, close: Span) -> App {
    let failure = Failure::new(
        FailureKind::WrongSignal,
        "pm2 turns it into SIGINT, and the app handles only SIGTERM",
        Label::new(command, "sends SIGINT"),
    )
    .related([Label::new(close, "runs only on SIGTERM")]);
    let advice = "start the app with `node` in place of pm2, or set PM2_KILL_SIGNAL=SIGTERM \
                  and a PM2_KILL_TIMEOUT that is long enough for the drain, in milliseconds";
    App::failing(RUNTIME, failure, Remedy::advice(advice))
}

/// Shortens a drain to the time at which pm2 kills the app.
fn drain_until_killed(drain: Drain, killed: &Fact<f64>) -> Outcome {
    if let (Some(delay), Some(killed)) = (drain.delay.value(), killed.value())
        && killed <= delay
    {
        return Outcome::undecided("pm2 kills it before it closes its server", drain.close);
    }
    Outcome::Drains(Drain {
        deadline: shorter(&drain.deadline, killed).clone(),
        ..drain
    })
}

/// The app that the arguments name, by its script or in an ecosystem file.
fn managed_app(node: NodeProcess, arguments: &[Text]) -> Option<ManagedApp> {
    let target = match operands(arguments, &OPTIONS_WITH_VALUE) {
        [start, rest @ ..] if start.as_str() == "start" => {
            operands(rest, &OPTIONS_WITH_VALUE).first()?
        }
        other => other.first()?,
    };
    let has_ending = |endings: &[&str]| endings.iter().any(|ending| target.ends_with(ending));

    let store = node.store();
    let apps = if has_ending(&DATA_ENDINGS) {
        apps_in_data(store, &node.evidence.read(target)?)?
    } else if has_ending(&CODE_ENDINGS) {
        apps_in_code(store, &node.evidence.read(target)?)
    } else {
        return Some(ManagedApp {
            script: target.clone(),
            kill_timeout: None,
        });
    };

    let only = option_values(arguments, &["--only"]).last();
    let chosen = apps
        .into_iter()
        .filter(|app| only.is_none() || app.name.as_deref() == only.as_deref());
    let app = only_one(chosen)?;

    let script = app.script?;
    let path = match &app.cwd {
        Some(cwd) => format!("{}/{}", cwd.as_str(), script.as_str()),
        None => script.to_string(),
    };
    Some(ManagedApp {
        script: Text::new(path, script.span),
        kill_timeout: app.kill_timeout,
    })
}

/// One entry of an ecosystem file. A value that the file computes stays as it is written, and so
/// is neither a number nor the path of a file.
struct EcosystemEntry {
    name: Option<Text>,
    script: Option<Text>,
    cwd: Option<Text>,
    kill_timeout: Option<Text>,
}

impl EcosystemEntry {
    /// Reads an entry through a function that gives the value of a key.
    fn read(value_of: impl Fn(&str) -> Option<Text>) -> Self {
        Self {
            name: value_of("name"),
            script: value_of("script"),
            cwd: value_of("cwd"),
            kill_timeout: value_of("kill_timeout"),
        }
    }
}

/// The apps of an ecosystem file in JSON or YAML, which may also be one app by itself.
fn apps_in_data(store: &Store, file: &Text) -> Option<Vec<EcosystemEntry>> {
    let root = yaml::parse_first(file, &store.locator(file)).ok()?;
    let apps = match root["apps"].items() {
        [] => std::slice::from_ref(&root),
        apps => apps,
    };
    let listed = apps
        .iter()
        .map(|app| EcosystemEntry::read(|key| app[key].text()));
    Some(listed.collect())
}

/// The apps of an ecosystem file in JavaScript, which are its objects that have a `script`.
fn apps_in_code(store: &Store, file: &Text) -> Vec<EcosystemEntry> {
    let tree = Tree::parse(file.span.file, file, &JAVASCRIPT);
    let locator = store.locator(file);
    let value_of = |app, key: &str| {
        let value = property(app, key)?;
        let written = value.string().unwrap_or(value.text());
        Some(Text::new(written, locator.span(value.start()..value.end())))
    };

    let objects = tree.root().all(Kind::Object);
    let listed = objects.map(|app| EcosystemEntry::read(|key| value_of(app, key)));
    listed.filter(|app| app.script.is_some()).collect()
}
