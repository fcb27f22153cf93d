//! Prints one round as a timeline of what its pods did and when requests failed.

use std::io::{self, Write};

use anstyle::Style;

use super::words::{BOLD, RED, count};
use crate::source::printable;
use crate::verify::old_pod::{Drain, OldContainer, OldPod};
use crate::verify::report::{Burst, RoundReport};

/// With more pods than this, a timeline shows only what went wrong.
const MAX_PODS_IN_FULL: usize = 12;
/// Times are printed in tenths of a second, so a shorter burst is shown without its length.
const MIN_SHOWN_SECONDS: f64 = 0.1;

/// One line of a timeline.
struct Entry {
    /// Seconds from the restart.
    time: f64,
    text: String,
    is_fault: bool,
}

impl Entry {
    fn normal(time: f64, text: impl Into<String>) -> Self {
        Self {
            time,
            text: text.into(),
            is_fault: false,
        }
    }

    fn fault(time: f64, text: impl Into<String>) -> Self {
        Self {
            is_fault: true,
            ..Self::normal(time, text)
        }
    }
}

/// Prints the heading and the timeline of the round with this number.
pub(super) fn write(number: usize, round: &RoundReport, out: &mut dyn Write) -> io::Result<()> {
    let sent = count(round.requests.sent, "request");
    let failed = round.requests.failed;
    writeln!(
        out,
        "\n{BOLD}Round {number}{BOLD:#}: {sent}, {failed} failed"
    )?;

    let mut entries: Vec<Entry> = round.pods.iter().flat_map(pod_entries).collect();
    entries.extend(round.failures.iter().map(burst_entry));

    let pod_count = round.pods.len();
    if pod_count > MAX_PODS_IN_FULL {
        entries.retain(|entry| entry.is_fault);
        writeln!(
            out,
            "  Only faults are shown; --format json has all {pod_count} pods."
        )?;
    }

    // The sort is stable, so the restart stays ahead of anything else at time zero.
    entries.insert(0, Entry::normal(0.0, "restart requested"));
    entries.sort_by(|a, b| a.time.total_cmp(&b.time));

    for entry in entries {
        let style = if entry.is_fault { RED } else { Style::new() };
        writeln!(out, "{:>8.1}s  {style}{}{style:#}", entry.time, entry.text)?;
    }
    Ok(())
}

/// The line for a burst of failed requests, at the time of its first one.
fn burst_entry(burst: &Burst) -> Entry {
    let requests = count(burst.fresh + burst.kept_alive, "request");
    let seconds = burst.to - burst.from;
    let length = if seconds >= MIN_SHOWN_SECONDS {
        format!(" over {seconds:.1}s")
    } else {
        String::new()
    };

    let text = format!(
        "{requests} failed{length}: {} ({} fresh, {} kept-alive)",
        burst.reason, burst.fresh, burst.kept_alive
    );
    Entry::fault(burst.from, text)
}

/// All that was seen of a pod and its containers, with the pod's name on each line.
fn pod_entries(pod: &OldPod) -> Vec<Entry> {
    let mut entries = Vec::new();
    if let Some(time) = pod.deleted_at {
        entries.push(Entry::normal(time, "deleted"));
    }

    for container in &pod.containers {
        for mut entry in container_entries(pod, container) {
            if pod.containers.len() > 1 {
                entry.text = format!("{}: {}", printable(&container.name), entry.text);
            }
            entries.push(entry);
        }
    }

    if let Some(time) = pod.gone_at {
        let text = if pod.has_unseen_exit() {
            "gone, exit code unknown"
        } else {
            "gone"
        };
        entries.push(Entry::normal(time, text));
    }

    let name = printable(&pod.name);
    for entry in &mut entries {
        entry.text = format!("{name}  {}", entry.text);
    }
    entries
}

/// The lines for what was seen of a container's hook, its drain and its exit.
fn container_entries(pod: &OldPod, container: &OldContainer) -> Vec<Entry> {
    let mut entries = Vec::new();
    if let Some(time) = container.hook_failed_at {
        entries.push(Entry::fault(time, "preStop hook failed"));
    }
    if let Some(time) = container.drain_started_at {
        entries.push(Entry::normal(time, "drain started"));
    }
    if let Some(time) = container.drain_ended_at {
        entries.push(match container.drain {
            Some(Drain::Aborted) => Entry::fault(time, "drain aborted with requests still active"),
            _ => Entry::normal(time, "drain complete"),
        });
    }
    entries.extend(exit_entry(pod, container));
    entries
}

/// The line for a container's exit, if that was seen. Only a kill counts as a fault.
fn exit_entry(pod: &OldPod, container: &OldContainer) -> Option<Entry> {
    let time = container.exited_at?;
    let code = container.exit_code?;
    let seconds = pod.since_deletion(Some(time)).unwrap_or_default();
    if container.is_killed() {
        return Some(Entry::fault(
            time,
            format!("killed ({code}) after {seconds:.0}s"),
        ));
    }

    let doubt = match container.drain {
        Some(Drain::Complete | Drain::Aborted) => "",
        // A JVM exits with 143 whether it drained or not.
        Some(Drain::Started) | None => "; no log line proves a drain",
    };
    Some(Entry::normal(
        time,
        format!("exited {code} after {seconds:.0}s{doubt}"),
    ))
}
