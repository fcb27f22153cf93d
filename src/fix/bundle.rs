//! Sorts findings into bundles, whose fixes are made all together or not at all.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::grace::AddedTime;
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
    pub(super) fn is_safe(&self) -> bool {
        let mut fixes = self.members.iter().filter_map(|member| member.fix.as_ref());
        fixes.all(|fix| fix.applicability() == Applicability::Safe)
    }
}

/// Bundles each `reported` finding that has a fix with those of `all` that share its cause.
///
/// Those that add the most time come first. Where variants want different values on one line, the
/// first fix wins, and the longest wait suits them all.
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
    for bundle in &mut bundles {
        bundle.members.sort_by_key(|member| longest_first(member));
    }
    bundles.sort_by_key(|bundle| bundle.members.first().map(|first| longest_first(first)));
    bundles
}

/// The key that sorts fixes by the whole seconds that they add, the most first.
fn longest_first(finding: &Finding) -> Reverse<Option<u64>> {
    Reverse(AddedTime::of(finding).map(|time| time.seconds as u64))
}

fn shared_cause(finding: &Finding) -> Option<Span> {
    finding.fix.as_ref()?.shared_cause
}
