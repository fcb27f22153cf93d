//! What a baseline records of a finding: where it comes from, and how bad it is.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::absence::Absences;
use crate::rules::{Finding, Level, Target};
use crate::source::{FileId, STDIN, Store};

/// What makes a finding the same one in another run or variant. Paths start at the root.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Cause {
    pub(super) rule: String,
    /// The kind, and the name before any overlay has added to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    workload: Option<String>,
    /// Only a piped workload has one here, since it has no file to tell it from its namesakes.
    #[serde(skip_serializing_if = "Option::is_none")]
    namespace: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    container: Option<String>,
    /// The file that defines the workload. With no workload, it is the file that has the fault.
    file: String,
    /// The other files that set the offending values, or that may take a needed field away.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    set_in: BTreeSet<String>,
}

impl Cause {
    pub(super) fn of(store: &Store, absences: &mut Absences, finding: &Finding) -> Self {
        let target = finding.target.as_ref();
        let defined_in = target.map_or(finding.primary.span, |target| target.at).file;
        let is_piped = store.path(defined_in) == STDIN;

        Self {
            rule: finding.rule.id.into(),
            workload: target.map(|target| workload_as_written(store, target)),
            namespace: match target {
                Some(target) if is_piped => target.namespace.clone(),
                _ => None,
            },
            container: target.and_then(|target| target.container.clone()),
            file: path_from_root(store, defined_in),
            set_in: finding
                .offending_labels()
                .map(|label| label.span.file)
                .chain(absences.files_behind(finding))
                .filter(|&file| file != defined_in)
                .map(|file| path_from_root(store, file))
                .collect(),
        }
    }
}

pub(super) fn path_from_root(store: &Store, file: FileId) -> String {
    store.rooted(store.path(file))
}

/// The workload's kind and name, without the prefix or suffix that an overlay gives the name.
///
/// A name that a template computes, or that a patch replaces, stays as it is deployed: one chart or
/// base may well serve many apps.
pub(super) fn workload_as_written(store: &Store, target: &Target) -> String {
    let written = store.slice(target.at).trim_matches(['"', '\'']);
    match target.workload.split_once('/') {
        Some((kind, name)) if !written.is_empty() && name.contains(written) => {
            format!("{kind}/{written}")
        }
        _ => target.workload.clone(),
    }
}

/// How bad a finding is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Severity {
    pub(super) level: Level,
    /// By how much the grace period is exceeded, or the routing lag exceeds the delay. Whole
    /// milliseconds survive being written as text.
    overflow_millis: u64,
}

impl Severity {
    pub(super) fn new(level: Level, overflow_seconds: Option<f64>) -> Self {
        let millis = overflow_seconds.unwrap_or(0.0) * 1000.0;
        Self {
            level,
            overflow_millis: millis.round() as u64,
        }
    }

    pub(super) fn of(finding: &Finding) -> Self {
        Self::new(finding.level, finding.overflow)
    }

    pub(super) fn overflow_seconds(self) -> Option<f64> {
        match self.overflow_millis {
            0 => None,
            millis => Some(millis as f64 / 1000.0),
        }
    }

    /// Whether `other` is no worse than this, in level and in overflow.
    pub(super) fn covers(self, other: Self) -> bool {
        other.level <= self.level && other.overflow_millis <= self.overflow_millis
    }

    /// The mildest severity that covers both.
    pub(super) fn covering(self, other: Self) -> Self {
        Self {
            level: self.level.max(other.level),
            overflow_millis: self.overflow_millis.max(other.overflow_millis),
        }
    }
}
