//! Deals with the person at the terminal: progress and the question on stderr, and Ctrl-C.

use std::io::{self, IsTerminal, Write};
use std::thread;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::problem::Problem;
use crate::workspace::interrupt;

/// How often a wait looks for news and for Ctrl-C.
pub(super) const TICK: Duration = Duration::from_millis(50);
/// How often progress is repeated when stderr is a log and no terminal.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

/// Turns Ctrl-C and SIGTERM into a count, so that the run unwinds and stops its children.
pub(super) fn catch_interrupts() -> io::Result<()> {
    interrupt::defer()
}

/// How many interrupts have arrived. The first ends the run, and a later one can end the clean-up.
pub(super) fn interrupt_count() -> usize {
    interrupt::count()
}

pub(super) fn is_interrupted() -> bool {
    interrupt_count() > 0
}

/// Fails once an interrupt has arrived.
pub(super) fn check_interrupt() -> Result<(), Problem> {
    if is_interrupted() {
        return Err(Problem::Interrupted);
    }
    Ok(())
}

/// Writes a line to stderr. Unlike `eprintln!`, it does not panic if stderr is closed.
pub(super) fn say(text: &str) {
    _ = writeln!(io::stderr(), "{text}");
}

/// Asks whether to restart the workload, and fails unless the answer is yes.
pub(super) fn confirm_restart() -> Result<(), Problem> {
    if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
        return Err(Problem::NoTerminal);
    }
    _ = write!(io::stderr(), "Restart it? [y/N] ");

    // A read cannot be interrupted, so it waits on another thread.
    let reader = thread::Builder::new().spawn(|| io::stdin().lines().next())?;
    while !reader.is_finished() {
        if is_interrupted() {
            // The cursor is still on the line of the question.
            say("");
            return Err(Problem::Interrupted);
        }
        thread::sleep(TICK);
    }

    match reader.join() {
        Ok(Some(Ok(answer))) if is_yes(&answer) => Ok(()),
        _ => Err(Problem::Declined),
    }
}

fn is_yes(answer: &str) -> bool {
    matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}

/// Shows how far the run is. A terminal gets one live line. A log gets a new line when the phase
/// changes, and every few seconds.
pub(super) struct Progress {
    spinner: ProgressBar,
    logged_phase: String,
    logged_at: Instant,
}

impl Progress {
    pub(super) fn new() -> Self {
        let spinner = ProgressBar::new_spinner();
        if let Ok(style) = ProgressStyle::with_template("{spinner} {wide_msg}") {
            spinner.set_style(style);
        }

        Self {
            spinner,
            logged_phase: String::new(),
            logged_at: Instant::now(),
        }
    }

    /// Shows the phase, and a detail that may change too often for a log.
    pub(super) fn show(&mut self, phase: String, detail: &str) {
        let line = format!("{phase}; {detail}");

        // indicatif hides the spinner when stderr is no terminal.
        if !self.spinner.is_hidden() {
            self.spinner.set_message(line);
            self.spinner.tick();
            return;
        }

        if phase != self.logged_phase || self.logged_at.elapsed() >= LOG_INTERVAL {
            say(&line);
            self.logged_phase = phase;
            self.logged_at = Instant::now();
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.spinner.finish_and_clear();
    }
}
