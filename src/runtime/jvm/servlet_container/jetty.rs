//! Jetty's `start.jar`. Jetty 10 and 11 drain by default, and the others only with a module.

use super::{RUNTIME, milliseconds_in};
use crate::runtime::{App, Evidence, Failure, FailureKind, Remedy};
use crate::source::{Fact, Label, Span, Text};
use crate::syntax::image_name::ImageName;

const STOP_TIMEOUT: &str = "jetty.server.stopTimeout";
/// Its default, in seconds.
const DEFAULT_STOP_TIMEOUT: f64 = 5.0;
/// The one that the advice sets, in seconds.
const ADVISED_STOP_TIMEOUT: f64 = 15.0;

/// Where the official image has the app's config.
const BASE: &str = "/var/lib/jetty";

/// The major version that the official image has if its tag names none.
const LATEST_MAJOR: u32 = 12;

pub(super) fn is_started(evidence: &Evidence) -> bool {
    let is_start_jar = |word: &Text| word.contains("jetty") && word.ends_with("/start.jar");
    let process = evidence.process();
    process.is_some_and(|process| process.is_jvm() && process.arguments().iter().any(is_start_jar))
}

pub(super) fn describe(evidence: &Evidence) -> App {
    let at = evidence.files.image.base.name.span;
    let undecided = |why| App::undecided(RUNTIME, why, Some(at));
    let needed_module = match major_version(evidence) {
        Some(9) => Some("stats"),
        Some(10 | 11) => None,
        Some(12) => Some("graceful"),
        _ => return undecided("its version of Jetty is not known"),
    };
    let Some(settings) = settings(evidence) else {
        return undecided("a part of Jetty's config is not read");
    };

    if let Some(module) = needed_module
        && !settings.iter().any(|text| names_module(text, module))
    {
        return cutting(module, at);
    }
    let limit = settings
        .iter()
        .find_map(|text| milliseconds_in(evidence, text, STOP_TIMEOUT))
        .unwrap_or_else(|| Fact::default_of(DEFAULT_STOP_TIMEOUT, "Jetty", Some(at)));
    if limit.value() == Some(0.0) {
        return undecided("its stop timeout is 0");
    }
    let graceful = Fact::default_of(true, "Jetty", Some(at));
    App::draining(RUNTIME, graceful, "stop timeout", limit)
}

/// Reads the version from the tag of the official image.
fn major_version(evidence: &Evidence) -> Option<u32> {
    let base = &evidence.files.image.base;
    let name = ImageName::new(&base.name);
    if !base.is_known() || !base.name.is_known() || name.last_name() != "jetty" {
        return None;
    }

    let start = name.tag.and_then(|tag| tag.split(['.', '-']).next());
    Some(
        start
            .and_then(|major| major.parse().ok())
            .unwrap_or(LATEST_MAJOR),
    )
}

/// The texts that may turn a module on or set a property, unless some config cannot be read.
fn settings(evidence: &Evidence) -> Option<Vec<Text>> {
    let files = evidence.files;
    // Jetty's XML can put any server together.
    if !files.list(&format!("{BASE}/etc/*.xml")).files.is_empty() {
        return None;
    }

    let mut texts = evidence.process()?.arguments().to_vec();
    texts.extend(evidence.environment().value("JAVA_OPTIONS").cloned());
    texts.extend(files.run_scripts());
    // The official image starts in its base folder, so a Dockerfile may copy to a relative path.
    for pattern in ["start.ini", "start.d/*.ini"] {
        for folder in [BASE, ""] {
            let listing = files.list(&format!("{folder}/{pattern}"));
            if listing.has_unseen_files {
                return None;
            }
            texts.extend(listing.files);
        }
    }
    Some(texts)
}

fn names_module(text: &str, module: &str) -> bool {
    let lines = text.lines().filter(|line| !line.starts_with('#'));
    let mut words = lines.flat_map(|line| line.split(|next: char| !next.is_alphanumeric()));
    words.any(|word| word == module)
}

fn cutting(module: &str, at: Span) -> App {
    let reason = format!("this Jetty waits for them only with its module `{module}`");
    let failure = Failure::new(FailureKind::Cuts, reason, Label::new(at, "no drain"));
    let remedy = Remedy {
        adds: ADVISED_STOP_TIMEOUT,
        ..Remedy::advice(format!(
            "copy a file with the lines `--module={module}` and \
             `{STOP_TIMEOUT}={ADVISED_STOP_TIMEOUT}000` to {BASE}/start.d/drain.ini"
        ))
    };
    App::failing(RUNTIME, failure, remedy)
}
