//! Cuts labelled lines out of their files: without their neighbours, clipped, and with no secrets.

use std::ops::Range;

use super::masking;
use crate::source::{Label, Position, Span, Store, harmless, printable};

/// The bytes of a long line that are shown on each side of its labels.
const MARGIN: usize = 60;

/// The most bytes and lines that one label underlines. A label may span a whole object.
const LABEL_BYTES: usize = 400;
const LABEL_LINES: usize = 6;

/// Labels with this many bytes between them get separate excerpts, even on one line.
const SEPARATING_BYTES: u32 = 200;

/// The bytes on each side of the labels that are searched for a Secret, or for binary data.
const GUARD_REACH: usize = 600;

/// Neighbouring lines of one file, in a form that is safe to print.
pub(super) struct Excerpt {
    pub path: String,
    /// The number that its first line has in the file.
    pub first_line: usize,
    pub text: String,
    pub underlines: Vec<Underline>,
}

/// A label as it lies in an excerpt.
pub(super) struct Underline {
    /// Its bytes in the excerpt's text.
    pub range: Range<usize>,
    /// Where it starts in the file.
    pub position: Position,
    pub text: String,
}

/// Cuts an excerpt for each run of labelled lines. Files come in the order of their first label.
pub(super) fn cut(store: &Store, labels: &[&Label]) -> Vec<Excerpt> {
    let mut clipped: Vec<Label> = labels.iter().map(|label| clip(store, label)).collect();
    clipped.sort_by_key(|label| {
        let mut files = labels.iter().map(|other| other.span.file);
        let file_rank = files.position(|file| file == label.span.file);
        (file_rank, label.span.start)
    });

    clipped
        .chunk_by(|label, next| are_neighbours(store, label.span, next.span))
        .filter_map(|neighbours| Excerpt::new(store, neighbours))
        .collect()
}

/// Shortens a label to the part that is underlined.
fn clip(store: &Store, label: &Label) -> Label {
    let span = store.trimmed(label.span);
    let Range { start, end } = span.range();
    let last_line = store.line(span.file, store.line_of(span) + LABEL_LINES - 1);

    let end = end.min(last_line.range().end).min(start + LABEL_BYTES);
    let end = store.text(span.file).floor_char_boundary(end).max(start);
    Label::new(Span::new(span.file, start..end), label.text.clone())
}

/// Whether two labels share an excerpt: the second starts close behind the first, on the same line
/// or the next.
fn are_neighbours(store: &Store, span: Span, next: Span) -> bool {
    span.file == next.file
        && store.line_of(next) <= store.line_of(span.after()) + 1
        && next.start < span.end + SEPARATING_BYTES
}

impl Excerpt {
    /// Cuts out the lines of labels that are in one file and in order.
    fn new(store: &Store, labels: &[Label]) -> Option<Self> {
        let labelled = labels.iter().map(|label| label.span).reduce(Span::to)?;
        let file = labelled.file;
        let first_line = store.line_of(labelled);
        let last_line = store.line_of(labelled.after());
        let lines = store.line(file, first_line).to(store.line(file, last_line));

        let source = store.text(file);
        let margin = safe_margin(source, labelled.range(), lines.range());
        let shown = widen(source, labelled.range(), margin, lines.range());
        let masked = masking::masked(store, Span::new(file, shown.clone()), labels);

        let prefix = if shown.start > lines.range().start {
            "…"
        } else {
            ""
        };
        let suffix = if shown.end < lines.range().end {
            "…"
        } else {
            ""
        };

        // Replacing a control code changes its length, so offsets are measured after that.
        let offset_in_excerpt = |offset_in_file: usize| {
            let length = offset_in_file.min(shown.end).saturating_sub(shown.start);
            let before = masked.get(..length).unwrap_or_default();
            prefix.len() + without_control_codes(before).len()
        };
        let underlines = labels.iter().map(|label| {
            let Range { start, end } = label.span.range();
            Underline {
                range: offset_in_excerpt(start)..offset_in_excerpt(end),
                position: store.position(file, label.span.start),
                text: label.text.to_string(),
            }
        });

        Some(Self {
            path: printable(&store.display(store.path(file))),
            first_line,
            text: format!("{prefix}{}{suffix}\n", without_control_codes(&masked)),
            underlines: underlines.collect(),
        })
    }
}

/// The bytes to show on each side of the labels. There are none in a binary file, and none on a
/// line that holds a Secret as JSON, whose values masking could not tell from others.
fn safe_margin(source: &str, labelled: Range<usize>, lines: Range<usize>) -> usize {
    let on_same_lines = widen(source, labelled.clone(), GUARD_REACH, lines);
    let nearby = widen(source, labelled, GUARD_REACH, 0..source.len());

    let is_beside_secret = source
        .get(on_same_lines)
        .is_some_and(|text| text.contains("Secret\""));
    let is_binary = source.get(nearby).is_some_and(|text| text.contains('\0'));
    if is_beside_secret || is_binary {
        0
    } else {
        MARGIN
    }
}

/// Adds `margin` bytes to each side of a range, within `bounds` and to whole characters.
fn widen(source: &str, range: Range<usize>, margin: usize, bounds: Range<usize>) -> Range<usize> {
    let start = range.start.saturating_sub(margin).max(bounds.start);
    let end = (range.end + margin).min(bounds.end);
    source.floor_char_boundary(start)..source.ceil_char_boundary(end)
}

/// Replaces every control code but the line break.
fn without_control_codes(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes)
        .chars()
        .map(|character| match character {
            '\n' => character,
            _ => harmless(character),
        })
        .collect()
}
