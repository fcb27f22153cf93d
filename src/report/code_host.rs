//! What the formats for code hosts share: the place that a finding is attached to, and its text.

use super::Report;
use super::location::Location;
use crate::group::Group;
use crate::source::{Span, printable};

/// The most related places that a description names, so that an annotation stays short.
const RELATED_LIMIT: usize = 8;

/// The place to which a code host attaches a finding.
pub(super) fn anchor_location(report: &Report, group: &Group) -> Location {
    location(report, group.anchor(report.store).span)
}

/// The parts of a finding's text. Annotations have no related locations, so the text names them.
pub(super) fn description(report: &Report, group: &Group) -> Vec<String> {
    let mut parts = vec![group.headline()];

    let worded = group.related.iter().filter(|label| !label.is_hidden());
    for label in worded.take(RELATED_LIMIT) {
        let Location { path, line, .. } = location(report, label.span);
        parts.push(format!("{}:{line}: {}", printable(&path), label.text));
    }

    parts.push(format!("To fix it: {}", group.help));
    parts
}

fn location(report: &Report, span: Span) -> Location {
    let store = report.store;
    Location::with_path(store, span, store.rooted(store.path(span.file)))
}
