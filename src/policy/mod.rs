//! The user's say over findings: levels, ignores, the baseline and the choice of rules.

pub(crate) mod baseline;
pub(crate) mod config;
mod ignores;

use rustc_hash::FxHashMap;

use self::baseline::Baseline;
use self::ignores::{ConfiguredIgnore, Ignores};
use crate::rules::{Finding, Level, Rule};
use crate::source::{Scope, Store};

/// What the config and the command line say about which findings to report, and at what level.
#[derive(Default)]
pub(crate) struct Policy {
    /// The config's `[rules]`, by the id of the rule.
    rule_settings: FxHashMap<&'static str, RuleSetting>,
    ignores: Vec<ConfiguredIgnore>,
    /// If there are any, only these rules are reported, even if the config turns them off.
    pub selected: Vec<&'static Rule>,
    /// The rules that are left out of this run.
    pub deselected: Vec<&'static Rule>,
}

/// What the config says about one rule.
#[derive(Clone, Copy, PartialEq)]
enum RuleSetting {
    Level(Level),
    Off,
}

/// The findings that are left once a policy is applied, and the counts of those that are not.
#[derive(Default)]
pub(crate) struct Judged {
    pub findings: Vec<Finding>,
    /// How many findings an ignore has hidden.
    pub ignored: usize,
    /// How many findings the baseline has hidden.
    pub baselined: usize,
    /// How many selected inputs could not be read or built, and have no excuse. Turning their rule
    /// off is no excuse, since it names no input.
    pub unchecked: usize,
    /// How many more such inputs an ignore or the baseline excuses.
    pub excused: usize,
    /// The findings on unchecked inputs that are not in `findings`, because their rule is left out.
    pub unreported_inputs: Vec<Finding>,
}

impl Policy {
    /// Whether flags leave rules out of this run.
    pub(crate) fn is_narrowed(&self) -> bool {
        !self.selected.is_empty() || !self.deselected.is_empty()
    }

    /// Picks the findings to report from all those of a run, and adds one for each unused ignore.
    pub(crate) fn apply(&self, store: &Store, scope: &Scope, findings: &[Finding]) -> Judged {
        let mut ignores = Ignores::collect(store, &self.ignores);
        let mut judged = Judged::default();

        for finding in findings {
            // An ignore is in use even if its finding lies outside the named paths.
            let is_ignored = ignores.hide(finding);
            if !finding.is_selected {
                continue;
            }

            let is_reported = self.reports(finding.rule);
            let is_about_input = finding.rule.is_about_input();
            if is_ignored {
                judged.ignored += usize::from(is_reported);
                judged.excused += usize::from(is_about_input);
                continue;
            }

            judged.unchecked += usize::from(is_about_input);
            if is_reported {
                judged.findings.push(self.with_level(finding.clone()));
            } else if is_about_input {
                let finding = self.with_level(finding.clone());
                judged.unreported_inputs.push(finding);
            }
        }

        // An ignore that has hidden nothing may be meant for an input that was not checked, so none
        // is reported as unused in such a run.
        if findings.iter().any(|finding| finding.rule.is_about_input()) {
            return judged;
        }
        for finding in ignores.unused(scope) {
            if self.reports(finding.rule) {
                judged.findings.push(self.with_level(finding));
            }
        }
        judged
    }

    fn reports(&self, rule: &Rule) -> bool {
        if is_among(rule, &self.deselected) {
            return false;
        }
        if !self.selected.is_empty() {
            return is_among(rule, &self.selected);
        }
        self.rule_settings.get(rule.id) != Some(&RuleSetting::Off)
    }

    /// Gives a finding the level that the config sets for its rule, if it sets one.
    fn with_level(&self, mut finding: Finding) -> Finding {
        if let Some(RuleSetting::Level(level)) = self.rule_settings.get(finding.rule.id) {
            finding.level = *level;
        }
        finding
    }
}

impl Judged {
    /// Takes out the findings that a baseline accepts. An unchecked input among them is excused.
    pub(crate) fn beyond(self, store: &Store, baseline: &Baseline) -> Self {
        let total = self.findings.len();
        let findings = baseline.beyond(store, self.findings);
        let unreported_inputs = baseline.beyond(store, self.unreported_inputs);

        let about_inputs = findings.iter().filter(|left| left.rule.is_about_input());
        let unchecked = about_inputs.count() + unreported_inputs.len();
        Self {
            ignored: self.ignored,
            baselined: total - findings.len(),
            unchecked,
            excused: self.excused + self.unchecked - unchecked,
            findings,
            unreported_inputs,
        }
    }

    /// Whether every selected input was checked, so that no finding can be missing.
    pub(crate) fn is_complete(&self) -> bool {
        self.unchecked == 0 && self.excused == 0
    }
}

fn is_among(rule: &Rule, rules: &[&Rule]) -> bool {
    rules.iter().any(|listed| listed.id == rule.id)
}
