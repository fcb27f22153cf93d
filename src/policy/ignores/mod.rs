//! Ignores, whether in comments, in annotations or in the config, and which of them were used.

mod configured;
mod inline;
mod scan;

pub(super) use self::configured::ConfiguredIgnore;
use self::configured::ConfiguredIgnores;
use self::inline::InlineIgnores;
use crate::rules::Finding;
use crate::source::{Scope, Store};

/// All the ignores of a run.
pub(super) struct Ignores<'a> {
    inline: InlineIgnores<'a>,
    configured: ConfiguredIgnores<'a>,
}

impl<'a> Ignores<'a> {
    /// Adds the ignores in the files that the run has read to those of the config.
    pub(super) fn collect(store: &'a Store, configured: &'a [ConfiguredIgnore]) -> Self {
        Self {
            inline: InlineIgnores::collect(store),
            configured: ConfiguredIgnores::new(store, configured),
        }
    }

    /// Whether any ignore hides a finding. Each one that does counts as used.
    pub(super) fn hide(&mut self, finding: &Finding) -> bool {
        let by_comment = self.inline.hide_by_comment(finding);
        let by_annotation = self.inline.hide_by_annotation(finding);
        let by_config = self.configured.hide(finding);
        by_comment || by_annotation || by_config
    }

    /// A finding for each ignore that has hidden nothing.
    pub(super) fn unused(&self, scope: &Scope) -> Vec<Finding> {
        let mut findings = self.inline.unused(scope);
        // An entry of the config may be meant for a part that this run has left out.
        if scope.is_whole() {
            findings.extend(self.configured.unused());
        }
        findings
    }
}
