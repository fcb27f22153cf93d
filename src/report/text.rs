//! The reports for a terminal. Colour is always written; the output stream strips it where unwanted.

use std::fmt::{self, Display};

use anstyle::{AnsiColor, Style};
use miette::{
    Diagnostic, GraphicalReportHandler, GraphicalTheme, LabeledSpan, Severity, SourceCode,
};

use rayon::prelude::*;

use super::snippet::Snippets;
use super::{Report, plural};
use crate::group::Group;
use crate::rules::Level;
use crate::source::printable;

/// Findings of one rule and level that are shown in full. The rest get a line each.
const SHOWN_IN_FULL: usize = 3;

pub(super) fn colour(level: Level) -> Style {
    [AnsiColor::Cyan, AnsiColor::Yellow, AnsiColor::Red][level as usize]
        .on_default()
        .bold()
}

pub(super) fn full(report: &Report) -> String {
    let runs = report
        .groups
        .par_chunk_by(|a, b| (a.rule.id, a.level) == (b.rule.id, b.level));
    let render = |run: &[Group]| {
        let (shown, listed) = run.split_at(if run.len() > SHOWN_IN_FULL + 1 {
            SHOWN_IN_FULL
        } else {
            run.len()
        });
        shown
            .par_iter()
            .map(|group| diagnostic(report, group))
            .collect::<String>()
            + &list(report, &shown[0], listed)
    };
    runs.map(render).collect::<String>() + &what_can_be_fixed(report)
}

fn diagnostic(report: &Report, group: &Group) -> String {
    let handler = GraphicalReportHandler::new_themed(GraphicalTheme::unicode())
        .with_width(report.width)
        .with_context_lines(1)
        .with_links(false)
        .with_break_words(false)
        .with_word_splitter(textwrap::WordSplitter::NoHyphenation)
        .with_word_separator(textwrap::WordSeparator::AsciiSpace);
    let labels: Vec<_> = std::iter::once(&group.primary)
        .chain(&group.related[..group.first_related])
        .filter(|label| !label.text.is_empty())
        .collect();
    let mut out = String::new();
    handler
        .render_report(
            &mut out,
            &Rendered {
                group,
                snippets: Snippets::new(report.store, &labels),
            },
        )
        .ok();
    out + "\n"
}

/// A line for each further finding like the one that was `shown`.
fn list(report: &Report, shown: &Group, listed: &[Group]) -> String {
    if listed.is_empty() {
        return String::new();
    }
    let line = |group: &Group| {
        // Where all say the same, the names are enough.
        let is_repeat =
            group.members[0].message == shown.members[0].message && !group.workloads.is_empty();
        let text = if is_repeat {
            group
                .headline()
                .replacen(&format!(" {}", printable(&group.members[0].message)), "", 1)
        } else {
            group.headline()
        };
        format!("  {}  {text}\n", report.place(group.primary.span))
    };
    let (style, lines) = (
        colour(shown.level),
        listed.par_iter().map(line).collect::<String>(),
    );
    format!(
        "{style}{}[{}]{style:#}, {} more:\n{lines}\n",
        shown.level.name(),
        shown.rule.id,
        listed.len()
    )
}

fn what_can_be_fixed(report: &Report) -> String {
    let fixable = |safe: bool| {
        report
            .groups
            .iter()
            .filter(|group| {
                report
                    .fix_of(group)
                    .is_some_and(|(is_safe, _)| is_safe == safe)
            })
            .count()
    };
    match (fixable(true), fixable(false)) {
        (0, 0) => String::new(),
        (safe, 0) => format!("`--fix` can repair {}.\n", plural(safe, "finding")),
        (0, other) => format!(
            "`--fix --unsafe-fixes` can repair {}.\n",
            plural(other, "finding")
        ),
        (safe, other) => format!(
            "`--fix` can repair {}, and with `--unsafe-fixes` {other} more.\n",
            plural(safe, "finding")
        ),
    }
}

pub(super) fn short(report: &Report) -> String {
    let line = |group: &Group| {
        let (at, style) = (report.location(group.primary.span), colour(group.level));
        format!(
            "{}:{}:{}: {style}{}[{}]{style:#}: {}\n",
            printable(&at.path),
            at.line,
            at.column,
            group.level.name(),
            group.rule.id,
            group.headline()
        )
    };
    report.groups.iter().map(line).collect()
}

struct Rendered<'a> {
    group: &'a Group<'a>,
    snippets: Snippets,
}

impl Display for Rendered<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.group.headline())
    }
}

impl fmt::Debug for Rendered<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl std::error::Error for Rendered<'_> {}

impl Diagnostic for Rendered<'_> {
    fn code(&self) -> Option<Box<dyn Display + '_>> {
        Some(Box::new(format!(
            "{}[{}]",
            self.group.level.name(),
            self.group.rule.id
        )))
    }

    fn severity(&self) -> Option<Severity> {
        Some([Severity::Advice, Severity::Warning, Severity::Error][self.group.level as usize])
    }

    fn help(&self) -> Option<Box<dyn Display + '_>> {
        let workloads = &self.group.workloads;
        let named =
            (workloads.len() > 2).then(|| format!("\nThis concerns {}.", workloads.join(", ")));
        Some(Box::new(
            self.group.help.clone() + &named.unwrap_or_default(),
        ))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&self.snippets)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.snippets.labels.iter().cloned()))
    }
}
