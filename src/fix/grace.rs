//! Raises grace periods to make room for the time that fixes add to a shutdown.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::change;
use super::edit::{Edit, Reason};
use crate::model::{GraceSlot, Headroom};
use crate::rules::{Finding, Target};
use crate::source::{Change, Literal, Span, Store, ValueSlot};

/// The time that a fix adds to one container's budget.
#[derive(Clone, Copy)]
pub(super) struct AddedTime<'a> {
    target: &'a Target,
    grace: GracePeriod<'a>,
    pub seconds: f64,
}

impl<'a> AddedTime<'a> {
    /// The time that a finding's fix adds, if the fix concerns the grace period at all.
    pub(super) fn of(finding: &'a Finding) -> Option<Self> {
        let target = finding.target.as_ref()?;
        let fix = finding.fix.as_ref()?;
        Some(Self {
            target,
            grace: GracePeriod {
                headroom: target.headroom.as_ref()?,
                offered_value: fix.grace_value.as_ref(),
            },
            seconds: fix.adds?,
        })
    }

    /// The edits that make room for this time alone. There are none if it fits already.
    pub(super) fn edits(&self, store: &Store) -> Result<Vec<Edit>, Reason> {
        match self.grace.headroom.raise_for(self.seconds) {
            Some(seconds) => self.grace.raise(store, seconds),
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
    grace: GracePeriod<'a>,
    seconds: f64,
    /// The edits whose time is in `seconds`.
    counted: Vec<Edit>,
}

impl<'a> Raises<'a> {
    /// Counts the time that a fix with these edits adds.
    pub(super) fn add(&mut self, time: AddedTime<'a>, edits: &[Edit]) {
        let key = ContainerKey {
            workload_at: time.target.at,
            variant: time.target.variant.as_deref(),
            workload: &time.target.workload,
            container: time.target.container.as_deref(),
        };
        let growth = self.0.entry(key).or_insert_with(|| Growth {
            grace: time.grace,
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
    pub(super) fn edits(&self, store: &Store) -> Vec<Edit> {
        let mut needs = Vec::new();
        for growth in self.0.values() {
            if let Some(seconds) = growth.grace.headroom.raise_for(growth.seconds) {
                needs.push((seconds, growth.grace));
            }
        }
        needs.sort_by_key(|&(seconds, _)| Reverse(seconds));

        let mut raised = FxHashSet::default();
        let mut edits = Vec::new();
        for (seconds, grace) in needs {
            // Two changes to the same number are equal if they are for the same line. The 0 is only
            // a stand-in for that number. The longest need comes first, and wins.
            if !raised.insert(grace.change(0)) {
                continue;
            }

            // The sum may be out of reach though each part was not. The next lint then finds the
            // overflow, and the fixes that cause it are refused.
            edits.extend(grace.raise(store, seconds).unwrap_or_default());
        }
        edits
    }
}

/// A container's grace period, and the places where it could be changed.
#[derive(Clone, Copy)]
struct GracePeriod<'a> {
    headroom: &'a Headroom,
    offered_value: Option<&'a ValueSlot>,
}

impl GracePeriod<'_> {
    /// The edits that set it to `seconds`.
    fn raise(&self, store: &Store, seconds: u64) -> Result<Vec<Edit>, Reason> {
        if self.headroom.outgrows_node(seconds) {
            return Err("it needs a longer grace period than a node that goes away allows");
        }
        change::edits(store, &self.change(seconds)?)
    }

    /// The change that sets it to `seconds`. A value that the chart offers for it is filled in
    /// rather than the template edited.
    fn change(&self, seconds: u64) -> Result<Change, Reason> {
        let value = Literal::Number(seconds);
        if let Some(slot) = self.offered_value {
            return Ok(Change::Fill {
                slot: slot.clone(),
                path: Vec::new(),
                value,
            });
        }

        Ok(match self.headroom.slot? {
            GraceSlot::Value(at) => Change::set(at, seconds.to_string()),
            GraceSlot::Beside(beside) => Change::Add {
                beside,
                path: vec![self.headroom.key],
                value,
            },
        })
    }
}
