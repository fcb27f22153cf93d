//! Checks that a case would fail if gracelint did not read its files.

use std::sync::LazyLock;

use regex_lite::Regex;
use similar::{ChangeTag, TextDiff};

use crate::render;
use crate::support::archive::Files;
use crate::support::case::Case;
use crate::support::project::service;

/// Matches what any added line or file changes in a report, whether or not it was understood.
static INCIDENTAL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r":\d+(:\d+)?\b|Read \d+ files?: ").unwrap());

/// Returns the lines that the case's contrast takes from the report (`-`) and adds to it (`+`).
pub(crate) fn contrast(case: &Case, report: &str) -> String {
    if case.contrast.is_empty() {
        return String::new();
    }

    let before = essence(report);
    let after = essence_of_files(case, &contrasting_files(case));

    let mut lines = String::new();
    for change in TextDiff::from_lines(&before, &after).iter_all_changes() {
        // The lines that are indented further are details of one that is shown.
        let is_detail = change.value().starts_with("    ");
        if change.tag() != ChangeTag::Equal && !is_detail {
            lines += &format!("{} {}", change.tag(), change.value());
        }
    }
    lines
}

/// Returns a sentence for each file whose bearing on the report is not as the case declares it.
///
/// `contrast` is what [`contrast`] returned.
pub(crate) fn violations(case: &Case, report: &str, contrast: &str) -> Vec<String> {
    let inert = &case.header.inert;
    let mut violations = Vec::new();

    if !case.contrast.is_empty() && contrast.is_empty() {
        violations.push("The contrast changes nothing in the report.".to_owned());
    }
    for path in inert {
        if !case.written_paths.contains(path) {
            violations.push(format!("{path} is `inert`, but is no file of the case."));
        }
    }

    let mut any_file_matters = false;
    for path in &case.written_paths {
        let matters = file_matters(case, report, path);
        any_file_matters |= matters;

        if matters && inert.contains(path) {
            violations.push(format!("{path} is `inert`, but the report depends on it."));
        } else if !matters && !inert.contains(path) {
            violations.push(format!(
                "The report is the same without the case's {path}. \
                 Add a contrast that depends on it, or list it as `inert`."
            ));
        }
    }

    // A case with no files is about the service itself, whose report shows what was read.
    if !any_file_matters && !case.written_paths.is_empty() {
        violations.push("No file of the case matters. Add a contrast.".to_owned());
    }
    violations
}

/// Says whether a file of the case bears on its report, or on the report of its contrast.
fn file_matters(case: &Case, report: &str, path: &str) -> bool {
    if case.contrast.contains_key(path) {
        return true;
    }
    if essence_of_files(case, &taken_back(&case.files, path)) != essence(report) {
        return true;
    }
    if case.contrast.is_empty() {
        return false;
    }

    let files = contrasting_files(case);
    essence_of_files(case, &taken_back(&files, path)) != essence_of_files(case, &files)
}

/// Returns the case's whole project, with the edits of its contrast.
fn contrasting_files(case: &Case) -> Files {
    let mut files = case.files.clone();
    files.extend(case.contrast.clone());
    files
}

/// Returns the files with one of them as the service has it, or removed if the service has none.
fn taken_back(files: &Files, path: &str) -> Files {
    let mut files = files.clone();
    match service().remove(path) {
        Some(original) => files.insert(path.to_owned(), original),
        None => files.remove(path),
    };
    files
}

/// Runs the case on other files, and returns the [`essence`] of their report.
fn essence_of_files(case: &Case, files: &Files) -> String {
    let run = case.run_on(files);
    essence(&render::report(&run, files, case.input(files)))
}

/// Returns a rendered report without its line numbers, columns and count of files.
fn essence(report: &str) -> String {
    INCIDENTAL.replace_all(report, "").into_owned()
}
