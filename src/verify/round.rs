//! Runs one round: a baseline of load, then a restart under load until the rollout has settled.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::args::Args;
use super::client::Client;
use super::cluster::Cluster;
use super::console::{self, Progress};
use super::evidence::{Evidence, Restart, Round};
use super::load::{Counts, Load};
use super::old_pod::OldPod;
use super::problem::Problem;
use super::watch::Watch;

/// How often the workload's status is fetched during a rollout. Each time costs a kubectl process.
const STATUS_INTERVAL: Duration = Duration::from_secs(2);

/// What one round works with.
pub(super) struct RoundRunner<'a> {
    /// The round's number, counted from 1.
    pub(super) number: u32,
    pub(super) args: &'a Args,
    pub(super) cluster: &'a Cluster,
    pub(super) client: &'a Arc<Client>,
    pub(super) watch: Watch<'a>,
    pub(super) progress: &'a mut Progress,
    /// The evidence of the earlier rounds, to which this one is added.
    pub(super) evidence: &'a mut Evidence,
}

impl RoundRunner<'_> {
    /// Runs the round and adds it to the evidence, even if it ends early.
    pub(super) fn run(mut self) -> Result<(), Problem> {
        let mut round = Round::default();
        let result = self.send_load(&mut round);
        // More may have been seen while the last requests were ending.
        self.watch.record_sightings();

        round.pods = self.watch.pods.old.into_values().collect();
        round
            .pods
            .sort_by(|a, b| deletion_order(a).total_cmp(&deletion_order(b)));
        round.outages = self.watch.pods.outages;
        self.evidence.rounds.push(round);

        // Ctrl-C reaches the kubectl processes too, and their failure is then no news.
        if !console::is_interrupted() {
            self.evidence
                .blind_spots
                .append(&mut self.watch.blind_spots);
        }
        result
    }

    /// Sends the baseline and then the load of the rollout, and counts both in `round`.
    fn send_load(&mut self, round: &mut Round) -> Result<(), Problem> {
        let args = self.args;
        let baseline_requests = (args.baseline.as_secs_f64() * f64::from(args.rate)).ceil() as u64;
        let already_sent: u64 = self.evidence.rounds.iter().map(Round::requests_sent).sum();
        let left_for_rollout = args
            .max_requests
            .saturating_sub(already_sent + baseline_requests);
        if left_for_rollout == 0 {
            return Err(Problem::RequestLimit(args.max_requests));
        }

        self.send_baseline(baseline_requests, &mut round.baseline)?;

        let mut load = Load::start(self.client, args.rate, left_for_rollout)?;
        let result = self.roll_out(&mut load);
        // The requests count even if the rollout ended early.
        round.load = load.finish();
        result?;

        console::check_interrupt()?;
        check_all_sent(round.load.counts)
    }

    /// Sends load to the untouched workload while the watch starts. Fails if any request does,
    /// since a later failure could then not be put down to the restart.
    fn send_baseline(&mut self, requests: u64, counts: &mut Counts) -> Result<(), Problem> {
        let mut load = Load::start(self.client, self.args.rate, requests)?;
        loop {
            self.watch.poll()?;
            *counts = load.tick();
            self.show_progress("baseline", *counts);
            console::check_interrupt()?;

            if !load.is_finished() {
                continue;
            }
            // The restart must wait until the watch would see it. After a failure there will be
            // none.
            if counts.failed > 0 || self.watch.is_live() {
                break;
            }
            if load.started.elapsed() > self.args.baseline + self.args.timeout {
                return Err(Problem::Kubectl {
                    verb: "get".into(),
                    message: "the watch on pods is silent".into(),
                });
            }
        }

        if let Some(first) = load.finish().failures.first() {
            return Err(Problem::Baseline {
                failed: counts.failed,
                sent: counts.sent,
                reason: first.fault.to_string(),
            });
        }
        check_all_sent(*counts)
    }

    /// Restarts the workload, and observes it until `--settle` after the end of the rollout.
    fn roll_out(&mut self, load: &mut Load) -> Result<(), Problem> {
        self.watch.mark_restart(load.started);
        if self.watch.pods.old.is_empty() {
            return Err(Problem::NoPods);
        }

        self.restart()?;
        self.wait_for_rollout(load)?;

        let finished_at = Instant::now();
        while finished_at.elapsed() < self.args.settle {
            self.observe(load)?;
        }
        Ok(())
    }

    /// Asks the cluster for the restart, and notes in the evidence whether it is known to be made.
    fn restart(&mut self) -> Result<(), Problem> {
        // If kubectl fails or is interrupted, its request may still have reached the cluster. A
        // restart that an earlier round has made stays known, whatever becomes of this one.
        if self.evidence.restart == Restart::NotMade {
            self.evidence.restart = Restart::Unconfirmed;
        }
        self.cluster.restart()?;
        self.evidence.restart = Restart::Made;
        Ok(())
    }

    /// Observes the rollout until it has finished. Fails if that takes longer than `--timeout`.
    fn wait_for_rollout(&mut self, load: &mut Load) -> Result<(), Problem> {
        let mut next_status = Instant::now();
        loop {
            self.observe(load)?;

            if Instant::now() >= next_status {
                if self.is_rollout_finished()? {
                    return Ok(());
                }
                next_status = Instant::now() + STATUS_INTERVAL;
            }
            if load.started.elapsed() > self.args.timeout {
                return Err(Problem::Timeout(humantime::format_duration(
                    self.args.timeout,
                )));
            }
        }
    }

    /// Whether the old pods are gone and the new ones are available. Fails if they never will be.
    fn is_rollout_finished(&self) -> Result<bool, Problem> {
        // The rollout goes on whether or not kubectl answers, so a failed look is tried again.
        let Ok(workload) = self.cluster.workload() else {
            return Ok(false);
        };
        workload.check_can_roll()?;

        let pods = &self.watch.pods;
        Ok(pods.gone_count() == pods.old.len() && workload.is_settled())
    }

    /// Takes in one tick of requests and of news from the cluster.
    fn observe(&mut self, load: &mut Load) -> Result<(), Problem> {
        let counts = load.tick();
        self.watch.poll()?;

        let pods = &self.watch.pods;
        let phase = format!("{} of {} old pods gone", pods.gone_count(), pods.old.len());
        self.show_progress(&phase, counts);

        console::check_interrupt()?;
        // The load of a rollout ends by itself only when it has used up `--max-requests`.
        if load.is_finished() {
            return Err(Problem::RequestLimit(self.args.max_requests));
        }
        Ok(())
    }

    fn show_progress(&mut self, phase: &str, counts: Counts) {
        self.progress.show(
            format!("round {} of {}: {phase}", self.number, self.args.rounds),
            &format!("{} sent, {} failed", counts.sent, counts.failed),
        );
    }
}

/// The key that sorts pods by their deletion, with those that were never deleted last.
fn deletion_order(pod: &OldPod) -> f64 {
    pod.deleted_at.unwrap_or(f64::MAX)
}

/// Fails if this machine skipped requests, since a fault could hide in the gap.
fn check_all_sent(counts: Counts) -> Result<(), Problem> {
    if counts.not_sent > 0 {
        return Err(Problem::Overloaded(counts.not_sent));
    }
    Ok(())
}
