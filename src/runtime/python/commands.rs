//! The servers whose command line says all about their shutdown.

use super::RUNTIME;
use crate::image::launch::Process;
use crate::runtime::options::whole_seconds;
use crate::runtime::{App, Evidence};
use crate::shell::option_values;
use crate::source::{Fact, Label, Text};

/// What users call the limit of a drain.
pub(super) const TIMEOUT_STEP: &str = "graceful timeout";

/// The default of Hypercorn's `graceful_timeout`, in seconds.
pub(super) const HYPERCORN_DEFAULT_TIMEOUT: f64 = 3.0;

/// uvicorn's option beats its variable, and with neither there is no limit.
pub(super) fn uvicorn(process: &Process) -> App {
    let variable = "UVICORN_TIMEOUT_GRACEFUL_SHUTDOWN";
    let stated = setting(process, "--timeout-graceful-shutdown", variable);
    let timeout = stated.unwrap_or_else(|| no_limit("uvicorn", process));

    App {
        runtime: "uvicorn",
        ..draining("uvicorn", process, timeout).depending_on(&process.environment)
    }
}

/// `fastapi run` calls uvicorn as a library. So it has no way to set a limit, not even uvicorn's
/// variable.
pub(super) fn fastapi(_: &Evidence, process: &Process) -> App {
    if !has_argument(process, "run") && !has_argument(process, "dev") {
        return starts_no_server(process);
    }
    draining_on_sigterm("uvicorn", process, no_limit("uvicorn", process))
}

pub(super) fn hypercorn(_: &Evidence, process: &Process) -> App {
    let option = option_values(&process.argv, &["--graceful-timeout"]).last();
    let config = option_values(&process.argv, &["-c", "--config"]).last();

    let timeout = match (option, config) {
        (Some(option), _) => whole_seconds(&option),
        (None, Some(config)) => Fact::unknown("its config file may set it", Some(config.span)),
        (None, None) => {
            Fact::default_of(HYPERCORN_DEFAULT_TIMEOUT, "Hypercorn", Some(process.span()))
        }
    };
    draining_on_sigterm("Hypercorn", process, timeout)
}

pub(super) fn granian(_: &Evidence, process: &Process) -> App {
    let variable = "GRANIAN_WORKERS_KILL_TIMEOUT";
    let stated = setting(process, "--workers-kill-timeout", variable);
    let timeout = stated.unwrap_or_else(|| no_limit("Granian", process));
    draining_on_sigterm("Granian", process, timeout)
}

pub(super) fn daphne(_: &Evidence, process: &Process) -> App {
    if let Some(app) = undecided_unless_sigterm(process) {
        return app;
    }

    let label = Label::new(process.span(), "does not drain");
    let reason = "Daphne cancels them on SIGTERM";
    let advice = "Daphne has no setting for this, so use an ASGI server that drains, as in \
                  \"uvicorn --host 0.0.0.0 MODULE:application\"";
    App::cutting(RUNTIME, reason, label, advice)
}

/// `litestar run` calls uvicorn as a library. With workers or a reloader, it starts that as a child.
pub(super) fn litestar(_: &Evidence, process: &Process) -> App {
    if !has_argument(process, "run") {
        return starts_no_server(process);
    }

    let options = ["-r", "-R", "--reload", "-W", "--wc", "--web-concurrency"];
    let has_option = |word: &Text| options.iter().any(|option| word.starts_with(option));
    let variables = [
        "LITESTAR_RELOAD",
        "LITESTAR_WEB_CONCURRENCY",
        "WEB_CONCURRENCY",
    ];
    let is_set = |name| process.environment.get(name).is_some();
    if process.arguments().iter().any(has_option) || variables.into_iter().any(is_set) {
        let why = "Litestar may start its server as a child";
        return App::undecided(RUNTIME, why, Some(process.span()));
    }
    draining_on_sigterm("uvicorn", process, no_limit("uvicorn", process))
}

pub(super) fn streamlit(_: &Evidence, process: &Process) -> App {
    if !has_argument(process, "run") {
        return starts_no_server(process);
    }
    if let Some(app) = undecided_unless_sigterm(process) {
        return app;
    }

    let label = Label::new(process.span(), "does not drain");
    let reason = "Streamlit closes its sessions on SIGTERM, even while their scripts run";
    let advice = "Streamlit has no setting for this, so have a preStop hook sleep for as long as a \
                  script may run, and then ignore this finding";
    App::cutting(RUNTIME, reason, label, advice)
}

/// A server that drains on SIGTERM, and of which nothing is known for another signal.
pub(super) fn draining_on_sigterm(
    server: &'static str,
    process: &Process,
    timeout: Fact<f64>,
) -> App {
    undecided_unless_sigterm(process).unwrap_or_else(|| draining(server, process, timeout))
}

/// A server that drains with no setup.
pub(super) fn draining(server: &'static str, process: &Process, timeout: Fact<f64>) -> App {
    let graceful = Fact::default_of(true, server, Some(process.span()));
    App::draining(RUNTIME, graceful, TIMEOUT_STEP, timeout)
}

/// Says that the outcome is unknown, unless the process is likely to get SIGTERM.
pub(super) fn undecided_unless_sigterm(process: &Process) -> Option<App> {
    let gets_sigterm = process.signal.likely() == Some("TERM");
    (!gets_sigterm).then(|| App::undecided_on_signal(RUNTIME, process))
}

/// The app of a command such as `flask db upgrade`, whose program has other uses than serving.
pub(super) fn starts_no_server(process: &Process) -> App {
    let why = "its command starts no server that gracelint knows";
    App::undecided(RUNTIME, why, Some(process.span()))
}

pub(super) fn has_argument(process: &Process, word: &str) -> bool {
    let mut arguments = process.arguments().iter();
    arguments.any(|argument| argument.as_str() == word)
}

/// The seconds that an option gives, or else a variable.
fn setting(process: &Process, option: &str, variable: &str) -> Option<Fact<f64>> {
    let given = option_values(&process.argv, &[option]).last();
    let stated = given.as_ref().or(process.environment.value(variable))?;
    Some(whole_seconds(stated))
}

fn no_limit(server: &'static str, process: &Process) -> Fact<f64> {
    Fact::default_of(f64::INFINITY, server, Some(process.span()))
}
