//! The whole fleet on one page that needs no network.

use minijinja::value::Serde;
use minijinja::{Environment, context};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Report;
use super::budget::{self, HEADINGS, Timeline};
use crate::group::Group;
use crate::lint::{Verdict, WorkloadSummary};
use crate::runtime::Tier;

#[derive(Serialize)]
struct Entry {
    cells: [String; 7],
    /// What each column sorts by.
    keys: [f64; 7],
    tone: &'static str,
    place: String,
    grace: String,
    cost: String,
    timelines: Vec<Timeline>,
    findings: Vec<Finding>,
}

#[derive(Serialize)]
struct Finding {
    level: &'static str,
    rule: &'static str,
    message: String,
    help: String,
    fix: Option<&'static str>,
    places: Vec<(String, String)>,
}

fn finding(report: &Report, group: &Group) -> Finding {
    let labels = std::iter::once(&group.primary)
        .chain(&group.related[..group.first_related])
        .filter(|label| !label.text.is_empty());
    Finding {
        level: group.level.name(),
        rule: group.rule.id,
        message: group.message.clone(),
        help: group.help.clone(),
        fix: report.fix_of(group).map(|(is_safe, _)| {
            if is_safe {
                "--fix"
            } else {
                "--fix --unsafe-fixes"
            }
        }),
        places: labels
            .map(|label| (report.place(label.span), label.text.to_string()))
            .collect(),
    }
}

fn entry(report: &Report, sheet: &WorkloadSummary, groups: &[&Group]) -> Entry {
    let [certain, drain, waits, worst] = [
        Tier::Certain,
        Tier::Drain,
        Tier::Configured,
        Tier::WorstCase,
    ]
    .map(|tier| sheet.total(tier));
    let tone = match sheet.verdict() {
        Verdict::Fits => "good",
        Verdict::Unknown | Verdict::Tight => "note",
        Verdict::NoDelay | Verdict::NoDrain | Verdict::KilledIfBusy => "warning",
        _ => "error",
    };
    Entry {
        cells: budget::row(sheet),
        keys: [
            0.0,
            sheet.grace.value().unwrap_or(-1.0),
            certain,
            drain,
            waits,
            worst,
            f64::from(sheet.verdict() as u8),
        ],
        tone,
        place: report.place(sheet.at),
        grace: budget::origin(report, &sheet.grace),
        cost: budget::cost(sheet),
        timelines: sheet
            .containers
            .iter()
            .map(|container| Timeline::new(report, sheet, container))
            .collect(),
        findings: groups.iter().map(|group| finding(report, group)).collect(),
    }
}

pub(super) fn render(report: &Report) -> String {
    let mut by_workload = FxHashMap::<_, Vec<&Group>>::default();
    for group in &report.groups {
        for target in group
            .members
            .iter()
            .filter_map(|member| member.target.as_ref())
        {
            let groups = by_workload
                .entry((target.at, target.workload.clone(), &target.variant))
                .or_default();
            groups.extend(
                groups
                    .last()
                    .is_none_or(|last| !std::ptr::eq(*last, group))
                    .then_some(group),
            );
        }
    }
    let mut templates = Environment::new();
    // The `.html` in a template's name is what turns escaping on.
    for (name, source) in [
        ("page.html", include_str!("html/page.html")),
        ("parts.html", include_str!("html/parts.html")),
        ("row.html", include_str!("html/row.html")),
    ] {
        templates.add_template(name, source).ok();
    }
    let fill = |name, values| {
        templates
            .get_template(name)
            .and_then(|template| template.render(values))
            .unwrap_or_else(|error| error.to_string())
    };
    let row = |sheet: &WorkloadSummary| {
        let groups = by_workload
            .get(&(sheet.at, sheet.id(), &sheet.variant))
            .map_or(&[][..], Vec::as_slice);
        fill(
            "row.html",
            context! { entry => Serde(entry(report, sheet, groups)) },
        )
    };
    let rows: String = budget::worst_first(report)
        .into_par_iter()
        .map(row)
        .collect();
    let other: Vec<Finding> = report
        .groups
        .iter()
        .filter(|group| group.workloads.is_empty())
        .map(|group| finding(report, group))
        .collect();
    let (style, script) = (include_str!("html/page.css"), include_str!("html/page.js"));
    fill(
        "page.html",
        context! { rows, style, script, other => Serde(other), headings => Serde(HEADINGS), summary => report.closing_line() },
    )
}
