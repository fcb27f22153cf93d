//! Budgets laid out for people. The terminal, Markdown and HTML draw the same rows and bars.

pub(super) mod terminal;

use std::cmp::Reverse;

use serde::Serialize;

use rustc_hash::FxHashMap;

use super::Report;
use crate::image::launch::Signal;
use crate::lint::{ContainerSummary, WorkloadSummary};
use crate::runtime::{Lane, Step, Tier};
use crate::source::{Fact, Seconds, printable};
use crate::syntax::image_name::ImageName;

pub(super) const HEADINGS: [&str; 7] = [
    "Workload", "Grace", "Certain", "Drain", "Waits", "Worst", "Verdict",
];

/// One container's way from deletion to SIGKILL.
#[derive(Serialize)]
pub(super) struct Timeline {
    pub title: String,
    /// The seconds that the full width stands for.
    pub length: f64,
    pub grace: Option<f64>,
    pub signal_at: f64,
    pub signal: String,
    pub bars: Vec<Bar>,
    pub notes: Vec<String>,
    /// The config that would link its image.
    pub link_to_paste: Option<String>,
}

#[derive(Serialize)]
pub(super) struct Bar {
    pub name: String,
    pub amount: String,
    pub start: f64,
    pub end: f64,
    /// "lag", "certain", "busy", "stuck" or "unknown".
    pub kind: &'static str,
    pub origin: String,
}

pub(super) fn worst_first<'a>(report: &Report<'a>) -> Vec<&'a WorkloadSummary> {
    let mut sheets: Vec<&WorkloadSummary> = report.sheets.iter().collect();
    sheets.sort_by_cached_key(|sheet| {
        (
            Reverse(sheet.verdict()),
            Reverse((sheet.total(Tier::Configured) - sheet.grace.value().unwrap_or(0.0)) as i64),
        )
    });
    sheets
}

pub(super) fn title(sheet: &WorkloadSummary) -> String {
    printable(&sheet.variant.as_ref().map_or_else(
        || sheet.id(),
        |variant| format!("{} [{variant}]", sheet.id()),
    ))
}

pub(super) fn row(sheet: &WorkloadSummary) -> [String; 7] {
    let is_open = |tier| {
        sheet
            .containers
            .iter()
            .flat_map(|own| &own.budget.steps)
            .any(|step| step.tier <= tier && step.seconds.value().is_none_or(f64::is_infinite))
    };
    let total = |tier| {
        format!(
            "{}{}",
            Seconds(sheet.total(tier)),
            if is_open(tier) { "+" } else { "" }
        )
    };
    let grace = sheet
        .grace
        .value()
        .map_or("?".into(), |grace| Seconds(grace).to_string());
    [
        title(sheet),
        grace,
        total(Tier::Certain),
        total(Tier::Drain),
        total(Tier::Configured),
        total(Tier::WorstCase),
        sheet.verdict().text().into(),
    ]
}

pub(super) fn origin(report: &Report, fact: &Fact<f64>) -> String {
    let place = fact.span().map(|at| report.place(at));
    let with_place = |text: String| {
        place
            .as_ref()
            .map_or(text.clone(), |place| format!("{text} ({place})"))
    };
    match fact {
        Fact::Stated { at, .. } => report.place(*at),
        Fact::Default { whose, .. } => with_place(format!("default of {}", printable(whose))),
        Fact::Unknown { why, .. } => with_place(format!("unknown: {}", printable(why))),
    }
}

/// What the delays cost.
pub(super) fn cost(sheet: &WorkloadSummary) -> String {
    let stop = sheet.stop_time();
    let (least, most) = (stop.least, stop.most);
    let range = |times: f64| {
        if least == most {
            Seconds(least * times).to_string()
        } else {
            format!("{} to {}", Seconds(least * times), Seconds(most * times))
        }
    };
    let rollout = match sheet.rollout_waits {
        Some(0) => "A rollout does not wait for old pods.".into(),
        Some(times) => format!(
            "A rollout waits for old pods, and takes {} longer.",
            range(times.into())
        ),
        None => "A rollout waits that long for each batch of pods.".into(),
    };
    format!("A node drain waits {} for each pod. {rollout}", range(1.0))
}

