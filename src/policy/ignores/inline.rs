//! Matches findings to the ignores in comments and annotations.

use std::ops::RangeInclusive;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::scan::{self, Form, Written};
use crate::rules::{Finding, unused_suppression};
use crate::source::{FileId, Scope, Span, Store};

/// The ignores in the files that a run has read.
pub(super) struct InlineIgnores<'a> {
    store: &'a Store,
    /// All of them, in the order of the files and of the text.
    written: Vec<Written<'a>>,
    /// The comments for one rule in one file, in the order of the text.
    comments: FxHashMap<(FileId, &'a str), Vec<Comment>>,
    /// The places of those that have hidden a finding.
    used: FxHashSet<Span>,
}

/// A comment, in a form that can be searched for by line.
struct Comment {
    at: Span,
    lines: RangeInclusive<usize>,
    /// The last line that this comment or an earlier one covers. Unlike the end of `lines`, it
    /// never falls from one comment to the next.
    reach: usize,
}

impl<'a> InlineIgnores<'a> {
    pub(super) fn collect(store: &'a Store) -> Self {
        let files: Vec<FileId> = store.opened().collect();
        let written: Vec<Written> = files
            .into_par_iter()
            .flat_map_iter(|file| scan::ignores_in(store, file))
            .collect();

        let mut comments = FxHashMap::<_, Vec<Comment>>::default();
        for ignore in &written {
            let Form::Comment { lines } = &ignore.form else {
                continue;
            };
            let earlier = comments.entry((ignore.at.file, ignore.rule)).or_default();
            let earlier_reach = earlier.last().map_or(0, |comment| comment.reach);
            earlier.push(Comment {
                at: ignore.at,
                lines: lines.clone(),
                reach: earlier_reach.max(*lines.end()),
            });
        }

        Self {
            store,
            written,
            comments,
            used: FxHashSet::default(),
        }
    }

    /// Whether a comment covers a line that the finding labels. Each that does counts as used.
    pub(super) fn hide_by_comment(&mut self, finding: &Finding) -> bool {
        let mut is_hidden = false;
        for label in finding.labels() {
            let Some(comments) = self.comments.get(&(label.span.file, finding.rule.id)) else {
                continue;
            };

            let labelled = lines_of(self.store, label.span);
            // A file may have thousands of comments, so those that end before the label are skipped
            // by bisection.
            let passed = comments.partition_point(|comment| comment.reach < *labelled.start());
            for comment in comments.get(passed..).unwrap_or_default() {
                if comment.lines.start() > labelled.end() {
                    break;
                }
                if comment.lines.end() >= labelled.start() {
                    self.used.insert(comment.at);
                    is_hidden = true;
                }
            }
        }
        is_hidden
    }

    /// Whether the finding's workload has an annotation for its rule, which then counts as used.
    pub(super) fn hide_by_annotation(&mut self, finding: &Finding) -> bool {
        let Some(target) = &finding.target else {
            return false;
        };

        let mut is_hidden = false;
        for annotation in &target.ignore_annotations {
            if scan::rule_names(annotation).any(|rule| rule == finding.rule.id) {
                self.mark_used_within(annotation.span, finding.rule.id);
                is_hidden = true;
            }
        }
        is_hidden
    }

    /// Marks the mentions of a rule inside an annotation's value as used.
    fn mark_used_within(&mut self, value: Span, rule: &str) {
        let passed = self
            .written
            .partition_point(|ignore| ignore.at < value.before());
        let rest = self.written.get(passed..).unwrap_or_default();

        for ignore in rest.iter().take_while(|ignore| value.contains(ignore.at)) {
            if ignore.rule == rule {
                self.used.insert(ignore.at);
            }
        }
    }

    /// A finding for each ignore under the named paths that has hidden nothing. One inside a string
    /// is left out, since that is more often text about ignores than an ignore.
    pub(super) fn unused(&self, scope: &Scope) -> Vec<Finding> {
        self.written
            .iter()
            .filter(|ignore| !ignore.is_quoted && !self.used.contains(&ignore.at))
            .filter(|ignore| scope.selects(self.store.path(ignore.at.file)))
            .map(|ignore| unused_suppression::finding(ignore.rule, ignore.at))
            .collect()
    }
}

/// The lines that a span touches. Its end is exclusive, so a span that ends with a line break does
/// not touch the next line.
fn lines_of(store: &Store, span: Span) -> RangeInclusive<usize> {
    let last_byte = Span {
        start: span.end.saturating_sub(1).max(span.start),
        ..span
    };
    store.line_of(span)..=store.line_of(last_byte)
}
