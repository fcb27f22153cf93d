//! One round of edits, with each grace period raised once for all that its pods gain.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Applied;
use super::edit::{self, Edit};
use crate::model::{GraceSlot, Headroom};
use crate::policy::baseline::Identity;
use crate::rules::Finding;
use crate::source::{Change, FileId, Literal, Store};

#[derive(Default)]
pub(super) struct Plan {
    pub edits: BTreeMap<FileId, Vec<Edit>>,
    pub applied: Vec<Applied>,
    pub refused: BTreeMap<Identity, String>,
}

fn raise(store: &Store, headroom: &Headroom, seconds: u64) -> Result<Vec<Edit>, &'static str> {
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
    edit::edits(store, &change)
}

/// A finding's own edits, without the grace period.
fn own_edits(store: &Store, finding: &Finding) -> Result<Vec<Edit>, &'static str> {
    let changes = finding
        .fix
        .as_ref()
        .ok_or("it has no fix")?
        .changes
        .as_ref()
        .map_err(|why| *why)?;
    Ok(changes
        .iter()
        .map(|change| edit::edits(store, change))
        .collect::<Result<Vec<_>, _>>()?
        .concat())
}

fn time_added(finding: &Finding) -> Option<(&Headroom, f64)> {
    finding
        .target
        .as_ref()?
        .headroom
        .as_ref()
        .zip(finding.fix.as_ref()?.adds)
}

/// The whole fix for one finding taken alone, or why there is none.
pub fn edits_for(store: &Store, finding: &Finding) -> Result<Vec<Edit>, &'static str> {
    let raised = time_added(finding)
        .and_then(|(headroom, adds)| Some(raise(store, headroom, headroom.raise_for(adds)?)));
    Ok([
        own_edits(store, finding)?,
        raised.transpose()?.unwrap_or_default(),
    ]
    .concat())
}

impl Plan {
    pub fn new(store: &Store, findings: &[Finding]) -> Self {
        let mut plan = Self::default();
        let mut added = FxHashMap::<_, (&Headroom, f64)>::default();
        let (mut gains_a_setting, mut gains_a_key) = (FxHashMap::default(), FxHashMap::default());
        // Where variants want different values on one line, the longest wait suits them all.
        let mut findings: Vec<&Finding> = findings.iter().collect();
        findings.sort_by_key(|finding| {
            std::cmp::Reverse(time_added(finding).map(|(_, adds)| adds as u64))
        });
        for finding in findings {
            let identity = Identity::of(store, finding);
            let (edits, all) = match own_edits(store, finding)
                .and_then(|own| Ok((own, edits_for(store, finding)?)))
            {
                Ok(both) => both,
                Err(why) => {
                    plan.refused.insert(identity, why.into());
                    continue;
                }
            };
            // Two new settings might both create the same parent key, so one waits for the next round.
            let changes = finding
                .fix
                .iter()
                .flat_map(|fix| fix.changes.iter().flatten());
            let mut settings = changes.clone().filter_map(|change| {
                if let Change::AddSetting { near, key, .. } = change {
                    Some((near.file, *key))
                } else {
                    None
                }
            });
            // Variants may pick different neighbours for one new key.
            let container = finding
                .target
                .as_ref()
                .map(|target| (target.at, &target.container));
            let mut additions = changes.filter_map(|change| {
                if let Change::Add { beside, path, .. } = change {
                    Some(((container, beside.file, path[0]), *beside))
                } else {
                    None
                }
            });
            let clashes = |edit: &Edit| {
                plan.edits
                    .get(&edit.at.file)
                    .into_iter()
                    .flatten()
                    .any(|other| other != edit && other.clashes(edit))
            };
            if settings.any(|(file, key)| *gains_a_setting.entry(file).or_insert(key) != key)
                || additions
                    .any(|(key, beside)| *gains_a_key.entry(key).or_insert(beside) != beside)
                || edits.iter().any(clashes)
            {
                continue;
            }
            if let (Some((headroom, adds)), Some(target)) = (time_added(finding), &finding.target) {
                added
                    .entry((
                        target.at,
                        &target.variant,
                        &target.workload,
                        &target.container,
                    ))
                    .or_insert((headroom, 0.0))
                    .1 += adds;
            }
            plan.applied.push(Applied {
                identity,
                edits: all,
            });
            edits.into_iter().for_each(|edit| plan.add(edit));
        }
        // Containers and variants may share one line, which then has to suit the slowest.
        let mut raises: Vec<_> = added
            .into_values()
            .filter_map(|(headroom, adds)| Some((headroom.raise_for(adds)?, headroom)))
            .collect();
        raises.sort_by_key(|(seconds, _)| std::cmp::Reverse(*seconds));
        let mut done = FxHashSet::default();
        for (seconds, headroom) in raises
            .into_iter()
            .filter(|(_, headroom)| done.insert(headroom.slot))
        {
            raise(store, headroom, seconds)
                .into_iter()
                .flatten()
                .for_each(|edit| plan.add(edit));
        }
        plan
    }

    fn add(&mut self, edit: Edit) {
        let edits = self.edits.entry(edit.at.file).or_default();
        if !edits
            .iter()
            .any(|other| *other == edit || other.clashes(&edit))
        {
            edits.push(edit);
        }
    }
}
