//! The lifecycle phases in which the web server, message listeners and task pools stop.
//!
//! Phases run one after another, and each may take the whole phase timeout. The members of one
//! phase stop together and share that timeout, so one step stands for all of them.

use super::drain::Drain;
use crate::runtime::jvm::code::Mark;
use crate::runtime::jvm::spring::boot::Boot;
use crate::runtime::{Evidence, Step, Tier};
use crate::source::{Fact, Label, Span};

/// A kind of message listener, which finishes the message in hand when it stops.
struct Listeners {
    name: &'static str,
    annotation: Mark,
    starters: &'static [&'static str],
    /// The most seconds that they wait, however long the phase may take.
    longest_wait: f64,
}

const JMS: Listeners = Listeners {
    name: "JMS listeners",
    annotation: Mark::JmsListener,
    starters: &[
        "spring-boot-starter-activemq",
        "spring-boot-starter-artemis",
        "spring-jms",
        "spring-boot-starter-jms",
    ],
    longest_wait: f64::INFINITY,
};

const RABBIT: Listeners = Listeners {
    name: "Rabbit listeners",
    annotation: Mark::RabbitListener,
    starters: &[
        "spring-boot-starter-amqp",
        "spring-boot-starter-rabbitmq",
        "spring-rabbit",
    ],
    // The listener container has a shutdown timeout of its own.
    longest_wait: 5.0,
};

const KAFKA: Listeners = Listeners {
    name: "Kafka listeners",
    annotation: Mark::KafkaListener,
    starters: &["spring-kafka", "spring-boot-starter-kafka"],
    longest_wait: f64::INFINITY,
};

/// Returns a step for each phase that may take time, in their order. `pool_work` is where the
/// code gives work to a task pool that waits for it in a phase.
pub(super) fn steps(
    boot: &Boot,
    timeout: &Fact<f64>,
    drain: &Drain,
    pool_work: Option<Span>,
) -> Vec<Step> {
    let evidence = boot.evidence;
    let web = web_server_step(drain);
    let jms = JMS.step(evidence, timeout);
    let rabbit = RABBIT.step(evidence, timeout);
    let kafka = KAFKA.step(evidence, timeout);
    let pools = pool_work.map(|at| busy_step("running tasks", at, timeout.clone()));

    // Each item is one phase, and `or` picks the longest of its members that the app has. Boot 3
    // moved the web server to a later phase than the listeners, and 3.4 moved the pools behind it.
    let phases = if boot.release.is_before(&[3]) {
        vec![web.or(jms).or(rabbit), kafka]
    } else if boot.release.is_before(&[3, 4]) {
        vec![jms.or(pools).or(rabbit), kafka, web]
    } else {
        vec![jms.or(rabbit), kafka, web, pools]
    };

    let mut steps: Vec<Step> = phases.into_iter().flatten().collect();
    steps.extend(stuck_jms_step(boot));
    steps
}

impl Listeners {
    /// Finds where the app has such listeners. Without its source, a starter has to do.
    fn find(&self, evidence: &Evidence) -> Option<Span> {
        if evidence.code.is_empty() {
            return Some(evidence.classpath.find(self.starters)?.at);
        }
        evidence.code.first_use(self.annotation)
    }

    fn step(&self, evidence: &Evidence, timeout: &Fact<f64>) -> Option<Step> {
        let at = self.find(evidence)?;
        let seconds = timeout
            .clone()
            .map(|seconds| seconds.min(self.longest_wait));
        Some(busy_step(self.name, at, seconds))
    }
}

/// Makes a step that takes its time only if the work at `at` is stuck.
fn busy_step(name: &'static str, at: Span, seconds: Fact<f64>) -> Step {
    Step {
        because: vec![Label::new(at, name)],
        ..Step::new(name, Tier::WorstCase, seconds)
    }
}

/// Returns the step in which the web server drains, if it does or may.
fn web_server_step(drain: &Drain) -> Option<Step> {
    // Either there is no server, or the app drains it by hand in a close listener.
    if !drain.is_in_phase {
        return None;
    }
    if let Fact::Unknown { why, at } = &drain.graceful {
        let seconds = Fact::unknown(why.clone(), *at);
        return Some(Step::new("web drain", Tier::Drain, seconds));
    }
    if !drain.is_on() {
        return None;
    }

    // Where both are defaults, both point at the Boot version, which needs only one label.
    let mut because = drain.graceful.labels("the server drains");
    because.retain(|label| Some(label.span) != drain.timeout.span());

    Some(Step {
        because,
        is_by_default: drain.graceful.is_default(),
        ..Step::new("phase timeout", Tier::Drain, drain.timeout.clone())
    })
}

/// Returns the wait for a JMS listener that outlasts its phase. Its container interrupts it when
/// that is destroyed, and then waits for it without a limit.
fn stuck_jms_step(boot: &Boot) -> Option<Step> {
    let at = JMS.find(boot.evidence)?;
    let no_limit = boot.release.default_of(f64::INFINITY);

    Some(Step {
        because: vec![Label::new(at, JMS.name)],
        ..Step::new("stuck JMS listeners", Tier::WorstCase, no_limit)
    })
}
