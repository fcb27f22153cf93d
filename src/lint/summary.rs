//! A workload's budget and links, kept for the reports once its model is gone.

use serde::Serialize;

use crate::image::launch::Signal;
use crate::image::public;
use crate::kubernetes::Mesh;
use crate::model::Budget;
use crate::model::{ContainerModel, Pod};
use crate::runtime::{Step, Tier};
use crate::source::{Fact, FileId, Label, Span};

#[derive(Clone)]
pub struct WorkloadSummary {
    pub kind: &'static str,
    pub name: String,
    pub namespace: Option<String>,
    pub variant: Option<String>,
    pub at: Span,
    pub grace: Fact<f64>,
    pub receives_traffic: bool,
    pub rollout_waits: Option<u32>,
    pub containers: Vec<ContainerSummary>,
}

#[derive(Clone, Default)]
pub struct ContainerSummary {
    pub name: String,
    pub image: Option<String>,
    pub dockerfile: Option<FileId>,
    pub module: Option<String>,
    pub link: Option<Label>,
    /// Whether its image may be built from source that we have not found.
    pub wants_link: bool,
    pub runtime: Option<&'static str>,
    pub framework_version: Option<String>,
    pub signal: Signal,
    /// Whether a lost signal leaves it running until SIGKILL.
    pub hangs: bool,
    /// The programs from PID 1 to the app.
    pub chain: Vec<String>,
    pub graceful: Option<bool>,
    pub prestop_seconds: Option<f64>,
    pub drain_timeout: Option<f64>,
    /// How long requests may still arrive, for a container that takes them.
    pub routing_lag: Option<f64>,
    pub budget: Budget,
    /// The health indicators behind its liveness probe.
    pub liveness_indicators: Option<Vec<String>>,
    /// What the numbers do not show.
    pub caveats: Vec<String>,
    pub verdict: Verdict,
}

/// From best to worst.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    #[default]
    Fits,
    Unknown,
    Tight,
    NoDelay,
    NoDrain,
    KilledIfBusy,
    KilledDraining,
    SignalLost,
    AlwaysKilled,
}

impl Verdict {
    pub fn text(self) -> &'static str {
        match self {
            Self::Fits => "fits",
            Self::Unknown => "unknown",
            Self::Tight => "no margin",
            Self::NoDelay => "no delay",
            Self::NoDrain => "no drain",
            Self::KilledIfBusy => "killed if busy",
            Self::KilledDraining => "drain cut off",
            Self::SignalLost => "signal lost",
            Self::AlwaysKilled => "always killed",
        }
    }
}

impl WorkloadSummary {
    pub(super) fn new(pod: &Pod) -> Self {
        let workload = pod.workload;
        let proxy = workload
            .mesh
            .iter()
            .filter(|mesh| mesh.surely_classic)
            .map(|mesh| ContainerSummary::of_mesh(pod, mesh));
        Self {
            kind: workload.kind.name,
            name: workload.name.into(),
            namespace: workload.namespace().map(str::to_owned),
            variant: workload.variant.name.clone(),
            at: workload.at(),
            grace: workload.grace.clone(),
            receives_traffic: workload.receives_traffic(),
            rollout_waits: workload.rollout_waits,
            containers: pod
                .members
                .iter()
                .map(|member| ContainerSummary::new(pod, member))
                .chain(proxy)
                .collect(),
        }
    }

    pub fn id(&self) -> String {
        format!("{}/{}", self.kind, self.name)
    }

    pub fn verdict(&self) -> Verdict {
        self.containers
            .iter()
            .map(|container| container.verdict)
            .max()
            .unwrap_or_default()
    }

    /// Containers stop side by side, so the slowest counts.
    pub fn total(&self, tier: Tier) -> f64 {
        self.containers
            .iter()
            .map(|container| container.budget.total(tier))
            .fold(0.0, f64::max)
    }
}

