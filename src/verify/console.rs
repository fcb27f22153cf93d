//! The person at the terminal: progress and the question on stderr, and Ctrl-C.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;

use super::problem::Problem;

/// How often a wait looks for news and for Ctrl-C.
pub(super) const TICK: Duration = Duration::from_millis(50);
const LOG_INTERVAL: Duration = Duration::from_secs(10);

static INTERRUPTS: AtomicUsize = AtomicUsize::new(0);

/// Turns Ctrl-C and SIGTERM into a count, so that the run unwinds and stops its children.
pub(super) fn catch_interrupts() -> io::Result<()> {
    ctrlc::set_handler(|| _ = INTERRUPTS.fetch_add(1, Ordering::Relaxed)).map_err(io::Error::other)
}

pub(super) fn interrupts() -> usize {
    INTERRUPTS.load(Ordering::Relaxed)
}

pub(super) fn check_interrupt() -> Result<(), Problem> {
    if interrupts() == 0 {
        Ok(())
    } else {
        Err(Problem::Interrupted)
    }
}

pub(super) fn say(text: &str) {
    _ = writeln!(io::stderr(), "{text}");
}

pub(super) fn confirm() -> Result<(), Problem> {
    if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
        return Err(Problem::NoTerminal);
    }
    _ = write!(io::stderr(), "Restart it? [y/N] ");
    // A read cannot be interrupted, so it waits on a thread of its own.
    let reader = thread::Builder::new().spawn(|| io::stdin().lines().next())?;
    while !reader.is_finished() {
        check_interrupt().inspect_err(|_| say(""))?;
        thread::sleep(TICK);
    }
    match reader.join() {
        Ok(Some(Ok(answer))) if matches!(answer.trim().to_lowercase().as_str(), "y" | "yes") => {
            Ok(())
        }
        _ => Err(Problem::Declined),
    }
}

/// One live line on a terminal. In a log, a line when the phase changes and every few seconds.
pub(super) struct Progress {
    bar: ProgressBar,
    logged: (String, Instant),
}

impl Progress {
    pub(super) fn new() -> Self {
        let style = indicatif::ProgressStyle::with_template("{spinner} {wide_msg}");
        let bar = style
            .into_iter()
            .fold(ProgressBar::new_spinner(), ProgressBar::with_style);
        Self {
            bar,
            logged: (String::new(), Instant::now()),
        }
    }

    pub(super) fn show(&mut self, phase: String, detail: &str) {
        let line = format!("{phase}; {detail}");
        if !self.bar.is_hidden() {
            self.bar.set_message(line);
            self.bar.tick();
        } else if phase != self.logged.0 || self.logged.1.elapsed() >= LOG_INTERVAL {
            say(&line);
            self.logged = (phase, Instant::now());
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