impl Timeline {
    pub fn new(report: &Report, sheet: &WorkloadSummary, container: &ContainerSummary) -> Self {
        let steps = &container.budget.steps;
        let signal_at: f64 = steps
            .iter()
            .filter(|step| step.lane == Lane::Hook)
            .fold(0.0, |sum, step| sum + step.counted());
        let (grace, lag) = (sheet.grace.value(), container.routing_lag);
        // A step far past the deadline would squeeze all the rest out of sight.
        let length = container
            .budget
            .total(Tier::WorstCase)
            .min(grace.map_or(f64::INFINITY, |grace| grace.max(1.0) * 3.0))
            .max(grace.unwrap_or(0.0))
            .max(lag.unwrap_or(0.0))
            .max(1.0)
            * 1.04;
        let lag = lag.map(|lag| Bar {
            name: "routing lag".into(),
            amount: Seconds(lag).to_string(),
            start: 0.0,
            end: lag,
            kind: "lag",
            origin: "requests may still arrive".into(),
        });
        let mut clocks = FxHashMap::default();
        let bar = |step: &Step| {
            let clock = clocks.entry((step.lane as u8, step.thread)).or_insert(
                if step.lane == Lane::Hook {
                    0.0
                } else {
                    signal_at
                },
            );
            let start = std::mem::replace(clock, *clock + step.counted());
            let (amount, end, kind) = match (step.seconds.value(), step.tier) {
                (None, _) => ("?".into(), grace.unwrap_or(length).max(start), "unknown"),
                (Some(seconds), _) if seconds.is_infinite() => ("any".into(), length, "stuck"),
                (Some(seconds), tier) => (
                    Seconds(seconds).to_string(),
                    start + seconds,
                    ["certain", "busy", "busy", "stuck"][tier as usize],
                ),
            };
            Bar {
                name: step.name.to_string(),
                amount,
                start: start.min(length),
                end: end.min(length),
                kind,
                origin: origin(report, &step.seconds),
            }
        };
        let bars = lag.into_iter().chain(steps.iter().map(bar)).collect();

        let runtime = container
            .runtime
            .into_iter()
            .chain(container.framework_version.as_deref())
            .collect::<Vec<_>>()
            .join(" ");
        let chain = printable(&container.chain.join(" > "));
        let signal = match container.signal {
            Signal::Delivered if chain.is_empty() => "is delivered".into(),
            Signal::Delivered => format!("reaches {chain}"),
            Signal::Lost => format!("is lost: {chain}"),
            Signal::Unknown => "may or may not arrive".into(),
        };
        let store = report.store;
        let linked = container.link.as_ref().map(|link| {
            let parts = container
                .dockerfile
                .map(|file| store.display(store.path(file)))
                .into_iter()
                .chain(
                    container
                        .module
                        .as_ref()
                        .map(|folder| format!("module {}", store.display(folder))),
                );
            format!(
                "Linked to {}, since {} ({}).",
                parts.collect::<Vec<_>>().join(" and "),
                link.text,
                report.place(link.span)
            )
        });
        let no_drain = (container.graceful == Some(false))
            .then(|| "It does not drain: requests in flight are dropped.".to_owned());
        let name = container
            .image
            .as_deref()
            .filter(|_| container.wants_link)
            .map(|image| serde_json::Value::from(printable(ImageName::new(image).written)));
        Self {
            title: printable(&if runtime.is_empty() { container.name.clone() } else { format!("{} ({runtime})", container.name) }),
            length,
            grace,
            signal_at: signal_at.min(length),
            signal,
            bars,
            notes: no_drain.iter().chain(&container.caveats).chain(&linked).map(|note| printable(note)).collect(),
            link_to_paste: name.map(|name| format!("[[link]]\nimage = {name}\ndockerfile = \"path/to/Dockerfile\"\nmodule = \"path/to/module\"")),
        }
    }
}
