//! The whole fleet on one page that needs no network.

use minijinja::value::Serde;
use minijinja::{Environment, Error, context};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::budget::table::{self, Row, Tone};
use super::budget::timeline::Timeline;
use super::budget::wording;
use super::location::place;
use super::{AvailableFix, Report, explaining_labels};
use crate::group::Group;
use crate::lint::WorkloadSummary;
use crate::rules::{Applicability, Level};
use crate::runtime::Tier;
use crate::source::{Span, Store};

/// What `row.html` shows of a workload: a row of the table, which opens to show the rest.
#[derive(Serialize)]
struct WorkloadView<'a> {
    cells: [String; 7],
    /// The number by which each cell is sorted.
    sort_keys: [f64; 7],
    tone: Tone,
    place: String,
    grace_origin: String,
    cost: String,
    timelines: Vec<Timeline>,
    findings: Vec<&'a FindingView<'a>>,
}

/// What `findings.html` shows of a finding.
#[derive(Serialize)]
struct FindingView<'a> {
    level: Level,
    rule: &'static str,
    message: &'a str,
    help: &'a str,
    /// The options with which gracelint repairs it, if it can.
    fix_options: Option<&'static str>,
    labels: Vec<LabelView<'a>>,
    #[serde(skip)]
    group: &'a Group<'a>,
}

#[derive(Serialize)]
struct LabelView<'a> {
    place: String,
    text: &'a str,
}

/// Tells workloads apart. One manifest may yield a workload in each variant, and one line of a
/// chart's template may yield several.
#[derive(PartialEq, Eq, Hash)]
struct WorkloadKey<'a> {
    at: Span,
    id: &'a str,
    variant: Option<&'a str>,
}

type FindingsByWorkload<'a> = FxHashMap<WorkloadKey<'a>, Vec<&'a FindingView<'a>>>;

pub(super) fn render(report: &Report) -> Result<String, Error> {
    let store = report.store;
    let templates = templates()?;

    let findings: Vec<FindingView> = report
        .groups
        .par_iter()
        .zip(report.fixes())
        .map(|(group, fix)| FindingView::new(store, group, fix.as_ref()))
        .collect();
    let by_workload = index_by_workload(&findings);
    let without_workload: Vec<&FindingView> = findings
        .iter()
        .filter(|finding| finding.group.workloads.is_empty())
        .collect();

    // Rows are nearly all of the page, so they are rendered apart from it and in parallel.
    let row_template = templates.get_template("row.html")?;
    let rows: String = table::worst_first(report.workloads)
        .into_par_iter()
        .map(|workload| WorkloadView::new(store, workload, &by_workload))
        .map(|workload| row_template.render(context! { workload => Serde(workload) }))
        .collect::<Result<_, _>>()?;

    templates.get_template("page.html")?.render(context! {
        summary => report.closing_line(),
        headings => Serde(Row::headings().into_cells()),
        rows,
        without_workload => Serde(without_workload),
        style => include_str!("page.css"),
        script => include_str!("page.js"),
    })
}

fn templates() -> Result<Environment<'static>, Error> {
    // The `.html` in a template's name is what turns escaping on.
    let mut templates = Environment::new();
    templates.add_template("page.html", include_str!("page.html"))?;
    templates.add_template("row.html", include_str!("row.html"))?;
    templates.add_template("findings.html", include_str!("findings.html"))?;
    templates.add_template("timeline.html", include_str!("timeline.html"))?;
    Ok(templates)
}

fn index_by_workload<'a>(findings: &'a [FindingView<'a>]) -> FindingsByWorkload<'a> {
    let mut by_workload = FindingsByWorkload::default();

    for finding in findings {
        let members = finding.group.members.iter();
        for target in members.filter_map(|member| member.target.as_ref()) {
            let key = WorkloadKey {
                at: target.at,
                id: &target.workload,
                variant: target.variant.as_deref(),
            };
            let listed = by_workload.entry(key).or_default();

            // Several containers of one workload may be members of one group.
            let is_listed = listed
                .last()
                .is_some_and(|last| std::ptr::eq(*last, finding));
            if !is_listed {
                listed.push(finding);
            }
        }
    }
    by_workload
}

impl<'a> WorkloadView<'a> {
    fn new(store: &Store, workload: &WorkloadSummary, findings: &FindingsByWorkload<'a>) -> Self {
        let key = WorkloadKey {
            at: workload.at,
            id: &workload.id(),
            variant: workload.variant.as_deref(),
        };
        let timelines = workload
            .containers
            .iter()
            .map(|container| Timeline::new(store, workload, container));

        Self {
            cells: Row::of(workload).into_cells(),
            sort_keys: sort_keys(workload),
            tone: Tone::of(workload.verdict()),
            place: place(store, workload.at),
            grace_origin: wording::origin(store, &workload.grace),
            cost: wording::cost(workload),
            timelines: timelines.collect(),
            findings: findings.get(&key).cloned().unwrap_or_default(),
        }
    }
}

/// A number for each cell of a workload's row, in the order of [`Row::into_cells`].
fn sort_keys(workload: &WorkloadSummary) -> [f64; 7] {
    // The script sorts names by their text, so this key only holds their place.
    const NAME: f64 = 0.0;
    const UNKNOWN_GRACE: f64 = -1.0;

    // Verdicts are declared from best to worst.
    let verdict_rank = workload.verdict() as u8;
    [
        NAME,
        workload.grace.value().unwrap_or(UNKNOWN_GRACE),
        workload.total(Tier::Certain),
        workload.total(Tier::Drain),
        workload.total(Tier::Configured),
        workload.total(Tier::WorstCase),
        f64::from(verdict_rank),
    ]
}

impl<'a> FindingView<'a> {
    fn new(store: &Store, group: &'a Group<'a>, fix: Option<&AvailableFix>) -> Self {
        let labels = explaining_labels(group).map(|label| LabelView {
            place: place(store, label.span),
            text: &label.text,
        });

        Self {
            level: group.level,
            rule: group.rule.id,
            message: &group.message,
            help: &group.help,
            fix_options: fix.map(|fix| match fix.applicability {
                Applicability::Safe => "--fix",
                Applicability::Unsafe => "--fix --unsafe-fixes",
            }),
            labels: labels.collect(),
            group,
        }
    }
}
