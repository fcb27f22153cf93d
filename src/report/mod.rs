//! Reports. They decide nothing: each shows the same findings and budgets in another form.

mod budget;
mod ci;
mod html;
pub mod json;
mod markdown;
mod sarif;
mod snippet;
mod text;

use serde::Serialize;

use crate::group::{self, Group};
use crate::image::launch::Signal;
use crate::lint::{Outcome, WorkloadSummary};
use crate::rules::{Finding, Level};
use crate::source::{Span, Store, printable};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For people, with the lines that cause each finding
    Text,
    /// One line per finding
    Short,
    /// Findings and budgets, as `gracelint schema report` describes them
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// GitHub Actions annotations
    Github,
    /// GitLab Code Quality
    Gitlab,
    /// Tables of findings and budgets
    Markdown,
    /// One self-contained page
    Html,
}

pub struct Report<'a> {
    store: &'a Store,
    groups: Vec<Group<'a>>,
    sheets: &'a [WorkloadSummary],
    summary: Summary,
    /// Columns to fill, for text.
    pub width: usize,
}

/// What was checked, and what was not.
#[derive(Clone, Default, Serialize, schemars::JsonSchema)]
pub struct Summary {
    pub files: usize,
    pub workloads: usize,
    pub containers: usize,
    /// Containers that were traced to their source.
    pub traced: usize,
    /// Dockerfiles and apps that no workload runs.
    pub standalone: usize,
    /// Traced containers, and images with no workload, for which it is unknown whether the stop signal arrives.
    pub unknown_signals: usize,
    /// Inputs that could not be read or built.
    pub unchecked: usize,
    /// Patches that no kustomization uses.
    pub fragments: usize,
    pub ignored: usize,
    pub baselined: usize,
}

/// Lines and columns start at 1, columns count characters, and the end is one past the last.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
struct Location {
    path: String,
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
}

fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Summary {
    pub fn new(store: &Store, outcome: &Outcome) -> Self {
        let containers = || {
            outcome
                .sheets
                .iter()
                .flat_map(|sheet| &sheet.containers)
                .filter(|container| container.image.is_some())
        };
        Self {
            files: store.opened().count(),
            workloads: outcome.sheets.len(),
            containers: containers().count(),
            traced: containers()
                .filter(|container| container.link.is_some())
                .count(),
            standalone: outcome.standalone,
            unknown_signals: outcome.standalone_unknown
                + containers()
                    .filter(|own| own.link.is_some() && own.signal == Signal::Unknown)
                    .count(),
            fragments: outcome.fragments,
            ..Self::default()
        }
    }
}

impl<'a> Report<'a> {
    pub fn new(
        store: &'a Store,
        findings: &'a [Finding],
        sheets: &'a [WorkloadSummary],
        summary: Summary,
    ) -> Self {
        Self {
            store,
            groups: group::group(store, findings),
            sheets,
            summary,
            width: 100,
        }
    }

    /// Whether a group's fix is safe, and its edits, if it can be made.
    fn fix_of(&self, group: &Group) -> Option<(bool, Vec<crate::fix::Edit>)> {
        let is_safe = group.first.fix.as_ref()?.is_safe;
        Some((
            is_safe,
            crate::fix::edits_for(self.store, group.first).ok()?,
        ))
    }

    pub fn render(&self, format: Format) -> String {
        match format {
            Format::Text => text::full(self),
            Format::Short => text::short(self),
            Format::Json => json::render(self),
            Format::Sarif => sarif::render(self),
            Format::Github => ci::github(self),
            Format::Gitlab => ci::gitlab(self),
            Format::Markdown => markdown::render(self),
            Format::Html => html::render(self),
        }
    }

    /// The text of `gracelint budget`.
    pub fn render_budgets(&self) -> String {
        budget::terminal::render(self)
    }

    /// The line that ends every run.
    pub fn closing_line(&self) -> String {
        let count = |level: Level| {
            self.groups
                .iter()
                .filter(|group| group.level == level)
                .count()
        };
        let found: Vec<_> = [Level::Error, Level::Warning, Level::Note]
            .into_iter()
            .filter(|level| count(*level) > 0)
            .map(|level| plural(count(level), level.name()))
            .collect();
        let Summary {
            files,
            workloads,
            containers,
            traced,
            standalone,
            unknown_signals,
            unchecked,
            fragments,
            ignored,
            baselined,
        } = self.summary;
        let optional = |count: usize, text: String| (count > 0).then_some(text);
        let parts = [
            Some(format!(
                "Read {}: {}",
                plural(files, "file"),
                plural(workloads, "workload")
            )),
            optional(
                containers,
                format!(
                    "{traced} of {} traced to source",
                    plural(containers, "container")
                ),
            ),
            optional(
                standalone,
                format!("{} with no workload", plural(standalone, "image")),
            ),
            optional(
                unknown_signals,
                format!("{} unknown", plural(unknown_signals, "signal path")),
            ),
            optional(
                unchecked,
                format!("{} not checked", plural(unchecked, "input")),
            ),
            optional(
                fragments,
                format!("{} not checked", plural(fragments, "stray patch file")),
            ),
            optional(ignored, format!("{ignored} ignored")),
            optional(baselined, format!("{baselined} in the baseline")),
        ];
        let parts: Vec<_> = parts.into_iter().flatten().collect();
        format!(
            "{}. {}.",
            if found.is_empty() {
                "No findings".into()
            } else {
                found.join(", ")
            },
            parts.join(", ")
        )
    }

    fn location_from(&self, at: Span, path: String) -> Location {
        let trimmed = self.store.trimmed(at);
        let (start, end) = (
            self.store.position(at.file, trimmed.start),
            self.store.position(at.file, trimmed.end),
        );
        Location {
            path,
            line: start.line,
            column: start.column,
            end_line: end.line,
            end_column: end.column,
        }
    }

    fn location(&self, at: Span) -> Location {
        self.location_from(at, self.store.display(self.store.path(at.file)))
    }

    fn location_in_root(&self, at: Span) -> Location {
        self.location_from(at, self.store.rooted(self.store.path(at.file)))
    }

    /// As in `k8s/orders.yaml:14`.
    fn place(&self, at: Span) -> String {
        format!(
            "{}:{}",
            printable(&self.store.display(self.store.path(at.file))),
            self.store.line_of(at)
        )
    }
}
