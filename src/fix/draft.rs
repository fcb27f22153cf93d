//! Works out the edits for one finding, as if no other were being fixed.

use super::edit::{Edit, Reason};
use super::grace::AddedTime;
use super::{change, damage};
use crate::rules::Finding;
use crate::source::{Change, Store};

const IN_TEMPLATE: Reason = "the template already has that key, under a condition";

/// The whole fix for one finding taken alone, or the reason why it cannot be made.
pub(crate) fn edits_for(store: &Store, finding: &Finding) -> Result<Vec<Edit>, Reason> {
    Ok(Draft::new(store, finding)?.all_edits())
}

/// The fix for one finding, before it is fitted in among the others.
pub(super) struct Draft<'a> {
    pub finding: &'a Finding,
    pub changes: &'a [Change],
    /// The edits that make the changes.
    pub edits: Vec<Edit>,
    /// The edits that raise the grace period. A plan makes one raise for all fixes in their place.
    grace_edits: Vec<Edit>,
}

impl<'a> Draft<'a> {
    /// Fails if a change cannot be made, if it would repeat a key that a template has, or if it
    /// clashes with the raise of the grace period that it needs.
    pub(super) fn new(store: &Store, finding: &'a Finding) -> Result<Self, Reason> {
        let fix = finding.fix.as_ref().ok_or("it has no fix")?;
        let changes = fix.changes.as_deref().map_err(|reason| *reason)?;

        let mut edits = Vec::new();
        for change in changes {
            edits.extend(change::edits(store, change)?);
        }
        let grace_edits = match AddedTime::of(finding) {
            Some(time) => time.edits(store)?,
            None => Vec::new(),
        };

        if edits
            .iter()
            .any(|edit| damage::repeats_template_key(store, edit))
        {
            return Err(IN_TEMPLATE);
        }
        for raise in &grace_edits {
            if damage::repeats_template_key(store, raise) {
                return Err(IN_TEMPLATE);
            }
            if edits.iter().any(|edit| edit.clashes_with(raise)) {
                return Err("the grace period would have to be written in the same place");
            }
        }

        Ok(Self {
            finding,
            changes,
            edits,
            grace_edits,
        })
    }

    pub(super) fn all_edits(&self) -> Vec<Edit> {
        [self.edits.as_slice(), &self.grace_edits].concat()
    }
}
