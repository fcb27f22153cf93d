//! Whether the task executor and the task scheduler wait for their running tasks.
//!
//! A pool has two chances to wait. From Boot 3.2 it can wait in a lifecycle phase, for up to the
//! phase timeout. And it waits while it is destroyed, if it is given a period for that. A pool that
//! takes neither chance interrupts its tasks.

use super::effects::Effects;
use crate::runtime::jvm::code::{Code, Mark};
use crate::runtime::jvm::spring::boot::Boot;
use crate::runtime::jvm::spring::{faults, keys};
use crate::runtime::{Remedy, SettingFault, SettingFaultKind, Step, Tier, UnawaitedWork};
use crate::source::{Fact, Label, Span};
use crate::syntax::duration;

/// The first Boot whose pools take part in the lifecycle phases.
const PHASE_SINCE: [u32; 2] = [3, 2];

/// What sets the executor and the scheduler apart.
struct PoolKind {
    name: &'static str,
    /// The key of the flag that lets queued tasks finish.
    awaits_key: &'static str,
    /// The key of the time that the pool waits while it is destroyed.
    period_key: &'static str,
    /// The key that can make Boot keep its pool beside a bean of the app's.
    mode_key: &'static str,

    /// The annotation that lets the app use the pool.
    enabled_by: Mark,
    /// The annotation that gives the pool work, and how it is written.
    work: Mark,
    work_annotation: &'static str,
    /// The sign that the app makes such a pool itself.
    custom: Mark,
    /// The sign that the app uses Boot's builder, which applies the settings.
    builder: Mark,
    /// The types of bean for which Boot leaves its pool out.
    replaced_by: &'static [&'static str],

    /// Whether Boot makes the pool even without the annotation that enables it.
    is_always_made: bool,
    /// Whether Boot's pool still stops in a phase when it runs on virtual threads.
    has_phase_on_virtual_threads: bool,
}

const EXECUTOR: PoolKind = PoolKind {
    name: "task executor",
    awaits_key: keys::EXECUTOR_AWAITS,
    period_key: keys::EXECUTOR_PERIOD,
    mode_key: "spring.task.execution.mode",
    enabled_by: Mark::EnableAsync,
    work: Mark::Async,
    work_annotation: "@Async",
    custom: Mark::CustomExecutor,
    builder: Mark::ExecutorBuilder,
    replaced_by: &[
        "Executor",
        "Executors",
        "ExecutorService",
        "ScheduledExecutorService",
        "ThreadPoolExecutor",
        "TaskExecutor",
        "AsyncTaskExecutor",
        "SimpleAsyncTaskExecutor",
        "ThreadPoolTaskExecutor",
        "ThreadPoolTaskScheduler",
    ],
    is_always_made: true,
    has_phase_on_virtual_threads: false,
};

const SCHEDULER: PoolKind = PoolKind {
    name: "task scheduler",
    awaits_key: keys::SCHEDULER_AWAITS,
    period_key: keys::SCHEDULER_PERIOD,
    mode_key: "spring.task.scheduling.mode",
    enabled_by: Mark::EnableScheduling,
    work: Mark::Scheduled,
    work_annotation: "@Scheduled",
    custom: Mark::CustomScheduler,
    builder: Mark::SchedulerBuilder,
    replaced_by: &[
        "TaskScheduler",
        "ThreadPoolTaskScheduler",
        "SimpleAsyncTaskScheduler",
        "ScheduledExecutorService",
    ],
    is_always_made: false,
    has_phase_on_virtual_threads: true,
};

/// What the two pools do at shutdown.
#[derive(Default)]
pub(super) struct Pools {
    /// Where the code shows tasks for which a pool waits in a lifecycle phase.
    pub phase_work: Option<Span>,
    /// Their waits while they are destroyed.
    pub destruction: Effects,
    /// Work that is interrupted, with advice on how to wait for it.
    pub unawaited: Vec<UnawaitedWork>,
}

