//! Moves every place in a chart's output to the template and values lines behind it.
//!
//! Rules judge what Helm prints, but users can only read and edit the chart.

use rayon::prelude::*;

use super::{Outcome, WorkloadSummary};
use crate::deploy::helm::Charts;
use crate::model::GraceSlot;
use crate::rules::{Finding, Fix, Target};
use crate::source::{Change, Fact, Label, Span, Store};
use crate::syntax::yaml::outline::{outline, upward};

/// The reason that is given for a fix that cannot be made in a chart.
const COMPUTED: &str = "a template computes it, so there is no one line to change";

/// Rewrites the spans of all findings and summaries. Those outside a chart's output stay.
pub(super) fn apply(store: &Store, charts: &Charts, outcome: &mut Outcome) {
    let relocator = Relocator { store, charts };
    outcome
        .sheets
        .par_iter_mut()
        .for_each(|workload| relocator.workload(workload));
    outcome
        .findings
        .par_iter_mut()
        .for_each(|finding| relocator.finding(finding));

    // Only now do the variants of one chart agree on the place of a cause.
    let findings = outcome.findings.iter_mut();
    Fix::align_shared(findings.filter_map(|finding| finding.fix.as_mut()));
}

struct Relocator<'a> {
    store: &'a Store,
    charts: &'a Charts,
}

impl Relocator<'_> {
    fn workload(&self, workload: &mut WorkloadSummary) {
        workload.at = self.definition(workload.at);
        self.fact(&mut workload.grace);

        for container in &mut workload.containers {
            for step in &mut container.budget.steps {
                self.fact(&mut step.seconds);
            }
            if let Some(link) = &mut container.link {
                link.span = self.source(link.span);
            }
        }
    }

    fn fact(&self, fact: &mut Fact<f64>) {
        let at = match fact {
            Fact::Stated { at, .. } => Some(at),
            Fact::Default { at, .. } | Fact::Unknown { at, .. } => at.as_mut(),
        };
        if let Some(at) = at {
            *at = self.source(*at);
        }
    }

    fn finding(&self, finding: &mut Finding) {
        self.labels(finding);

        if let Some(fix) = &mut finding.fix {
            self.fix(fix);
        }
        if let Some(target) = &mut finding.target {
            self.target(target);
        }
    }

    fn fix(&self, fix: &mut Fix) {
        if let Ok(changes) = &fix.changes {
            fix.changes = changes.iter().map(|change| self.change(change)).collect();
        }
        if let Some(cause) = &mut fix.shared_cause {
            *cause = self.editable(*cause).unwrap_or(self.source(*cause));
        }
    }

    /// A label on a value moves to the values file, and a further one shows where it is used.
    fn labels(&self, finding: &mut Finding) {
        let mut uses = Vec::new();
        for label in std::iter::once(&mut finding.primary).chain(&mut finding.related) {
            let Some(origin) = self.charts.origin(self.store, label.span) else {
                continue;
            };

            label.span = origin.values.unwrap_or(origin.template);
            if origin.values.is_some() && !label.is_hidden() {
                uses.push(Label::new(origin.template, "rendered here"));
            }
        }
        finding.related.extend(uses);
    }

    fn target(&self, target: &mut Target) {
        target.at = self.definition(target.at);
        for annotation in &mut target.ignore_annotations {
            annotation.span = self.source(annotation.span);
        }

        if let Some(headroom) = &mut target.headroom {
            headroom.slot = match headroom.slot {
                Ok(GraceSlot::Value(at)) => self.editable(at).map(GraceSlot::Value),
                Ok(GraceSlot::Beside(key)) => self.editable(key).map(GraceSlot::Beside),
                Err(why) => Err(why),
            };
        }
    }

    /// The same change, made to the chart's own files.
    fn change(&self, change: &Change) -> Result<Change, &'static str> {
        // A chart that offers an empty value for the hook wants it filled in, not a second hook.
        if let Change::Add {
            beside,
            path,
            value,
        } = change
            && let ["lifecycle", below @ ..] = path.as_slice()
            && let Some((name, key)) = self.charts.empty_hook_value(self.store, *beside)
        {
            return Ok(Change::Swap {
                key,
                value: self.whole_entry(key),
                path: [&[name], below].concat(),
                with: value.clone(),
            });
        }

        let mut change = change.clone();
        match &mut change {
            // An entry may be laid out otherwise in its source, so its end is looked for there.
            Change::Swap { key, value, .. } if self.charts.origin(self.store, *key).is_some() => {
                *key = self.editable(*key)?;
                *value = self.whole_entry(*key);
            }
            other => {
                for at in other.spans_mut() {
                    *at = self.editable(*at)?;
                }
            }
        }
        Ok(change)
    }

    /// The values line that gives a rendered value, or else the template line that writes it.
    fn source(&self, at: Span) -> Span {
        match self.charts.origin(self.store, at) {
            Some(origin) => origin.values.unwrap_or(origin.template),
            None => at,
        }
    }

    /// The place in a template that defines the workload at `at`.
    fn definition(&self, at: Span) -> Span {
        let Some(origin) = self.charts.origin(self.store, at) else {
            return at;
        };

        // A template that only calls a shared helper is still what defines this workload.
        match self.charts.template_of(self.store, at) {
            Some(caller) if caller != origin.template.file => self.store.line(caller, 1),
            _ => origin.template,
        }
    }

    /// The place where a rendered text is written as it is, so that a fix can change it there.
    fn editable(&self, at: Span) -> Result<Span, &'static str> {
        match self.charts.origin(self.store, at) {
            Some(origin) => origin.editable.ok_or(COMPUTED),
            None => Ok(at),
        }
    }

    /// From a key to the last line that is indented under it. A template is not valid YAML, so
    /// indentation is all that there is to go by.
    fn whole_entry(&self, key: Span) -> Span {
        let lines = outline(self.store.text(key.file));
        let key_line = lines
            .partition_point(|line| line.range.start <= key.start as usize)
            .saturating_sub(1);

        let mut entry = key;
        for (index, line) in lines.iter().enumerate().skip(key_line) {
            if !upward(&lines, Some(index)).any(|parent| parent == key_line) {
                break;
            }
            entry = key.to(Span::new(key.file, line.range.clone()));
        }
        entry
    }
}
