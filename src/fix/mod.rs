//! `--fix`: edits to the user's own files, tried in memory before any is written.

mod damage;
mod edit;
mod plan;
mod setting;
mod write;
mod yaml;

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

pub use edit::Edit;
pub use plan::edits_for;
pub use write::{diff, save, write_atomically};

use crate::lint::{Linter, Outcome};
use crate::policy::baseline::{Baseline, Identity};
use crate::rules::Finding;
use crate::source::{FileId, Store};

/// A fix may uncover the need for another, such as a longer grace period for a hook that now runs.
const ROUND_LIMIT: usize = 4;
const ATTEMPT_LIMIT: usize = 4;

pub struct Fixed {
    /// What is left. The store holds the fixed text.
    pub outcome: Outcome,
    /// The text that each changed file had.
    pub originals: BTreeMap<FileId, String>,
    pub count: usize,
    /// Fixes that were not made, and why.
    pub refusals: BTreeMap<Identity, String>,
}

/// A fix that has been applied in memory.
struct Applied {
    identity: Identity,
    edits: Vec<Edit>,
}

/// `wanted` picks the findings that are reported. Only those are fixed.
pub fn fix(
    linter: &Linter,
    store: &mut Store,
    allow_unsafe: bool,
    wanted: &dyn Fn(&Store, &[Finding]) -> Vec<Finding>,
) -> Fixed {
    let first = linter.run(store);
    let (before, mut refusals) = (
        Baseline::of(store, &first.findings),
        BTreeMap::<Identity, String>::new(),
    );
    for _ in 0..ATTEMPT_LIMIT {
        let (mut originals, mut applied, mut latest) =
            (BTreeMap::new(), Vec::<Applied>::new(), None::<Outcome>);
        let (mut unfixable, mut stuck) = (BTreeMap::new(), Vec::new());
        for round in 0..=ROUND_LIMIT {
            let mut findings = wanted(store, &latest.as_ref().unwrap_or(&first).findings);
            findings.retain(|finding| {
                finding
                    .fix
                    .as_ref()
                    .is_some_and(|fix| fix.is_safe || allow_unsafe)
                    && !refusals.contains_key(&Identity::of(store, finding))
            });
            let plan = plan::Plan::new(store, &findings);
            unfixable = plan.refused;
            if plan.edits.is_empty() || round == ROUND_LIMIT {
                stuck = plan.applied;
                break;
            }
            for (file, edits) in plan.edits {
                let text = edit::apply(store.text(file), &edits);
                originals
                    .entry(file)
                    .or_insert_with(|| store.text(file).to_owned());
                store.overlay(file, text);
            }
            applied.extend(plan.applied);
            latest = Some(linter.run(store));
        }
        let worse = latest
            .as_ref()
            .map(|latest| before.clone().beyond(store, latest.findings.clone()))
            .unwrap_or_default();
        let damaged: Vec<_> = originals
            .par_iter()
            .flat_map_iter(|(&file, old)| damage::since(store, file, old))
            .collect();
        if worse.is_empty() && stuck.is_empty() && damaged.is_empty() {
            refusals.extend(unfixable);
            let count = applied
                .iter()
                .map(|own| &own.identity)
                .collect::<FxHashSet<_>>()
                .len();
            return Fixed {
                outcome: latest.unwrap_or(first),
                originals,
                count,
                refusals,
            };
        }
        refusals.extend(
            stuck
                .into_iter()
                .map(|own| (own.identity, "the edit did not clear the finding".into())),
        );
        for damage in &damaged {
            let key = damage.repeated_key.as_deref();
            let why = key.map_or("the file would no longer parse".into(), |key| {
                format!("`{key}` is already written there")
            });
            let does_it = |edit: &Edit| {
                edit.at.file == damage.file && key.is_none_or(|key| edit.text.contains(key))
            };
            let culprits = applied.iter().filter(|own| own.edits.iter().any(does_it));
            refusals.extend(culprits.map(|own| (own.identity.clone(), why.clone())));
        }
        for finding in &worse {
            refusals.extend(blame(store, finding, &applied).map(|own| {
                (
                    own.identity.clone(),
                    format!("it would cause `{}`", finding.rule.id),
                )
            }));
        }
        originals
            .into_iter()
            .for_each(|(file, text)| store.overlay(file, text));
    }
    Fixed {
        outcome: first,
        originals: BTreeMap::new(),
        count: 0,
        refusals,
    }
}

/// The fixes for the same workload; else those in the files that the new finding labels; else all.
fn blame<'a>(
    store: &Store,
    finding: &Finding,
    applied: &'a [Applied],
) -> impl Iterator<Item = &'a Applied> + use<'a> {
    let new = Identity::of(store, finding);
    let closeness = |own: &&Applied| {
        let same_workload = new.workload.is_some()
            && (&own.identity.workload, &own.identity.variant) == (&new.workload, &new.variant);
        (
            same_workload,
            finding
                .labels()
                .any(|label| own.edits.iter().any(|edit| edit.at.file == label.span.file)),
        )
    };
    crate::source::paths::best_by(applied, closeness).into_iter()
}
