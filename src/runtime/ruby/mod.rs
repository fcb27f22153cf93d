//! Ruby's usual web servers and job runner: Puma, Unicorn and Sidekiq.

mod config_file;
mod project;
mod puma;
mod sidekiq;
mod unicorn;

use self::project::Project;
use super::behaviour::Runtime;
use super::{App, Behaviour, Evidence, SignalHandling};
use crate::source::{Text, paths};

const RUNTIME: &str = "ruby";

/// The gems that Rack may start in place of Puma.
const OTHER_SERVERS: [&str; 5] = ["falcon", "iodine", "passenger", "thin", "unicorn-rails"];

pub(super) struct Ruby;

/// A command that starts one of the programs that are modelled.
struct Command<'a> {
    program: Program,
    /// The program's name and its arguments.
    words: &'a [Text],
}

#[derive(Clone, Copy)]
enum Program {
    Puma,
    /// `rails server` or `rackup`, which start whichever server is installed.
    Rack,
    Sidekiq,
    Unicorn,
}

impl<'a> Command<'a> {
    fn of(evidence: &'a Evidence) -> Option<Self> {
        let process = evidence.process()?;
        // `ruby bin/rails server` is the same as `bin/rails server`.
        let words = match process.name() {
            "ruby" => process.arguments(),
            _ => &process.argv,
        };

        let subcommand = words.get(1).map(Text::as_str);
        let program = match (paths::name(words.first()?), subcommand) {
            ("puma", _) => Program::Puma,
            ("rails", Some("server" | "s")) | ("rackup", _) => Program::Rack,
            ("unicorn" | "unicorn_rails", _) => Program::Unicorn,
            ("sidekiq", _) => Program::Sidekiq,
            _ => return None,
        };
        Some(Self { program, words })
    }
}

impl Runtime for Ruby {
    fn runs(&self, evidence: &Evidence) -> bool {
        Command::of(evidence).is_some()
    }

    fn describe(&self, evidence: &Evidence) -> Behaviour {
        let Some(Command { program, words }) = Command::of(evidence) else {
            return Behaviour::default();
        };
        let project = Project::new(evidence, words);

        match program {
            Program::Puma => puma::describe(&project, &puma::Options::of_puma(&project)),
            Program::Rack if starts_puma(&project) => {
                puma::describe(&project, &puma::Options::default())
            }
            Program::Rack => {
                let why = "the files do not show that its server is Puma";
                Behaviour::of_app(Some(App::undecided(RUNTIME, why, Some(project.command_at))))
            }
            Program::Sidekiq => sidekiq::describe(&project),
            Program::Unicorn => {
                let process = evidence.process();
                Behaviour::of_app(process.map(|process| unicorn::describe(&project, process)))
            }
        }
    }
}

/// Whether Rack starts Puma, which it does if that is named or is the only server there.
fn starts_puma(project: &Project) -> bool {
    match project.option(&["-u", "--using", "-s", "--server"]) {
        Some(server) => server.as_str() == "puma",
        None => project.has_gem("puma") && !OTHER_SERVERS.iter().any(|gem| project.has_gem(gem)),
    }
}

/// The behaviour of a program that finishes its work on these signals.
fn behaviour(app: App, program: &str, drains_on: &'static [&'static str]) -> Behaviour {
    Behaviour {
        app: Some(app),
        signals: Some(SignalHandling::draining(program, drains_on)),
        ..Behaviour::default()
    }
}
