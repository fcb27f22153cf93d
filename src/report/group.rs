//! Findings with one cause, such as one Dockerfile behind ten workloads, as one entry.

use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::fix::{self, Edit};
use crate::policy::baseline::Identity;
use crate::rules::{Finding, Level, RULES, Rule};
use crate::source::{Label, STDIN, Store, printable};

/// Labels that the further members of a group may add.
const RELATED_LIMIT: usize = 100;

/// All of its text is safe to print.
pub(super) struct Group<'a> {
    pub rule: &'static Rule,
    pub level: Level,
    pub message: String,
    pub help: String,
    pub primary: Label,
    /// Those of the first member come first.
    pub related: Vec<Label>,
    pub own_related: usize,
    pub workloads: Vec<String>,
    pub variants: Vec<String>,
    /// Stays the same from run to run.
    pub fingerprint: String,
    pub members: Vec<&'a Finding>,
    /// Whether the fix is safe, and its edits.
    pub fix: Option<(bool, Vec<Edit>)>,
}

/// Errors first, then by rule and place.
pub(super) fn group<'a>(store: &Store, findings: &'a [Finding]) -> Vec<Group<'a>> {
    let mut causes = FxHashMap::<_, Vec<&Finding>>::default();
    for finding in findings {
        let words = finding.cause.as_ref().unwrap_or(&finding.message);
        causes
            .entry((finding.rule.id, finding.level, finding.primary.span, words))
            .or_default()
            .push(finding);
    }
    let mut groups: Vec<Group> = causes
        .into_par_iter()
        .map(|(_, members)| Group::new(store, members))
        .collect();
    groups.sort_by_cached_key(|group| {
        let (at, rule) = (
            group.primary.span,
            RULES.iter().position(|rule| rule.id == group.rule.id),
        );
        (
            Reverse(group.level),
            rule,
            store.path(at.file),
            at.start,
            group.message.clone(),
            group.help.clone(),
        )
    });
    let mut seen = FxHashMap::<String, usize>::default();
    for group in &mut groups {
        let count = seen.entry(group.fingerprint.clone()).or_default();
        *count += 1;
        group.fingerprint = format!("{}:{count}", group.fingerprint);
    }
    groups
}

fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut seen = FxHashSet::default();
    names
        .filter(|name| seen.insert(*name))
        .map(printable)
        .collect()
}

impl<'a> Group<'a> {
    fn new(store: &Store, members: Vec<&'a Finding>) -> Self {
        let first = members[0];
        let targets = || members.iter().filter_map(|member| member.target.as_ref());
        let subjects = distinct(targets().map(|target| target.subject.as_str()));
        let variants = distinct(targets().filter_map(|target| target.variant.as_deref()));
        let subject = match &subjects[..] {
            [] => String::new(),
            [only] => format!("{only} "),
            [one, other] => format!("{one} (and {other}) "),
            [one, rest @ ..] => format!("{one} (and {} more) ", rest.len()),
        };
        let (mut related, mut own_related) = (Vec::<Label>::new(), 0);
        for (index, member) in members.iter().enumerate().take(RELATED_LIMIT) {
            let worded = member.related.iter().filter(|label| !label.text.is_empty());
            for label in worded.chain(member.related.iter().filter(|label| label.text.is_empty())) {
                let is_covered = |other: &Label| match label.text.is_empty() {
                    true => {
                        other.span.file == label.span.file
                            && store.line_of(other.span) == store.line_of(label.span)
                    }
                    false => other == label,
                };
                if !is_covered(&first.primary)
                    && !related.iter().any(is_covered)
                    && related.len() < RELATED_LIMIT
                {
                    related.push(label.clone());
                }
            }
            own_related = if index == 0 {
                related.len()
            } else {
                own_related
            };
        }
        let safe = |label: &Label| Label::new(label.span, printable(&label.text));
        let identity = Identity::of(store, first);
        // A cause that workloads share keeps its identity when one of them goes.
        let path = store.rooted(store.path(first.primary.span.file));
        let workload = identity.workload.filter(|_| {
            !first.rule.is_about_image()
                || first
                    .target
                    .as_ref()
                    .is_some_and(|target| target.at.file == first.primary.span.file)
        });
        Self {
            rule: first.rule,
            level: first.level,
            message: subject
                + &printable(match &first.cause {
                    Some(cause) if members.iter().any(|member| member.message != first.message) => {
                        cause
                    }
                    _ => &first.message,
                }),
            help: printable(&first.help),
            primary: safe(&first.primary),
            related: related.iter().map(safe).collect(),
            own_related,
            workloads: distinct(targets().map(|target| target.workload.as_str())),
            variants,
            fingerprint: format!(
                "{:016x}",
                fnv(&[first.rule.id, &path, &workload.unwrap_or_default()].join("\n"))
            ),
            fix: first
                .fix
                .as_ref()
                .and_then(|fix| Some((fix.is_safe, fix::edits_for(store, first).ok()?))),
            members,
        }
    }

    /// The label to attach it to. Standard input is no file that a code host could show.
    pub fn anchor(&self, store: &Store) -> &Label {
        std::iter::once(&self.primary)
            .chain(&self.related)
            .find(|label| store.path(label.span.file) != STDIN)
            .unwrap_or(&self.primary)
    }

    /// The message, with the variants that it holds in.
    pub fn headline(&self) -> String {
        match &self.variants[..] {
            [] => self.message.clone(),
            few if few.len() <= 3 => format!("{} [{}]", self.message, few.join(", ")),
            [first, rest @ ..] => format!("{} [{first} and {} more]", self.message, rest.len()),
        }
    }
}

/// FNV-1a. Fingerprints are stored, so the hash must never change with a library.
fn fnv(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    })
}
