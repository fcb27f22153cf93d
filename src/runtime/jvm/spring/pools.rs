//! The task executor and the task scheduler: Boot's, or the app's own.

use super::Boot;
use super::unread::ignored;
use crate::runtime::{App, Remedy, SettingFault, SettingFaultKind, Step, Tier};
use crate::source::{Label, Span};
use crate::syntax::duration;

struct Pool {
    name: &'static str,
    prefix: &'static str,
    /// The annotations that turn it on and that give it work.
    annotations: [&'static str; 2],
    /// The marks of a Spring pool that the app makes itself, and of Boot's builder, which carries the settings.
    marks: [&'static str; 2],
    /// A bean of one of these types takes its place.
    replaced_by: &'static [&'static str],
}

const POOLS: [Pool; 2] = [
    Pool {
        name: "task executor",
        prefix: "spring.task.execution",
        annotations: ["EnableAsync", "Async"],
        marks: ["own executor", "executor builder"],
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
    },
    Pool {
        name: "task scheduler",
        prefix: "spring.task.scheduling",
        annotations: ["EnableScheduling", "Scheduled"],
        marks: ["own scheduler", "scheduler builder"],
        replaced_by: &[
            "TaskScheduler",
            "ThreadPoolTaskScheduler",
            "SimpleAsyncTaskScheduler",
            "ScheduledExecutorService",
        ],
    },
];

impl Boot<'_, '_> {
    /// What makes the pools wait in a phase, and their waits in destruction.
    pub(super) fn pools(&self, app: &mut App) -> (Option<Span>, Vec<Step>) {
        let (code, store) = (self.evidence.code, self.evidence.context.store);
        let (has_phase, is_virtual) = (
            !self.release.is_before(&[3, 2]),
            self.config.is("spring.threads.virtual.enabled", true),
        );
        let (mut phase, mut steps) = (None, Vec::new());
        for pool @ Pool {
            name,
            prefix,
            annotations: [switch, annotation],
            marks,
            ..
        } in &POOLS
        {
            let (flag_key, period_key) = (
                format!("{prefix}.shutdown.await-termination"),
                format!("{prefix}.shutdown.await-termination-period"),
            );
            let work = code.mark(&[switch]).and(code.mark(&[annotation]));
            let [own, builder] = marks.map(|mark| code.mark(&[mark]));
            let flag = self
                .config
                .flag(&flag_key)
                .filter(|flag| flag.value() == Some(true));
            let period = self
                .config
                .fact(&period_key, duration::spring)
                .filter(|period| period.get().is_some() || flag.is_some());
            let is_scheduler = *annotation == "Scheduled";
            // The call that is meant to make a pool wait takes it out of the phase that would.
            let skips_phase = own.is_some()
                && code.count("skips the phase")
                    >= code.count("own executor") + code.count("own scheduler");
            let has_phase = has_phase && !skips_phase;
            if has_phase
                && (flag.is_none() || own.is_some() || is_virtual)
                && (!is_virtual || is_scheduler || own.is_some())
            {
                phase = phase.or(work).or(own);
            }
            let bean = period
                .as_ref()
                .filter(|_| builder.is_none())
                .and_then(|_| self.replacement(pool));
            let sets_wait = |made: &Span| code.waits.iter().any(|wait| wait.at.file == made.file);
            let waits_in_code = [own, builder, bean].iter().flatten().any(sets_wait);
            let is_boots = own.or(bean).is_none()
                && (!is_scheduler || code.is_empty() || code.mark(&[switch]).is_some());
            let gets_settings = builder.map_or(is_boots, |builder| !sets_wait(&builder));
            match (flag, period) {
                (flag, Some(period))
                    if gets_settings && (flag.is_some() || !(is_virtual && has_phase)) =>
                {
                    steps.push(Step::new(
                        format!("wait for the {name}"),
                        Tier::Configured,
                        period,
                    ))
                }
                (_, Some(period))
                    if let Some((at, bean)) = period.stated_at().zip(bean)
                        && !waits_in_code
                        && !code.reads_key(store, &period_key) =>
                {
                    let remedy =
                        Remedy::advice("set the wait on that bean, or make it with Boot's builder");
                    let mut fault = ignored(
                        &period_key,
                        at,
                        &format!("its own bean replaces Boot's {name}"),
                        remedy,
                    );
                    fault
                        .labels
                        .push(Label::new(bean, "does not get the setting"));
                    app.setting_faults.push(fault);
                }
                (Some(flag), None) if self.doubt.is_none() => {
                    app.setting_faults.push(SettingFault {
                        flaw: SettingFaultKind::Ignored,
                        message: format!(
                            "does not wait for its {name}: `await-termination` has no period"
                        ),
                        labels: flag.labels("waits for nothing"),
                        remedy: Remedy::advice(format!(
                            "set `{period_key}`, and count it into the grace period"
                        )),
                    })
                }
                (None, None)
                    if !waits_in_code
                        && (!has_phase || (is_virtual && !is_scheduler && own.is_none())) =>
                {
                    let advice = match own {
                        Some(_) => "call `setWaitForTasksToCompleteOnShutdown(true)` and `setAwaitTerminationSeconds` on the pool".into(),
                        None => format!("set `{flag_key}=true` and `{period_key}`"),
                    };
                    app.unawaited.extend(
                        work.map(|at| (Label::new(at, format!("@{annotation} work")), advice)),
                    );
                }
                _ => {}
            }
        }
        (phase, steps)
    }

    /// The bean for which Boot leaves its own pool out.
    fn replacement(&self, pool: &Pool) -> Option<Span> {
        if self
            .config
            .get(&format!("{}.mode", pool.prefix))
            .is_some_and(|mode| !mode.value.eq_ignore_ascii_case("auto"))
        {
            return None;
        }
        let beans = self
            .evidence
            .code
            .beans(self.evidence.context.store, &["Executor", "Scheduler"]);
        beans
            .iter()
            .find(|bean| pool.replaced_by.contains(&bean.class) && !bean.is_optional)
            .map(|bean| bean.at)
    }
}