impl ContainerSummary {
    fn new(pod: &Pod, member: &ContainerModel) -> Self {
        let (launch, app, budget) = (
            &member.running.launch,
            member.running.app.as_ref(),
            &member.budget,
        );
        let (signal, graceful) = (launch.signal(), app.and_then(|app| app.graceful.value()));
        let caveats = [
            launch.unknown.as_ref().map(|why| format!("Whether the signal arrives is unknown: {why}.")),
            app.and_then(|app| app.unknown.as_ref()).map(|why| format!("How it drains is unknown: {why}.")),
app.and_then(|app| app.doubt.as_ref()).map(|doubt| format!("Defaults may be overridden by {}.", doubt.what)),
            app.and_then(|app| app.streams).map(|_| "It serves WebSockets or server-sent events, which outlast any drain: their clients must reconnect.".into()),
        ];
        let faults = [
            (signal == Signal::Lost, Verdict::SignalLost),
            (
                pod.serves(member) && graceful == Some(false),
                Verdict::NoDrain,
            ),
            (
                pod.serves(member) && budget.delay() == Some(0.0),
                Verdict::NoDelay,
            ),
            (
                signal == Signal::Unknown || budget.is_open_ended(),
                Verdict::Unknown,
            ),
            (true, fit(pod, budget)),
        ];
        Self {
            name: member.container.name.to_string(),
            image: member.container.node["image"].str().map(str::to_owned),
            dockerfile: member.link.and_then(|link| link.source.dockerfile()),
            module: member
                .link
                .and_then(|link| link.source.module)
                .map(|module| module.folder.into()),
            link: member.link.map(|link| Label::new(link.at, link.evidence)),
            wants_link: member.link.is_none()
                && !public::is_public(&member.container.image)
                && !member.running.image.base.is_known(),
            runtime: app.map(|app| app.runtime),
            framework_version: app
                .and_then(|app| app.version.as_ref())
                .map(ToString::to_string),
            signal,
            hangs: launch
                .obstacles
                .first()
                .is_some_and(|obstacle| !obstacle.cuts),
            chain: launch
                .parents
                .iter()
                .cloned()
                .chain(launch.app.as_ref().map(|app| app.name().into()))
                .collect(),
            graceful,
            prestop_seconds: member.hook.seconds,
            drain_timeout: app
                .and_then(|app| app.drain_timeout.value())
                .filter(|seconds| seconds.is_finite()),
            routing_lag: pod.serves(member).then(|| pod.routing_lag()),
            budget: budget.clone(),
            liveness_indicators: member
                .liveness()
                .map(|(_, _, health)| health.indicators.clone()),
            caveats: caveats.into_iter().flatten().collect(),
            verdict: faults
                .iter()
                .filter(|(holds, _)| *holds)
                .map(|(_, verdict)| *verdict)
                .max()
                .unwrap_or_default(),
        }
    }

    fn of_mesh(pod: &Pod, mesh: &Mesh) -> Self {
        let budget = Budget {
            steps: vec![Step::new(
                "proxy drain",
                Tier::Configured,
                mesh.lifetime.clone(),
            )],
        };
        Self {
            name: mesh.kind.container_name().into(),
            signal: Signal::Delivered,
            prestop_seconds: Some(0.0),
            verdict: fit(pod, &budget),
            budget,
            ..Self::default()
        }
    }
}

fn fit(pod: &Pod, budget: &Budget) -> Verdict {
    let Some(grace) = pod.workload.grace.value() else {
        return Verdict::Unknown;
    };
    match budget.overflow(grace) {
        Some(Tier::Certain) => Verdict::AlwaysKilled,
        Some(Tier::Drain) => Verdict::KilledDraining,
        Some(_) => Verdict::KilledIfBusy,
        None if budget.is_tight(grace, pod.settings.cleanup_margin) => Verdict::Tight,
        None => Verdict::Fits,
    }
}
