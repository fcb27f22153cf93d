//! `gracelint verify`: restarts a live workload under steady load and judges what happened.
//!
//! A run has three steps. `session` gathers the `evidence`, with `load` for the requests and
//! `watch` for the pods. `verdict` and `cause` turn it into a `report`, with no I/O. Then `text` or
//! serde prints the report.

mod args;
mod cause;
mod client;
mod cluster;
mod console;
mod evidence;
mod fault;
mod kubectl;
mod load;
mod metadata;
mod old_pod;
mod pod;
mod prediction;
mod problem;
mod report;
mod request;
mod round;
mod seconds;
mod session;
mod sighting;
#[cfg(test)]
mod tests;
mod text;
mod tracker;
mod verdict;
mod watch;
mod workload;

use std::io::{self, Write};

pub(crate) use args::Args;
pub(crate) use prediction::{PredictedContainer, PredictedFinding, Prediction};

use args::Format;
use report::{Report, Verdict};

/// Runs the command, prints its report to `out` and returns its exit code.
pub(crate) fn run(args: &Args, prediction: Option<&Prediction>, out: &mut dyn Write) -> u8 {
    let evidence = session::gather(args);
    let report = verdict::judge(evidence, prediction);

    // A reader that closes the pipe early, as `head` does, must not change the exit code.
    if let Err(error) = print(&report, args.format, out)
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        console::say(&format!("error: cannot write the report: {error}"));
        return Verdict::Inconclusive.exit_code();
    }
    report.verdict.exit_code()
}

fn print(report: &Report, format: Format, out: &mut dyn Write) -> io::Result<()> {
    match format {
        Format::Text => text::write(report, out)?,
        Format::Json => {
            serde_json::to_writer_pretty(&mut *out, report)?;
            writeln!(out)?;
        }
    }
    out.flush()
}
