//! Compares the findings before and after an edit, within one run.
//!
//! A cause will not do for that, since an edit may set a value in another file than before. The
//! variants, on the other hand, cannot change their names.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::cause::path_from_root;
use crate::rules::{Finding, Level};
use crate::source::Store;

/// A finding's rule, and what it is about as that is deployed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Identity {
    pub rule: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workload: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
    /// For a finding with no workload, the path of its file from the root.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
}

impl Identity {
    pub(crate) fn of(store: &Store, finding: &Finding) -> Self {
        let rule = finding.rule.id.into();
        match &finding.target {
            Some(target) => Self {
                rule,
                workload: Some(target.workload.clone()),
                namespace: target.namespace.clone(),
                container: target.container.clone(),
                variant: target.variant.clone(),
                path: None,
            },
            None => Self {
                rule,
                workload: None,
                namespace: None,
                container: None,
                variant: None,
                path: Some(path_from_root(store, finding.primary.span.file)),
            },
        }
    }
}

/// The findings before an edit: the levels of those with each identity, highest first.
#[derive(Clone)]
pub(crate) struct KnownFindings(FxHashMap<Identity, Vec<Level>>);

impl KnownFindings {
    pub(crate) fn of(store: &Store, findings: &[Finding]) -> Self {
        let mut known = FxHashMap::<Identity, Vec<Level>>::default();
        for finding in findings {
            let levels = known.entry(Identity::of(store, finding)).or_default();
            levels.push(finding.level);
        }
        for levels in known.values_mut() {
            levels.sort_by_key(|&level| Reverse(level));
        }
        Self(known)
    }

    /// The findings that are new, or whose level has risen. The highest level comes first.
    pub(crate) fn beyond(mut self, store: &Store, mut findings: Vec<Finding>) -> Vec<Finding> {
        findings.sort_by_key(|finding| Reverse(finding.level));
        findings.retain(|finding| !self.take(store, finding));
        findings
    }

    /// Uses up the mildest known finding that is as bad as this one, and says whether there was one.
    fn take(&mut self, store: &Store, finding: &Finding) -> bool {
        let Some(levels) = self.0.get_mut(&Identity::of(store, finding)) else {
            return false;
        };
        let Some(index) = levels.iter().rposition(|&level| level >= finding.level) else {
            return false;
        };
        levels.remove(index);
        true
    }
}
