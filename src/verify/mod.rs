//! `gracelint verify`: restarts a live workload under steady load and judges what happened.
//!
//! `session` gathers the evidence (`load` for requests, `watch` for pods), `verdict` and `cause` judge
//! it, and `text` or serde shows the result.

mod args;
mod cause;
mod client;
mod console;
mod kubectl;
mod load;
mod objects;
mod pods;
mod problem;
mod report;
mod session;
#[cfg(test)]
mod tests;
mod text;
mod verdict;
mod watch;

use std::io::{self, Write};

pub use args::Args;
use args::Format;
use report::Verdict;

/// What the linter expects of the workload, from its files.
pub struct Prediction {
    pub grace_seconds: Option<f64>,
    pub containers: Vec<PredictedContainer>,
    pub findings: Vec<PredictedFinding>,
}

pub struct PredictedContainer {
    pub name: String,
    pub prestop_seconds: Option<f64>,
    pub certain_seconds: f64,
    pub drain_seconds: f64,
    pub worst_case_seconds: Option<f64>,
}

pub struct PredictedFinding {
    pub rule: String,
    pub message: String,
}

/// Runs the command and returns its exit code.
pub fn run(args: &Args, prediction: Option<&Prediction>, out: &mut dyn Write) -> u8 {
    let report = verdict::judge(session::gather(args), prediction);
    let written = match args.format {
        Format::Text => text::write(&report, out),
        Format::Json => serde_json::to_writer_pretty(&mut *out, &report)
            .map_err(Into::into)
            .and_then(|()| writeln!(out)),
    };
    match written.and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            console::say(&format!("error: cannot write the report: {error}"));
            Verdict::Inconclusive as u8
        }
        _ => report.verdict as u8,
    }
}
