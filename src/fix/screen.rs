//! Finds out which of the fixes in a round have side effects.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::bundle::Bundle;
use super::edit::{self, Edit};
use super::guard::Guard;
use super::plan::{Plan, Refusals};
use crate::rules::Intent;
use crate::source::{FileId, Store};

/// Tries sets of fixes on the store, which it leaves as it found it.
pub(super) struct Screen<'a> {
    store: &'a mut Store,
    guard: &'a Guard<'a>,
    /// The fixes that have been refused before, and are left out.
    earlier: &'a Refusals,
    /// What all the fixes of the round intend, also those that are not being tried. One edit to a
    /// shared template may be wanted by several.
    intents: &'a [Intent],
    /// What the guard has said of each set of edits. The variants of one chart ask for equal ones.
    verdicts: FxHashMap<BTreeMap<FileId, Vec<Edit>>, Result<(), String>>,
}

impl<'a> Screen<'a> {
    pub(super) fn new(
        store: &'a mut Store,
        guard: &'a Guard<'a>,
        earlier: &'a Refusals,
        intents: &'a [Intent],
    ) -> Self {
        Self {
            store,
            guard,
            earlier,
            intents,
            verdicts: FxHashMap::default(),
        }
    }

    /// The fixes among these that have a side effect. They are found by halving, since nothing but
    /// rendering tells which edit to a template is behind a change.
    pub(super) fn culprits(&mut self, bundles: &[Bundle]) -> Refusals {
        let Err(reason) = self.try_out(bundles) else {
            return Refusals::new();
        };

        let mut culprits = Refusals::new();
        if bundles.len() > 1 {
            let (first_half, second_half) = bundles.split_at(bundles.len() / 2);
            culprits = self.culprits(first_half);
            culprits.extend(self.culprits(second_half));
        }

        // This is a single bundle, or halves that do harm only together.
        if culprits.is_empty() {
            for identity in bundles.iter().flat_map(|bundle| &bundle.reported) {
                if !self.earlier.contains_key(identity) {
                    culprits.insert(identity.clone(), reason.clone());
                }
            }
        }
        culprits
    }

    fn try_out(&mut self, bundles: &[Bundle]) -> Result<(), String> {
        let edits = Plan::new(self.store, bundles, self.earlier).edits;
        if edits.is_empty() {
            return Ok(());
        }
        if let Some(verdict) = self.verdicts.get(&edits) {
            return verdict.clone();
        }

        let originals = edit::apply_all(self.store, &edits);
        let verdict = self.guard.check(self.store, self.intents);
        edit::restore(self.store, originals);

        self.verdicts.insert(edits, verdict.clone());
        verdict
    }
}
