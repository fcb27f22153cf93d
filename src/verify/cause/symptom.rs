//! What the two kinds of evidence, containers and requests, share.

use crate::rules::Rule;

/// How far off an exit time may be. It comes in whole seconds, and from another machine's clock.
pub(super) const CLOCK_SLACK_SECONDS: f64 = 2.0;

/// Something that went wrong, and the rules whose faults would look like it.
pub(super) struct Symptom {
    /// What was seen, in words for the user.
    pub(super) evidence: String,
    /// The likeliest comes first. It is empty if no rule covers what was seen.
    pub(super) rules: Vec<&'static Rule>,
    /// Advice for a symptom that no rule covers.
    pub(super) help: Option<&'static str>,
}

impl Symptom {
    pub(super) fn new(evidence: impl Into<String>, rules: Vec<&'static Rule>) -> Self {
        Self {
            evidence: evidence.into(),
            rules,
            help: None,
        }
    }
}
