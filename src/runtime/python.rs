//! How long the Python servers gunicorn and uvicorn drain.

use super::behaviour::Runtime;
use super::evidence::{is_unknown_word, words_of};
use super::{App, Behaviour, Evidence, Step, Tier};
use crate::image::launch::Process;
use crate::shell::{Machine, option_values};
use crate::source::{Fact, Span, Text, paths};
use crate::syntax::{lines, range_of};

/// The default of gunicorn's `graceful_timeout`, in seconds.
const GUNICORN_DEFAULT_TIMEOUT: f64 = 30.0;

pub(super) struct Python;

impl Runtime for Python {
    fn runs(&self, evidence: &Evidence) -> bool {
        let program = evidence.process().map(Process::name);
        matches!(program, Some("gunicorn" | "uvicorn"))
    }

    fn describe(&self, evidence: &Evidence) -> Behaviour {
        Behaviour {
            app: describe_server(evidence),
            ..Behaviour::default()
        }
    }
}

/// Describes the app if its process is one of the two servers. Both always drain on SIGTERM.
fn describe_server(evidence: &Evidence) -> Option<App> {
    let process = evidence.process()?;
    let program_at = process.argv.first()?.span;

    let (server, timeout) = match process.name() {
        "gunicorn" => ("gunicorn", gunicorn_timeout(evidence, process, program_at)),
        "uvicorn" => ("uvicorn", uvicorn_timeout(process, program_at)),
        _ => return None,
    };

    Some(App {
        graceful: Fact::default_of(true, server, Some(program_at)),
        steps: vec![Step::new("graceful timeout", Tier::Drain, timeout.clone())],
        drain_timeout: timeout,
        doubt: process.environment.unseen.clone(),
        ..App::new(server)
    })
}

/// Reads uvicorn's timeout. The option beats the variable, and with neither there is no limit.
fn uvicorn_timeout(process: &Process, program_at: Span) -> Fact<f64> {
    let option = option_values(&process.argv, &["--timeout-graceful-shutdown"]).last();
    let variable = process
        .environment
        .value("UVICORN_TIMEOUT_GRACEFUL_SHUTDOWN");

    match option.as_ref().or(variable) {
        Some(stated) => whole_seconds(stated),
        None => Fact::default_of(f64::INFINITY, "uvicorn", Some(program_at)),
    }
}

/// Reads gunicorn's timeout. The command line beats `GUNICORN_CMD_ARGS`, which beats the config
/// file.
fn gunicorn_timeout(evidence: &Evidence, process: &Process, program_at: Span) -> Fact<f64> {
    let mut words = match process.environment.value("GUNICORN_CMD_ARGS") {
        Some(value) => words_of(evidence, value),
        None => Vec::new(),
    };
    words.extend_from_slice(&process.argv);

    if let Some(stated) = option_values(&words, &["--graceful-timeout"]).last() {
        return whole_seconds(&stated);
    }
    // With no pod any variable is unknown, so it is no sign of a hidden option.
    if evidence.pod.is_some()
        && let Some(word) = words.iter().find(|word| is_unknown_word(word))
    {
        return Fact::unknown("its options are not in these files", Some(word.span));
    }

    let named_file = option_values(&words, &["-c", "--config"]).last();
    let path = named_file.as_deref().unwrap_or("gunicorn.conf.py");
    let file = evidence.files.read(&paths::join(&process.directory, path));
    // The default file is optional, but one that the command names has to exist somewhere.
    if file.is_none()
        && let Some(named) = named_file
    {
        return Fact::unknown("its config file is not in these files", Some(named.span));
    }

    file.and_then(|file| timeout_in_config_file(evidence, &file))
        .unwrap_or_else(|| Fact::default_of(GUNICORN_DEFAULT_TIMEOUT, "gunicorn", Some(program_at)))
}

/// Reads the last assignment to `graceful_timeout` in gunicorn's config file, which is Python.
fn timeout_in_config_file(evidence: &Evidence, file: &Text) -> Option<Fact<f64>> {
    let assignment = lines(file)
        .filter_map(|(_, line)| TimeoutAssignment::parse(line))
        .last()?;
    let locator = evidence.context.store.locator(file);
    let value = locator.text(file, range_of(assignment.value, file));

    if assignment.is_computed {
        let why = "its config file computes it";
        return Some(Fact::unknown(why, Some(value.span)));
    }
    Some(whole_seconds(&value))
}

/// A line of Python that assigns to `graceful_timeout`.
struct TimeoutAssignment<'a> {
    /// The right-hand side, without a comment.
    value: &'a str,
    /// Whether the result depends on other lines: the assignment is in a block, or is like `+=`.
    is_computed: bool,
}

impl<'a> TimeoutAssignment<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (target, value) = line.split_once('=')?;
        let after_name = target.trim_start().strip_prefix("graceful_timeout")?;

        // Before the `=` there may be a type annotation or the operator of `+=`. Anything else is a
        // longer name or a comparison.
        let is_augmented = match after_name.trim_start() {
            "" => false,
            annotation if annotation.starts_with(':') => false,
            "+" | "-" | "*" => true,
            _ => return None,
        };
        let is_in_block = line.starts_with([' ', '\t']);

        Some(Self {
            value: value.split('#').next()?.trim(),
            is_computed: is_augmented || is_in_block,
        })
    }
}

fn whole_seconds(text: &Text) -> Fact<f64> {
    match text.parse::<u32>() {
        Ok(seconds) => Fact::stated(seconds.into(), text.span),
        Err(_) => Fact::unknown("it is not a plain number", Some(text.span)),
    }
}
