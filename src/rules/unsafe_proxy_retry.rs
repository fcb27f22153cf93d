//! A proxy that hides a cut request by sending it again, even if it was a write.

use super::{Check, Finding, Level, Rule};
use crate::model::Pod;
use crate::source::{Label, Span};

pub(crate) static RULE: Rule = Rule {
    id: "unsafe-proxy-retry",
    level: Level::Note,
    page: include_str!("../../rules/unsafe-proxy-retry.md"),
    check: Check::Workload(check),
};

fn check(pod: &Pod) -> Vec<Finding> {
    let settings = pod.workload.traffic.unsafe_retries.iter();
    settings.copied().map(finding).collect()
}

fn finding(setting: Span) -> Finding {
    let label = Label::new(setting, "also repeats POST and PATCH");
    let message = "may get the same write twice when a pod stops in the middle of a request";
    RULE.finding(Level::Note, label, message)
        .help("retry only requests that never reached the app, and let the pod drain the rest")
}
