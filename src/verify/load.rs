//! Sends steady load. Each request leaves on a new thread at a fixed time, so a slow reply never
//! delays the next request. A generator that waited would skip the very moments that matter.

use std::io;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::client::{Client, Connection};
use super::console::{self, TICK};
use super::fault::Fault;

/// Each request in flight takes a thread and an open file. Beyond this many, no more are sent.
const MAX_IN_FLIGHT: usize = 8192;

/// How many requests have ended, and how.
#[derive(Clone, Copy, Default, Serialize)]
pub(super) struct Counts {
    /// This includes the failed ones.
    pub(super) sent: u64,
    pub(super) failed: u64,
    /// The requests for which this machine had no thread, file or port.
    pub(super) not_sent: u64,
}

/// A request that failed. Times are seconds from the start of the load.
pub(super) struct Failure {
    pub(super) started: f64,
    pub(super) ended: f64,
    pub(super) connection: Connection,
    pub(super) fault: Fault,
}

/// How one request ended.
type Outcome = Result<(), Failure>;

/// The counts of all requests, and the details of the failed ones.
#[derive(Default)]
pub(super) struct Tally {
    pub(super) counts: Counts,
    pub(super) failures: Vec<Failure>,
}

impl Tally {
    fn add(&mut self, outcome: Outcome) {
        match outcome {
            Ok(()) => self.counts.sent += 1,
            Err(failure) if failure.fault == Fault::NotSent => self.counts.not_sent += 1,
            Err(failure) => {
                self.counts.sent += 1;
                self.counts.failed += 1;
                self.failures.push(failure);
            }
        }
    }
}

/// Load that is being sent in the background.
pub(super) struct Load {
    pub(super) started: Instant,
    tally: Tally,
    outcomes: Receiver<Outcome>,
    /// Nothing is ever sent through this. Dropping it stops the scheduler.
    stop: Option<Sender<()>>,
    is_finished: bool,
}

impl Load {
    /// Sends `rate` requests a second until stopped, and `limit` at most.
    pub(super) fn start(client: &Arc<Client>, rate: u32, limit: u64) -> io::Result<Self> {
        let started = Instant::now();
        let (outcome_sender, outcomes) = mpsc::channel();
        let (stop, stop_receiver) = mpsc::channel();

        let scheduler = Scheduler {
            client: Arc::clone(client),
            started,
            outcomes: outcome_sender,
            stop: stop_receiver,
        };
        thread::Builder::new().spawn(move || scheduler.run(rate, limit))?;

        Ok(Self {
            started,
            tally: Tally::default(),
            outcomes,
            stop: Some(stop),
            is_finished: false,
        })
    }

    /// Waits one tick, and returns the counts of all requests that have ended so far.
    pub(super) fn tick(&mut self) -> Counts {
        let deadline = Instant::now() + TICK;
        while !self.is_finished {
            match self.outcomes.recv_timeout(time_until(deadline)) {
                Ok(outcome) => self.tally.add(outcome),
                Err(RecvTimeoutError::Timeout) => break,
                // The scheduler and each request hold a sender, so all of them have ended.
                Err(RecvTimeoutError::Disconnected) => self.is_finished = true,
            }
        }

        // Callers pace their loops by this, so it takes a whole tick even when the load is over.
        thread::sleep(time_until(deadline));
        self.tally.counts
    }

    /// Whether the last request has ended.
    pub(super) fn is_finished(&self) -> bool {
        self.is_finished
    }

    /// Sends no more, and waits for the requests in flight unless the user interrupts. The failures
    /// come in the order in which their requests left.
    pub(super) fn finish(mut self) -> Tally {
        self.stop = None;
        while !self.is_finished && !console::is_interrupted() {
            self.tick();
        }

        let mut tally = self.tally;
        tally
            .failures
            .sort_by(|a, b| a.started.total_cmp(&b.started));
        tally
    }
}

/// Starts each request when it is due.
struct Scheduler {
    client: Arc<Client>,
    started: Instant,
    outcomes: Sender<Outcome>,
    stop: Receiver<()>,
}

impl Scheduler {
    /// Dispatches up to `limit` requests. It waits on the `stop` channel, so that a stop ends a
    /// wait at once.
    fn run(&self, rate: u32, limit: u64) {
        for number in 0..limit {
            let wait = time_until(self.started + due(number, rate));
            if self.stop.recv_timeout(wait) != Err(RecvTimeoutError::Timeout) {
                return;
            }
            self.dispatch(number);
        }
    }

    /// Sends one request on a new thread, or reports that it could not be sent.
    fn dispatch(&self, number: u64) {
        let load_started = self.started;
        let started = load_started.elapsed().as_secs_f64();
        let into_failure = move |fault| Failure {
            started,
            ended: load_started.elapsed().as_secs_f64(),
            connection: Connection::of_request(number),
            fault,
        };

        // Every request in flight holds the client, so its reference count stands for theirs.
        if Arc::strong_count(&self.client) < MAX_IN_FLIGHT {
            let client = Arc::clone(&self.client);
            let outcomes = self.outcomes.clone();
            let spawned = thread::Builder::new()
                .spawn(move || outcomes.send(client.send(number).map_err(into_failure)));
            if spawned.is_ok() {
                return;
            }
        }
        _ = self.outcomes.send(Err(into_failure(Fault::NotSent)));
    }
}

/// When request `number` leaves. It is counted from the start, so lateness does not add up.
pub(super) fn due(number: u64, rate: u32) -> Duration {
    Duration::from_secs(number) / rate
}

fn time_until(deadline: Instant) -> Duration {
    deadline.saturating_duration_since(Instant::now())
}
