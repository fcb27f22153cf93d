//! Findings with one cause, such as one Dockerfile behind ten workloads, as one entry.

use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::rules::{self, Confidence, Finding, Level, RULES, Rule, Target, not_analysed};
use crate::source::{FileId, Label, Span, Store, printable};

/// The most related labels that a group shows, so that a cause with 1,000 workloads stays readable.
const RELATED_LIMIT: usize = 100;
/// A headline names up to this many variants, and counts them beyond that.
const VARIANTS_SHOWN: usize = 3;
/// A help names up to this many other places of the same fault, and counts them beyond that.
const REPEATS_SHOWN: usize = 20;

/// One entry of a report. All of its text is safe to print.
pub(crate) struct Group<'a> {
    pub rule: &'static Rule,
    pub level: Level,
    pub confidence: Confidence,
    /// A whole sentence, which starts with the names of its workloads.
    pub message: String,
    pub help: String,
    pub primary: Label,
    /// The related labels of all members, those of the first member first.
    pub related: Vec<Label>,
    /// How many of `related` belong to the first member.
    pub first_related: usize,
    /// The kind and name of each workload that has the fault.
    pub workloads: Vec<String>,
    pub variants: Vec<String>,
    /// Stays the same from run to run, so that code hosts can track the finding.
    pub fingerprint: String,
    /// The member whose help, labels and fix stand for the group.
    pub first: &'a Finding,
    pub members: Vec<&'a Finding>,
}

/// What the members of a group have in common.
#[derive(PartialEq, Eq, Hash)]
struct Key<'a> {
    rule: &'static str,
    level: Level,
    /// The cause that the rule states, or else the message.
    words: &'a str,
    extent: Extent<'a>,
}

/// How far one cause reaches.
#[derive(PartialEq, Eq, Hash)]
enum Extent<'a> {
    /// One place, which many workloads may share. Each place needs an edit of its own.
    Place(Span),
    /// All the paths through one script.
    Script(FileId),
    /// Every input that was not checked for the same reason, and has this help.
    Inputs(&'a str),
    /// The faults in one folder that have this help, such as each stray patch of a kustomization.
    Folder { folder: &'a str, help: &'a str },
}

impl<'a> Key<'a> {
    fn of(store: &'a Store, finding: &'a Finding) -> Self {
        let at = finding.primary.span;
        let extent = if finding.is_on_one_path {
            Extent::Script(at.file)
        } else if finding.rule.id != not_analysed::RULE.id {
            // Under other values, one line of a template may end elsewhere.
            Extent::Place(finding.lacking_template.unwrap_or(at).before())
        } else if finding.cause.is_some() {
            Extent::Folder {
                folder: store.folder(at.file),
                help: &finding.help,
            }
        } else {
            Extent::Inputs(&finding.help)
        };
        Self {
            rule: finding.rule.id,
            level: finding.level,
            words: finding.cause.as_deref().unwrap_or(&finding.message),
            extent,
        }
    }
}

/// Groups findings by their cause. Errors come first, then the order is by rule and by place.
pub(crate) fn group<'a>(store: &Store, findings: &'a [Finding]) -> Vec<Group<'a>> {
    let mut by_cause = FxHashMap::<Key, Vec<&Finding>>::default();
    for finding in findings {
        by_cause
            .entry(Key::of(store, finding))
            .or_default()
            .push(finding);
    }

    let mut groups: Vec<Group> = by_cause
        .into_par_iter()
        .filter_map(|(_, members)| Group::new(store, members))
        .collect();
    groups.sort_by_cached_key(|group| {
        let rule = RULES.iter().position(|rule| rule.id == group.rule.id);
        let at = group.primary.span;
        let place = (store.path(at.file), at.start);
        (
            Reverse(group.level),
            rule,
            place,
            group.message.clone(),
            group.help.clone(),
        )
    });

    // Fingerprints hold no line numbers, so groups that would share one are told apart by order.
    let mut occurrences = FxHashMap::<String, usize>::default();
    for group in &mut groups {
        let occurrence = occurrences.entry(group.fingerprint.clone()).or_default();
        *occurrence += 1;
        group.fingerprint = format!("{}:{occurrence}", group.fingerprint);
    }
    groups
}

