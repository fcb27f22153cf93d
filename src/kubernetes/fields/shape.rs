//! Checks that the value of a shutdown field has the shape and type that the API server requires.

use super::fault::{FieldFault, GRACE, Misplaced};
use crate::kubernetes::values::{is_unfilled, whole_number};
use crate::source::Change;
use crate::syntax::duration;
use crate::syntax::yaml::{Entry, Node};

pub(super) const PRE_STOP: &str = "preStop";

/// The keys that a hook may have.
pub(super) const HANDLERS: [&str; 4] = ["exec", "httpGet", "sleep", "tcpSocket"];

/// Whether the API server rejects this value of `preStop` for its shape.
pub(in crate::kubernetes) fn is_misshapen_hook(hook: &Node) -> bool {
    check_hook(hook).is_some()
}

/// Checks the value of a field that is in the right place and spelt right.
pub(super) fn check_value(field: &'static str, entry: &Entry) -> Option<Misplaced> {
    let value = &entry.value;
    match field {
        GRACE => check_seconds(field, value),
        PRE_STOP => check_hook(value),
        "lifecycle" if !value.is_map() && !is_unfilled(value) => {
            let fault = FieldFault::LifecycleNotMapping;
            Some(Misplaced::new(field, entry.key.span, fault))
        }
        _ => None,
    }
}

/// Checks a duration, which has to be an unquoted whole number of seconds.
fn check_seconds(field: &'static str, value: &Node) -> Option<Misplaced> {
    // A missing value gets its default, and a placeholder cannot be judged before it is filled.
    if value.is_null() || whole_number(value).is_some() || is_unfilled(value) {
        return None;
    }

    // The syntax of `sleep` covers what people write here: `"30"`, `30s`, `2m` and `1.5`.
    let meant = value
        .str()
        .and_then(duration::sleep)
        .filter(|seconds| seconds.is_finite())
        .map(f64::ceil);
    let remedy = meant.map(|seconds| Change::replace(value.span, seconds.to_string()));
    let fault = FieldFault::NotWholeSeconds { meant };
    Some(Misplaced::new(field, value.span, fault).with_remedy(remedy))
}

/// Finds the first fault in the value of `preStop`.
fn check_hook(hook: &Node) -> Option<Misplaced> {
    if is_unfilled(hook) {
        return None;
    }
    if !hook.is_map() {
        let fault = FieldFault::HookNotMapping;
        return Some(Misplaced::new(PRE_STOP, hook.span.before(), fault));
    }

    check_handler_names(hook)
        .or_else(|| check_sleep(&hook["sleep"]))
        .or_else(|| check_exec(hook))
        .or_else(|| check_seconds(PRE_STOP, &hook["sleep"]["seconds"]))
}

/// Finds a key of the hook that is no handler, and offers to correct a mistake of case.
fn check_handler_names(hook: &Node) -> Option<Misplaced> {
    // A grace period in here is reported in its own right, as being at the wrong level.
    let mut keys = hook.entries().iter().map(|entry| &entry.key);
    let unknown = keys.find(|key| !HANDLERS.contains(&key.as_str()) && key.as_str() != GRACE)?;

    let meant = HANDLERS
        .into_iter()
        .find(|handler| handler.eq_ignore_ascii_case(unknown));
    let remedy = meant.map(|handler| Change::set(unknown.span, handler));
    let fault = FieldFault::UnknownHandler {
        written: unknown.value.clone(),
        meant,
    };
    Some(Misplaced::new(PRE_STOP, unknown.span, fault).with_remedy(remedy))
}

/// Checks that a `sleep` handler, if there is one, is a mapping with no key but `seconds`.
fn check_sleep(sleep: &Node) -> Option<Misplaced> {
    if sleep.str().is_some() {
        let remedy = sleep
            .integer()
            .map(|seconds| Change::replace(sleep.span, format!("{{seconds: {seconds}}}")));
        let fault = FieldFault::SleepNotMapping;
        return Some(Misplaced::new(PRE_STOP, sleep.span, fault).with_remedy(remedy));
    }

    let mut keys = sleep.entries().iter().map(|entry| &entry.key);
    let unknown = keys.find(|key| key.as_str() != "seconds")?;
    let fault = FieldFault::UnknownSleepField {
        written: unknown.value.clone(),
    };
    Some(Misplaced::new(PRE_STOP, unknown.span, fault))
}

/// Checks that an `exec` handler, if the hook has one, has a `command` that is a list with no
/// unquoted number in it.
fn check_exec(hook: &Node) -> Option<Misplaced> {
    let exec_key = hook.key_span("exec")?;
    let command = &hook["exec"]["command"];

    if !command.is_list() && !is_unfilled(command) {
        let at = match command.str() {
            Some(_) => command.span,
            None => exec_key,
        };
        return Some(Misplaced::new(PRE_STOP, at, FieldFault::NoCommandList));
    }

    let number = command
        .items()
        .iter()
        .find(|word| is_number(word))?
        .text()?;
    let remedy = Change::replace(number.span, format!("\"{}\"", number.as_str()));
    let fault = FieldFault::NumberInCommand {
        number: number.value,
    };
    Some(Misplaced::new(PRE_STOP, number.span, fault).with_remedy(Some(remedy)))
}

/// Whether YAML reads a word as a number.
fn is_number(word: &Node) -> bool {
    let Some(text) = word.plain() else {
        return false;
    };

    // Rust also parses `inf` and `nan`, which to YAML are strings.
    let starts_as_number = text.starts_with(|first: char| first.is_ascii_digit() || first == '-');
    starts_as_number && text.parse::<f64>().is_ok()
}
