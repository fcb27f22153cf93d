//! aiohttp, started through a runner. It drains if a handler has the runner clean up.

use super::draining::aiohttp_drain;
use super::effects::{self, EffectKind};
use super::handling::Handling;
use super::plain;
use crate::image::launch::Process;
use crate::runtime::App;
use crate::runtime::python::RUNTIME;
use crate::runtime::python::code::Site;
use crate::scan::Role;

/// Describes the site that a call starts.
pub(super) fn describe(start: Site, process: &Process, handling: &Handling) -> App {
    let runner = runner_of(start);
    let own_handler = runner.and_then(|runner| runner.keyword("handle_signals"));
    let leaves_signals_alone = match own_handler {
        Some(value) => value.truth() == Some(false),
        None => !start.code.mentions(&["handle_signals"]),
    };
    if !leaves_signals_alone {
        let why = "its code may have aiohttp handle the signal";
        return App::undecided(RUNTIME, why, Some(start.name_span()));
    }

    if let Handling::Registered(registration) = handling
        && let Some(runner) = runner
        && cleans_up(*registration, runner)
    {
        return aiohttp_drain(runner, process);
    }
    let server = plain::AIOHTTP_SITE.started_at(start);
    server.describe(start.code.evidence, process, handling)
}

/// The call that makes the runner of a site.
fn runner_of(start: Site) -> Option<Site> {
    let site = start.part(Role::Receiver)?.construction()?;
    site.argument(0, "runner")?.construction()
}

/// Whether a handler surely awaits the runner's `cleanup`, and neither sleeps nor exits before that.
fn cleans_up(registration: Site, runner: Site) -> bool {
    let effects = effects::of_registration(registration).unwrap_or_default();
    let mut earliest = effects
        .iter()
        .take_while(|effect| effect.kind == EffectKind::Other);

    earliest.any(|effect| {
        let call = effect.site;
        let object = call.part(Role::Receiver).and_then(Site::construction);
        effect.is_certain
            && call.node.name() == "cleanup"
            && call.is_awaited()
            && object.is_some_and(|object| object.node == runner.node)
    })
}
