//! Stands in for the values of a release that are not in the files, and says whether they matter.

use crate::source::{Span, Text};

/// How the placeholder of an [`unknown_value`] ends.
pub(super) const UNKNOWN_END: &str = "?}";

/// Parts of the keys with which charts let their users shape a shutdown.
const SHUTDOWN_WORDS: [&str; 7] = [
    "grace",
    "lifecycle",
    "prestop",
    "shutdown",
    "drain",
    "terminat",
    "maxunavailable",
];

/// A placeholder for a value that only the cluster or the pipeline knows, as in `${TOKEN?}`.
pub(super) fn unknown_value(name: &str, at: Span) -> Text {
    let name = name.replace(|letter: char| !letter.is_alphanumeric(), "_");
    Text::new(format!("${{{name}{UNKNOWN_END}"), at)
}

/// Whether some values seem to shape a shutdown, so that the chart's defaults would mislead.
pub(in crate::deploy) fn mentions_shutdown(values: &str) -> bool {
    let mut without_comments = values.lines().filter_map(|line| line.split('#').next());
    without_comments.any(|line| {
        let line = line.to_ascii_lowercase();
        SHUTDOWN_WORDS.iter().any(|word| line.contains(word))
    })
}
