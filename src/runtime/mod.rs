//! What the application does once the signal reaches it. Each runtime turns its own config into
//! the same steps and endpoints, so rules know no framework.

mod endpoints;
pub mod jvm;
mod python;
mod step;

pub use endpoints::{Answer, Endpoints, Health, SharedDependency, ShutdownEndpoint};
pub use step::{Lane, Step, Tier};

use self::jvm::code::Code;
use self::jvm::{quarkus, spring};
use crate::build::{Classpath, Module, Version};
use crate::context::{Context, names_image};
use crate::image::launch::{Launch, Process};
use crate::image::{Files, Program};
use crate::kubernetes::{Cluster, Container, Probe, Workload};
use crate::shell::Environment;
use crate::source::{Change, Doubt, Fact, Label, Phrase, Span};

/// All that a runtime may look at.
pub struct Evidence<'a> {
    pub context: &'a Context<'a>,
    pub module: Option<&'a Module<'a>>,
    pub classpath: Classpath<'a>,
    pub code: &'a Code,
    pub files: Files<'a>,
    pub launch: &'a Launch,
    /// `None` for an app that no workload runs.
    pub pod: Option<(&'a Cluster<'a>, &'a Workload<'a>, &'a Container)>,
}

pub struct App {
    pub runtime: &'static str,
    pub version: Option<Version>,
    pub is_jvm: bool,
    /// Whether it drains requests on its stop signal. Unknown for an app with no server.
    pub graceful: Fact<bool>,
    pub drain_timeout: Fact<f64>,
    /// How to make it drain, if it does not.
    pub drain_remedy: Remedy,
    /// The setting that stops it from shutting down at all.
    pub hook_disabled: Option<Span>,
    pub steps: Vec<Step>,
    pub setting_faults: Vec<SettingFault>,
    pub endpoints: Endpoints,
    pub registry: Option<Registry>,
    /// Background work that is interrupted, with the setting that would wait for it.
    pub unawaited: Vec<(Label, String)>,
    /// WebSockets or server-sent events, which outlast any drain.
    pub streams: Option<Span>,
    /// Config that we cannot see, and that could override any default.
    pub doubt: Option<Doubt>,
    /// Why its shutdown settings cannot be read, if they cannot.
    pub unknown: Option<Phrase>,
    /// Waits in classes that the config switches off.
    pub switched_off: Vec<Span>,
}

#[derive(Clone, Default)]
pub struct Remedy {
    pub advice: String,
    pub changes: Vec<Change>,
    /// The seconds that it adds to the budget.
    pub adds: f64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SettingFaultKind {
    /// The app does not start.
    Invalid,
    /// It binds, as something that nobody meant.
    Unintended,
    Ignored,
    IgnoredHarmlessly,
}

pub struct SettingFault {
    pub flaw: SettingFaultKind,
    /// What the app does with the setting, as a predicate.
    pub message: String,
    /// Never empty.
    pub labels: Vec<Label>,
    pub remedy: Remedy,
}

/// A service registry whose callers connect to pod addresses.
pub struct Registry {
    pub name: &'static str,
    pub at: Span,
    /// How long callers may keep the address after it is withdrawn.
    pub staleness: f64,
    /// Whether the app withdraws it by itself before its close listeners run.
    pub deregisters_on_close: bool,
    pub advice: String,
}

impl Remedy {
    pub fn advice(advice: impl Into<String>) -> Self {
        Self {
            advice: advice.into(),
            ..Self::default()
        }
    }
}

impl App {
    /// `None` if nothing is known about how the app shuts down.
    pub fn describe(evidence: &Evidence) -> Option<Self> {
        let other_runtime = evidence.process().is_some_and(|process| {
            matches!(process.program(), Program::Server | Program::Interpreter)
        });
        let app = if other_runtime {
            python::describe(evidence)
        } else {
            quarkus::describe(evidence).or_else(|| spring::describe(evidence))
        };
        let names = evidence
            .pod
            .iter()
            .map(|(_, _, container)| &container.image)
            .chain([&evidence.files.image.base.name])
            .collect::<Vec<_>>();
        let mut described = evidence
            .context
            .settings
            .images
            .iter()
            .filter(|image| names.iter().any(|name| names_image(&image.name, name)));
        match described.find_map(|image| Some(Fact::stated(image.drain_timeout?, image.at))) {
            Some(timeout)
                if app.as_ref().is_none_or(|app| {
                    app.graceful.get().is_none() || app.drain_timeout.get().is_none()
                }) =>
            {
                let (graceful, mut steps) = (
                    timeout.clone().map(|_| true),
                    app.as_ref().map_or(Vec::new(), |app| app.steps.clone()),
                );
                steps.retain(|step| step.tier != Tier::Drain);
                steps.push(Step::new("drain timeout", Tier::Drain, timeout.clone()));
                Some(Self {
                    graceful,
                    drain_timeout: timeout,
                    steps,
                    ..app.unwrap_or_else(|| Self::new("configured"))
                })
            }
            _ => app,
        }
    }

    fn new(runtime: &'static str) -> Self {
        Self {
            runtime,
            version: None,
            is_jvm: false,
            graceful: Fact::unknown("it has no server that we know", None),
            drain_timeout: Fact::unknown("it has no server that we know", None),
            drain_remedy: Remedy::default(),
            hook_disabled: None,
            steps: Vec::new(),
            setting_faults: Vec::new(),
            endpoints: Endpoints::default(),
            registry: None,
            unawaited: Vec::new(),
            switched_off: Vec::new(),
            streams: None,
            doubt: None,
            unknown: None,
        }
    }
}

impl Evidence<'_> {
    fn process(&self) -> Option<&Process> {
        self.launch.app.as_ref()
    }

    fn probes(&self) -> &[Probe] {
        self.pod.map_or(&[], |(_, _, container)| &container.probes)
    }

    fn environment(&self) -> &Environment {
        self.process()
            .map_or(&self.launch.environment, |process| &process.environment)
    }

    fn directory(&self) -> &str {
        self.process()
            .map_or(&self.files.image.directory, |process| &process.directory)
    }
}
