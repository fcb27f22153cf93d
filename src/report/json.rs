//! The JSON report. Its field names are a promise to users.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Location, Report, Summary};
use crate::image::launch::Signal;
use crate::lint::{ContainerSummary, Verdict, WorkloadSummary};
use crate::rules::{Confidence, Level};
use crate::runtime::{self, Lane, Tier};
use crate::source::{Fact, printable};

/// The report of `gracelint --format json`. What is unknown is null.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "gracelint report")]
pub struct Document<'a> {
    version: u32,
    findings: Vec<Finding<'a>>,
    workloads: Vec<Workload>,
    summary: &'a Summary,
}

#[derive(Serialize, JsonSchema)]
struct Finding<'a> {
    rule: &'a str,
    severity: Level,
    confidence: Confidence,
    message: &'a str,
    help: &'a str,
    workloads: &'a [String],
    variants: &'a [String],
    location: Location,
    related: Vec<Related<'a>>,
    /// "safe" or "unsafe", if `--fix` can repair it.
    fix: Option<&'a str>,
}

#[derive(Serialize, JsonSchema)]
struct Related<'a> {
    message: &'a str,
    location: Location,
}

#[derive(Serialize, JsonSchema)]
struct Workload {
    kind: &'static str,
    name: String,
    namespace: Option<String>,
    location: Location,
    /// The overlay or the chart's values. Null for plain files.
    variant: Option<String>,
    grace_seconds: Option<Number>,
    receives_traffic: bool,
    containers: Vec<Container>,
}

#[derive(Serialize, JsonSchema)]
struct Container {
    name: String,
    image: Option<String>,
    dockerfile: Option<String>,
    module: Option<String>,
    /// The evidence for the link.
    linked_by: Option<String>,
    runtime: Option<&'static str>,
    framework_version: Option<String>,
    signal: Signal,
    graceful: Option<bool>,
    prestop_seconds: Option<Number>,
    drain_timeout_seconds: Option<Number>,
    certain_seconds: Number,
    drain_seconds: Number,
    configured_seconds: Number,
    /// Null if a step has no limit.
    worst_case_seconds: Option<Number>,
    verdict: Verdict,
    /// The health indicators that its liveness probe checks.
    liveness_indicators: Option<Vec<String>>,
    /// What the numbers do not show.
    caveats: Vec<String>,
    steps: Vec<Step>,
}

#[derive(Serialize, JsonSchema)]
struct Step {
    name: String,
    tier: Tier,
    lane: Lane,
    /// Null if it is unknown or has no limit.
    seconds: Option<Number>,
    unlimited: bool,
    /// "stated", "default" or "unknown".
    origin: &'static str,
    /// Whose default it is, or why it is unknown.
    note: Option<String>,
    location: Option<Location>,
}

/// Seconds, written without a fraction if they have none.
#[derive(JsonSchema)]
#[schemars(inline)]
struct Number(f64);

impl Serialize for Number {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.fract() == 0.0 {
            serializer.serialize_i64(self.0 as i64)
        } else {
            serializer.serialize_f64(self.0)
        }
    }
}

pub(super) fn render(report: &Report) -> String {
    let findings = report.groups.par_iter().map(|group| Finding {
        rule: group.rule.id,
        severity: group.level,
        confidence: group.confidence,
        message: &group.message,
        help: &group.help,
        workloads: &group.workloads,
        variants: &group.variants,
        location: report.location(group.primary.span),
        related: group
            .related
            .iter()
            .map(|label| Related {
                message: if label.text.is_empty() {
                    "here"
                } else {
                    &label.text
                },
                location: report.location(label.span),
            })
            .collect(),
        fix: report
            .fix_of(group)
            .map(|(is_safe, _)| if is_safe { "safe" } else { "unsafe" }),
    });
    let workloads = report
        .sheets
        .par_iter()
        .map(|sheet| workload(report, sheet))
        .collect();
    let document = Document {
        version: 1,
        findings: findings.collect(),
        workloads,
        summary: &report.summary,
    };
    serde_json::to_string_pretty(&document).unwrap_or_default() + "\n"
}

fn workload(report: &Report, sheet: &WorkloadSummary) -> Workload {
    Workload {
        kind: sheet.kind,
        name: printable(&sheet.name),
        namespace: sheet.namespace.as_deref().map(printable),
        location: report.location(sheet.at),
        variant: sheet.variant.clone(),
        grace_seconds: sheet.grace.value().map(Number),
        receives_traffic: sheet.receives_traffic,
        containers: sheet
            .containers
            .iter()
            .map(|own| container(report, own))
            .collect(),
    }
}

fn container(report: &Report, sheet: &ContainerSummary) -> Container {
    let (store, budget) = (report.store, &sheet.budget);
    Container {
        name: printable(&sheet.name),
        image: sheet.image.as_deref().map(printable),
        dockerfile: sheet.dockerfile.map(|file| store.display(store.path(file))),
        module: sheet.module.as_ref().map(|folder| store.display(folder)),
        linked_by: sheet.link.as_ref().map(|link| link.text.to_string()),
        runtime: sheet.runtime,
        framework_version: sheet.framework_version.clone(),
        signal: sheet.signal,
        graceful: sheet.graceful,
        prestop_seconds: sheet.prestop_seconds.map(Number),
        drain_timeout_seconds: sheet.drain_timeout.map(Number),
        certain_seconds: Number(budget.total(Tier::Certain)),
        drain_seconds: Number(budget.total(Tier::Drain)),
        configured_seconds: Number(budget.total(Tier::Configured)),
        worst_case_seconds: budget.worst_case().map(Number),
        verdict: sheet.verdict,
        liveness_indicators: sheet.liveness_indicators.clone(),
        caveats: sheet
            .caveats
            .iter()
            .map(|caveat| printable(caveat))
            .collect(),
        steps: budget.steps.iter().map(|own| step(report, own)).collect(),
    }
}

fn step(report: &Report, step: &runtime::Step) -> Step {
    let (origin, note) = match &step.seconds {
        Fact::Stated { .. } => ("stated", None),
        Fact::Default { whose, .. } => ("default", Some(printable(whose))),
        Fact::Unknown { why, .. } => ("unknown", Some(printable(why))),
    };
    Step {
        name: step.name.to_string(),
        tier: step.tier,
        lane: step.lane,
        seconds: step
            .seconds
            .value()
            .filter(|seconds| seconds.is_finite())
            .map(Number),
        unlimited: step.seconds.value() == Some(f64::INFINITY),
        origin,
        note,
        location: step.seconds.span().map(|at| report.location(at)),
    }
}
