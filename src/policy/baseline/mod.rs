//! Findings that a team has accepted for now.
//!
//! A baseline lists the [`Cause`] of each finding and how bad it was. It holds no line numbers, so
//! it survives edits, and no variants, so a further deployment of an accepted fault is not new.

mod absence;
mod cause;
mod file;
mod known;
mod switches;
mod version1;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use self::absence::Absences;
use self::cause::{Cause, Severity};
pub(crate) use self::file::Malformed;
pub(crate) use self::known::{Identity, KnownFindings};
use crate::rules::Finding;
use crate::source::Store;

/// The findings that do not fail a run.
#[derive(Clone, Default)]
pub(crate) struct Baseline {
    /// How bad each accepted finding of a cause is, worst first. A cause has several only if it
    /// has them within one variant, as a script with two faults does.
    accepted: BTreeMap<Cause, Vec<Severity>>,
    /// The entries of a version 1 file. They do not state their causes, so each can be converted
    /// only by a run that sees its finding.
    version1: Vec<version1::Entry>,
}

impl Baseline {
    /// The baseline that accepts just these findings.
    pub(crate) fn of(store: &Store, findings: &[Finding]) -> Self {
        let mut absences = Absences::new(store);
        let mut per_variant = FxHashMap::<_, Vec<Severity>>::default();
        for finding in findings {
            let key = (
                Cause::of(store, &mut absences, finding),
                variant_of(finding),
            );
            let severities = per_variant.entry(key).or_default();
            severities.push(Severity::of(finding));
        }

        let mut baseline = Self::default();
        for ((cause, _variant), mut severities) in per_variant {
            severities.sort_by_key(|&severity| Reverse(severity));
            widen(baseline.accepted.entry(cause).or_default(), &severities);
        }
        baseline
    }

    /// Adds all that an older baseline accepts. A run that has left inputs or rules out needs this,
    /// since it cannot tell which of the older entries are stale.
    pub(crate) fn over(mut self, older: Self) -> Self {
        for (cause, severities) in older.accepted {
            widen(self.accepted.entry(cause).or_default(), &severities);
        }
        self.version1.extend(older.version1);
        self
    }

    /// Drops the version 1 entries for these findings, which are about to be accepted by cause.
    pub(crate) fn without_version1_of(mut self, store: &Store, findings: &[Finding]) -> Self {
        let mut matcher = version1::Matcher::new(store, &self.version1);
        matcher.hide(&mut Vec::from_iter(findings));
        self.version1 = matcher.unused();
        self
    }

    /// The findings that it does not accept: those with a new cause, those that have got worse,
    /// and those that are one more than it lists. The highest level comes first.
    pub(crate) fn beyond(&self, store: &Store, mut findings: Vec<Finding>) -> Vec<Finding> {
        // The worst findings choose first, so that a mild one does not use up their entry.
        findings.sort_by_key(|finding| Reverse(finding.level));

        if !self.accepted.is_empty() {
            self.hide_by_cause(store, &mut findings);
        }
        version1::Matcher::new(store, &self.version1).hide(&mut findings);
        findings
    }

    /// Takes out the findings whose causes it accepts. Each variant may use each entry once.
    fn hide_by_cause(&self, store: &Store, findings: &mut Vec<Finding>) {
        let mut absences = Absences::new(store);
        let mut unused = FxHashMap::<(&Cause, Option<String>), Vec<Severity>>::default();
        findings.retain(|finding| {
            let found = Cause::of(store, &mut absences, finding);
            let Some((cause, severities)) = self.accepted.get_key_value(&found) else {
                return true;
            };
            let key = (cause, variant_of(finding).map(str::to_owned));
            let left = unused.entry(key).or_insert_with(|| severities.clone());
            !take_mildest_covering(left, Severity::of(finding))
        });
    }
}

fn variant_of(finding: &Finding) -> Option<&str> {
    finding.target.as_ref()?.variant.as_deref()
}

/// Makes `accepted` cover `others` as well. Both lists have the worst first.
fn widen(accepted: &mut Vec<Severity>, others: &[Severity]) {
    for (index, &other) in others.iter().enumerate() {
        match accepted.get_mut(index) {
            Some(severity) => *severity = severity.covering(other),
            None => accepted.push(other),
        }
    }
}

/// Removes the mildest of `accepted` that covers `found`, and says whether there was one. That
/// leaves the worse entries for worse findings. The list has the worst first.
fn take_mildest_covering(accepted: &mut Vec<Severity>, found: Severity) -> bool {
    let Some(index) = accepted.iter().rposition(|entry| entry.covers(found)) else {
        return false;
    };
    accepted.remove(index);
    true
}
