//! Makes the kinds of setting fault that several stages report.

use crate::runtime::jvm::config::Config;
use crate::runtime::{Remedy, SettingFault, SettingFaultKind};
use crate::source::{Label, Span};

/// Reports a key that the app never reads. `why` is a clause that gives the reason.
pub(super) fn never_read(key: &str, at: Span, why: &str, remedy: Remedy) -> SettingFault {
    SettingFault {
        kind: SettingFaultKind::Ignored,
        message: format!("never reads `{key}`: {why}"),
        labels: vec![Label::new(at, "has no effect")],
        remedy,
    }
}

/// Reports a setting that stops the app at start-up. `why` is a clause that gives the reason.
pub(super) fn does_not_start(why: &str, labels: Vec<Label>, advice: &str) -> SettingFault {
    SettingFault {
        kind: SettingFaultKind::Invalid,
        message: format!("does not start: {why}"),
        labels,
        remedy: Remedy::advice(advice),
    }
}

/// Reports `key` if it is set to a path that `is_valid` refuses.
pub(super) fn invalid_path(
    config: &Config,
    key: &str,
    is_valid: impl Fn(&str) -> bool,
    advice: &str,
) -> Option<SettingFault> {
    let path = config.known(key)?;
    // A blank value names no path, so there is none to refuse.
    if path.value.trim().is_empty() || is_valid(&path.value) {
        return None;
    }

    let why = format!("`{key}` is no valid path");
    let labels = path.labels("refused at start-up");
    Some(does_not_start(&why, labels, advice))
}
