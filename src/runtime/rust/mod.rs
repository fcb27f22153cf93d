//! Servers in Rust. Only their usual shapes are judged, and the code is not traced from `main`.
//!
//! | Job | File |
//! |---|---|
//! | Find the binary, and the crates of the checkout that it is built from | `crates` |
//! | Find calls in their source | `code` |
//! | Say what the server does on SIGTERM | `outcome` |

mod code;
mod crates;
mod outcome;

#[cfg(test)]
mod tests;

use self::code::Code;
use self::crates::{Binary, Workspace};
use self::outcome::Outcome;
use super::behaviour::Runtime;
use super::{App, Behaviour, Evidence, Failure, FailureKind, Remedy, Step};
use crate::image::Program;
use crate::image::launch::Process;
use crate::scan::RUST;
use crate::source::{Fact, Label, Span, paths};

const RUNTIME: &str = "rust";

/// What shows in a subcommand that it starts the server.
const SERVING_SUBCOMMAND_MARKS: [&str; 6] = ["api", "http", "run", "serve", "start", "web"];

/// The runtime of the binaries that are built from Rust source in the checkout.
pub(super) struct Rust;

impl Runtime for Rust {
    fn runs(&self, evidence: &Evidence) -> bool {
        binary_of(evidence).is_some()
    }

    fn describe(&self, evidence: &Evidence) -> Behaviour {
        let found = binary_of(evidence).zip(evidence.process());
        Behaviour::of_app(found.map(|(binary, process)| describe_app(evidence, process, &binary)))
    }
}

/// The binary that a container runs, by the name that it has in the image or had in its build.
fn binary_of(evidence: &Evidence) -> Option<Binary> {
    let (process, module) = (evidence.process()?, evidence.module?);
    let store = evidence.context.store;
    store.find_in(module.folder, "Cargo.toml")?;
    if process.program() != Program::Unknown {
        return None;
    }

    let files = evidence.files;
    let mut built_paths = Vec::new();
    for path in files.candidate_paths(process.executable(), &process.directory) {
        let commands = files.build_commands(&path, &["cargo"]).into_iter();
        built_paths.extend(commands.flat_map(|command| command.traced_paths));
        built_paths.extend(files.checkout_paths(&path));
    }

    let workspace = evidence.memo.get_or_compute("", || Workspace::read(store));
    let names = built_paths.iter().map(|path| paths::name(path));
    names
        .chain([process.name()])
        .find_map(|name| workspace.binary(store, module.folder, name))
}

/// Works out what the binary does in one container.
fn describe_app(evidence: &Evidence, process: &Process, binary: &Binary) -> App {
    if process.signal.likely() != Some("TERM") {
        return App::undecided_on_signal(RUNTIME, process);
    }

    if !is_started_to_serve(evidence, process) {
        let why = "nothing shows that this container starts a server";
        return App::undecided(RUNTIME, why, Some(process.span()));
    }

    let outcome = (evidence.memo).get_or_compute(&binary.entry, || {
        let parse = |file| evidence.tree(file, &RUST);
        let code = Code::read(evidence.context.store, binary, &parse);
        outcome::of(&code)
    });

    match Outcome::clone(&outcome) {
        Outcome::Drains { at, delay, limit } => {
            let mut app = App::draining(RUNTIME, Fact::stated(true, at), "drain timeout", limit);
            if let Some(delay) = delay {
                app.steps.insert(0, Step::delay("sleep", delay));
            }
            app
        }
        Outcome::NoHandler { server, interrupt } => {
            without_handler(evidence, process, server, interrupt)
        }
        Outcome::Unknown { why, at } => App::undecided(RUNTIME, why, at),
    }
}

/// Whether the container shows that it starts the server in its code, which is not traced. One binary
/// is often a worker too, and a Service may reach that for the sake of its metrics.
fn is_started_to_serve(evidence: &Evidence, process: &Process) -> bool {
    let chooses_other_mode = process.arguments().first().is_some_and(|word| {
        let is_subcommand =
            word.starts_with(char::is_alphabetic) && !word.contains(['.', '/', ':']);
        is_subcommand
            && !SERVING_SUBCOMMAND_MARKS
                .iter()
                .any(|mark| word.contains(mark))
    });
    evidence.is_sent_requests() && !chooses_other_mode
}

/// Describes a server that leaves SIGTERM to the kernel, though it may wait for SIGINT at `interrupt`.
fn without_handler(
    evidence: &Evidence,
    process: &Process,
    server: Span,
    interrupt: Option<Span>,
) -> App {
    // Behind an entrypoint that is not known it may not be PID 1, but it is sure not to drain.
    let kind = match evidence.launch.unknown {
        Some(_) => FailureKind::Cuts,
        None => FailureKind::with_no_handler(process),
    };
    let failure = match interrupt {
        Some(at) => {
            let label = Label::new(at, "waits only for SIGINT");
            Failure::new(kind, "its code handles SIGINT, but not SIGTERM", label)
        }
        None => {
            let label = Label::new(server, "serves with no handler for SIGTERM");
            Failure::new(kind, "nothing in its code handles SIGTERM", label)
        }
    };

    let advice = "write an async function `stop` that awaits \"signal(SignalKind::terminate()).unwrap().recv()\", \
                  and give it to the server, as in axum's `.with_graceful_shutdown(stop())`";
    App::failing(RUNTIME, failure, Remedy::advice(advice))
}
