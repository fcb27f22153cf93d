//! Compares the shutdown settings that gracelint works out with those that Spring bound.

use serde_json::Value;

use super::scenario::{self, predicts_failed_start};
use crate::recordings::{read_records, replay};
use crate::support::report::{findings, first_container, text};

/// Two timeouts that are this many seconds apart differ only by rounding.
const TOLERANCE: f64 = 1e-6;

/// Words of Spring's failures that mean a file or variable was missing, or could not be resolved.
const MISSING_INPUT: [&str; 3] = ["NotFound", "NEVER_SET", "Circular"];

#[test]
fn settings_bind_as_they_did() {
    let records = read_records("tests/spring/recordings/binding.jsonl", 300);
    replay(&records, disagreements);
}

fn disagreements(record: &Value) -> Vec<String> {
    let report = scenario::report(record);
    let observed = &record["observed"];

    let agrees = if observed["started"] == true {
        settings_agree(&report, observed)
    } else {
        failure_agrees(&report, observed)
    };
    if agrees {
        return Vec::new();
    }

    let container = first_container(&report);
    vec![format!(
        "Spring Boot {} gave {observed}, and gracelint says graceful {}, {}s, {:?}",
        record["boot"],
        container["graceful"],
        container["drain_timeout_seconds"],
        findings(&report)
    )]
}

fn settings_agree(report: &Value, observed: &Value) -> bool {
    let container = first_container(report);
    let Some(timeout) = container["drain_timeout_seconds"].as_f64() else {
        return false;
    };

    // Spring binds a negative timeout, and then does not wait at all.
    let observed_timeout = observed["timeout_seconds"].as_f64().unwrap().max(0.0);
    !predicts_failed_start(report)
        && container["graceful"] == observed["graceful"]
        && (timeout - observed_timeout).abs() < TOLERANCE
}

/// Whether gracelint foresees a failed start, or admits that it lacks the input to tell.
fn failure_agrees(report: &Value, observed: &Value) -> bool {
    if predicts_failed_start(report) {
        return true;
    }

    // What was missing in the recording may be there in a real pod, so unknown is the right answer.
    let failure = text(&observed["failure"]);
    let lacked_input = MISSING_INPUT.iter().any(|word| failure.contains(word));

    // The report has no field for this: it gives the values that it could see, with a caveat.
    let caveat = text(&first_container(report)["caveats"][0]);
    lacked_input && caveat.starts_with("How it drains is unknown")
}
