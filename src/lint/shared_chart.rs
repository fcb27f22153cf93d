//! Adapts a finding to users who can give a chart its values, and cannot edit its templates.

use crate::deploy::helm::SharedChartAdvice;
use crate::rules::Finding;
use crate::source::{Change, Label, Span, Store};

/// The reason that is given for a fix that has no line in the user's files.
const NOT_THE_USERS: &str = "the line to change is in a packed or shared chart";

/// Adds the advice to a finding whose places have been moved out of the chart's output. The finding
/// then points at the user's line if there is one, and loses a fix that would edit the chart.
pub(super) fn adapt(store: &Store, finding: &mut Finding, advice: SharedChartAdvice) {
    finding.help += &advice.help;

    if let Some(line) = advice.users_line
        && line != finding.primary.span
    {
        let label = Label::new(line, "asks for the chart");
        let in_chart = std::mem::replace(&mut finding.primary, label);
        finding.related.insert(0, in_chart);
    }

    let Some(fix) = &mut finding.fix else {
        return;
    };
    let is_shared = |at: Span| store.is_only_in_a_source(store.path(at.file));
    // A value for the grace period is of no use if it would be written in the shared chart.
    fix.grace_value.take_if(|slot| is_shared(slot.key));

    let mut headroom = finding.target.iter().flat_map(|target| &target.headroom);
    let can_raise_grace =
        fix.grace_value.is_some() || headroom.any(|headroom| headroom.slot.is_ok());

    // A fix with no changes of its own only raises the grace period.
    let is_possible = match &fix.changes {
        Ok(changes) if changes.is_empty() => can_raise_grace,
        Ok(changes) => !changes.iter().flat_map(Change::spans).any(is_shared),
        Err(_) => false,
    };
    if !is_possible {
        fix.changes = Err(NOT_THE_USERS);
    }
}
