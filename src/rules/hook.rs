//! What the rules on a failing preStop hook share.

use super::{Finding, Verdict};
use crate::kubernetes::PreStop;
use crate::model::{ContainerModel, Pod};
use crate::source::{Change, Literal};

/// Replaces a hook's handler with the sleep action, which needs nothing in the image.
pub(super) fn replace_with_sleep_action(pre_stop: &PreStop, seconds: u64) -> Change {
    Change::Swap {
        key: pre_stop.at,
        value: pre_stop.body,
        path: vec!["sleep", "seconds"],
        with: Literal::Number(seconds),
    }
}

/// Gives a finding the verdict "no delay" if its container takes requests and, with its hook not
/// working, closes its port at once.
pub(super) fn with_lost_delay(finding: Finding, pod: &Pod, container: &ContainerModel) -> Finding {
    if pod.serves(container) && container.budget.has_no_delay() && pod.routing_lag() > 0.0 {
        finding.verdict_for(&container.spec.name, Verdict::NoDelay)
    } else {
        finding
    }
}
