//! Names the likely causes of what went wrong in a run.
//!
//! `containers` and `requests` turn the evidence into symptoms. From outside a pod, several faults
//! look alike, so a symptom lists every rule that could produce it. A finding in the workload's
//! files then settles which one it is.

mod containers;
mod launch;
mod requests;
mod symptom;

use self::symptom::Symptom;
use super::evidence::Round;
use super::prediction::PredictedFinding;
use super::report::Cause;
use super::seconds::rounded;
use crate::rules::{
    Rule, broken_prestop, drain_exceeds_grace, missing_prestop, prestop_missing_binary,
    prestop_too_short, script_without_exec, shell_form_entrypoint, sleep_exceeds_grace,
    waits_exceed_grace,
};
use crate::source::printable;

/// The preStop delay that is suggested when no failure revealed the routing lag.
const USUAL_DELAY_SECONDS: f64 = 10.0;

/// The rules that are cured by starting the app with `exec`.
static CURED_BY_EXEC: &[&Rule] = &[&shell_form_entrypoint::RULE, &script_without_exec::RULE];
/// The rules that are cured by a preStop sleep that works and is long enough.
static CURED_BY_SLEEP: &[&Rule] = &[
    &missing_prestop::RULE,
    &prestop_missing_binary::RULE,
    &broken_prestop::RULE,
    &prestop_too_short::RULE,
];
/// The rules that are cured by a longer grace period.
static CURED_BY_GRACE: &[&Rule] = &[
    &sleep_exceeds_grace::RULE,
    &drain_exceeds_grace::RULE,
    &waits_exceed_grace::RULE,
];

/// The causes of all that went wrong, each named once, with the surest evidence first.
pub(super) fn find(
    rounds: &[Round],
    findings: &[PredictedFinding],
    suggested_delay: Option<f64>,
) -> Vec<Cause> {
    let symptoms = containers::symptoms(rounds)
        .into_iter()
        .chain(requests::symptoms(rounds));

    let mut causes: Vec<Cause> = Vec::new();
    for symptom in symptoms {
        let cause = diagnose(symptom, findings, suggested_delay);
        if !causes.iter().any(|known| is_same_cause(known, &cause)) {
            causes.push(cause);
        }
    }
    causes
}

/// The longest that requests were still sent to a pod after its deletion. Only a failure reveals
/// it, and one between two deletions counts against the later, so this is a lower bound.
pub(super) fn routing_lag(rounds: &[Round]) -> Option<f64> {
    let lags = rounds.iter().flat_map(requests::routing_lags);
    lags.reduce(f64::max).map(rounded)
}

/// Puts a symptom down to the first of its rules that the files confirm, or else to the likeliest.
fn diagnose(
    symptom: Symptom,
    findings: &[PredictedFinding],
    suggested_delay: Option<f64>,
) -> Cause {
    let evidence = printable(&symptom.evidence);

    for rule in &symptom.rules {
        if let Some(finding) = findings.iter().find(|finding| finding.rule == rule.id) {
            return Cause {
                rule: Some(rule.id),
                alternatives: Vec::new(),
                evidence,
                finding: Some(printable(&finding.message)),
                help: help_for(rule, suggested_delay),
            };
        }
    }

    let likeliest = symptom.rules.first();
    let help = match likeliest {
        Some(rule) => help_for(rule, suggested_delay),
        None => symptom.help.map(String::from),
    };
    Cause {
        rule: likeliest.map(|rule| rule.id),
        alternatives: symptom.rules.iter().skip(1).map(|rule| rule.id).collect(),
        evidence,
        finding: None,
        help,
    }
}

/// Causes are the same if they name the same rule. Those with no rule go by their evidence.
fn is_same_cause(first: &Cause, second: &Cause) -> bool {
    match (first.rule, second.rule) {
        (None, None) => first.evidence == second.evidence,
        _ => first.rule == second.rule,
    }
}

/// One line of advice, for the rules whose cure fits in one.
fn help_for(rule: &Rule, suggested_delay: Option<f64>) -> Option<String> {
    if is_among(rule, CURED_BY_EXEC) {
        Some("start the app with `exec`, or directly, so that it gets the stop signal".into())
    } else if is_among(rule, CURED_BY_SLEEP) {
        let seconds = suggested_delay.unwrap_or(USUAL_DELAY_SECONDS);
        Some(format!(
            "set `lifecycle.preStop.sleep.seconds: {seconds}`, \
             and keep the grace period above it plus the drain"
        ))
    } else if is_among(rule, CURED_BY_GRACE) {
        Some("raise terminationGracePeriodSeconds, or shorten the waits".into())
    } else {
        None
    }
}

fn is_among(rule: &Rule, rules: &[&Rule]) -> bool {
    rules.iter().any(|other| other.id == rule.id)
}
