//! Findings that a team has accepted for now. No line numbers are kept, so it survives edits.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::rules::{Finding, Level};
use crate::source::Store;

const VERSION: u32 = 1;

/// What makes a finding the same one in another run.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Identity {
    pub rule: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workload: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
    /// From the root, for a finding with no workload.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
}

impl Identity {
    pub fn of(store: &Store, finding: &Finding) -> Self {
        let target = finding.target.as_ref();
        Self {
            rule: finding.rule.id.into(),
            workload: target.map(|target| target.workload.clone()),
            namespace: target.and_then(|target| target.namespace.clone()),
            container: target.and_then(|target| target.container.clone()),
            variant: target.and_then(|target| target.variant.clone()),
            path: target
                .is_none()
                .then(|| store.rooted(store.path(finding.primary.span.file))),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    identity: Identity,
    level: Level,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: u32,
    findings: Vec<Entry>,
}

/// The levels of the findings with each identity, highest first.
#[derive(Clone, Default)]
pub struct Baseline(BTreeMap<Identity, Vec<Level>>);

impl Baseline {
    fn collect(entries: impl Iterator<Item = (Identity, Level)>) -> Self {
        let mut baseline = Self::default();
        entries.for_each(|(identity, level)| baseline.0.entry(identity).or_default().push(level));
        baseline
            .0
            .values_mut()
            .for_each(|levels| levels.sort_by(|a, b| b.cmp(a)));
        baseline
    }

    pub fn of(store: &Store, findings: &[Finding]) -> Self {
        Self::collect(
            findings
                .iter()
                .map(|finding| (Identity::of(store, finding), finding.level)),
        )
    }

    /// A complaint comes with its line.
    pub fn parse(text: &str) -> Result<Self, (usize, String)> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        let complain = |error: serde_json::Error| {
            (
                error.line(),
                error
                    .to_string()
                    .split(" at line ")
                    .next()
                    .unwrap_or("")
                    .to_owned(),
            )
        };
        let line_with = |word: &str| {
            text.lines()
                .position(|line| line.contains(word))
                .map_or(1, |index| index + 1)
        };
        let Header { version } = serde_json::from_str(text).map_err(complain)?;
        if version != VERSION {
            return Err((
                line_with("\"version\""),
                format!(
                    "its format is version {version}, and this gracelint reads version {VERSION}; upgrade gracelint"
                ),
            ));
        }
        let file: File = serde_json::from_str(text).map_err(complain)?;
        for Entry {
            identity: Identity { rule, .. },
            ..
        } in &file.findings
        {
            crate::rules::Rule::named(rule)
                .map_err(|message| (line_with(&format!("\"{rule}\"")), message))?;
        }
        Ok(Self::collect(
            file.findings
                .into_iter()
                .map(|entry| (entry.identity, entry.level)),
        ))
    }

    pub fn to_json(&self) -> String {
        let entries = self.0.iter().flat_map(|(identity, levels)| {
            levels.iter().map(|&level| Entry {
                identity: identity.clone(),
                level,
            })
        });
        serde_json::to_string_pretty(&File {
            version: VERSION,
            findings: entries.collect(),
        })
        .unwrap_or_default()
            + "\n"
    }

    /// Keeps the entries of an older baseline that this one says nothing about.
    pub fn over(mut self, older: Self) -> Self {
        for (identity, levels) in older.0 {
            let own = self.0.entry(identity).or_default();
            own.extend(levels.into_iter().skip(own.len()));
        }
        self
    }

    /// Those of the findings that it does not cover: a further one, or one whose level has risen.
    pub fn beyond(mut self, store: &Store, mut findings: Vec<Finding>) -> Vec<Finding> {
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.level));
        findings.retain(|finding| {
            let levels = self.0.get_mut(&Identity::of(store, finding));
            levels
                .and_then(|levels| {
                    Some(levels.remove(levels.iter().rposition(|level| *level >= finding.level)?))
                })
                .is_none()
        });
        findings
    }
}
