//! The counts of what a run checked, and the closing line that states them.

use serde::Serialize;

use crate::group::Group;
use crate::image::launch::Signal;
use crate::lint::Outcome;
use crate::rules::Level;
use crate::source::Store;

/// What was checked, and what was not.
#[derive(Clone, Default, Serialize, schemars::JsonSchema)]
pub struct Summary {
    /// Files that were read.
    pub files: usize,
    /// Workloads, each counted once for every variant that deploys it.
    pub workloads: usize,
    /// Containers that name an image.
    pub containers: usize,
    /// Containers that were traced to their source.
    pub traced: usize,
    /// Dockerfiles and apps that no workload runs.
    pub standalone: usize,
    /// Traced containers, and images with no workload, for which it is unknown whether the stop
    /// signal arrives.
    pub unknown_signals: usize,
    /// Inputs that could not be read or built.
    pub unchecked: usize,
    /// Patches that no kustomization uses.
    pub fragments: usize,
    /// Findings that a comment or the config hides.
    pub ignored: usize,
    /// Findings that the baseline hides.
    pub baselined: usize,
}

impl Summary {
    /// Counts what the analysis saw. The counts that depend on the policy are left at 0.
    pub fn new(store: &Store, outcome: &Outcome) -> Self {
        let mut summary = Self {
            files: store.opened().count(),
            workloads: outcome.sheets.len(),
            standalone: outcome.standalone,
            unknown_signals: outcome.standalone_unknown,
            fragments: outcome.fragments,
            ..Self::default()
        };

        let containers = outcome
            .sheets
            .iter()
            .flat_map(|workload| &workload.containers)
            .filter(|container| container.image.is_some());
        for container in containers {
            summary.containers += 1;
            if container.link.is_none() {
                continue;
            }

            summary.traced += 1;
            if container.signal == Signal::Unknown {
                summary.unknown_signals += 1;
            }
        }
        summary
    }

    /// Says what was read, as in "Read 4 files: 1 workload, 2 ignored".
    fn describe(&self) -> String {
        let files = counted(self.files, "file");
        let mut parts = vec![counted(self.workloads, "workload")];

        if self.containers > 0 {
            let containers = counted(self.containers, "container");
            parts.push(format!("{} of {containers} traced to source", self.traced));
        }
        if self.standalone > 0 {
            parts.push(counted(self.standalone, "image") + " with no workload");
        }
        if self.unknown_signals > 0 {
            parts.push(counted(self.unknown_signals, "signal path") + " unknown");
        }
        if self.unchecked > 0 {
            parts.push(counted(self.unchecked, "input") + " not checked");
        }
        if self.fragments > 0 {
            parts.push(counted(self.fragments, "stray patch file") + " not checked");
        }
        if self.ignored > 0 {
            parts.push(format!("{} ignored", self.ignored));
        }
        if self.baselined > 0 {
            parts.push(format!("{} in the baseline", self.baselined));
        }

        format!("Read {files}: {}", parts.join(", "))
    }
}

/// Says in one line what was found and what was read.
pub(super) fn closing_line(groups: &[Group], summary: &Summary) -> String {
    format!("{}. {}.", describe_findings(groups), summary.describe())
}

/// Counts the findings of each level, as in "1 error, 3 warnings".
fn describe_findings(groups: &[Group]) -> String {
    if groups.is_empty() {
        return "No findings".into();
    }

    let mut parts = Vec::new();
    for level in [Level::Error, Level::Warning, Level::Note] {
        let count = groups.iter().filter(|group| group.level == level).count();
        if count > 0 {
            parts.push(counted(count, level.name()));
        }
    }
    parts.join(", ")
}

/// Puts a count before a noun, as in "1 file" and "2 files".
pub(super) fn counted(count: usize, noun: &str) -> String {
    match count {
        1 => format!("1 {noun}"),
        _ => format!("{count} {noun}s"),
    }
}
