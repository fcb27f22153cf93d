//! Sorts findings into bundles, whose fixes are made all together or not at all.

use std::collections::{BTreeMap, BTreeSet};

use crate::policy::baseline::Identity;
use crate::rules::{Applicability, Finding};
use crate::source::{Span, Store};

/// Findings whose fixes are all made, or none. Most bundles hold one finding.
#[derive(Default)]
pub(super) struct Bundle<'a> {
    /// The findings that the user is shown.
    pub reported: BTreeSet<Identity>,
    /// Every finding that has to be fixed with them, reported or not.
    pub members: Vec<&'a Finding>,
}

impl Bundle<'_> {
    /// Whether every fix in the bundle is safe.
    pub fn is_safe(&self) -> bool {
        let mut fixes = self.members.iter().filter_map(|member| member.fix.as_ref());
        fixes.all(|fix| fix.applicability() == Applicability::Safe)
    }
}

/// Bundles each `reported` finding that has a fix with those of `all` that share its cause.
pub(super) fn bundles<'a>(
    store: &Store,
    reported: &'a [Finding],
    all: &'a [Finding],
) -> Vec<Bundle<'a>> {
    let mut bundles = Vec::new();
    let mut by_cause = BTreeMap::<Span, Bundle>::new();

    for finding in reported.iter().filter(|finding| finding.fix.is_some()) {
        let identity = Identity::of(store, finding);
        let Some(cause) = shared_cause(finding) else {
            bundles.push(Bundle {
                reported: BTreeSet::from([identity]),
                members: vec![finding],
            });
            continue;
        };
        by_cause.entry(cause).or_default().reported.insert(identity);
    }

    for finding in all {
        if let Some(cause) = shared_cause(finding)
            && let Some(bundle) = by_cause.get_mut(&cause)
        {
            bundle.members.push(finding);
        }
    }

    bundles.extend(by_cause.into_values());
    bundles
}

fn shared_cause(finding: &Finding) -> Option<Span> {
    finding.fix.as_ref()?.shared_cause
}