/// Works out, for each of the two pools, which chance to wait it takes.
pub(super) fn describe(boot: &Boot) -> Pools {
    let mut pools = Pools::default();

    for kind in [&EXECUTOR, &SCHEDULER] {
        let pool = Pool::read(boot, kind);
        if pool.waits_in_phase() {
            pools.phase_work = pools.phase_work.or(pool.work).or(pool.custom);
        }

        let destruction = &mut pools.destruction;
        match (&pool.period, &pool.awaits) {
            (Some(period), _) if pool.waits_for_period() => {
                let name = format!("wait for the {}", kind.name);
                let step = Step::new(name, Tier::Configured, period.clone());
                destruction.steps.push(step);
            }
            (Some(period), _) => destruction.faults.extend(pool.period_misses_bean(period)),
            (None, Some(awaits)) => destruction.faults.extend(pool.flag_lacks_period(awaits)),
            (None, None) => pools.unawaited.extend(pool.interrupted_work()),
        }
    }
    pools
}

/// What an app's config and code say about one pool.
struct Pool<'a> {
    boot: &'a Boot<'a>,
    code: &'a Code,
    kind: &'static PoolKind,
    /// The `await-termination` flag, if it is true.
    awaits: Option<Fact<bool>>,
    /// The `await-termination-period`.
    period: Option<Fact<f64>>,
    has_virtual_threads: bool,
    /// Where the app gives the pool work.
    work: Option<Span>,
    /// Where the app makes a Spring pool of this kind itself.
    custom: Option<Span>,
    /// Where the app uses Boot's builder.
    builder: Option<Span>,
    /// The bean that takes the place of Boot's pool, and so misses the period.
    replacement: Option<Span>,
}

impl<'a> Pool<'a> {
    fn read(boot: &'a Boot<'a>, kind: &'static PoolKind) -> Self {
        let code = boot.evidence.code;
        let config = &boot.config;

        // A period whose value is unknown counts only where the flag shows that one is meant.
        let awaits = config.true_flag(kind.awaits_key);
        let period = config
            .fact(kind.period_key, duration::spring)
            .filter(|period| period.get().is_some() || awaits.is_some());

        // Finding beans takes a search of the source, so it is done only where it matters.
        let builder = code.first_use(kind.builder);
        let replacement = if period.is_some() && builder.is_none() {
            replacing_bean(boot, kind)
        } else {
            None
        };

        let work = if code.uses(kind.enabled_by) {
            code.first_use(kind.work)
        } else {
            None
        };

        Self {
            boot,
            code,
            kind,
            awaits,
            period,
            has_virtual_threads: config.is_true("spring.threads.virtual.enabled"),
            work,
            custom: code.first_use(kind.custom),
            builder,
            replacement,
        }
    }

    /// Whether neither the Boot version nor the app's code keeps the pool out of the phases.
    fn may_have_phase(&self) -> bool {
        if self.boot.release.is_before(&PHASE_SINCE) {
            return false;
        }
        if self.custom.is_none() {
            return true;
        }

        // `setWaitForTasksToCompleteOnShutdown(true)` takes a pool out of its phase. We do not know
        // which pool a call is for, so any may be left while there are fewer calls than pools.
        let custom_pools =
            self.code.use_count(Mark::CustomExecutor) + self.code.use_count(Mark::CustomScheduler);
        self.code.use_count(Mark::PoolSkipsPhase) < custom_pools
    }

    /// Whether the pool waits for its running tasks in a lifecycle phase.
    fn waits_in_phase(&self) -> bool {
        if !self.may_have_phase() {
            return false;
        }

        // The settings below are for Boot's pool, and do not take the app's own out of its phase.
        if self.custom.is_some() {
            true
        } else if self.has_virtual_threads {
            self.kind.has_phase_on_virtual_threads
        } else {
            // `await-termination=true` takes Boot's pool out of its phase, as
            // `setWaitForTasksToCompleteOnShutdown(true)` does with a pool of the app's.
            self.awaits.is_none()
        }
    }

    /// Whether the pool waits for the period in the config while it is destroyed.
    fn waits_for_period(&self) -> bool {
        // A thread pool takes the period by itself, but on virtual threads it needs the flag too.
        let needs_flag = self.has_virtual_threads && self.may_have_phase();
        self.gets_settings() && (self.awaits.is_some() || !needs_flag)
    }

