//! The servers that a script starts, and that then drain by themselves, such as uvicorn.

use super::handling::Handling;
use crate::image::launch::Process;
use crate::runtime::App;
use crate::runtime::options::whole_seconds;
use crate::runtime::python::code::{Code, Site, Value, is_fallback, seconds_of};
use crate::runtime::python::commands::{
    HYPERCORN_DEFAULT_TIMEOUT, TIMEOUT_STEP, draining_on_sigterm, undecided_unless_sigterm,
};
use crate::runtime::python::dependencies::installed_version;
use crate::runtime::python::{RUNTIME, gunicorn};
use crate::scan::{Kind, Role};
use crate::source::{Fact, Span};

/// The default of aiohttp's `shutdown_timeout`, in seconds.
const AIOHTTP_DEFAULT_TIMEOUT: f64 = 60.0;

/// The first release of aiohttp that is taken to wait twice. Before it, once is the lower bound.
const AIOHTTP_WAITS_TWICE: [u32; 2] = [3, 11];

/// The seconds for which Sanic waits for its workers. That is less than their default timeout.
const SANIC_WORKER_WAIT: f64 = 10.0;

/// The methods and arguments with which a script takes the signal away from one of these servers.
const HANDLER_OVERRIDES: [&str; 5] = [
    "capture_signals",
    "handle_exit",
    "handle_signals",
    "install_signal_handlers",
    "shutdown_trigger",
];

pub(super) fn uvicorn(call: Site, process: &Process, handling: &Handling) -> App {
    let handling = match handling {
        Handling::Registered(registration) if is_replaced(*registration, call) => &Handling::None,
        other => other,
    };
    if let Some(app) = undecided_if_disturbed("uvicorn", call, process, handling) {
        return app;
    }
    let graceful = Fact::default_of(true, "uvicorn", Some(call.name_span()));
    draining_within(process, graceful, TIMEOUT_STEP, uvicorn_limit(call))
}

/// Whether uvicorn replaces a handler, which it does if that is set before it starts.
fn is_replaced(registration: Site, start: Site) -> bool {
    let comes_first = |site: Site| {
        site.scope().node == start.scope().node && site.node.end() < start.node.start()
    };

    // Given the app's name, uvicorn may import the script anew, which sets this handler again.
    if runs_on_import(registration) {
        let app = start.argument(0, "app").and_then(Site::construction);
        let is_given_app = app.is_some_and(|app| app.imported_name().is_some());
        let is_set_first = comes_first(registration) || start.scope().node.is(Kind::Function);
        return is_given_app && is_set_first;
    }

    // A function that sets the handler has to be called only before the start.
    let scope = registration.scope();
    if scope.node.is(Kind::Function) && scope.node != start.scope().node {
        let calls = scope.calls_of_function();
        return !calls.is_empty()
            && calls
                .into_iter()
                .all(|call| comes_first(call) && !runs_on_import(call));
    }
    comes_first(registration)
}

fn runs_on_import(site: Site) -> bool {
    let mut around = site.node.ancestors();
    !around.any(|outer| matches!(outer.kind(), Kind::Function | Kind::If))
}

/// gunicorn's master sets its own handlers, whatever the script has set.
pub(super) fn gunicorn(call: Site, process: &Process) -> App {
    let settings = [gunicorn::TIMEOUT_SETTING, "load_config_from"];
    let default = gunicorn::DEFAULT_TIMEOUT;
    draining_by_default(
        "gunicorn",
        call.code,
        &settings,
        default,
        process,
        call.name_span(),
    )
}

/// Describes gunicorn or uvicorn, once the script has replaced its own process with it.
pub(super) fn executed(call: Site, process: &Process) -> App {
    let why = "its script puts the server's options together";
    let limit = Fact::unknown(why, Some(call.name_span()));
    draining_on_sigterm("the server that it executes", process, limit)
}

pub(super) fn hypercorn(call: Site, process: &Process, handling: &Handling) -> App {
    if let Some(app) = undecided_if_disturbed("Hypercorn", call, process, handling) {
        return app;
    }
    let settings = ["graceful_timeout", "from_toml", "from_pyfile"];
    let default = HYPERCORN_DEFAULT_TIMEOUT;
    draining_by_default(
        "Hypercorn",
        call.code,
        &settings,
        default,
        process,
        call.name_span(),
    )
}

pub(super) fn sanic(code: &Code, process: &Process, at: Span) -> App {
    if code.mentions(&["register_sys_signals", "SIGTERM"]) {
        let why = "its code may replace the signal handler of Sanic";
        return App::undecided(RUNTIME, why, Some(at));
    }

    let settings = ["GRACEFUL_SHUTDOWN_TIMEOUT", "single_process"];
    let stated = process.environment.value("SANIC_GRACEFUL_SHUTDOWN_TIMEOUT");
    let app = match stated.map(whole_seconds) {
        Some(stated) if !code.mentions(&settings) => {
            let limit = stated.map(|seconds| seconds.min(SANIC_WORKER_WAIT));
            draining_on_sigterm("Sanic", process, limit)
        }
        _ => draining_by_default("Sanic", code, &settings, SANIC_WORKER_WAIT, process, at),
    };
    app.depending_on(&process.environment)
}

