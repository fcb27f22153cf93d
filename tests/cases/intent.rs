//! Checks the hand-written `expect`, `quiet` and `model` lines, which outlast a careless update.

use serde_json::Value;

use crate::support::case::Header;
use crate::support::project::Run;
use crate::support::report::{items, level_and_rule, text, unquoted};

/// A label over more lines than this covers a whole object, and so points at no line of it.
const MAX_LABEL_LINES: u64 = 8;

/// Returns a sentence for each way in which the run contradicts the header.
pub(crate) fn violations(header: &Header, run: &Run) -> Vec<String> {
    let report = run.json();
    let findings = items(&report["findings"]);
    let mut violations = Vec::new();

    for line in &header.expect {
        if !findings.iter().any(|finding| fulfils(finding, line)) {
            violations.push(format!("No finding fulfils `expect: {line}`."));
        }
    }

    for line in &header.model {
        if !has_model(&report, line) {
            violations.push(format!("No container fulfils `model: {line}`."));
        }
    }

    // Any error or warning has to be expected, and has to fail the run.
    let mut expected_code = 0;
    for finding in findings {
        if finding["severity"] == "note" {
            continue;
        }
        expected_code = 1;

        let name = level_and_rule(finding);
        if !header.expect.iter().any(|line| names(line, finding)) {
            violations.push(format!("`{name}` has no `expect` line."));
        }
        for prefix in &header.quiet {
            if locations(finding).any(|location| text(&location["path"]).starts_with(prefix)) {
                violations.push(format!("`{name}` breaks `quiet: {prefix}`."));
            }
        }
    }

    if run.code != expected_code {
        violations.push(format!("The exit code should be {expected_code}."));
    }
    violations
}

/// Says whether an `expect` line starts with the finding's level and rule.
fn names(line: &str, finding: &Value) -> bool {
    let wanted = [text(&finding["severity"]), text(&finding["rule"])];
    line.split_whitespace().take(2).eq(wanted)
}

/// Says whether the finding is all that an `expect` line asks for.
fn fulfils(finding: &Value, line: &str) -> bool {
    let mut places = line.split_whitespace().skip(2);
    names(line, finding)
        && places.all(|place| locations(finding).any(|location| points_at(location, place)))
}

/// Returns every location that a finding labels.
fn locations(finding: &Value) -> impl Iterator<Item = &Value> {
    std::iter::once(finding)
        .chain(items(&finding["related"]))
        .map(|label| &label["location"])
}

/// Says whether a location is at `PATH` or `PATH:LINE`.
fn points_at(location: &Value, place: &str) -> bool {
    let Some((path, line)) = place.split_once(':') else {
        return location["path"] == place;
    };

    let line: u64 = line.parse().unwrap();
    let first = location["line"].as_u64().unwrap();
    let last = location["end_line"].as_u64().unwrap();
    location["path"] == path && (first..=last).contains(&line) && last - first < MAX_LABEL_LINES
}

/// Says whether some container, with its workload, has every field that a `model` line gives.
fn has_model(report: &Value, line: &str) -> bool {
    let (name, fields) = line.split_once(' ').unwrap();

    for workload in items(&report["workloads"]) {
        if workload["name"] != name {
            continue;
        }
        for container in items(&workload["containers"]) {
            let mut fields = fields.split_whitespace();
            if fields.all(|field| has_field(workload, container, field)) {
                return true;
            }
        }
    }
    false
}

/// Says whether `KEY=VALUE` holds for the container or, if it has no such key, for the workload.
fn has_field(workload: &Value, container: &Value, field: &str) -> bool {
    let (key, wanted) = field.split_once('=').unwrap();
    let value = container.get(key).or(workload.get(key));
    value.is_some_and(|value| unquoted(value) == wanted)
}
