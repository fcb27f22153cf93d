//! Python: its servers, its workers, and the scripts that start a server themselves.
//!
//! The start command chooses the module that describes the app.
//!
//! | Command | What decides | Module |
//! |---|---|---|
//! | `uvicorn` and the other ASGI servers | Its options, unless the app's code disturbs it | `commands` |
//! | `gunicorn`, `uwsgi`, `celery` | Its options and its config | The one of its name |
//! | `python app.py`, `flask run` and the like | The app's code | `script` |
//!
//! They read source through `code`, and the versions of packages through `dependencies`.

mod celery;
mod code;
mod commands;
mod dependencies;
mod gunicorn;
mod script;
mod uwsgi;

use super::behaviour::Runtime;
use super::{App, Behaviour, Evidence};
use crate::image::launch::Process;
use crate::image::{Program, PythonCommand};

/// The name that reports show. Only gunicorn and uvicorn, as commands, go by their own.
const RUNTIME: &str = "python";

/// A Python program that is started by its own command.
struct Command {
    names: &'static [&'static str],
    describe: fn(&Evidence, &Process) -> App,
}

const COMMANDS: [Command; 14] = [
    Command {
        names: &["gunicorn"],
        describe: script::describe_gunicorn_command,
    },
    Command {
        names: &["uvicorn"],
        describe: script::describe_uvicorn_command,
    },
    Command {
        names: &["fastapi"],
        describe: commands::fastapi,
    },
    Command {
        names: &["hypercorn"],
        describe: commands::hypercorn,
    },
    Command {
        names: &["granian"],
        describe: commands::granian,
    },
    Command {
        names: &["daphne"],
        describe: commands::daphne,
    },
    Command {
        names: &["litestar"],
        describe: commands::litestar,
    },
    Command {
        names: &["streamlit"],
        describe: commands::streamlit,
    },
    Command {
        names: &["uwsgi", "pyuwsgi"],
        describe: uwsgi::describe,
    },
    Command {
        names: &["celery"],
        describe: celery::describe,
    },
    Command {
        names: &["flask"],
        describe: script::describe_flask_command,
    },
    Command {
        names: &["sanic"],
        describe: script::describe_sanic_command,
    },
    Command {
        names: &["waitress-serve"],
        describe: script::describe_waitress_command,
    },
    Command {
        names: &["django-admin"],
        describe: script::describe_django_command,
    },
];

pub(super) struct Python;

impl Runtime for Python {
    fn runs(&self, evidence: &Evidence) -> bool {
        evidence.process().is_some_and(|process| {
            let name = process.name();
            let is_own_command = || {
                let script = evidence.files.console_script(name, &process.directory);
                script.is_some()
            };
            command_named(name).is_some()
                || PythonCommand::is_interpreter(name)
                || (process.program() == Program::Unknown && is_own_command())
        })
    }

    fn describe(&self, evidence: &Evidence) -> Behaviour {
        let app = evidence.process().map(|process| {
            let command = command_named(process.name());
            match command {
                Some(command) => (command.describe)(evidence, process),
                None => script::describe(evidence, process),
            }
        });
        Behaviour::of_app(app)
    }
}

fn command_named(name: &str) -> Option<&'static Command> {
    COMMANDS
        .iter()
        .find(|command| command.names.contains(&name))
}
