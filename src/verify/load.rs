//! Steady load. Each request leaves on a thread of its own at a fixed time, so a slow reply never
//! delays the next request: a generator that waits would skip the very moments that matter.

use std::io;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::client::{Client, Fault};
use super::console::{self, TICK};

const MAX_IN_FLIGHT: usize = 8192;

#[derive(Clone, Copy, Default, Serialize)]
pub(super) struct Counts {
    pub(super) sent: u64,
    pub(super) failed: u64,
    pub(super) not_sent: u64,
}

pub(super) struct Failure {
    /// Seconds from the start of the load.
    pub(super) started: f64,
    pub(super) ended: f64,
    pub(super) fresh: bool,
    pub(super) fault: Fault,
}

#[derive(Default)]
pub(super) struct Tally {
    pub(super) counts: Counts,
    pub(super) failures: Vec<Failure>,
}

pub(super) struct Load {
    pub(super) started: Instant,
    tally: Tally,
    outcomes: Receiver<Option<Failure>>,
    /// Dropping this ends the schedule.
    stop: Option<Sender<()>>,
    finished: bool,
}

/// When request `number` leaves. It is counted from the start, so lateness does not add up.
pub(super) fn due(number: u64, rate: u32) -> Duration {
    Duration::from_secs(number) / rate
}

impl Load {
    /// Sends `rate` requests a second until stopped, and `limit` at most.
    pub(super) fn start(client: &Arc<Client>, rate: u32, limit: u64) -> io::Result<Self> {
        let (client, started) = (Arc::clone(client), Instant::now());
        let (report, outcomes) = mpsc::channel();
        let (stop, stopped) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            for number in 0..limit {
                let wait = due(number, rate).saturating_sub(started.elapsed());
                if stopped.recv_timeout(wait) != Err(RecvTimeoutError::Timeout) {
                    break;
                }
                dispatch(&client, number, started, &report);
            }
        })?;
        Ok(Self {
            started,
            tally: Tally::default(),
            outcomes,
            stop: Some(stop),
            finished: false,
        })
    }

    /// Waits one tick, and counts the requests that have ended.
    pub(super) fn tick(&mut self) -> Counts {
        let until = Instant::now() + TICK;
        while !self.finished {
            match self
                .outcomes
                .recv_timeout(until.saturating_duration_since(Instant::now()))
            {
                Ok(outcome) => self.tally.add(outcome),
                Err(RecvTimeoutError::Timeout) => break,
                Err(RecvTimeoutError::Disconnected) => self.finished = true,
            }
        }
        thread::sleep(until.saturating_duration_since(Instant::now()));
        self.tally.counts
    }

    /// Whether the last request has ended.
    pub(super) fn is_finished(&self) -> bool {
        self.finished
    }

    /// Sends no more, and waits for the requests in flight unless the user will not.
    pub(super) fn finish(mut self) -> Tally {
        self.stop = None;
        while !self.finished && console::interrupts() == 0 {
            self.tick();
        }
        self.tally
            .failures
            .sort_by(|a, b| a.started.total_cmp(&b.started));
        self.tally
    }
}

fn dispatch(client: &Arc<Client>, number: u64, origin: Instant, report: &Sender<Option<Failure>>) {
    let (started, fresh) = (origin.elapsed().as_secs_f64(), Client::is_fresh(number));
    let failure = move |fault| Failure {
        started,
        ended: origin.elapsed().as_secs_f64(),
        fresh,
        fault,
    };
    let (client, own_report) = (Arc::clone(client), report.clone());
    // Every request in flight holds the client.
    let spawned = Arc::strong_count(&client) <= MAX_IN_FLIGHT
        && thread::Builder::new()
            .spawn(move || own_report.send(client.send(number).err().map(failure)))
            .is_ok();
    if !spawned {
        _ = report.send(Some(failure(Fault::NotSent)));
    }
}

impl Tally {
    fn add(&mut self, outcome: Option<Failure>) {
        if outcome
            .as_ref()
            .is_some_and(|failure| failure.fault == Fault::NotSent)
        {
            self.counts.not_sent += 1;
        } else {
            self.counts.sent += 1;
            self.counts.failed += u64::from(outcome.is_some());
            self.failures.extend(outcome);
        }
    }
}
