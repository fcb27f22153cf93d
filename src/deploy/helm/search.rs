//! Looks in templates and values files for the line that is most like a rendered one.

use crate::source::{FileId, Span, Store};
use crate::syntax::range_of;
use crate::syntax::yaml::outline::{Line, keys_upward, outline};

/// How much a line is like a rendered one. The fields are compared in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Likeness {
    /// How many keys agree, from the line's own upward.
    pub shared_keys: usize,
    /// Whether the lines before them agree, which tells the items of a list apart.
    previous_line_agrees: bool,
    has_same_value: bool,
}

/// A line of a template or values file that may be behind a rendered one.
pub(super) struct Match<'a> {
    pub likeness: Likeness,
    pub line: Span,
    /// The value as it is written, which may be a template expression.
    pub value: &'a str,
    pub value_span: Span,
}

/// Searches for the sources of the lines of one rendered document.
pub(super) struct Search<'a> {
    pub store: &'a Store,
    pub rendered: &'a [Line<'a>],
}

impl<'a> Search<'a> {
    /// The line of these files that is most like the rendered line at `index`. Only lines for which
    /// `is_candidate(line, rendered_line)` holds are considered, and among equals the first wins.
    pub fn best(
        &self,
        files: &[FileId],
        index: usize,
        is_candidate: impl Fn(&Line, &Line) -> bool,
    ) -> Option<Match<'a>> {
        let target = self.rendered.get(index)?;
        let target_keys = keys_upward(self.rendered, index);
        let before_target = self.rendered.get(..index).and_then(<[Line]>::last);

        let mut best: Option<Match> = None;
        for &file in files {
            let text = self.store.text(file);
            let lines = outline(text);

            for (position, line) in lines.iter().enumerate() {
                if !is_candidate(line, target) {
                    continue;
                }
                let likeness = Likeness {
                    shared_keys: shared_length(&keys_upward(&lines, position), &target_keys),
                    previous_line_agrees: match (previous_output(&lines, position), before_target) {
                        (Some(source), Some(rendered)) => could_render_as(source, rendered),
                        _ => false,
                    },
                    has_same_value: unquoted(line.value) == unquoted(target.value),
                };

                if best.as_ref().is_none_or(|best| likeness > best.likeness) {
                    best = Some(Match {
                        likeness,
                        line: Span::new(file, line.range.clone()),
                        value: line.value,
                        value_span: Span::new(file, range_of(line.value, text)),
                    });
                }
            }
        }
        best
    }
}

/// The number of keys with which two lists start alike.
fn shared_length(first: &[&str], second: &[&str]) -> usize {
    let pairs = first.iter().zip(second);
    pairs.take_while(|(a, b)| a == b).count()
}

/// The line before a position, leaving out those that are only an action, such as `{{- if }}`.
fn previous_output<'l, 't>(lines: &'l [Line<'t>], position: usize) -> Option<&'l Line<'t>> {
    let is_action = |line: &Line| line.key.is_empty() && line.value.starts_with("{{");
    lines.get(..position)?.iter().rfind(|line| !is_action(line))
}

/// Whether a line of a template could render as this line.
pub(super) fn could_render_as(source: &Line, rendered: &Line) -> bool {
    if source.key != rendered.key {
        return false;
    }
    let (Some((prefix, _)), Some((_, suffix))) = (
        source.value.split_once("{{"),
        source.value.rsplit_once("}}"),
    ) else {
        return unquoted(source.value) == unquoted(rendered.value);
    };

    // An expression leaves its own line empty only if it indents a block below it.
    if rendered.value.is_empty() && !source.value.contains("indent") {
        return false;
    }
    rendered.value.starts_with(prefix.trim_end()) && rendered.value.ends_with(suffix.trim_start())
}

/// A scalar without its quotes, which Helm's functions add and remove freely.
pub(super) fn unquoted(value: &str) -> &str {
    value.trim_matches(['"', '\''])
}
