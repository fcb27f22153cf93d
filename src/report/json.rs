//! The JSON report. Its field names are a promise to users.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::coverage::Coverage;
use super::location::Location;
use super::{AvailableFix, Report, Summary};
use crate::group::Group;
use crate::image::launch::Signal;
use crate::lint::{ContainerSummary, Verdict, WorkloadSummary};
use crate::rules::{Applicability, Confidence, Level};
use crate::runtime::{self, Lane, Tier};
use crate::source::{Fact, Label, Store, printable};

/// The version of the format, which rises only if a field goes away or changes its meaning.
const VERSION: u32 = 1;

/// The report of `gracelint --format json`. What is unknown is null.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "gracelint report")]
pub(crate) struct Document<'a> {
    version: u32,
    findings: Vec<Finding<'a>>,
    workloads: Vec<Workload>,
    summary: &'a Summary,
    coverage: Coverage,
}

/// One cause of trouble, with every workload that it affects.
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
    /// Null unless `--fix` can repair it.
    fix: Option<Applicability>,
}

/// Another place that takes part in a finding.
#[derive(Serialize, JsonSchema)]
struct Related<'a> {
    message: &'a str,
    location: Location,
}

/// One workload in one variant.
#[derive(Serialize, JsonSchema)]
struct Workload {
    kind: &'static str,
    name: String,
    namespace: Option<String>,
    location: Location,
    /// The overlay or the chart's values. Null for plain files.
    variant: Option<String>,
    grace_seconds: Option<Number>,
    /// Whether a Service selects it. Null in a dump of a cluster that has no Services.
    receives_traffic: Option<bool>,
    containers: Vec<Container>,
}

/// One container of a workload, and the time that it needs to stop.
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
    /// Whether the app drains its requests once the signal reaches it.
    graceful: Option<bool>,
    prestop_seconds: Option<Number>,
    drain_timeout_seconds: Option<Number>,
    /// The time that every termination takes.
    certain_seconds: Number,
    /// The time that it takes with a request in flight.
    drain_seconds: Number,
    /// The time that it takes if every stated wait is used as well.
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

/// A sleep, drain or wait during a container's shutdown.
#[derive(Serialize, JsonSchema)]
struct Step {
    name: String,
    tier: Tier,
    lane: Lane,
    /// Null if it is unknown or has no limit.
    seconds: Option<Number>,
    unlimited: bool,
    origin: Origin,
    /// Whose default it is, or why it is unknown.
    note: Option<String>,
    location: Option<Location>,
}

/// Where the length of a step comes from.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Origin {
    Stated,
    Default,
    Unknown,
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

pub(super) fn render(report: &Report) -> serde_json::Result<String> {
    let store = report.store;
    let findings = report
        .groups
        .par_iter()
        .zip(report.fixes())
        .map(|(group, fix)| Finding::new(store, group, fix.as_ref()));
    let workloads = report
        .workloads
        .par_iter()
        .map(|workload| Workload::new(store, workload));

    let document = Document {
        version: VERSION,
        findings: findings.collect(),
        workloads: workloads.collect(),
        summary: &report.summary,
        coverage: Coverage::new(store, &report.summary),
    };
    Ok(serde_json::to_string_pretty(&document)? + "\n")
}

impl<'a> Finding<'a> {
    fn new(store: &Store, group: &'a Group, fix: Option<&AvailableFix>) -> Self {
        let related = group.related.iter();
        Self {
            rule: group.rule.id,
            severity: group.level,
            confidence: group.confidence,
            message: &group.message,
            help: &group.help,
            workloads: &group.workloads,
            variants: &group.variants,
            location: Location::of(store, group.primary.span),
            related: related.map(|label| Related::new(store, label)).collect(),
            fix: fix.map(|fix| fix.applicability),
        }
    }
}

impl<'a> Related<'a> {
    fn new(store: &Store, label: &'a Label) -> Self {
        Self {
            message: if label.is_hidden() {
                "here"
            } else {
                &label.text
            },
            location: Location::of(store, label.span),
        }
    }
}

impl Workload {
    fn new(store: &Store, workload: &WorkloadSummary) -> Self {
        let containers = workload
            .containers
            .iter()
            .map(|container| Container::new(store, container));

        Self {
            kind: workload.kind,
            name: printable(&workload.name),
            namespace: workload.namespace.as_deref().map(printable),
            location: Location::of(store, workload.at),
            variant: workload.variant.clone(),
            grace_seconds: workload.grace.value().map(Number),
            receives_traffic: workload.receives_traffic,
            containers: containers.collect(),
        }
    }
}

impl Container {
    fn new(store: &Store, container: &ContainerSummary) -> Self {
        let budget = &container.budget;
        let dockerfile = container.dockerfile.map(|file| store.path(file));
        let caveats = container.caveats.iter().map(|caveat| printable(caveat));
        let steps = budget.steps.iter().map(|step| Step::new(store, step));

        Self {
            name: printable(&container.name),
            image: container.image.as_deref().map(printable),
            dockerfile: dockerfile.map(|path| store.display(path)),
            module: container.module.as_ref().map(|path| store.display(path)),
            linked_by: container.link.as_ref().map(|link| link.text.to_string()),
            runtime: container.runtime,
            framework_version: container.framework_version.clone(),
            signal: container.signal,
            graceful: container.graceful,
            prestop_seconds: container.prestop_seconds.map(Number),
            drain_timeout_seconds: container.drain_timeout.map(Number),
            certain_seconds: Number(budget.total(Tier::Certain)),
            drain_seconds: Number(budget.total(Tier::Drain)),
            configured_seconds: Number(budget.total(Tier::Configured)),
            worst_case_seconds: budget.worst_case().map(Number),
            verdict: container.verdict,
            liveness_indicators: container.liveness_indicators.clone(),
            caveats: caveats.collect(),
            steps: steps.collect(),
        }
    }
}

impl Step {
    fn new(store: &Store, step: &runtime::Step) -> Self {
        let (origin, note) = match &step.seconds {
            Fact::Stated { .. } => (Origin::Stated, None),
            Fact::Default { whose, .. } => (Origin::Default, Some(printable(whose))),
            Fact::Unknown { why, .. } => (Origin::Unknown, Some(printable(why))),
        };

        Self {
            name: step.name.to_string(),
            tier: step.tier,
            lane: step.lane,
            seconds: step.limit().map(Number),
            unlimited: step.is_unlimited(),
            origin,
            note,
            location: step.seconds.span().map(|span| Location::of(store, span)),
        }
    }
}
