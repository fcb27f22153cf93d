//! Moves every place in a chart's output to the template and values lines behind it.
//!
//! Rules judge what Helm prints, but users can only read and edit the chart.

use rayon::prelude::*;

use super::{Outcome, WorkloadSummary, shared_chart};
use crate::deploy::helm::{Charts, FindingInChart, Outlines, SharedChartAdvice};
use crate::model::{GraceSlot, Headroom};
use crate::rules::{Finding, Fix, Target};
use crate::source::{Aim, Change, Fact, Label, Span, Store, ValueSlot};
use crate::syntax::yaml::outline::{outline, upward};

/// The reason that is given for a fix that cannot be made in a chart.
const COMPUTED: &str = "a template computes it, so there is no one line to change";

/// Rewrites the spans of all findings and summaries. Those outside a chart's output stay.
pub(super) fn apply(store: &Store, charts: &Charts, outcome: &mut Outcome) {
    let relocator = Relocator {
        store,
        charts,
        outlines: Outlines::new(store),
    };
    outcome
        .workloads
        .par_iter_mut()
        .for_each(|workload| relocator.workload(workload));
    outcome
        .findings
        .par_iter_mut()
        .for_each(|finding| relocator.finding(finding));
}

/// Each method named after a type moves the spans in a value of that type to the chart's files.
struct Relocator<'a> {
    store: &'a Store,
    charts: &'a Charts,
    outlines: Outlines<'a>,
}

impl Relocator<'_> {
    fn workload(&self, workload: &mut WorkloadSummary) {
        workload.at = self.definition(workload.at);
        self.fact(&mut workload.grace);

        for container in &mut workload.containers {
            for step in &mut container.budget.steps {
                self.fact(&mut step.seconds);
            }
            if let Some(lag) = &mut container.routing_lag {
                self.fact(lag);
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
        let advice = self.shared_chart_advice(finding);
        let template = self.labels(finding);
        // Those who cannot edit a template each have a finding in their own values.
        if advice.is_none() && finding.rule.is_about_absence() {
            finding.lacking_template = template;
        }

        if let Some(fix) = &mut finding.fix {
            self.fix(fix, finding.target.as_ref());
        }
        if let Some(target) = &mut finding.target {
            self.target(target);
        }
        if let Some(advice) = advice {
            shared_chart::adapt(self.store, finding, advice);
        }
    }

    /// Asks for advice to users who cannot edit the chart. It goes by places in the chart's output,
    /// so it has to be called before the finding is moved.
    fn shared_chart_advice(&self, finding: &Finding) -> Option<SharedChartAdvice> {
        let in_chart = FindingInChart {
            workload: finding.target.as_ref()?.at,
            primary: finding.primary.span,
            help: &finding.help,
        };
        self.charts.shared_chart_advice(&self.outlines, &in_chart)
    }

    /// Moves a fix to the chart's files. Its intent keeps the places in the output too, since that
    /// is where its effect is going to be checked. `target` has not been moved yet.
    fn fix(&self, fix: &mut Fix, target: Option<&Target>) {
        fix.intent.workload = target.map(|target| target.at);

        if let Ok(changes) = &fix.changes {
            let moved: Result<Vec<Change>, _> =
                changes.iter().map(|change| self.change(change)).collect();

            // Values may be written inside an object, such as a HelmRelease, which then changes.
            let both = changes.iter().chain(moved.iter().flatten());
            fix.intent.aims.extend(both.flat_map(Change::aims));
            fix.changes = moved;
        }
        if let Some(headroom) = target.and_then(|target| target.headroom.as_ref())
            && fix.adds.is_some()
        {
            self.grace_raise(fix, headroom);
        }
        // A value may reach this chart through another's output, which the edit then changes too.
        for aim in fix.intent.aims.clone() {
            let places = self.charts.passed_through(&self.outlines, aim.at);
            fix.intent.aims.extend(places.into_iter().map(Aim::at));
        }
        // Fixes that come from one line of a chart are tied, whichever release rendered them.
        if let Some(cause) = &mut fix.shared_cause {
            *cause = self.editable(*cause).unwrap_or(self.source(*cause));
        }
    }

    /// Prepares a fix to raise the grace period, in a value if the chart offers one.
    fn grace_raise(&self, fix: &mut Fix, headroom: &Headroom) {
        let Ok(slot @ (GraceSlot::Value(at) | GraceSlot::Beside(at))) = headroom.slot else {
            return;
        };
        fix.intent.aims.push(Aim::beside(at, headroom.key));

        match (slot, self.editable(at)) {
            (GraceSlot::Value(_), Ok(written)) => fix.intent.aims.push(Aim::at(written)),
            // The field is not rendered, or its number is computed, as by `| default 30`.
            _ => {
                fix.grace_value = self.charts.offered_value(&self.outlines, at, headroom.key);
                let offered = fix.grace_value.iter();
                fix.intent.aims.extend(offered.map(ValueSlot::aim));
            }
        }
    }

    /// Moves a finding's labels, and returns the template line behind the primary one.
    fn labels(&self, finding: &mut Finding) -> Option<Span> {
        let mut uses = Vec::new();
        let template = self.label(&mut finding.primary, &mut uses);
        for label in &mut finding.related {
            self.label(label, &mut uses);
        }
        finding.related.extend(uses);
        template
    }

    /// Moves a label, and returns the template line behind it. One on a value moves to the values
    /// file, and a further label in `uses` then shows that line.
    fn label(&self, label: &mut Label, uses: &mut Vec<Label>) -> Option<Span> {
        let origin = self.charts.origin(&self.outlines, label.span)?;
        label.span = origin.values.unwrap_or(origin.template);
        if origin.values.is_some() && !label.is_hidden() {
            uses.push(Label::new(origin.template, "rendered here"));
        }
        Some(origin.template)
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
        // A chart that offers a value for the hook wants it filled in, not a second hook.
        if let Change::Add {
            beside: at,
            path,
            value,
        }
        | Change::Swap {
            key: at,
            path,
            with: value,
            ..
        } = change
            && let ["lifecycle", below @ ..] = path.as_slice()
            && let Some(slot) = self.charts.offered_value(&self.outlines, *at, "lifecycle")
        {
            return Ok(Change::Fill {
                slot,
                path: below.to_vec(),
                value: value.clone(),
            });
        }

        let mut change = change.clone();
        match &mut change {
            // An entry may be laid out otherwise in its source, so its end is looked for there.
            Change::Swap { key, value, .. }
                if self.charts.origin(&self.outlines, *key).is_some() =>
            {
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
        match self.charts.origin(&self.outlines, at) {
            Some(origin) => origin.values.unwrap_or(origin.template),
            None => at,
        }
    }

    /// The place in a template that defines the workload at `at`.
    fn definition(&self, at: Span) -> Span {
        let Some(origin) = self.charts.origin(&self.outlines, at) else {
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
        match self.charts.origin(&self.outlines, at) {
            Some(origin) => origin.editable.ok_or(COMPUTED),
            None => Ok(at),
        }
    }

    /// Returns the span from a key to the last line that is indented under it. A template is not
    /// valid YAML, so indentation is all that there is to go by.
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
