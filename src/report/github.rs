//! Annotations for GitHub Actions, which are workflow commands on standard output.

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

    let at = code_host::anchor_location(report, group);
    let file = escape_property(&at.path);
    let mut properties = format!("file={file},line={},endLine={}", at.line, at.end_line);
    // GitHub takes columns only for an annotation on a single line.
    if at.line == at.end_line {
        properties += &format!(",col={},endColumn={}", at.column, at.end_column);
    }

    let title = group.rule.id;
    let message = escape_message(&code_host::description(report, group).join("\n"));
    format!("::{command} {properties},title={title}::{message}\n")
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
