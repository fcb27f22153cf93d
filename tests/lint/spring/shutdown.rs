//! Compares gracelint's budgets with how long Spring took to shut down.

use serde_json::Value;

use super::scenario;
use crate::recordings::{read_records, replay};
use crate::support::report::{first_container, items, text};

/// The seconds that the JVM may take to exit, with no wait at all.
const JVM_EXIT: f64 = 0.8;

/// The seconds that Tomcat itself waits for a request that outlasts the drain and an interrupt.
const TOMCAT_WAIT_FOR_UNINTERRUPTIBLE: f64 = 7.0;

/// The seconds that Tomcat itself waits for a request that outlasts the drain, under Boot 2.
const TOMCAT_WAIT_UNDER_BOOT_2: f64 = 2.0;

/// The seconds that a step with no limit may take in a recording.
///
/// The only such step there is the wait for a stuck JMS listener. The recorded listener gives way
/// to an interrupt, and was measured to add one second on every version of Boot.
const RECORDED_UNLIMITED_STEP: f64 = 1.0;

#[test]
fn measured_shutdowns_lie_between_the_certain_and_the_worst_case() {
    let records = read_records("tests/spring/recordings/shutdown.jsonl", 100);
    replay(&records, disagreements);
}

fn disagreements(record: &Value) -> Vec<String> {
    let report = scenario::report(record);
    let container = first_container(&report);
    let load = &record["load"];

    let least = container["certain_seconds"].as_f64().unwrap();
    // With no load, only the waits that every shutdown takes are expected.
    let budget = if items(load).is_empty() {
        least
    } else {
        worst_case(container)
    };
    let most = budget + tomcat_wait(record) + JVM_EXIT;

    let measured = record["observed"]["seconds"].as_f64().unwrap();
    if (least..=most).contains(&measured) {
        return Vec::new();
    }
    vec![format!(
        "took {measured}s with {load}, and gracelint allows {least}s to {most}s"
    )]
}

/// Returns the budget's worst case or, if a step has no limit, the sum of what its steps may take.
fn worst_case(container: &Value) -> f64 {
    if let Some(seconds) = container["worst_case_seconds"].as_f64() {
        return seconds;
    }

    items(&container["steps"])
        .iter()
        .map(|step| step["seconds"].as_f64().unwrap_or(RECORDED_UNLIMITED_STEP))
        .sum()
}

/// Returns the seconds that Tomcat adds after the drain, which no budget counts.
fn tomcat_wait(record: &Value) -> f64 {
    let loads: Vec<&str> = items(&record["load"]).iter().map(text).collect();
    let is_boot_2 = text(&record["boot"]).starts_with("2.");

    if loads.contains(&"uninterruptible-request") {
        TOMCAT_WAIT_FOR_UNINTERRUPTIBLE
    } else if loads.contains(&"request") && is_boot_2 {
        TOMCAT_WAIT_UNDER_BOOT_2
    } else {
        0.0
    }
}
