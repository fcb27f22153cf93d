//! The report for a person: timelines, causes, the budget, and the verdict last.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::pods::{Drain, OldContainer, OldPod};
use super::report::{Burst, Cause, Comparison, Report, RoundReport, Verdict};
use crate::source::printable;

const PLAIN: Style = Style::new();
const BOLD: Style = Style::new().bold();
const BAD: Style = AnsiColor::Red.on_default();
/// With more pods than this, a timeline shows only what went wrong.
const MAX_PODS_IN_FULL: usize = 12;

/// A time, a style and a text.
type Entry = (f64, Style, String);

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    for (index, round) in report
        .rounds
        .iter()
        .enumerate()
        .filter(|(_, round)| !round.pods.is_empty())
    {
        timeline(index + 1, round, out)?;
    }
    let heading = if report.verdict == Verdict::Failed {
        "Likely cause"
    } else {
        "Warning"
    };
    for found in &report.causes {
        cause(heading, found, out)?;
    }
    if let (Some(lag), Some(delay)) = (report.routing_lag_seconds, report.suggested_prestop_seconds)
    {
        writeln!(
            out,
            "\nRouting lagged at least {lag:.1}s behind deletion. Suggested preStop delay: {delay}s."
        )?;
    }
    for comparison in &report.budget {
        budget(comparison, out)?;
    }
    for (index, note) in report.notes.iter().enumerate() {
        writeln!(
            out,
            "{}{BOLD}note{BOLD:#}: {note}",
            if index == 0 { "\n" } else { "" }
        )?;
    }
    if !report.rounds.is_empty() {
        writeln!(out)?;
    }
    verdict(report, out)
}

fn timeline(number: usize, round: &RoundReport, out: &mut dyn Write) -> io::Result<()> {
    let (sent, failed) = (count(round.requests.sent, "request"), round.requests.failed);
    writeln!(
        out,
        "\n{BOLD}Round {number}{BOLD:#}: {sent}, {failed} failed"
    )?;
    let mut entries: Vec<_> = round
        .pods
        .iter()
        .flat_map(pod_entries)
        .chain(round.failures.iter().map(burst))
        .collect();
    if round.pods.len() > MAX_PODS_IN_FULL {
        entries.retain(|(_, style, _)| *style == BAD);
        writeln!(
            out,
            "  Only faults are shown; --format json has all {} pods.",
            round.pods.len()
        )?;
    }
    entries.insert(0, (0.0, PLAIN, "restart requested".into()));
    entries.sort_by(|a, b| a.0.total_cmp(&b.0));
    entries
        .iter()
        .try_for_each(|(at, style, text)| writeln!(out, "{at:>8.1}s  {style}{text}{style:#}"))
}

fn burst(
    Burst {
        reason,
        from,
        to,
        fresh,
        kept_alive,
    }: &Burst,
) -> Entry {
    let span = if to - from >= 0.1 {
        format!(" over {:.1}s", to - from)
    } else {
        String::new()
    };
    let requests = count(fresh + kept_alive, "request");
    (
        *from,
        BAD,
        format!("{requests} failed{span}: {reason} ({fresh} fresh, {kept_alive} kept-alive)"),
    )
}

fn pod_entries(pod: &OldPod) -> Vec<Entry> {
    let mut events = vec![(pod.deleted_at, PLAIN, "deleted".to_owned())];
    for container in &pod.containers {
        let prefix = if pod.containers.len() > 1 {
            format!("{}: ", printable(&container.name))
        } else {
            String::new()
        };
        events.extend(
            container_events(pod, container)
                .map(|(at, style, text)| (at, style, format!("{prefix}{text}"))),
        );
    }
    let unseen = pod
        .containers
        .iter()
        .any(|container| container.exit_code.is_none());
    events.push((
        pod.gone_at,
        PLAIN,
        if unseen {
            "gone, exit code unknown"
        } else {
            "gone"
        }
        .into(),
    ));
    let name = printable(&pod.name);
    events
        .into_iter()
        .filter_map(|(at, style, text)| Some((at?, style, format!("{name}  {text}"))))
        .collect()
}

