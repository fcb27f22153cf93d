//! GitLab's Code Quality report, which is a JSON array of issues.

use serde::Serialize;

use super::{Report, code_host};
use crate::group::Group;
use crate::rules::Level;

/// One finding, with the fields that GitLab requires.
#[derive(Serialize)]
struct Issue<'a> {
    check_name: &'static str,
    description: String,
    /// GitLab compares these between branches to tell new issues from old ones.
    fingerprint: &'a str,
    location: Location,
    severity: Severity,
}

#[derive(Serialize)]
struct Location {
    lines: Lines,
    path: String,
}

#[derive(Serialize)]
struct Lines {
    begin: usize,
}

/// The three of GitLab's five severities that our levels map to.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Severity {
    Info,
    Major,
    Critical,
}

pub(super) fn render(report: &Report) -> serde_json::Result<String> {
    let groups = report.groups.iter();
    let issues: Vec<Issue> = groups.map(|group| issue(report, group)).collect();
    Ok(serde_json::to_string_pretty(&issues)? + "\n")
}

fn issue<'a>(report: &Report, group: &'a Group) -> Issue<'a> {
    Issue {
        check_name: group.rule.id,
        description: code_host::description(report, group).join(". "),
        fingerprint: &group.fingerprint,
        location: location(report, group),
        severity: match group.level {
            Level::Note => Severity::Info,
            Level::Warning => Severity::Major,
            Level::Error => Severity::Critical,
        },
    }
}

fn location(report: &Report, group: &Group) -> Location {
    let Some(span) = code_host::anchor(report, group) else {
        return Location {
            lines: Lines { begin: 1 },
            path: code_host::WHOLE_REPOSITORY.into(),
        };
    };

    let at = code_host::location(report, span);
    Location {
        lines: Lines { begin: at.line },
        path: at.path,
    }
}
