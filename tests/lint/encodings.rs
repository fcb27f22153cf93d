//! Checks that the way in which a file is saved does not change what is found in it.

use serde_json::Value;

use crate::support::case::{Case, self_contained_cases};
use crate::support::encoding::Encoding;
use crate::support::project::Project;
use crate::support::report::{items, level_and_rule};

/// Only every third case is run, to keep the test quick.
const SAMPLING_STEP: usize = 3;

#[test]
fn windows_line_ends_and_encodings_change_no_report() {
    let cases = self_contained_cases();
    let plain_cases = cases
        .iter()
        .filter(|case| case.header.save == Encoding::default() && case.header.stdin.is_none());

    for case in plain_cases.step_by(SAMPLING_STEP) {
        let expected = case.project().json(case.arguments());

        for description in ["crlf bom", "utf-16 crlf"] {
            let report = resaved(case, Encoding::parse(description)).json(case.arguments());
            assert_eq!(
                findings_but_for_crlf(&report),
                findings_but_for_crlf(&expected),
                "{} as {description}",
                case.name
            );
        }
    }
}

/// Returns a report's findings, without the one that is about the line ends themselves.
fn findings_but_for_crlf(report: &Value) -> Vec<&Value> {
    let findings = items(&report["findings"]).iter();
    findings
        .filter(|finding| level_and_rule(finding) != "note malformed-entrypoint")
        .collect()
}

/// Makes the case's project in another encoding, and with no line end after a file's last line.
fn resaved(case: &Case, encoding: Encoding) -> Project {
    let project = case.project();
    for (path, text) in &case.files {
        // Git itself would not read its files in another encoding.
        if !path.starts_with(".git") {
            project.write(path, encoding.encode(text.trim_end_matches('\n')));
        }
    }
    project
}
