//! The run itself: check, ask, then a baseline and a rollout for each round.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use humantime::format_duration;

use super::Args;
use super::client::Client;
use super::console::{self, Progress};
use super::kubectl::Kubectl;
use super::load::{Counts, Load, Tally};
use super::objects::Workload;
use super::pods::OldPod;
use super::problem::Problem;
use super::report::Target;
use super::watch::{Watch, list_pods};
use crate::source::printable;

const STATUS_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Evidence {
    pub(super) target: Target,
    pub(super) rounds: Vec<Round>,
    pub(super) problem: Option<Problem>,
    /// `None` if a restart was asked for and never confirmed.
    pub(super) restarted: Option<bool>,
    /// How the workload was left.
    pub(super) state: Option<String>,
    pub(super) blind_spots: BTreeMap<&'static str, Problem>,
}

#[derive(Default)]
pub(super) struct Round {
    pub(super) baseline: Counts,
    pub(super) load: Tally,
    pub(super) pods: Vec<OldPod>,
    pub(super) outages: Vec<Range<f64>>,
}

pub(super) fn gather(args: &Args) -> Evidence {
    let target = Target {
        workload: format!("{}/{}", args.kind(), args.name()),
        context: printable(&args.context),
        namespace: args.namespace().map(printable),
        rate: args.rate,
        request: None,
    };
    let mut evidence = Evidence {
        target,
        restarted: Some(false),
        ..Evidence::default()
    };
    let result = Client::new(args).and_then(|client| {
        evidence.target.request = Some(printable(&client.describe()));
        console::catch_interrupts()?;
        Session {
            args,
            kubectl: &Kubectl::new(args),
            client: Arc::new(client),
            evidence: &mut evidence,
        }
        .run()
    });
    evidence.problem = result.err();
    evidence
}

struct Session<'a> {
    args: &'a Args,
    kubectl: &'a Kubectl,
    client: Arc<Client>,
    evidence: &'a mut Evidence,
}

