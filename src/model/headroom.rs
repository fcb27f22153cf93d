//! Whether the grace period has room for a repair that takes time, and where to raise it if not.

use super::Budget;
use crate::kubernetes::{GRACE, Role, Workload};
use crate::runtime::Tier;
use crate::source::{Fact, Span};

/// How a container's budget stands to the grace period, and where that is set.
#[derive(Clone)]
pub struct Headroom {
    /// The name of the field that sets the grace period.
    pub key: &'static str,
    /// Where the grace period can be changed, or why it cannot be.
    pub slot: Result<GraceSlot, &'static str>,
    grace: Option<f64>,
    /// The seconds that the budget needs today, the margin for cleaning up included.
    needed: f64,
    /// Whether an ordinary shutdown may need more time than `needed` says.
    is_open_ended: bool,
    /// The longest that the pod's node waits when it is taken away.
    node_limit: f64,
}

/// Where a fix writes the grace period.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum GraceSlot {
    /// It is set to this number.
    Value(Span),
    /// It is not set, and would go beside this key.
    Beside(Span),
}

impl Headroom {
    pub(super) fn new(workload: &Workload, budget: &Budget, margin: f64, node_limit: f64) -> Self {
        let key = match workload.kind.role {
            Role::Knative => "timeoutSeconds",
            _ => GRACE,
        };

        Self {
            key,
            slot: grace_slot(workload),
            grace: workload.grace.value(),
            needed: budget.total(Tier::Configured) + margin,
            is_open_ended: budget.is_open_ended(),
            node_limit,
        }
    }

    /// The grace period to set once `added` seconds join the budget, or `None` if the present one
    /// is enough.
    pub fn raise_for(&self, added: f64) -> Option<u64> {
        let mut needed = self.needed + added;

        // An app whose needs we do not know keeps all the time that it has now.
        if let Some(grace) = self.grace
            && self.is_open_ended
            && added > 0.0
        {
            needed = needed.max(grace + added);
        }

        let needed = needed.ceil();
        if self.grace.is_some_and(|grace| needed <= grace) {
            return None;
        }
        Some(needed as u64)
    }

    /// Whether raising the grace period to `seconds` would take it past the node's limit.
    pub fn outgrows_node(&self, seconds: u64) -> bool {
        let is_honoured_now = self.grace.is_some_and(|grace| grace <= self.node_limit);
        is_honoured_now && seconds as f64 > self.node_limit
    }
}

/// Finds where the grace period can be written, or says why it cannot be.
fn grace_slot(workload: &Workload) -> Result<GraceSlot, &'static str> {
    if let Some(at) = workload.grace.stated_at() {
        return Ok(GraceSlot::Value(at));
    }
    if workload
        .misplaced
        .iter()
        .any(|misplaced| misplaced.field == GRACE)
    {
        return Err("the grace period is misplaced, which has to be repaired first");
    }
    if workload.template["spec"].entry(GRACE).is_some() {
        return Err("the grace period has a key, but no number to change");
    }

    match (&workload.grace, workload.pod_spec_key()) {
        (Fact::Default { .. }, Some(key)) => Ok(GraceSlot::Beside(key)),
        _ => Err("the grace period is not in these files"),
    }
}