/// A server whose limit is its default, unless the code has one of the words that could set it.
fn draining_by_default(
    server: &'static str,
    code: &Code,
    settings: &[&str],
    default: f64,
    process: &Process,
    at: Span,
) -> App {
    let limit = if code.mentions(settings) {
        Fact::unknown("its code may set it", Some(at))
    } else {
        Fact::default_of(default, server, Some(at))
    };
    draining_on_sigterm(server, process, limit)
}

/// Whether a call of aiohttp's `run_app` switches its handler off.
pub(super) fn leaves_signals_alone(call: Site) -> bool {
    call.keyword("handle_signals").and_then(Site::truth) == Some(false)
}

pub(super) fn aiohttp(call: Site, process: &Process, handling: &Handling) -> App {
    undecided_if_disturbed("aiohttp", call, process, handling)
        .unwrap_or_else(|| aiohttp_drain(call, process))
}

/// aiohttp waits for its timeout, cancels the reading of request bodies, and waits as long again.
/// `call` is the one that takes that timeout.
pub(super) fn aiohttp_drain(call: Site, process: &Process) -> App {
    let graceful = Fact::default_of(true, "aiohttp", Some(call.name_span()));
    let timeout = limit_by_keyword(call, "shutdown_timeout", AIOHTTP_DEFAULT_TIMEOUT, "aiohttp");

    let version = installed_version(call.code.evidence, "aiohttp");
    if version.is_some_and(|version| !version.at_least(&AIOHTTP_WAITS_TWICE)) {
        return draining_within(process, graceful, "shutdown_timeout", timeout);
    }
    let limit = timeout.map(|seconds| 2.0 * seconds);
    draining_within(
        process,
        graceful,
        "for two waits of shutdown_timeout",
        limit,
    )
}

/// Says that the outcome is unknown, if the server's own handler may not be the one that runs.
fn undecided_if_disturbed(
    server: &str,
    call: Site,
    process: &Process,
    handling: &Handling,
) -> Option<App> {
    let class = call.part(Role::Receiver).and_then(Site::own_class);
    let is_overridden = class.unwrap_or(call).file.mentions(&HANDLER_OVERRIDES);
    if is_overridden || call.file.mentions(&HANDLER_OVERRIDES) {
        let why = format!("its code may switch off the signal handler of {server}");
        return Some(App::undecided(RUNTIME, why, Some(call.name_span())));
    }
    if let Some(at) = handling.in_own_code() {
        let why = format!("its code sets a handler that may replace that of {server}");
        return Some(App::undecided(RUNTIME, why, Some(at)));
    }
    undecided_unless_sigterm(process)
}

/// The limit that `uvicorn.run` is given, or the `Config` of a `uvicorn.Server`.
fn uvicorn_limit(call: Site) -> Fact<f64> {
    let config_of_server = || {
        let server = call.part(Role::Receiver)?.construction()?;
        let config = server.argument(0, "config")?.construction()?;
        Some(config).filter(|config| config.node.name() == "Config")
    };
    // Connexion passes the arguments of its `run` on to that of uvicorn.
    let object = call.part(Role::Receiver).and_then(Site::construction);
    let name = object.unwrap_or(call).imported_name().unwrap_or_default();
    let options = if name == "uvicorn.run" || name.starts_with("connexion.") {
        Some(call)
    } else {
        config_of_server()
    };
    let Some(options) = options else {
        return Fact::unknown("its code computes it", Some(call.name_span()));
    };
    limit_by_keyword(
        options,
        "timeout_graceful_shutdown",
        f64::INFINITY,
        "uvicorn",
    )
}

/// The seconds that a call is given under a name, where `None` means no limit.
fn limit_by_keyword(call: Site, name: &str, default: f64, server: &'static str) -> Fact<f64> {
    let at = Some(call.name_span());
    match call.keyword(name).map(Site::value) {
        Some(value) if value.get() == Some(&Value::None) => value.map(|_| f64::INFINITY),
        Some(value) => seconds_of(value),
        None if call.has_unpacked_arguments() => Fact::unknown("its code computes it", at),
        None => Fact::default_of(default, server, at),
    }
}

/// A server that drains for a limit which its code sets. Unseen variables matter only if that code
/// falls back on a default of its own for want of one.
pub(super) fn draining_within(
    process: &Process,
    graceful: Fact<bool>,
    step: &'static str,
    limit: Fact<f64>,
) -> App {
    let rests_on_variable = is_fallback(&limit);
    let mut app = App::draining(RUNTIME, graceful, step, limit);
    if rests_on_variable {
        app = app.depending_on(&process.environment);
    }
    app
}
