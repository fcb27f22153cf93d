//! Ignores in comments, in annotations and in the config.

use std::ops::RangeInclusive;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::config::Ignore;
use crate::rules::{Finding, unused_suppression};
use crate::source::{FileId, Scope, Span, Store, paths};
use crate::syntax::range_of;

const COMMENT_MARKS: [&str; 5] = ["#", "//", "<!--", "/*", "!"];

/// One rule named in one comment or annotation.
struct Inline<'a> {
    rule: &'a str,
    at: Span,
    /// The lines that a comment covers. An annotation covers its workload instead.
    lines: Option<RangeInclusive<usize>>,
    is_used: bool,
}

pub(super) struct Ignores<'a> {
    store: &'a Store,
    scope: &'a Scope,
    inline: FxHashMap<FileId, Vec<Inline<'a>>>,
    configured: Vec<(&'a Ignore, bool)>,
}

fn rule_names(list: &str) -> impl Iterator<Item = &str> {
    let list = list
        .split("--")
        .next()
        .unwrap_or("")
        .trim_end_matches(['*', '/', ' ']);
    list.split([',', ' ', '\t', '\n', '"', '\''])
        .filter(|name| name.starts_with(char::is_alphabetic))
}

fn in_file(store: &Store, file: FileId) -> Vec<Inline<'_>> {
    let (text, mut found) = (store.text(file), Vec::new());
    for start in memchr::memmem::find_iter(text.as_bytes(), b"gracelint") {
        let number = store.line_of(Span::new(file, start..start));
        let line = store.line(file, number).range();
        let (before, after) = (
            text[line.start..start].trim(),
            &text[start + "gracelint".len()..line.end],
        );
        let comment = after
            .trim_start()
            .strip_prefix(':')
            .and_then(|rest| rest.trim_start().strip_prefix("ignore"))
            .filter(|rest| rest.starts_with([' ', '\t']));
        let (list, lines) = if let Some(list) =
            comment.filter(|_| COMMENT_MARKS.iter().any(|mark| before.ends_with(mark)))
        {
            let stands_alone = COMMENT_MARKS.contains(&before.trim_start_matches(['{', '-', ' ']));
            (
                list,
                Some(
                    number..=if stands_alone {
                        end_of_next_statement(store, file, number)
                    } else {
                        number
                    },
                ),
            )
        } else if let Some(list) = after
            .strip_prefix("/ignore")
            .filter(|_| !before.contains('#'))
        {
            (
                list.split(['}', '#'])
                    .next()
                    .unwrap_or("")
                    .trim_start_matches(['"', '\'', ':']),
                None,
            )
        } else {
            continue;
        };
        found.extend(rule_names(list).map(|rule| Inline {
            rule,
            at: Span::new(file, range_of(rule, text)),
            lines: lines.clone(),
            is_used: false,
        }));
    }
    found
}

/// The last line of what follows a comment: past other comments, and over continued lines.
fn end_of_next_statement(store: &Store, file: FileId, comment: usize) -> usize {
    let goes_on = |number: &usize| {
        let line = store.slice(store.line(file, *number)).trim();
        line.ends_with('\\') || line.starts_with('#') || line.starts_with("//")
    };
    comment + 1 + (comment + 1..).take_while(goes_on).count()
}

impl<'a> Ignores<'a> {
    pub fn collect(store: &'a Store, scope: &'a Scope, configured: &'a [Ignore]) -> Self {
        let files = store
            .opened()
            .collect::<Vec<_>>()
            .into_par_iter()
            .map(|file| (file, in_file(store, file)));
        let inline = files.filter(|(_, found)| !found.is_empty()).collect();
        Self {
            store,
            scope,
            inline,
            configured: configured.iter().map(|ignore| (ignore, false)).collect(),
        }
    }

    /// Whether any ignore hides a finding. Each that does counts as used.
    pub fn hide(&mut self, finding: &Finding) -> bool {
        let (store, id, mut hidden) = (self.store, finding.rule.id, false);
        for at in finding.labels().map(|label| label.span) {
            for own in self
                .inline
                .get_mut(&at.file)
                .into_iter()
                .flatten()
                .filter(|own| own.rule == id)
            {
                let (first, last) = (
                    store.line_of(at),
                    store.line_of(Span {
                        start: at.end.saturating_sub(1).max(at.start),
                        ..at
                    }),
                );
                let covers = own
                    .lines
                    .as_ref()
                    .is_some_and(|lines| *lines.start() <= last && first <= *lines.end());
                (own.is_used, hidden) = (own.is_used || covers, hidden || covers);
            }
        }
        let annotations = finding
            .target
            .iter()
            .flat_map(|target| &target.ignore_annotations);
        for annotation in
            annotations.filter(|annotation| rule_names(annotation).any(|rule| rule == id))
        {
            let written = self
                .inline
                .get_mut(&annotation.span.file)
                .into_iter()
                .flatten();
            written
                .filter(|own| own.rule == id && annotation.span.contains(own.at))
                .for_each(|own| own.is_used = true);
            hidden = true;
        }
        for (_, is_used) in self
            .configured
            .iter_mut()
            .filter(|(ignore, _)| matches(store, ignore, finding))
        {
            (*is_used, hidden) = (true, true);
        }
        hidden
    }

    pub fn unused(&self) -> impl Iterator<Item = Finding> {
        let inline = self
            .inline
            .values()
            .flatten()
            .filter(|own| !own.is_used && self.scope.selects(self.store.path(own.at.file)));
        let configured = self
            .configured
            .iter()
            .filter(|(_, is_used)| !is_used && self.scope.is_whole());
        let all = inline
            .map(|own| (own.rule, own.at))
            .chain(configured.map(|(ignore, _)| (ignore.rule.id, ignore.at)));
        all.map(|(rule, at)| unused_suppression::finding(rule, at))
    }
}

fn matches(store: &Store, ignore: &Ignore, finding: &Finding) -> bool {
    let target = finding.target.as_ref();
    let fits = |pattern: &Option<String>, value: Option<&str>| {
        pattern
            .as_ref()
            .is_none_or(|pattern| value.is_some_and(|value| paths::wildcard(pattern, value)))
    };
    let workload = target.map(|target| target.workload.as_str());
    let mut places = finding
        .labels()
        .map(|label| label.span)
        .chain(target.map(|target| target.at));
    ignore.rule.id == finding.rule.id
        && (fits(&ignore.workload, workload) || fits(&ignore.workload, workload.map(paths::name)))
        && fits(
            &ignore.namespace,
            target.and_then(|target| target.namespace.as_deref()),
        )
        && fits(
            &ignore.container,
            target.and_then(|target| target.container.as_deref()),
        )
        && fits(
            &ignore.variant,
            target.and_then(|target| target.variant.as_deref()),
        )
        && ignore.path.as_ref().is_none_or(|rules| {
            places.any(|at| super::config::path_matches(rules, store.path(at.file)))
        })
}