impl<'a> Group<'a> {
    /// Merges findings that have one cause. Gives `None` if there are none.
    fn new(store: &Store, mut members: Vec<&'a Finding>) -> Option<Self> {
        // One edit has to do for all members, so the one that asks for the longest wait speaks.
        members.sort_by(|a, b| b.added_seconds().total_cmp(&a.added_seconds()));
        let (&first, others) = members.split_first()?;
        let targets: Vec<&Target> = members
            .iter()
            .filter_map(|member| member.target.as_ref())
            .collect();

        // Messages may differ in a workload's own numbers, such as its grace period. Only the
        // cause, which leaves those out, is then true of every member. What does not build
        // is reported by its first fault, as its own tool would report it.
        let messages_differ = others.iter().any(|member| member.message != first.message);
        let predicate = match &first.cause {
            Some(cause) if messages_differ && first.rule.id != not_analysed::RULE.id => cause,
            _ => &first.message,
        };

        let mut related = Vec::new();
        add_labels(store, &mut related, first, &first.primary);
        let first_related = related.len();
        let repeats = repeats(first, others);
        related.extend(repeats.iter().take(RELATED_LIMIT));
        for member in others.iter().take(RELATED_LIMIT) {
            add_labels(store, &mut related, member, &first.primary);
        }

        let mut message = subject(&targets) + &printable(predicate);
        let mut help = rules::shared_help(first, others);
        if !repeats.is_empty() {
            message += &format!(" (in {} places)", repeats.len() + 1);
            help += &format!("; see also {}", places(store, &repeats));
        }

        Some(Self {
            rule: first.rule,
            level: first.level,
            confidence: first.confidence,
            message,
            help: printable(&help),
            primary: printable_label(&first.primary),
            related: related.into_iter().map(printable_label).collect(),
            first_related,
            workloads: distinct(targets.iter().map(|target| target.workload.as_str())),
            variants: distinct(
                targets
                    .iter()
                    .filter_map(|target| target.variant.as_deref()),
            ),
            fingerprint: fingerprint(store, first),
            first,
            members,
        })
    }

    /// The message, with the variants in which it holds.
    pub(crate) fn headline(&self) -> String {
        match self.variants.as_slice() {
            [] => self.message.clone(),
            few if few.len() <= VARIANTS_SHOWN => format!("{} [{}]", self.message, few.join(", ")),
            [first, rest @ ..] => format!("{} [{first} and {} more]", self.message, rest.len()),
        }
    }
}

/// The primary labels of the other members, one for each place that is not the first member's.
fn repeats<'a>(first: &Finding, others: &[&'a Finding]) -> Vec<&'a Label> {
    let mut seen = FxHashSet::from_iter([first.primary.span]);
    let labels = others.iter().map(|member| &member.primary);
    labels.filter(|label| seen.insert(label.span)).collect()
}

/// Lists the places of some labels, as in "dev/api.yaml:14, prod/api.yaml:14".
fn places(store: &Store, labels: &[&Label]) -> String {
    let shown = labels.iter().take(REPEATS_SHOWN);
    let places: Vec<String> = shown.map(|label| place(store, label.span)).collect();
    match labels.len() - places.len() {
        0 => places.join(", "),
        rest => format!("{} and {rest} more", places.join(", ")),
    }
}

/// Names the place where a span starts, as in `k8s/orders.yaml:14`.
pub(crate) fn place(store: &Store, span: Span) -> String {
    let path = printable(&store.display(store.path(span.file)));
    format!("{path}:{}", store.line_of(span))
}

/// The start of a group's message, as in "orders (and 2 more) ". It is empty with no workload.
fn subject(targets: &[&Target]) -> String {
    let names = distinct(targets.iter().map(|target| target.subject.as_str()));
    match names.as_slice() {
        [] => String::new(),
        [only] => format!("{only} "),
        [first, second] => format!("{first} (and {second}) "),
        [first, rest @ ..] => format!("{first} (and {} more) ", rest.len()),
    }
}

/// Each name once, in the order of first occurrence.
fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut seen = FxHashSet::default();
    names
        .filter(|name| seen.insert(*name))
        .map(printable)
        .collect()
}

/// Adds those of a member's related labels that say something new.
fn add_labels<'a>(store: &Store, shown: &mut Vec<&'a Label>, member: &'a Finding, primary: &Label) {
    // Labels with words go first, since they make a hidden one on the same line needless.
    let worded = member.related.iter().filter(|label| !label.is_hidden());
    let hidden = member.related.iter().filter(|label| label.is_hidden());

    for label in worded.chain(hidden) {
        let mut earlier = std::iter::once(primary).chain(shown.iter().copied());
        if shown.len() < RELATED_LIMIT && !earlier.any(|other| covers(store, other, label)) {
            shown.push(label);
        }
    }
}

/// Whether showing `shown` makes `label` needless. A hidden label has no text and only names a
/// line, so any other label on that line will do.
fn covers(store: &Store, shown: &Label, label: &Label) -> bool {
    if !label.is_hidden() {
        return shown == label;
    }
    shown.span.file == label.span.file && store.line_of(shown.span) == store.line_of(label.span)
}

fn printable_label(label: &Label) -> Label {
    Label::new(label.span, printable(&label.text))
}

/// A hash of the rule, the file and the workload. It leaves out lines and messages, so that an edit
/// nearby does not make a code host see a new finding.
fn fingerprint(store: &Store, finding: &Finding) -> String {
    let file = finding.primary.span.file;
    let path = store.rooted(store.path(file));

    // A fault in an image that workloads share keeps its fingerprint when one of them goes.
    let workload = match &finding.target {
        Some(target) if !finding.rule.is_about_image() || target.at.file == file => {
            &target.workload
        }
        _ => "",
    };
    format!(
        "{:016x}",
        fnv1a(&[finding.rule.id, &path, workload].join("\n"))
    )
}

/// The 64-bit FNV-1a hash. Code hosts store fingerprints, so it must never change with a library.
fn fnv1a(text: &str) -> u64 {
    const OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
    const PRIME: u64 = 0x0100_0000_01b3;

    text.bytes().fold(OFFSET_BASIS, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(PRIME)
    })
}
