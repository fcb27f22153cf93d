//! Compares what gracelint says of the actuator's URLs with what they answered.

use serde_json::Value;

use super::scenario::{self, predicts_failed_start};
use crate::recordings::{read_records, replay};
use crate::support::report::{findings, first_container, has_finding, has_rule, items, text};

#[test]
fn health_urls_answer_as_they_did() {
    let records = read_records("tests/spring/recordings/health.jsonl", 60);
    replay(&records, disagreements);
}

fn disagreements(record: &Value) -> Vec<String> {
    let boot = &record["boot"];
    let observed = &record["observed"];
    let mut disagreements = Vec::new();

    let report = scenario::report(record);
    if !start_agrees(&report, observed) {
        disagreements.push(format!(
            "Spring Boot {boot} gave failure {} and shutdown endpoint {}, and gracelint says {:?}",
            observed["failure"],
            observed["shutdown_endpoint"],
            findings(&report)
        ));
    }

    for url in items(&observed["urls"]) {
        let report = scenario::report_with_probe(record, url);
        if !probe_agrees(&report, url) {
            disagreements.push(format!(
                "Spring Boot {boot} gave {url}, and gracelint says {} {:?}",
                first_container(&report)["liveness_indicators"],
                findings(&report)
            ));
        }
    }
    disagreements
}

/// Says whether gracelint knows if the app starts and, if so, if it serves the shutdown endpoint.
fn start_agrees(report: &Value, observed: &Value) -> bool {
    if observed["started"] != true {
        return predicts_failed_start(report);
    }

    let serves_shutdown = !observed["shutdown_endpoint"].is_null();
    !predicts_failed_start(report)
        && has_rule(report, "shutdown-endpoint-exposed") == serves_shutdown
}

/// Says whether gracelint judges a liveness probe by what its URL answered.
fn probe_agrees(report: &Value, url: &Value) -> bool {
    let indicators = &first_container(report)["liveness_indicators"];
    let says_not_served = has_finding(report, "error probe-not-served");
    let says_shared = has_finding(report, "error liveness-shared-dependency");

    match url["status"].as_u64().unwrap() {
        200 => !says_not_served && !says_shared && *indicators == url["indicators"],
        // The recorded app could reach none of its stores, so a URL that checks one failed.
        500 | 503 => !says_not_served && says_shared && *indicators == url["indicators"],
        _ => {
            // An app may serve a path outside the actuator's usual ones itself.
            let must_be_flagged = text(&url["path"]).contains("/actuator/health");
            indicators.is_null() && (says_not_served || !must_be_flagged)
        }
    }
}
