//! gunicorn and uvicorn.

use super::jvm::command_line::words_of;
use super::{App, Evidence, Step, Tier};
use crate::image::launch::Process;
use crate::shell::{Machine, option_values};
use crate::source::{Fact, Text, UNKNOWN, paths};
use crate::syntax::{lines, range_of};

pub(super) fn describe(evidence: &Evidence) -> Option<App> {
    let process = evidence.process()?;
    let at = process.argv[0].span;
    let (runtime, timeout) = match process.name() {
        "gunicorn" => ("gunicorn", gunicorn(evidence, process)),
        "uvicorn" => {
            let variable = process
                .environment
                .value("UVICORN_TIMEOUT_GRACEFUL_SHUTDOWN")
                .cloned();
            let stated = option_values(&process.argv, &["--timeout-graceful-shutdown"])
                .last()
                .or(variable);
            (
                "uvicorn",
                stated.map_or(
                    Fact::default_of(f64::INFINITY, "uvicorn", Some(at)),
                    seconds,
                ),
            )
        }
        _ => return None,
    };
    Some(App {
        graceful: Fact::default_of(true, runtime, Some(at)),
        steps: vec![Step::new("graceful timeout", Tier::Drain, timeout.clone())],
        drain_timeout: timeout,
        doubt: process.environment.unseen.clone(),
        ..App::new(runtime)
    })
}

fn seconds(text: Text) -> Fact<f64> {
    text.parse::<u32>().map_or(
        Fact::unknown("it is not a plain number", Some(text.span)),
        |seconds| Fact::stated(seconds.into(), text.span),
    )
}

/// The command line beats `GUNICORN_CMD_ARGS`, which beats the config file.
fn gunicorn(evidence: &Evidence, process: &Process) -> Fact<f64> {
    let variable = process
        .environment
        .value("GUNICORN_CMD_ARGS")
        .map(|value| words_of(evidence, value));
    let words = [variable.unwrap_or_default(), process.argv.clone()].concat();
    if let Some(stated) = option_values(&words, &["--graceful-timeout"]).last() {
        return seconds(stated);
    }
    if let Some(word) = words
        .iter()
        .find(|word| word.as_str() == UNKNOWN.to_string())
        .filter(|_| evidence.pod.is_some())
    {
        return Fact::unknown("its options are not in these files", Some(word.span));
    }
    let named = option_values(&words, &["-c", "--config"]).last();
    let path = paths::join(
        &process.directory,
        named.as_deref().unwrap_or("gunicorn.conf.py"),
    );
    let stated = |file: &Text| {
        let assignment = |(_, line)| {
            let (target, value) = str::split_once(line, '=')?;
            let rest = target
                .trim_start()
                .strip_prefix("graceful_timeout")?
                .trim_start();
            let is_plain = rest.is_empty() || rest.starts_with(':');
            (is_plain || ["+", "-", "*"].contains(&rest))
                .then_some((value, is_plain && !line.starts_with([' ', '\t'])))
        };
        let (value, is_final) = lines(file).filter_map(assignment).last()?;
        let value = evidence
            .context
            .store
            .locator(file)
            .text(file, range_of(value.split('#').next()?.trim(), file));
        Some(if is_final {
            seconds(value)
        } else {
            Fact::unknown("its config file computes it", Some(value.span))
        })
    };
    match (evidence.files.read(&path), named) {
        (None, Some(named)) => {
            Fact::unknown("its config file is not in these files", Some(named.span))
        }
        (file, _) => file.as_ref().and_then(stated).unwrap_or(Fact::default_of(
            30.0,
            "gunicorn",
            Some(process.argv[0].span),
        )),
    }
}
