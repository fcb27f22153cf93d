//! nginx, PHP, Apache and Caddy: servers whose shutdown follows from a signal and a config file alone.

mod apache;
mod caddy;
mod config;
mod nginx;
mod php;
mod server;
mod stop_hook;

pub(super) use self::server::Server;
use super::behaviour::Runtime;
use super::{App, Behaviour, Evidence};
use crate::image::launch::Process;

/// One way to start one of these servers.
struct Row {
    is_run_by: fn(&Process) -> bool,
    describe: fn(&Evidence, &Process) -> App,
}

const SERVERS: [Row; 6] = [
    Row {
        is_run_by: nginx::is_server,
        describe: nginx::describe,
    },
    Row {
        is_run_by: php::is_fpm,
        describe: php::describe_fpm,
    },
    Row {
        is_run_by: php::is_built_in_server,
        describe: php::describe_built_in_server,
    },
    Row {
        is_run_by: apache::is_server,
        describe: apache::describe,
    },
    Row {
        is_run_by: apache::is_control_script,
        describe: apache::describe_control_script,
    },
    Row {
        is_run_by: caddy::is_server,
        describe: caddy::describe,
    },
];

pub(super) struct WebServer;

impl Runtime for WebServer {
    fn runs(&self, evidence: &Evidence) -> bool {
        evidence.process().and_then(reader_for).is_some()
    }

    fn describe(&self, evidence: &Evidence) -> Behaviour {
        let process = evidence.process();
        Behaviour::of_app(process.and_then(|process| describe_process(evidence, process)))
    }
}

/// Describes any process of the container, if it is one of these servers.
pub(super) fn describe_process(evidence: &Evidence, process: &Process) -> Option<App> {
    reader_for(process).map(|describe| describe(evidence, process))
}

fn reader_for(process: &Process) -> Option<fn(&Evidence, &Process) -> App> {
    let row = SERVERS.iter().find(|row| (row.is_run_by)(process))?;
    Some(row.describe)
}
