//! Code that runs at shutdown and may never return.

use super::{Check, Confidence, Finding, Level, Rule, Verdict};
use crate::model::{ImageModel, PodContainer};
use crate::runtime::{Blocking, BlockingCall};
use crate::source::Label;

pub(crate) static RULE: Rule = Rule {
    id: "blocking-shutdown-hook",
    level: Level::Error,
    page: include_str!("../../rules/blocking-shutdown-hook.md"),
    check: Check::App(check),
};

fn check(running: &ImageModel, _: Option<PodContainer>) -> Vec<Finding> {
    running
        .behaviour
        .blocking_calls
        .iter()
        .map(finding)
        .collect()
}

fn finding(call: &BlockingCall) -> Finding {
    let Blocking::Deadlock { reason, advice } = call.kind else {
        let label = Label::new(call.at, "has no time limit");
        let message =
            "waits at shutdown for as long as some work takes, and is killed if that is stuck";
        return RULE
            .finding(Level::Warning, label, message)
            .verdict(Verdict::KilledIfBusy)
            .help("give the wait a timeout that fits in the grace period");
    };

    // Code that also runs at other times than shutdown may make the call only then, harmlessly.
    let (level, confidence, verdict) = if call.is_proven {
        (Level::Error, Confidence::High, Verdict::AlwaysKilled)
    } else {
        (Level::Warning, Confidence::Low, Verdict::Unknown)
    };
    let message = format!("hangs until it is killed: {reason}");
    RULE.finding(level, Label::new(call.at, "never returns"), message)
        .confidence(confidence)
        .verdict(verdict)
        .help(advice)
}
