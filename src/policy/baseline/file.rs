//! Reads and writes a baseline as JSON.

use std::cmp::Reverse;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::cause::{Cause, Severity};
use super::{Baseline, version1};
use crate::rules::{Level, Rule};

/// The version of the format that is written. Every earlier one is still read.
const VERSION: u32 = 2;

/// The reason why a text is not a baseline.
pub(crate) struct Malformed {
    pub line: usize,
    pub message: String,
}

/// The part that every version of the format has.
#[derive(Deserialize)]
struct Header {
    version: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Version1File {
    #[serde(rename = "version")]
    _version: u32,
    findings: Vec<version1::Entry>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: u32,
    findings: Vec<Entry>,
    /// The entries of a version 1 file whose findings no run has seen since.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    from_version_1: Vec<version1::Entry>,
}

/// One accepted finding.
#[derive(Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    cause: Cause,
    level: Level,
    #[serde(skip_serializing_if = "Option::is_none")]
    overflow_seconds: Option<f64>,
}

impl Baseline {
    pub(crate) fn parse(text: &str) -> Result<Self, Malformed> {
        let Header { version } = from_json(text)?;
        let baseline = match version {
            1 => Self {
                version1: from_json::<Version1File>(text)?.findings,
                ..Self::default()
            },
            VERSION => Self::from_file(from_json(text)?),
            _ => {
                let message = format!(
                    "its format is version {version}, and this gracelint reads versions 1 to \
                     {VERSION}; upgrade gracelint"
                );
                return Err(Malformed::at_string(text, "version", message));
            }
        };

        let current = baseline.accepted.keys().map(|cause| &cause.rule);
        let older = baseline.version1.iter().map(|entry| &entry.identity.rule);
        for rule in current.chain(older) {
            Rule::named(rule).map_err(|message| Malformed::at_string(text, rule, message))?;
        }
        Ok(baseline)
    }

    fn from_file(file: File) -> Self {
        let mut baseline = Self {
            version1: file.from_version_1,
            ..Self::default()
        };
        for entry in file.findings {
            let severities = baseline.accepted.entry(entry.cause).or_default();
            severities.push(Severity::new(entry.level, entry.overflow_seconds));
        }
        for severities in baseline.accepted.values_mut() {
            severities.sort_by_key(|&severity| Reverse(severity));
        }
        baseline
    }

    /// The text of its file. The entries are sorted, so that a change shows as a small diff.
    pub(crate) fn to_json(&self) -> serde_json::Result<String> {
        let mut findings = Vec::new();
        for (cause, severities) in &self.accepted {
            findings.extend(severities.iter().map(|severity| Entry {
                cause: cause.clone(),
                level: severity.level,
                overflow_seconds: severity.overflow_seconds(),
            }));
        }

        let file = File {
            version: VERSION,
            findings,
            from_version_1: self.version1.clone(),
        };
        Ok(serde_json::to_string_pretty(&file)? + "\n")
    }
}

impl Malformed {
    /// A complaint about the first line that has this JSON string.
    fn at_string(text: &str, string: &str, message: String) -> Self {
        let quoted = format!("\"{string}\"");
        let index = text.lines().position(|line| line.contains(&quoted));
        Self {
            line: index.unwrap_or(0) + 1,
            message,
        }
    }
}

fn from_json<T: DeserializeOwned>(text: &str) -> Result<T, Malformed> {
    serde_json::from_str(text).map_err(|error| {
        // The message ends with the position, which the caller shows in its own way.
        let full = error.to_string();
        let message = full.split(" at line ").next().unwrap_or_default();
        Malformed {
            line: error.line(),
            message: message.into(),
        }
    })
}