fn container_events(
    pod: &OldPod,
    container: &OldContainer,
) -> impl Iterator<Item = (Option<f64>, Style, String)> {
    let (code, age) = (
        container.exit_code.unwrap_or_default(),
        pod.age(container.exited_at).unwrap_or_default(),
    );
    let (exit_style, exit) = match container.drain {
        _ if container.is_killed() => (BAD, format!("killed (137) after {age:.0}s")),
        Some(Drain::Complete | Drain::Aborted) => (PLAIN, format!("exited {code} after {age:.0}s")),
        // A JVM exits with 143 whether it drained or not.
        _ => (
            PLAIN,
            format!("exited {code} after {age:.0}s; no log line proves a drain"),
        ),
    };
    let (end_style, end) = match container.drain {
        Some(Drain::Aborted) => (BAD, "drain aborted with requests still active"),
        _ => (PLAIN, "drain complete"),
    };
    [
        (container.hook_failed_at, BAD, "preStop hook failed".into()),
        (container.drain_started_at, PLAIN, "drain started".into()),
        (container.drain_ended_at, end_style, end.into()),
        (container.exited_at, exit_style, exit),
    ]
    .into_iter()
}

fn cause(heading: &str, cause: &Cause, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "\n{BOLD}{heading}: {}{BOLD:#}",
        cause.rule.unwrap_or("no rule covers it")
    )?;
    let lines = [
        ("seen", Some(cause.evidence.clone())),
        ("files", cause.finding.clone()),
        (
            "or",
            Some(cause.alternatives.join(", ")).filter(|rules| !rules.is_empty()),
        ),
        ("help", cause.help.clone()),
        (
            "more",
            cause.rule.map(|rule| format!("gracelint explain {rule}")),
        ),
    ];
    let mut present = lines
        .into_iter()
        .filter_map(|(label, text)| Some((label, text?)));
    present.try_for_each(|(label, text)| writeln!(out, "{label:>7}: {text}"))
}

fn budget(row: &Comparison, out: &mut dyn Write) -> io::Result<()> {
    let stated = |seconds: Option<f64>, absent: &str| {
        seconds.map_or(absent.into(), |seconds| format!("{seconds}s"))
    };
    let measured = |seconds: Option<f64>| {
        seconds.map_or("not seen".into(), |seconds| format!("{seconds:.1}s"))
    };
    writeln!(
        out,
        "\n{BOLD}Budget of container {}{BOLD:#}, from deletion, for the slowest pod",
        row.container
    )?;
    let (start, hook) = (
        measured(row.measured_drain_start_seconds),
        stated(row.prestop_seconds, "unknown"),
    );
    writeln!(out, "  drain start  {start:<9} files: preStop {hook}")?;
    let (exit, worst) = (
        measured(row.measured_exit_seconds),
        stated(row.worst_case_seconds, "unlimited"),
    );
    let (certain, drain) = (row.certain_seconds, row.drain_seconds);
    writeln!(
        out,
        "  exit         {exit:<9} files: certain {certain}s, with a full drain {drain}s, worst case {worst}"
    )
}

fn verdict(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let total = |of: fn(&RoundReport) -> u64| report.rounds.iter().map(of).sum::<u64>();
    let summary = format!(
        "{} of {} failed, and {} of {} killed, in {}",
        total(|round| round.requests.failed),
        count(total(|round| round.requests.sent), "request"),
        total(|round| round.pods.iter().filter(|pod| pod.is_killed()).count() as u64),
        count(total(|round| round.pods.len() as u64), "old pod"),
        count(total(|round| u64::from(!round.pods.is_empty())), "rollout"),
    );
    let (word, colour, headline) = match report.verdict {
        Verdict::Passed => ("PASSED", AnsiColor::Green, &summary),
        Verdict::Failed => ("FAILED", AnsiColor::Red, &summary),
        Verdict::Inconclusive => (
            "INCONCLUSIVE",
            AnsiColor::Yellow,
            report.problem.as_ref().unwrap_or(&summary),
        ),
    };
    let style = colour.on_default().bold();
    writeln!(out, "{style}{word}{style:#}: {headline}")?;
    let Some(problem) = &report.problem else {
        return Ok(());
    };
    if report.verdict == Verdict::Failed {
        writeln!(out, "The run is incomplete: {problem}")?;
    }
    let workload = &report.target.workload;
    match report.restarted {
        Some(false) => writeln!(out, "Nothing was restarted."),
        Some(true) => writeln!(out, "The restart was made, and is not undone."),
        None => writeln!(
            out,
            "The restart was asked for; whether it reached the cluster is unknown."
        ),
    }?;
    match &report.state {
        Some(state) => writeln!(out, "{workload} is {state}."),
        None if report.rounds.is_empty() => Ok(()),
        None => writeln!(out, "The state of {workload} is unknown."),
    }
}

fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
