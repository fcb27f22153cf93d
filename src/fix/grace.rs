//! Raises grace periods to make room for the time that fixes add to a shutdown.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::change;
use super::edit::{Edit, Reason};
use crate::model::{GraceSlot, Headroom};
use crate::rules::{Finding, Target};
use crate::source::{Change, Literal, Span, Store};

/// The time that a fix adds to one container's budget.
#[derive(Clone, Copy)]
pub(super) struct AddedTime<'a> {
    target: &'a Target,
    headroom: &'a Headroom,
    pub seconds: f64,
}

impl<'a> AddedTime<'a> {
    /// The time that a finding's fix adds, if the fix concerns the grace period at all.
    pub fn of(finding: &'a Finding) -> Option<Self> {
        let target = finding.target.as_ref()?;
        Some(Self {
            target,
            headroom: target.headroom.as_ref()?,
            seconds: finding.fix.as_ref()?.adds?,
        })
    }

    /// The edits that make room for this time alone. There are none if it fits already.
    pub fn edits(&self, store: &Store) -> Result<Vec<Edit>, Reason> {
        match self.headroom.raise_for(self.seconds) {
            Some(grace) => raise(store, self.headroom, grace),
            None => Ok(Vec::new()),
        }
    }
}

/// The time that all the fixes of one round add, by container.
#[derive(Default)]
pub(super) struct Raises<'a>(BTreeMap<ContainerKey<'a>, Growth<'a>>);

/// Tells one container of one variant from all others.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ContainerKey<'a> {
    workload_at: Span,
    variant: Option<&'a str>,
    workload: &'a str,
    container: Option<&'a str>,
}

/// By how much one container's budget grows.
struct Growth<'a> {
    headroom: &'a Headroom,
    seconds: f64,
    /// The edits whose time is in `seconds`.
    counted: Vec<Edit>,
}

impl<'a> Raises<'a> {
    /// Counts the time that a fix with these edits adds.
    pub fn add(&mut self, time: AddedTime<'a>, edits: &[Edit]) {
        let key = ContainerKey {
            workload_at: time.target.at,
            variant: time.target.variant.as_deref(),
            workload: &time.target.workload,
            container: time.target.container.as_deref(),
        };
        let growth = self.0.entry(key).or_insert_with(|| Growth {
            headroom: time.headroom,
            seconds: 0.0,
            counted: Vec::new(),
        });

        // Two fixes may both write the same hook, which still sleeps only once.
        if edits.iter().any(|edit| growth.counted.contains(edit)) {
            growth.seconds = growth.seconds.max(time.seconds);
        } else {
            growth.seconds += time.seconds;
        }
        growth.counted.extend_from_slice(edits);
    }

    /// The edits that raise each grace period once. Containers and variants may share one line,
    /// which then has to suit the slowest of them.
    pub fn edits(&self, store: &Store) -> Vec<Edit> {
        let mut needs = Vec::new();
        for growth in self.0.values() {
            if let Some(grace) = growth.headroom.raise_for(growth.seconds) {
                needs.push((grace, growth.headroom));
            }
        }
        needs.sort_by_key(|&(grace, _)| Reverse(grace));

        let mut raised = FxHashSet::default();
        let mut edits = Vec::new();
        for (grace, headroom) in needs {
            // The sum may be out of reach though each part was not. The next lint then finds the
            // overflow, and the fixes that cause it are refused.
            if raised.insert(headroom.slot) {
                edits.extend(raise(store, headroom, grace).unwrap_or_default());
            }
        }
        edits
    }
}

/// The edits that set a grace period to `seconds`.
fn raise(store: &Store, headroom: &Headroom, seconds: u64) -> Result<Vec<Edit>, Reason> {
    if headroom.outgrows_node(seconds) {
        return Err("it needs a longer grace period than a node that goes away allows");
    }

    let change = match headroom.slot? {
        GraceSlot::Value(at) => Change::set(at, seconds.to_string()),
        GraceSlot::Beside(beside) => Change::Add {
            beside,
            path: vec![headroom.key],
            value: Literal::Number(seconds),
        },
    };
    change::edits(store, &change)
}
