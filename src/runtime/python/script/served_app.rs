//! What an app's own code does to the drain of the uvicorn or gunicorn command that serves it.

use super::delay;
use super::effects::{self, EffectKind};
use super::handling::{registers_sigterm, sigterm_registrations};
use super::{load_served_module, mcp};
use crate::image::launch::Process;
use crate::runtime::python::RUNTIME;
use crate::runtime::python::code::{Code, Reach, Site, project_folders};
use crate::runtime::source_code::WordSearch;
use crate::runtime::{App, Evidence};

/// Only an app with one of these words can disturb its server, so no other app's code is read.
static SEARCH: WordSearch = WordSearch::new(&[".py"], &["SIGTERM", "http_app(", "sse_app("]);

/// Describes the app if its code keeps the server from draining, or may do so.
pub(super) fn disturbed(evidence: &Evidence, process: &Process) -> Option<App> {
    let store = evidence.context.store;
    let has_word = |folder: &String| !SEARCH.files_below(store, folder).is_empty();
    let folders = project_folders(evidence);
    let is_ruled_out = !folders.is_empty() && !folders.iter().any(has_word);
    if process.signal.likely() != Some("TERM") || is_ruled_out {
        return None;
    }

    // The app is written as `MODULE:OBJECT`, which gunicorn lets one shorten to `MODULE`.
    let arguments = process.arguments();
    let with_object = arguments.iter().filter(|word| word.contains(':'));
    let apps: Vec<&str> = with_object
        .chain(arguments.last())
        .map(|word| word.as_str())
        .collect();
    let code = load_served_module(evidence, &apps)?;

    with_own_handler(&code, process).or_else(|| mcp::describe_asgi_app(&code, process))
}

/// Describes an app that may set its handler after the server has set its own.
fn with_own_handler(code: &Code, process: &Process) -> Option<App> {
    let registrations = sigterm_registrations(code);
    let is_too_late = |call: &Site| {
        let runs_on_import = call.reach() >= Reach::Conditional;
        call.reach_at_startup() >= Reach::Conditional
            || (runs_on_import && !has_uvicorn_worker(process))
    };
    let late: Vec<Site> = registrations.into_iter().filter(is_too_late).collect();

    if let [registration] = late[..]
        && let Some(exit) = sure_exit(registration)
    {
        let reason = "its SIGTERM handler replaces that of uvicorn, and exits at once";
        let advice = "remove the handler, so that uvicorn drains; clean up in a shutdown hook or \
                      after the `yield` of a lifespan function";
        return Some(App::cutting(
            RUNTIME,
            reason,
            exit.label("exits without waiting"),
            advice,
        ));
    }

    let why = "its code sets a handler that may replace that of its server";
    let first = late.first()?;
    let app = App::undecided(RUNTIME, why, Some(first.name_span()));
    Some(delay::add_if_undecided(app, first.code))
}

/// Whether gunicorn runs uvicorn's worker, which sets its handler only after it has imported the app.
fn has_uvicorn_worker(process: &Process) -> bool {
    process
        .arguments()
        .iter()
        .any(|word| word.contains("Uvicorn"))
}

/// The exit with which a handler begins, if a start-up hook surely sets that handler.
fn sure_exit(registration: Site) -> Option<Site> {
    if !registers_sigterm(registration) || registration.reach_at_startup() != Reach::Certain {
        return None;
    }
    let first = *effects::of_registration(registration)?.first()?;
    (first.kind == EffectKind::Exit && first.is_certain).then_some(first.site)
}