impl Session<'_> {
    fn run(&mut self) -> Result<(), Problem> {
        // Ctrl-C reaches kubectl too, and its failure is then no news.
        let blame_interrupt = |problem| console::check_interrupt().err().unwrap_or(problem);
        let workload = self.workload().map_err(blame_interrupt)?;
        self.evidence.target.namespace = Some(printable(&workload.metadata.namespace));
        let result = self
            .consent(&workload)
            .and_then(|()| self.rounds())
            .map_err(blame_interrupt);
        self.evidence.state = self.state().ok();
        result
    }

    fn workload(&self) -> Result<Workload, Problem> {
        self.kubectl.get(&[&self.args.resource()])
    }

    fn state(&self) -> Result<String, Problem> {
        let workload = self.workload()?;
        let pods = list_pods(self.kubectl, &workload).unwrap_or_default();
        let stopping = pods
            .iter()
            .filter(|pod| pod.metadata.deletion_timestamp.is_some())
            .count();
        let waits = pods
            .iter()
            .flat_map(|pod| pod.statuses())
            .filter_map(|status| status.state.waiting.as_ref());
        let mut parts = vec![workload.describe()];
        parts.extend((stopping > 0).then(|| format!("{stopping} still terminating")));
        parts.extend(
            waits
                .map(|wait| format!("a pod is in {}", wait.reason))
                .collect::<BTreeSet<_>>(),
        );
        Ok(parts.join("; "))
    }

    /// Shows what is about to happen, and asks.
    fn consent(&self, workload: &Workload) -> Result<(), Problem> {
        let (args, target) = (self.args, &self.evidence.target);
        check_at_rest(workload)?;
        let pods = list_pods(self.kubectl, workload)?
            .iter()
            .filter(|pod| pod.is_running())
            .count();
        if pods == 0 {
            return Err(Problem::NoPods);
        }
        if self.kubectl.forbids("patch", &args.resource())? {
            return Err(Problem::Forbidden(args.resource()));
        }
        let times = if args.rounds == 1 {
            "once".into()
        } else {
            format!("up to {} times", args.rounds)
        };
        let (baseline, timeout) = (
            format_duration(args.baseline),
            format_duration(args.timeout),
        );
        console::say(&format!(
            "This restarts a live workload {times}. If its shutdown is faulty, real requests will fail.\n\n  \
             workload   {}, pods: {pods}\n  \
             cluster    context {}, namespace {}\n  \
             load       {}, {} a second\n  \
             each round {baseline} of baseline, then a rollout of {timeout} at most\n",
            target.workload,
            target.context,
            target.namespace.as_deref().unwrap_or_default(),
            target.request.as_deref().unwrap_or_default(),
            args.rate,
        ));
        if args.yes { Ok(()) } else { console::confirm() }
    }

    /// Stops at the first failed round, since more would only drop more requests.
    fn rounds(&mut self) -> Result<(), Problem> {
        let mut progress = Progress::new();
        for number in 1..=self.args.rounds {
            let label = format!("round {number} of {}", self.args.rounds);
            let mut show = |phase: &str, Counts { sent, failed, .. }| {
                progress.show(
                    format!("{label}: {phase}"),
                    &format!("{sent} sent, {failed} failed"),
                );
            };
            let workload = self.workload()?;
            check_at_rest(&workload)?;
            let (mut watch, mut round) = (Watch::new(self.kubectl, &workload), Round::default());
            let result = self.round(&mut round, &mut watch, &mut show);
            round.pods = watch.pods.old.into_values().collect();
            round.pods.sort_by(|a, b| {
                a.deleted_at
                    .unwrap_or(f64::MAX)
                    .total_cmp(&b.deleted_at.unwrap_or(f64::MAX))
            });
            round.outages = watch.pods.outages;
            let has_failed = round.has_failed();
            if console::interrupts() == 0 {
                self.evidence.blind_spots.append(&mut watch.blind_spots);
            }
            self.evidence.rounds.push(round);
            if result.is_err() || has_failed {
                return result;
            }
        }
        Ok(())
    }

    fn round(
        &mut self,
        round: &mut Round,
        watch: &mut Watch,
        show: &mut Show,
    ) -> Result<(), Problem> {
        let args = self.args;
        let spent: u64 = self
            .evidence
            .rounds
            .iter()
            .map(|round| round.baseline.sent + round.load.counts.sent)
            .sum();
        let baseline = (args.baseline.as_secs_f64() * f64::from(args.rate)).ceil() as u64;
        let allowance = args.max_requests.saturating_sub(spent + baseline);
        if allowance == 0 {
            return Err(Problem::RequestLimit(args.max_requests));
        }
        self.baseline(baseline, round, watch, show)?;
        let mut load = Load::start(&self.client, args.rate, allowance)?;
        let result = self.roll(&mut load, watch, show);
        round.load = load.finish();
        result
            .and_then(|()| console::check_interrupt())
            .and_then(|()| check_all_sent(round.load.counts))
    }

    fn baseline(
        &self,
        requests: u64,
        round: &mut Round,
        watch: &mut Watch,
        show: &mut Show,
    ) -> Result<(), Problem> {
        let mut load = Load::start(&self.client, self.args.rate, requests)?;
        while !load.is_finished() || !(watch.is_live() || round.baseline.failed > 0) {
            watch.poll()?;
            round.baseline = load.tick();
            show("baseline", round.baseline);
            console::check_interrupt()?;
            if load.is_finished() && load.started.elapsed() > self.args.baseline + self.args.timeout
            {
                return Err(Problem::Kubectl {
                    verb: "get".into(),
                    message: "the watch on pods is silent".into(),
                });
            }
        }
        let Counts { sent, failed, .. } = round.baseline;
        match load.finish().failures.first() {
            Some(first) => Err(Problem::Baseline {
                failed,
                sent,
                reason: first.fault.to_string(),
            }),
            None => check_all_sent(round.baseline),
        }
    }

    fn roll(&mut self, load: &mut Load, watch: &mut Watch, show: &mut Show) -> Result<(), Problem> {
        let args = self.args;
        watch.mark_restart(load.started);
        if watch.pods.old.is_empty() {
            return Err(Problem::NoPods);
        }
        self.evidence.restarted = self.evidence.restarted.filter(|&earlier| earlier);
        self.kubectl.restart(&args.resource())?;
        self.evidence.restarted = Some(true);
        let (mut next_status, mut finished_at) = (Instant::now(), None::<Instant>);
        while finished_at.is_none_or(|time| time.elapsed() < args.settle) {
            let counts = load.tick();
            watch.poll()?;
            let (gone, old) = (watch.pods.gone(), watch.pods.old.len());
            show(&format!("{gone} of {old} old pods gone"), counts);
            console::check_interrupt()?;
            if load.is_finished() {
                return Err(Problem::RequestLimit(args.max_requests));
            }
            if finished_at.is_none() && Instant::now() >= next_status {
                // A failed look is tried again: the rollout goes on either way.
                if let Ok(workload) = self.workload() {
                    workload.check_can_roll()?;
                    finished_at = (gone == old && workload.is_settled()).then(Instant::now);
                }
                next_status = Instant::now() + STATUS_INTERVAL;
            }
            if finished_at.is_none() && load.started.elapsed() > args.timeout {
                return Err(Problem::Timeout(format_duration(args.timeout)));
            }
        }
        Ok(())
    }
}

/// Shows a phase and its request counts.
type Show<'a> = dyn FnMut(&str, Counts) + 'a;

impl Round {
    pub(super) fn has_failed(&self) -> bool {
        self.load.counts.failed > 0 || self.pods.iter().any(OldPod::is_killed)
    }
}

fn check_at_rest(workload: &Workload) -> Result<(), Problem> {
    workload.check_can_roll()?;
    if workload.is_settled() {
        Ok(())
    } else {
        Err(Problem::Unsettled)
    }
}

fn check_all_sent(counts: Counts) -> Result<(), Problem> {
    if counts.not_sent == 0 {
        Ok(())
    } else {
        Err(Problem::Overloaded(counts.not_sent))
    }
}
