//! The table of runtimes, and the choice of the one that a container runs.

use super::behaviour::Runtime;
use super::dotnet::Dotnet;
use super::go::Go;
use super::idle::Idle;
use super::jvm::Jvm;
use super::node::Node;
use super::python::Python;
use super::ruby::Ruby;
use super::rust::Rust;
use super::supervised;
use super::web_server::WebServer;
use super::{App, Behaviour, Evidence, FailureKind, SignalHandling, Step, Tier, delay_flags};
use crate::context::names_image;
use crate::image::hook::Event;
use crate::source::{Fact, Span};

/// The first row that says that it runs the process describes it. The JVM comes last, since it
/// also takes the containers whose start command is not known.
static RUNTIMES: [&dyn Runtime; 9] = [
    &Node, &Idle, &Python, &Dotnet, &Ruby, &WebServer, &Go, &Rust, &Jvm,
];

/// Works out how the app in one container, or in an image on its own, shuts down.
pub(crate) fn describe(evidence: &Evidence) -> Behaviour {
    let runtime = RUNTIMES.iter().find(|runtime| runtime.runs(evidence));
    let mut behaviour = match runtime {
        Some(runtime) => runtime.describe(evidence),
        None => Behaviour::default(),
    };

    supervised::adjust(evidence, &mut behaviour.app);
    if evidence.launch.has_unread_script
        && let Some(app) = &mut behaviour.app
    {
        app.doubt_drain_behind_script();
    }
    if let Some(app) = &mut behaviour.app
        && app.failure_of_kind(FailureKind::Ignores).is_some()
        && let Some(at) = interrupt_in_hook(evidence)
    {
        let why = "its hook sends it another signal, on which it may stop";
        *app = App::undecided(app.runtime, why, Some(at));
    }
    if behaviour.signals.is_none() {
        behaviour.signals = evidence.process().and_then(SignalHandling::of_program);
    }
    if let Some(timeout) = configured_drain_timeout(evidence) {
        fill_in_drain_timeout(&mut behaviour.app, timeout);
    }
    if may_have_unseen_delay(behaviour.app.as_ref()) {
        behaviour.delay_by_flag = delay_flags::delay(evidence);
    }
    behaviour
}

/// The command of the hook that sends SIGINT, on which many apps stop that ignore SIGTERM.
fn interrupt_in_hook(evidence: &Evidence) -> Option<Span> {
    let image = &evidence.container()?.image;
    evidence.hook_events().iter().find_map(|event| match event {
        Event::Runs(command) if command.signalling(image)?.signal == "INT" => Some(command.at),
        _ => None,
    })
}

/// Whether a flag can tell anything new about an app's delay. One that its runtime has found would
/// count twice, and an app that does not handle the signal in order cannot have any.
fn may_have_unseen_delay(app: Option<&App>) -> bool {
    app.is_none_or(|app| app.failure.is_none() && !app.steps.iter().any(|step| step.keeps_serving))
}

/// The `drain-timeout` that an `[[image]]` in the user's config states for the image or its base.
fn configured_drain_timeout(evidence: &Evidence) -> Option<Fact<f64>> {
    let base = &evidence.files.image.base.name;
    let deployed = evidence.container().map(|container| &container.image);

    evidence.context.settings.images.iter().find_map(|image| {
        let timeout = image.drain_timeout?;
        let mut names = deployed.into_iter().chain([base]);
        if !names.any(|name| names_image(&image.name, name)) {
            return None;
        }
        Some(Fact::stated(timeout, image.at))
    })
}

/// Takes the user's word for the drain, but only where the app's own files do not tell.
fn fill_in_drain_timeout(app: &mut Option<App>, timeout: Fact<f64>) {
    let app = app.get_or_insert_with(|| App::new("configured"));
    if app.graceful.get().is_some() && app.drain_timeout.get().is_some() {
        return;
    }

    app.graceful = timeout.clone().map(|_| true);
    app.steps.retain(|step| step.tier != Tier::Drain);
    app.steps
        .push(Step::new("drain timeout", Tier::Drain, timeout.clone()));
    app.drain_timeout = timeout;
}
