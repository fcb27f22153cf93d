//! GitHub annotations and GitLab Code Quality. Neither has related locations, so the text names them.

use serde_json::json;

use super::Report;
use crate::group::Group;

const PLACES_NAMED: usize = 8;

fn description(report: &Report, group: &Group, separator: &str) -> String {
    let others = group
        .related
        .iter()
        .filter(|label| !label.text.is_empty())
        .take(PLACES_NAMED)
        .map(|label| {
            let at = report.location_in_root(label.span);
            format!(
                "{}:{}: {}",
                crate::source::printable(&at.path),
                at.line,
                label.text
            )
        });
    [group.headline()]
        .into_iter()
        .chain(others)
        .chain([format!("To fix it: {}", group.help)])
        .collect::<Vec<_>>()
        .join(separator)
}

pub(super) fn github(report: &Report) -> String {
    let data = |text: &str| {
        text.replace('%', "%25")
            .replace('\r', "%0D")
            .replace('\n', "%0A")
    };
    let property = |text: &str| {
        data(text)
            .replace(':', "%3A")
            .replace(',', "%2C")
            .replace(char::is_control, "�")
    };
    let annotation = |group: &Group| {
        let at = report.location_in_root(group.anchor(report.store).span);
        let columns = if at.line == at.end_line {
            format!(",col={},endColumn={}", at.column, at.end_column)
        } else {
            String::new()
        };
        let command = ["notice", "warning", "error"][group.level as usize];
        let (file, message) = (property(&at.path), data(&description(report, group, "\n")));
        format!(
            "::{command} file={file},line={},endLine={}{columns},title={}::{message}\n",
            at.line, at.end_line, group.rule.id
        )
    };
    report.groups.iter().map(annotation).collect()
}

pub(super) fn gitlab(report: &Report) -> String {
    let issue = |group: &Group| {
        let at = report.location_in_root(group.anchor(report.store).span);
        let severity = ["info", "major", "critical"][group.level as usize];
        json!({
            "description": description(report, group, ". "),
            "check_name": group.rule.id,
            "fingerprint": group.fingerprint,
            "severity": severity,
            "location": {"path": at.path, "lines": {"begin": at.line}},
        })
    };
    serde_json::to_string_pretty(&report.groups.iter().map(issue).collect::<Vec<_>>())
        .unwrap_or_default()
        + "\n"
}