    /// Whether Boot's settings reach the pool that the app uses.
    fn gets_settings(&self) -> bool {
        // The builder applies the settings, but a wait that the code then sets replaces them.
        if let Some(builder) = self.builder {
            return !self.has_wait_in_file_of(builder);
        }
        if self.custom.is_some() || self.replacement.is_some() {
            return false;
        }

        // Without the source, the setting itself is the sign that the pool is enabled.
        self.kind.is_always_made || self.code.is_empty() || self.code.uses(self.kind.enabled_by)
    }

    /// Whether the code that makes the pool also gives it a wait.
    fn is_given_wait_in_code(&self) -> bool {
        [self.custom, self.builder, self.replacement]
            .into_iter()
            .flatten()
            .any(|made_at| self.has_wait_in_file_of(made_at))
    }

    /// Whether the file that holds `at` has any wait. We do not know which pool a wait is for, so
    /// one in the file that makes a pool is taken to be for that pool.
    fn has_wait_in_file_of(&self, at: Span) -> bool {
        self.code.waits.iter().any(|wait| wait.at.file == at.file)
    }

    /// Reports a period that is lost because a bean of the app's replaces Boot's pool.
    fn period_misses_bean(&self, period: &Fact<f64>) -> Option<SettingFault> {
        let key = self.kind.period_key;
        let period_at = period.stated_at()?;
        let bean_at = self.replacement?;
        let store = self.boot.evidence.context.store;
        // Nothing is lost if the code gives the bean a wait, or reads the key itself.
        if self.is_given_wait_in_code() || self.code.reads_key(store, key) {
            return None;
        }

        let why = format!("its own bean replaces Boot's {}", self.kind.name);
        let remedy = Remedy::advice("set the wait on that bean, or make it with Boot's builder");
        let mut fault = faults::never_read(key, period_at, &why, remedy);
        let label = Label::new(bean_at, "does not get the setting");
        fault.labels.push(label);
        Some(fault)
    }

    /// Reports a flag that has no period, unless config that we cannot see may give it one.
    fn flag_lacks_period(&self, awaits: &Fact<bool>) -> Option<SettingFault> {
        if self.boot.doubt.is_some() {
            return None;
        }

        let PoolKind {
            name, period_key, ..
        } = self.kind;
        Some(SettingFault {
            kind: SettingFaultKind::Ignored,
            message: format!("does not wait for its {name}: `await-termination` has no period"),
            labels: awaits.labels("waits for nothing"),
            remedy: Remedy::advice(format!(
                "set `{period_key}`, and count it into the grace period"
            )),
        })
    }

    /// Returns the work that a pool with no settings interrupts, with advice on how to wait for it.
    fn interrupted_work(&self) -> Option<UnawaitedWork> {
        let work_at = self.work?;
        if self.waits_in_phase() || self.is_given_wait_in_code() {
            return None;
        }

        let kind = self.kind;
        let advice = match self.custom {
            Some(_) => "call `setWaitForTasksToCompleteOnShutdown(true)` and \
                        `setAwaitTerminationSeconds` on the pool"
                .into(),
            None => format!("set `{}=true` and `{}`", kind.awaits_key, kind.period_key),
        };
        Some(UnawaitedWork {
            what: format!("{} work", kind.work_annotation),
            at: work_at,
            advice,
        })
    }
}

/// Finds the bean for which Boot leaves its pool out.
fn replacing_bean(boot: &Boot, kind: &PoolKind) -> Option<Span> {
    let mode = boot.config.get(kind.mode_key);
    // Any mode but `auto` may make Boot keep its pool beside the app's bean.
    if mode.is_some_and(|mode| !mode.value.eq_ignore_ascii_case("auto")) {
        return None;
    }

    let store = boot.evidence.context.store;
    let beans = boot.evidence.code.beans(store, &["Executor", "Scheduler"]);
    beans
        .iter()
        .find(|bean| kind.replaced_by.contains(&bean.class) && !bean.is_optional)
        .map(|bean| bean.at)
}
