//! Annotations for GitHub Actions, which are workflow commands on standard output.

use super::location::Location;
use super::{Report, code_host};
use crate::group::Group;
use crate::rules::Level;

pub(super) fn render(report: &Report) -> String {
    let groups = report.groups.iter();
    groups.map(|group| annotation(report, group)).collect()
}

/// One line such as `::error file=Dockerfile,line=3,endLine=3,title=RULE::MESSAGE`.
fn annotation(report: &Report, group: &Group) -> String {
    let command = match group.level {
        Level::Note => "notice",
        Level::Warning => "warning",
        Level::Error => "error",
    };

    // With no file, GitHub shows the annotation on the job.
    let place = match code_host::anchor(report, group) {
        Some(span) => place_properties(&code_host::location(report, span)),
        None => String::new(),
    };

    let title = group.rule.id;
    let message = escape_message(&code_host::description(report, group).join("\n"));
    format!("::{command} {place}title={title}::{message}\n")
}

/// The properties that say where an annotation goes, each followed by a comma.
fn place_properties(at: &Location) -> String {
    let file = escape_property(&at.path);
    let mut properties = format!("file={file},line={},endLine={},", at.line, at.end_line);

    // GitHub takes columns only for an annotation on a single line.
    if at.line == at.end_line {
        properties += &format!("col={},endColumn={},", at.column, at.end_column);
    }
    properties
}

/// Escapes line breaks, after which users' text could start a command of its own.
fn escape_message(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

/// Also escapes what would end a property, and replaces control codes, which have no escape.
fn escape_property(text: &str) -> String {
    escape_message(text)
        .replace(':', "%3A")
        .replace(',', "%2C")
        .replace(char::is_control, "\u{fffd}")
}
