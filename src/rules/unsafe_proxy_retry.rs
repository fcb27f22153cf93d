use super::{Check, Finding, Level, rule};
use crate::model::Pod;

rule!("unsafe-proxy-retry", Note, Check::Workload(check));

fn check(pod: &Pod) -> Vec<Finding> {
    let finding = |at| {
        Finding::new(
            Level::Note,
            at,
            "also repeats POST and PATCH",
            "may get the same write twice when a pod stops in the middle of a request",
        )
        .help("retry only requests that never reached the app, and let the pod drain the rest")
    };
    pod.workload
        .traffic
        .unsafe_retries
        .iter()
        .copied()
        .map(finding)
        .collect()
}
