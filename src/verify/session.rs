//! The course of a run: check the workload, ask the user, run the rounds, and look at what is left.

use std::collections::BTreeSet;
use std::sync::Arc;

use humantime::format_duration;

use super::args::Args;
use super::client::Client;
use super::cluster::Cluster;
use super::console::{self, Progress};
use super::evidence::{Evidence, Round, Target};
use super::pod::Pod;
use super::problem::Problem;
use super::round::RoundRunner;
use super::watch::Watch;
use super::workload::Workload;
use crate::source::printable;

/// Carries out the run. A problem that ends it early becomes part of the evidence.
pub(super) fn gather(args: &Args) -> Evidence {
    let mut evidence = Evidence {
        target: Target {
            workload: format!("{}/{}", args.kind(), args.name()),
            context: printable(&args.context),
            namespace: args.namespace().map(printable),
            request: None,
            rate: args.rate,
        },
        ..Evidence::default()
    };

    evidence.problem = run(args, &mut evidence).err();
    evidence
}

/// Does the steps of the run, and adds to `evidence` as it goes, so that an early end loses
/// nothing.
fn run(args: &Args, evidence: &mut Evidence) -> Result<(), Problem> {
    let client = Client::new(args)?;
    evidence.target.request = Some(printable(&client.describe()));
    console::catch_interrupts()?;

    let cluster = Cluster::new(args);
    let workload = cluster.workload().map_err(prefer_interrupt)?;
    evidence.target.namespace = Some(printable(&workload.metadata.namespace));

    let result = get_consent(args, &cluster, &workload, &evidence.target)
        .and_then(|()| run_rounds(args, &cluster, &Arc::new(client), evidence))
        .map_err(prefer_interrupt);

    // However the rounds ended, the user needs to know how the workload was left.
    evidence.state = describe_state(&cluster).ok();
    result
}

/// Replaces a problem with the interrupt, if there was one. Ctrl-C reaches kubectl too and makes it
/// fail, and that failure would mislead the user.
fn prefer_interrupt(problem: Problem) -> Problem {
    if console::is_interrupted() {
        Problem::Interrupted
    } else {
        problem
    }
}

/// Checks that the workload can be restarted, shows the plan, and asks unless `--yes` was given.
fn get_consent(
    args: &Args,
    cluster: &Cluster,
    workload: &Workload,
    target: &Target,
) -> Result<(), Problem> {
    workload.check_at_rest()?;
    let pods = cluster.pods(workload)?;
    let running_pods = pods.iter().filter(|pod| pod.is_running()).count();
    if running_pods == 0 {
        return Err(Problem::NoPods);
    }
    cluster.check_may_restart()?;

    console::say(&describe_plan(args, target, running_pods));
    if args.yes {
        return Ok(());
    }
    console::confirm_restart()
}

fn describe_plan(args: &Args, target: &Target, running_pods: usize) -> String {
    let times = match args.rounds {
        1 => "once".to_owned(),
        rounds => format!("up to {rounds} times"),
    };

    format!(
        "This restarts a live workload {times}. \
         If its shutdown is faulty, real requests will fail.\n\n  \
         workload   {workload}, pods: {running_pods}\n  \
         cluster    context {context}, namespace {namespace}\n  \
         load       {request}, {rate} a second\n  \
         each round {baseline} of baseline, then a rollout of {timeout} at most\n",
        workload = target.workload,
        context = target.context,
        namespace = target.namespace.as_deref().unwrap_or_default(),
        request = target.request.as_deref().unwrap_or_default(),
        rate = args.rate,
        baseline = format_duration(args.baseline),
        timeout = format_duration(args.timeout),
    )
}

/// Runs the rounds that `--rounds` asks for, up to the first that fails.
fn run_rounds(
    args: &Args,
    cluster: &Cluster,
    client: &Arc<Client>,
    evidence: &mut Evidence,
) -> Result<(), Problem> {
    let mut progress = Progress::new();
    for number in 1..=args.rounds {
        // The workload may have changed during the question, or during the last round.
        let workload = cluster.workload()?;
        workload.check_at_rest()?;

        let runner = RoundRunner {
            number,
            args,
            cluster,
            client,
            watch: Watch::new(cluster, &workload),
            progress: &mut progress,
            evidence,
        };
        runner.run()?;

        // After a failure, more rounds would only drop more requests.
        if evidence.rounds.last().is_some_and(Round::has_failed) {
            break;
        }
    }
    Ok(())
}

/// The present state of the workload, with the pods that are still stopping or cannot start.
fn describe_state(cluster: &Cluster) -> Result<String, Problem> {
    let workload = cluster.workload()?;
    let pods = cluster.pods(&workload).unwrap_or_default();
    let mut parts = vec![workload.describe()];

    let terminating = pods.iter().filter(|pod| pod.is_deleted()).count();
    if terminating > 0 {
        parts.push(format!("{terminating} still terminating"));
    }

    let waiting_reasons: BTreeSet<&str> = pods
        .iter()
        .flat_map(Pod::statuses)
        .filter_map(|status| status.state.waiting.as_ref())
        .map(|waiting| waiting.reason.as_str())
        .collect();
    for reason in waiting_reasons {
        parts.push(format!("a pod is in {reason}"));
    }
    Ok(parts.join("; "))
}
