//! What well-known libraries wait for while their beans are destroyed.

use super::effects::Effects;
use crate::build::Classpath;
use crate::runtime::jvm::code::{Code, Mark};
use crate::runtime::jvm::config::Config;
use crate::runtime::jvm::spring::boot::Boot;
use crate::runtime::jvm::spring::keys;
use crate::runtime::{Remedy, SettingFault, SettingFaultKind, Step, Tier};
use crate::source::{Fact, Label};

/// The seconds that each RocketMQ listener waits for the message in hand.
const ROCKETMQ_WAIT: f64 = 1.0;
/// The seconds that Spring Kafka gives its streams to close.
const KAFKA_STREAMS_WAIT: f64 = 10.0;
/// The seconds that XXL-JOB, from 3.3.2, gives running jobs before it interrupts them.
const XXL_JOB_WAIT: f64 = 5.0;

/// Returns the waits of the libraries that the app uses.
pub(super) fn of_libraries(boot: &Boot) -> Effects {
    let classpath = &boot.evidence.classpath;
    let mut effects = Effects::default();

    effects.steps.extend(rocketmq(boot.evidence.code));
    effects.steps.extend(kafka_streams(classpath));
    effects.steps.extend(xxl_job(classpath));
    effects.steps.extend(quartz(&boot.config));
    effects.faults.extend(needless_grace_destroy(&boot.config));
    effects
}

/// Returns the wait for RocketMQ's listeners, which stop one after another.
fn rocketmq(code: &Code) -> Option<Step> {
    let at = code.first_use(Mark::RocketMqListener)?;
    let listeners = code.use_count(Mark::RocketMqListener) as f64;

    let seconds = Fact::default_of(listeners * ROCKETMQ_WAIT, "RocketMQ", Some(at));
    Some(Step::new("RocketMQ listeners", Tier::WorstCase, seconds))
}

fn kafka_streams(classpath: &Classpath) -> Option<Step> {
    let library = classpath.find(&["kafka-streams"])?;
    let seconds = Fact::default_of(KAFKA_STREAMS_WAIT, "Spring Kafka", Some(library.at));
    Some(Step::new("Kafka Streams", Tier::WorstCase, seconds))
}

/// Returns XXL-JOB's waits. It waits without a limit for a job that ignores the interrupt.
fn xxl_job(classpath: &Classpath) -> Vec<Step> {
    let Some(library) = classpath.find(&["xxl-job-core"]) else {
        return Vec::new();
    };

    let no_limit = Fact::default_of(f64::INFINITY, "XXL-JOB", Some(library.at));
    let mut steps = vec![Step::new("running XXL jobs", Tier::WorstCase, no_limit)];

    let version = classpath.version_of(library, "xxl-job");
    if version.is_some_and(|version| version.at_least(&[3, 3, 2])) {
        let seconds = Fact::default_of(XXL_JOB_WAIT, "XXL-JOB", Some(library.at));
        steps.push(Step::new("wait for XXL jobs", Tier::Configured, seconds));
    }
    steps
}

/// Returns Quartz's wait for its running jobs, which is off by default and has no limit.
fn quartz(config: &Config) -> Option<Step> {
    let flag = config.true_flag(keys::QUARTZ_WAITS)?;
    let no_limit = flag.map(|_| f64::INFINITY);
    Some(Step::new("running Quartz jobs", Tier::WorstCase, no_limit))
}

/// Reports a flag of dynamic-datasource whose name suggests that it delays the shutdown.
fn needless_grace_destroy(config: &Config) -> Option<SettingFault> {
    let flag = config.true_flag("spring.datasource.dynamic.grace-destroy")?;

    Some(SettingFault {
        kind: SettingFaultKind::IgnoredHarmlessly,
        message: "closes its pools at once on shutdown: `grace-destroy` acts only when a \
                  datasource is replaced at run time"
            .into(),
        labels: vec![Label::new(flag.span()?, "no effect at shutdown")],
        remedy: Remedy::advice(
            "rely on `server.shutdown=graceful`: pools close after the web drain",
        ),
    })
}
