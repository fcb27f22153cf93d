//! Prints the report for a person: timelines, causes, the budget, notes, and the verdict last.

mod timeline;
mod words;

use std::io::{self, Write};

use anstyle::AnsiColor;

use self::words::{BOLD, count};
use super::evidence::Restart;
use super::report::{Cause, Comparison, Report, RoundReport, Verdict};

/// Prints the whole report, with styles that `out` may strip.
pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    for (number, round) in (1..).zip(&report.rounds) {
        if had_rollout(round) {
            timeline::write(number, round, out)?;
        }
    }

    for cause in &report.causes {
        write_cause(cause, report.verdict, out)?;
    }
    if let Some(lag) = report.routing_lag_seconds
        && let Some(delay) = report.suggested_prestop_seconds
    {
        writeln!(
            out,
            "\nRouting lagged at least {lag:.1}s behind deletion. \
             Suggested preStop delay: {delay}s."
        )?;
    }
    for comparison in &report.budget {
        write_budget(comparison, out)?;
    }

    if !report.notes.is_empty() {
        writeln!(out)?;
    }
    for note in &report.notes {
        writeln!(out, "{BOLD}note{BOLD:#}: {note}")?;
    }

    if !report.rounds.is_empty() {
        writeln!(out)?;
    }
    write_verdict(report, out)
}

/// Whether a round got as far as its restart. One that ended during its baseline has no old pods.
fn had_rollout(round: &RoundReport) -> bool {
    !round.pods.is_empty()
}

/// Prints a cause. In a run that did not fail, it is headed as a warning.
fn write_cause(cause: &Cause, verdict: Verdict, out: &mut dyn Write) -> io::Result<()> {
    let heading = match verdict {
        Verdict::Failed => "Likely cause",
        Verdict::Passed | Verdict::Inconclusive => "Warning",
    };
    let rule = cause.rule.unwrap_or("no rule covers it");
    writeln!(out, "\n{BOLD}{heading}: {rule}{BOLD:#}")?;

    writeln!(out, "   seen: {}", cause.evidence)?;
    if let Some(finding) = &cause.finding {
        writeln!(out, "  files: {finding}")?;
    }
    if !cause.alternatives.is_empty() {
        writeln!(out, "     or: {}", cause.alternatives.join(", "))?;
    }
    if let Some(help) = &cause.help {
        writeln!(out, "   help: {help}")?;
    }
    if let Some(rule) = cause.rule {
        writeln!(out, "   more: gracelint explain {rule}")?;
    }
    Ok(())
}

/// Prints a container's measured times beside those that its files give.
fn write_budget(comparison: &Comparison, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "\n{BOLD}Budget of container {}{BOLD:#}, from deletion, for the slowest pod",
        comparison.container
    )?;
    writeln!(
        out,
        "  drain start  {start:<9} files: preStop {hook}",
        start = measured(comparison.measured_drain_start_seconds),
        hook = stated_or(comparison.prestop_seconds, "unknown"),
    )?;
    writeln!(
        out,
        "  exit         {exit:<9} files: certain {certain}s, \
         with a full drain {drain}s, worst case {worst}",
        exit = measured(comparison.measured_exit_seconds),
        certain = comparison.certain_seconds,
        drain = comparison.drain_seconds,
        worst = stated_or(comparison.worst_case_seconds, "unlimited"),
    )
}

/// A time from the run, to a tenth of a second.
fn measured(seconds: Option<f64>) -> String {
    match seconds {
        Some(seconds) => format!("{seconds:.1}s"),
        None => "not seen".into(),
    }
}

/// A time from the files, or the word for its absence.
fn stated_or(seconds: Option<f64>, absent: &str) -> String {
    match seconds {
        Some(seconds) => format!("{seconds}s"),
        None => absent.into(),
    }
}

/// Prints the verdict with its totals or, for an incomplete run, with what stopped it.
fn write_verdict(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let (word, colour) = match report.verdict {
        Verdict::Passed => ("PASSED", AnsiColor::Green),
        Verdict::Failed => ("FAILED", AnsiColor::Red),
        Verdict::Inconclusive => ("INCONCLUSIVE", AnsiColor::Yellow),
    };
    let style = colour.on_default().bold();
    write!(out, "{style}{word}{style:#}: ")?;

    let Some(problem) = &report.problem else {
        return writeln!(out, "{}", summary(&report.rounds));
    };
    if report.verdict == Verdict::Failed {
        writeln!(out, "{}", summary(&report.rounds))?;
        writeln!(out, "The run is incomplete: {problem}")?;
    } else {
        writeln!(out, "{problem}")?;
    }
    write_aftermath(report, out)
}

/// The totals of all rounds, in one line.
fn summary(rounds: &[RoundReport]) -> String {
    let sent: u64 = rounds.iter().map(|round| round.requests.sent).sum();
    let failed: u64 = rounds.iter().map(|round| round.requests.failed).sum();
    let pods: Vec<_> = rounds.iter().flat_map(|round| &round.pods).collect();
    let killed = pods.iter().filter(|pod| pod.is_killed()).count();
    let rollouts = rounds.iter().filter(|round| had_rollout(round)).count();

    let totals = format!(
        "{failed} of {} failed, and {killed} of {} killed, in {}",
        count(sent, "request"),
        count(pods.len() as u64, "old pod"),
        count(rollouts as u64, "rollout"),
    );

    let containers = pods.iter().flat_map(|pod| &pod.containers);
    let aborted = containers.filter(|container| container.has_aborted_drain());
    match aborted.count() {
        0 => totals,
        drains => format!("{totals}; {} aborted", count(drains as u64, "drain")),
    }
}

/// Tells the user of an incomplete run what it did to the workload, and how it left it.
fn write_aftermath(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let restart = match report.restarted {
        Restart::NotMade => "Nothing was restarted.",
        Restart::Made => "The restart was made, and is not undone.",
        Restart::Unconfirmed => {
            "The restart was asked for; whether it reached the cluster is unknown."
        }
    };
    writeln!(out, "{restart}")?;

    let workload = &report.target.workload;
    match &report.state {
        Some(state) => writeln!(out, "{workload} is {state}."),
        // With no round, the run cannot have changed the state.
        None if report.rounds.is_empty() => Ok(()),
        None => writeln!(out, "The state of {workload} is unknown."),
    }
}
