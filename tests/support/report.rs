//! Ways to read the JSON report.

use serde_json::Value;

/// Returns the items of an array, and none for any other value.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Returns the text of a string, and an empty text for any other value.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("")
}

/// Returns any value as JSON, except that a string has no quotes.
pub(crate) fn unquoted(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Returns a finding as `LEVEL RULE`.
pub(crate) fn level_and_rule(finding: &Value) -> String {
    format!("{} {}", text(&finding["severity"]), text(&finding["rule"]))
}

/// Returns each finding of a report as `LEVEL RULE`.
pub(crate) fn findings(report: &Value) -> Vec<String> {
    let findings = items(&report["findings"]);
    findings.iter().map(level_and_rule).collect()
}

/// Says whether the report has a finding that reads as this `LEVEL RULE`.
pub(crate) fn has_finding(report: &Value, wanted: &str) -> bool {
    findings(report).iter().any(|finding| finding == wanted)
}

/// Says whether the report has a finding of this rule, at any level.
pub(crate) fn has_rule(report: &Value, rule: &str) -> bool {
    let findings = items(&report["findings"]);
    findings.iter().any(|finding| finding["rule"] == rule)
}

/// Returns the budget of the first container of the first workload.
pub(crate) fn first_container(report: &Value) -> &Value {
    &report["workloads"][0]["containers"][0]
}
