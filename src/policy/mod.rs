//! The user's say over findings: levels, ignores, the baseline and the choice of rules.

pub mod baseline;
pub mod config;
mod ignores;

use rustc_hash::FxHashMap;

use self::config::Ignore;
use crate::rules::{Finding, Level, Rule};
use crate::source::{Scope, Store};

#[derive(Default)]
pub struct Policy {
    /// `None` turns a rule off.
    pub levels: FxHashMap<&'static str, Option<Level>>,
    pub ignores: Vec<Ignore>,
    /// If not empty, only these rules are reported.
    pub selected: Vec<&'static Rule>,
    pub deselected: Vec<&'static Rule>,
}

#[derive(Default)]
pub struct Judged {
    pub findings: Vec<Finding>,
    pub ignored: usize,
    /// Selected inputs that could not be read or built, whether or not that is reported.
    pub unchecked: usize,
}

impl Policy {
    fn reports(&self, id: &str) -> bool {
        let among = |rules: &[&Rule]| rules.iter().any(|rule| rule.id == id);
        (among(&self.selected) || (self.selected.is_empty() && self.levels.get(id) != Some(&None)))
            && !among(&self.deselected)
    }

    /// Whether flags leave rules out of this run.
    pub fn is_narrowed(&self) -> bool {
        !self.selected.is_empty() || !self.deselected.is_empty()
    }

    pub fn apply(&self, store: &Store, scope: &Scope, findings: &[Finding]) -> Judged {
        let mut ignores = ignores::Ignores::collect(store, scope, &self.ignores);
        let mut judged = Judged::default();
        let is_complete = !findings.iter().any(|finding| finding.rule.is_about_input());
        for finding in findings {
            let is_ignored = ignores.hide(finding);
            if finding.is_selected {
                judged.unchecked += usize::from(finding.rule.is_about_input());
                judged.ignored += usize::from(is_ignored && self.reports(finding.rule.id));
                judged
                    .findings
                    .extend((!is_ignored).then(|| finding.clone()));
            }
        }
        // What was not analysed might be just what an ignore is for.
        judged
            .findings
            .extend(ignores.unused().filter(|_| is_complete));
        judged
            .findings
            .retain(|finding| self.reports(finding.rule.id));
        for finding in &mut judged.findings {
            finding.level = self
                .levels
                .get(finding.rule.id)
                .copied()
                .flatten()
                .unwrap_or(finding.level);
        }
        judged
    }
}
