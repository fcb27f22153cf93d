//! Caddy and FrankenPHP, which drain on SIGTERM, and the global options that delay and limit that.

use super::config::{Directive, Layout, Search, Setting, file_in_option};
use super::stop_hook::StopHook;
use crate::image::launch::Process;
use crate::runtime::{App, Evidence, Step};
use crate::source::{Fact, Label, Text, paths};
use crate::syntax::{duration, range_of};

const RUNTIME: &str = "caddy";
const FRANKENPHP: &str = "frankenphp";
const LIMIT_KEY: &str = "grace_period";
const DELAY_KEY: &str = "shutdown_delay";

const LIMIT: Search = Search {
    key: LIMIT_KEY,
    path_marks: &["caddyfile"],
    read: |evidence, config| directives(evidence, config, LIMIT_KEY),
};

const DELAY: Search = Search {
    key: DELAY_KEY,
    read: |evidence, config| directives(evidence, config, DELAY_KEY),
    ..LIMIT
};

/// Whether a process is `caddy run`. The table of base images gives the official command without
/// its arguments.
pub(super) fn is_server(process: &Process) -> bool {
    let verb = process.arguments().first();
    match (process.name(), verb.map(Text::as_str)) {
        ("caddy", None | Some("run")) => true,
        // FrankenPHP is a build of Caddy with PHP in it.
        (FRANKENPHP, Some("run")) => true,
        _ => false,
    }
}

pub(super) fn describe(evidence: &Evidence, process: &Process) -> App {
    let at = Some(process.span());
    // The images of FrankenPHP are built on those of plain PHP, which keep the default signal.
    let signal = match process.name() {
        FRANKENPHP => process.signal.likely(),
        _ => process.signal.known(),
    };
    if signal != Some("TERM") {
        return App::undecided_on_signal(RUNTIME, process);
    }
    if let StopHook::Signals { signal, at, .. } = StopHook::of(evidence, process)
        && signal == "QUIT"
    {
        return App::cutting(
            RUNTIME,
            "its preStop hook sends SIGQUIT, on which Caddy exits at once",
            Label::new(at, "sends SIGQUIT"),
            "let the hook only sleep, since Caddy drains on the SIGTERM that follows it",
        );
    }

    let limit = duration_of(&LIMIT, evidence, process);
    let limit = limit.unwrap_or(Fact::default_of(f64::INFINITY, "Caddy", at));
    let graceful = Fact::default_of(true, "Caddy", at);
    let mut app = App::draining(RUNTIME, graceful, LIMIT_KEY, limit);

    // A config that we cannot read seldom has a delay, and one that is unknown would hide a
    // missing hook.
    if let Some(delay @ Fact::Stated { .. }) = duration_of(&DELAY, evidence, process) {
        // Some releases stop PHP before the delay, and answer with errors during it.
        if process.name() == FRANKENPHP {
            let why = "FrankenPHP may not run PHP during its `shutdown_delay`";
            return App::undecided(RUNTIME, why, delay.span());
        }
        let step = Step::delay(DELAY_KEY, delay);
        app.steps.insert(0, step);
    }
    app
}

/// The value of an option, unless it is absent or 0, which mean the same.
fn duration_of(search: &Search, evidence: &Evidence, process: &Process) -> Option<Fact<f64>> {
    let named_file = file_in_option(process, &["--config", "-c"]);
    let layouts = [
        "/etc/caddy/Caddyfile",
        "/etc/frankenphp/Caddyfile",
        &paths::join(&process.directory, "Caddyfile"),
    ];
    let layouts = layouts.map(|main_file| Layout::around(main_file, &[]));

    match search.run(evidence, layouts.into(), named_file) {
        Setting::Absent => None,
        Setting::Unknown { why, at } => Some(Fact::unknown(why, at)),
        Setting::Stated(text) => match duration::go(&text) {
            Some(0.0) => None,
            Some(seconds) => Some(Fact::stated(seconds, text.span)),
            None => Some(Fact::unknown("it is not a plain duration", Some(text.span))),
        },
    }
}

/// Reads the lines of a Caddyfile, or of JSON, that give an option or import a file.
fn directives(evidence: &Evidence, config: &Text, key: &str) -> Vec<Directive> {
    let locator = evidence.context.store.locator(config);
    let found = config.lines().filter_map(|line| {
        let mut words = line
            .split_whitespace()
            .map(|word| word.trim_matches(['"', ':', ',']));
        match (words.next()?, words.next()?) {
            // Any other import is that of a snippet.
            ("import", path) if path.contains(['/', '.', '*']) => {
                Some(Directive::Include(path.into()))
            }
            (name, value) if name == key => Some(Directive::Value(
                locator.text(config, range_of(value, config)),
            )),
            _ => None,
        }
    });
    found.collect()
}
