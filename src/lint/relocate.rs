//! Moves every place in a chart's output to the template and values lines behind it.

use rayon::prelude::*;

use super::Outcome;
use crate::deploy::helm::Charts;
use crate::model::GraceSlot;
use crate::rules::Finding;
use crate::source::{Change, Fact, Label, Span, Store};
use crate::syntax::yaml::outline::{outline, upward};

const RENDERED: &str = "a template computes it, so there is no one line to change";

pub(super) fn apply(store: &Store, charts: &Charts, outcome: &mut Outcome) {
    let source = |at: &mut Span| {
        *at = charts
            .origin(store, *at)
            .map_or(*at, |origin| origin.values.unwrap_or(origin.template))
    };
    let fact = |fact: &mut Fact<f64>| match fact {
        Fact::Stated { at, .. }
        | Fact::Default { at: Some(at), .. }
        | Fact::Unknown { at: Some(at), .. } => source(at),
        _ => {}
    };
    let definition = |at: &mut Span| {
        let Some(origin) = charts.origin(store, *at) else {
            return;
        };
        // A template that only calls a helper is still what defines the workload.
        *at = charts
            .template_of(store, *at)
            .filter(|file| *file != origin.template.file)
            .map_or(origin.template, |file| store.line(file, 1));
    };
    outcome.sheets.par_iter_mut().for_each(|sheet| {
        definition(&mut sheet.at);
        fact(&mut sheet.grace);
        for container in &mut sheet.containers {
            container
                .budget
                .steps
                .iter_mut()
                .for_each(|step| fact(&mut step.seconds));
            container
                .link
                .iter_mut()
                .for_each(|link| source(&mut link.span));
        }
    });
    outcome.findings.par_iter_mut().for_each(|finding| {
        labels(store, charts, finding);
        let editable = |at: &mut Span| {
            charts
                .origin(store, *at)
                .is_none_or(|origin| origin.editable.inspect(|found| *at = *found).is_some())
        };
        if let Some(fix) = &mut finding.fix
            && let Ok(changes) = &mut fix.changes
            && !changes.iter_mut().all(|change| match change {
                Change::Add {
                    beside,
                    path,
                    value,
                } if path[0] == "lifecycle"
                    && let Some((name, key)) = charts.empty_hook_value(store, *beside) =>
                {
                    let path = [&[name], &path[1..]].concat();
                    *change = Change::Swap {
                        key,
                        value: entry_at(store, key),
                        path,
                        with: value.clone(),
                    };
                    true
                }
                // An entry may be laid out otherwise in its source, so its end is looked for there.
                Change::Swap { key, value, .. } if charts.origin(store, *key).is_some() => {
                    editable(key) && {
                        *value = entry_at(store, *key);
                        true
                    }
                }
                _ => change.spans_mut().into_iter().all(editable),
            })
        {
            fix.changes = Err(RENDERED);
        }
        let Some(target) = &mut finding.target else {
            return;
        };
        definition(&mut target.at);
        target
            .ignore_annotations
            .iter_mut()
            .for_each(|annotation| source(&mut annotation.span));
        if let Some(headroom) = &mut target.headroom
            && let Ok(GraceSlot::Value(at) | GraceSlot::Beside(at)) = &mut headroom.slot
            && !editable(at)
        {
            headroom.slot = Err(RENDERED);
        }
    });
}

/// From a key to the last line that is indented under it.
fn entry_at(store: &Store, key: Span) -> Span {
    let lines = outline(store.text(key.file));
    let own = lines
        .partition_point(|line| line.range.start <= key.start as usize)
        .saturating_sub(1);
    let is_under = |index: &usize| upward(&lines, Some(*index)).any(|up| up == own);
    let last = (own..lines.len()).take_while(is_under).last();
    last.map_or(key, |last| {
        key.to(Span::new(key.file, lines[last].range.clone()))
    })
}

fn labels(store: &Store, charts: &Charts, finding: &mut Finding) {
    let mut templates = Vec::new();
    for label in std::iter::once(&mut finding.primary).chain(&mut finding.related) {
        let Some(origin) = charts.origin(store, label.span) else {
            continue;
        };
        label.span = origin.values.unwrap_or(origin.template);
        templates.extend(
            origin
                .values
                .filter(|_| !label.text.is_empty())
                .map(|_| Label::new(origin.template, "rendered here")),
        );
    }
    finding.related.extend(templates);
}
