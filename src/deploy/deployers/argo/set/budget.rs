//! The limits on what one ApplicationSet may cost, since a few lines can ask for any amount.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::deploy::deployers::argo::gap::Gap;
use crate::source::Span;
use crate::syntax::yaml::{Node, Value};

/// How many sets of parameters one generator may give.
const SET_LIMIT: usize = 5000;

/// How much text one ApplicationSet may read and make, in MiB.
const WORK_LIMIT_MIB: usize = 128;

/// What a node of a tree counts as, in bytes, besides its text.
pub(super) const NODE_COST: usize = 32;

/// The bytes that have been spent. Clones share the count, so that template functions can hold one.
#[derive(Clone, Default)]
pub(super) struct Budget(Arc<AtomicUsize>);

impl Budget {
    /// Spends some bytes, and says whether the total is still within the limit.
    pub(super) fn try_spend(&self, bytes: usize) -> bool {
        self.0.fetch_add(bytes, Ordering::Relaxed);
        !self.is_spent()
    }

    pub(super) fn is_spent(&self) -> bool {
        self.0.load(Ordering::Relaxed) > WORK_LIMIT_MIB << 20
    }

    /// Spends the bytes for the work that is written at `at`, and blames that place if the total is
    /// past the limit.
    pub(super) fn spend(&self, bytes: usize, at: Span) -> Result<(), Gap> {
        if self.try_spend(bytes) {
            return Ok(());
        }
        let reason = format!("the ApplicationSet expands past the limit of {WORK_LIMIT_MIB} MiB");
        Err(Gap::past_limit(at, reason))
    }
}

/// Refuses a generator that gives too many sets of parameters.
pub(super) fn check_count(sets: usize, at: Span) -> Result<(), Gap> {
    if sets <= SET_LIMIT {
        return Ok(());
    }
    let reason = format!("it generates more than the limit of {SET_LIMIT} Applications");
    Err(Gap::past_limit(at, reason))
}

/// What it costs to walk or copy a tree.
pub(super) fn cost_of(node: &Node) -> usize {
    let content: usize = match &node.value {
        Value::Null => 0,
        Value::Scalar { text, .. } => text.len(),
        Value::List(items) => items.iter().map(cost_of).sum(),
        Value::Map(entries) => entries
            .iter()
            .map(|entry| entry.key.len() + cost_of(&entry.value))
            .sum(),
    };
    NODE_COST + content
}
