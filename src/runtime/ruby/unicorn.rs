//! Unicorn, which drains on SIGQUIT and stops at once on SIGTERM, as nginx does.

use super::RUNTIME;
use super::project::Project;
use crate::image::launch::Process;
use crate::runtime::App;
use crate::runtime::web_server::Server;
use crate::source::Fact;

/// The default of `timeout`, in seconds. It limits each request, and so the drain.
const DEFAULT_TIMEOUT: f64 = 60.0;

const UNICORN: Server = Server {
    runtime: RUNTIME,
    name: "Unicorn",
    drains_on: "QUIT",
    limit_setting: "timeout",
    hook_example: "kill -QUIT 1; while true; do sleep 1; done",
};

pub(super) fn describe(project: &Project, process: &Process) -> App {
    let undecided = |why, at| App::undecided(RUNTIME, why, Some(at));
    let default = Fact::default_of(DEFAULT_TIMEOUT, UNICORN.name, Some(project.command_at));
    let Some(path) = project.option(&["-c", "--config-file"]) else {
        return UNICORN.describe(project.evidence, process, default);
    };
    let Some(config) = project.read(&path) else {
        return undecided("its config file is not in these files", path.span);
    };

    // A config often turns SIGTERM into SIGQUIT, and a gem may do that for it.
    if config.contains("trap") || config.contains("require") {
        return undecided("its config may handle the signal", path.span);
    }
    let limit = if config.contains(UNICORN.limit_setting) {
        Fact::unknown("its config sets it", Some(path.span))
    } else {
        default
    };
    UNICORN.describe(project.evidence, process, limit)
}
