//! Arguments in, exit code out.

mod args;
mod check;
mod session;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use self::args::{Cli, Command, Schema};
use self::session::Session;
use crate::policy::config::Config;
use crate::report::json;
use crate::rules::{RULES, Rule};
use crate::runtime::Tier;
use crate::source::printable;
use crate::verify::{self, PredictedContainer, PredictedFinding, Prediction};

/// The job could not be done.
const FAILED: u8 = 2;
/// Deep input is bounded by limits of its own, and this holds the deepest that they allow.
const STACK_SIZE: usize = 16 << 20;

/// An error is a message for the user.
type Exit = Result<u8, String>;

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    cli.color.choice().write_global();
    std::panic::set_hook(Box::new(|panic| {
        say(&format!(
            "error: gracelint has a bug, and stopped at {}",
            panic.location().map_or("?".into(), ToString::to_string)
        ))
    }));
    rayon::ThreadPoolBuilder::new()
        .stack_size(STACK_SIZE)
        .build_global()
        .ok();
    // ImageModel inside the pool saves a hand-over between threads at every parallel step.
    let run = std::panic::AssertUnwindSafe(|| rayon::scope(|_| dispatch(cli)));
    ExitCode::from(std::panic::catch_unwind(run).map_or(FAILED, |exit| {
        exit.unwrap_or_else(|message| {
            say(&format!(
                "error: {}",
                message
                    .lines()
                    .map(printable)
                    .collect::<Vec<_>>()
                    .join("\n")
            ));
            FAILED
        })
    }))
}

/// A line on standard error.
fn say(line: &str) {
    writeln!(anstream::stderr(), "{line}").ok();
}

/// A reader that has gone away is no failure.
fn print(text: &str) -> Result<(), String> {
    let mut out = anstream::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write the output: {error}"))
        }
        _ => Ok(()),
    }
}

fn dispatch(cli: Cli) -> Exit {
    let text = match cli.command {
        None => return check::lint(cli.lint),
        Some(Command::Budget(args)) => return check::budget(args),
        Some(Command::Verify(args)) => return verify(&args),
        Some(Command::Explain { rule: Some(id) }) => Rule::named(&id)?.page.into(),
        Some(Command::Explain { rule: None }) => RULES
            .iter()
            .map(|rule| {
                format!(
                    "{:<27} {:<8} {}\n",
                    rule.id,
                    rule.level.name(),
                    rule.summary()
                )
            })
            .collect(),
        Some(Command::Schema { of }) => {
            let schema = if of == Schema::Config {
                schemars::schema_for!(Config)
            } else {
                schemars::schema_for!(json::Document)
            };
            serde_json::to_string_pretty(&schema).map_err(|error| error.to_string())? + "\n"
        }
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "gracelint", &mut script);
            String::from_utf8_lossy(&script).into_owned()
        }
    };
    print(&text).map(|()| 0)
}

fn verify(args: &verify::Args) -> Exit {
    let prediction = (!args.paths.is_empty())
        .then(|| predict(args))
        .transpose()?;
    Ok(verify::run(
        args,
        prediction.as_ref(),
        &mut anstream::stdout(),
    ))
}

/// What the files say about the workload that is to be verified.
fn predict(args: &verify::Args) -> Result<Prediction, String> {
    let mut session = Session::open(&args::Input {
        paths: args.paths.clone(),
        ..Default::default()
    })?;
    let outcome = session.linter.run(&mut session.store);
    let id = format!("{}/{}", args.kind(), args.name());
    let in_namespace = |own: &Option<String>| {
        own.as_deref()
            .zip(args.namespace())
            .is_none_or(|(own, wanted)| own == wanted)
    };
    let sheets: Vec<_> = outcome
        .sheets
        .iter()
        .filter(|sheet| sheet.id() == id && in_namespace(&sheet.namespace))
        .collect();
    let sheet = match sheets[..] {
        [only] => only,
        [] => return Err(format!("the given paths do not define {id}")),
        _ => {
            return Err(format!(
                "the given paths define {id} {} times; name the one overlay or manifest that is deployed",
                sheets.len()
            ));
        }
    };
    let container = |own: &crate::lint::ContainerSummary| PredictedContainer {
        name: own.name.clone(),
        prestop_seconds: own.prestop_seconds,
        certain_seconds: own.budget.total(Tier::Certain),
        drain_seconds: own.budget.total(Tier::Drain),
        worst_case_seconds: own
            .budget
            .worst_case()
            .filter(|_| !own.budget.is_open_ended()),
    };
    let findings = outcome.findings.iter().filter(|finding| {
        finding
            .target
            .as_ref()
            .is_some_and(|target| target.at == sheet.at && target.variant == sheet.variant)
    });
    Ok(Prediction {
        grace_seconds: sheet.grace.value(),
        containers: sheet.containers.iter().map(container).collect(),
        findings: findings
            .map(|finding| PredictedFinding {
                rule: finding.rule.id.into(),
                message: format!("{} {}", sheet.name, finding.message),
            })
            .collect(),
    })
}
