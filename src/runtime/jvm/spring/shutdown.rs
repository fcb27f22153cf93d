//! Spring's shutdown, step by step: close listeners, lifecycle phases, then bean destruction.

use super::{Boot, keys};
use crate::runtime::jvm::code::{Condition, HookSwitch, Moment, STREAMS, Wait, WaitKind};
use crate::runtime::{App, Lane, Remedy, Step, Tier};
use crate::source::{Change, Fact, Label, Span};
use crate::syntax::duration;

/// Message listeners: their starter, their annotation, and the most that they wait if not the whole phase.
const LISTENERS: [(&str, &[&str], &str, f64); 3] = [
    (
        "JMS listeners",
        &[
            "spring-boot-starter-activemq",
            "spring-boot-starter-artemis",
            "spring-jms",
            "spring-boot-starter-jms",
        ],
        "JmsListener",
        f64::INFINITY,
    ),
    (
        "Rabbit listeners",
        &[
            "spring-boot-starter-amqp",
            "spring-boot-starter-rabbitmq",
            "spring-rabbit",
        ],
        "RabbitListener",
        5.0,
    ),
    (
        "Kafka listeners",
        &["spring-kafka", "spring-boot-starter-kafka"],
        "KafkaListener",
        f64::INFINITY,
    ),
];

impl Boot<'_, '_> {
    pub(super) fn shutdown(&self, app: &mut App) {
        let code = self.evidence.code;
        let timeout = if self.release.is_before(&[2, 3]) {
            None
        } else {
            self.config.fact(keys::PHASE_TIMEOUT, duration::spring)
        };
        let timeout = timeout
            .unwrap_or_else(|| self.release.default(30.0))
            .map(|seconds| seconds.max(0.0));
        self.web_server(app, &timeout);
        app.streams = code.mark(&STREAMS);

        let (off, on): (Vec<&Wait>, Vec<_>) = code
            .waits
            .iter()
            .partition(|wait| self.is_switched_off(wait));
        app.switched_off = off.iter().map(|wait| wait.at).collect();
        let steps_at = |wanted: fn(Moment) -> bool| {
            on.iter()
                .copied()
                .filter(move |wait| wanted(wait.moment))
                .map(code_step)
        };
        app.steps
            .extend(steps_at(|moment| matches!(moment, Moment::Hook(_))));
        if let Some((HookSwitch { at, is_proven }, what)) = self.hook_switch() {
            (app.hook_disabled, app.graceful) = (is_proven.then_some(at), Fact::stated(false, at));
            app.drain_remedy = Remedy {
                advice: format!("remove {what}"),
                changes: vec![Change::set(at, "true")],
                adds: timeout.value().unwrap_or(0.0),
            };
            return;
        }
        self.before_phases(app);
        let own_drain = app.graceful.stated_at();
        app.steps.extend(
            steps_at(|moment| matches!(moment, Moment::CloseListener { .. })).map(
                |step| match step.seconds.span() {
                    Some(at) if Some(at) == own_drain => Step {
                        name: "drain in the close listener".into(),
                        tier: Tier::Drain,
                        ..step
                    },
                    _ => step,
                },
            ),
        );
        if let Some(port) = self.management_port().and_then(|port| port.span()) {
            let again = steps_at(|moment| {
                moment
                    == Moment::CloseListener {
                        checks_context: false,
                    }
            })
            .filter(|step| step.tier == Tier::Certain);
            let because = vec![Label::new(
                port,
                "the management context closes too, and its event reaches the same listener",
            )];
            app.steps.extend(again.map(|step| Step {
                name: "second sleep in the close listener".into(),
                because: because.clone(),
                ..step
            }));
        }
        // Before Boot 3 the server stops in that same phase.
        let is_open = self.release.since(&[3]) == Some(true);
        let first_phase = steps_at(|moment| moment == Moment::FirstPhase);
        app.steps.extend(first_phase.map(|step| Step {
            keeps_serving: step.keeps_serving && is_open,
            ..step
        }));
        let (pool_phase, destruction) = self.pools(app);
        self.phases(app, &timeout, pool_phase);
        app.steps.extend(
            destruction
                .into_iter()
                .chain(steps_at(|moment| moment == Moment::Teardown)),
        );
        self.destruction(app);
    }

    fn is_switched_off(&self, wait: &Wait) -> bool {
        match &wait.condition {
            Some(Condition::Profile(expression)) => {
                self.doubt.is_none() && self.profiles.satisfy(expression) == Some(false)
            }
            Some(Condition::Property { key, wanted }) => {
                let stated = self
                    .config
                    .get(key)
                    .filter(|setting| setting.unknown.is_none());
                stated.is_some_and(|setting| match wanted {
                    Some(wanted) => !setting.value.eq_ignore_ascii_case(wanted),
                    None => setting.value.eq_ignore_ascii_case("false"),
                })
            }
            None => false,
        }
    }

    /// What turns the shutdown hook off. The setting beats the code, which may have a hook of its own instead.
    fn hook_switch(&self) -> Option<(HookSwitch, &'static str)> {
        let code = self.evidence.code;
        match self.config.flag("spring.main.register-shutdown-hook") {
            Some(flag) => {
                let at = flag.span().filter(|_| flag.value() == Some(false))?;
                Some((
                    HookSwitch {
                        at,
                        is_proven: true,
                    },
                    "`spring.main.register-shutdown-hook`",
                ))
            }
            None if self.is_war() || code.mark(&["own hook"]).is_some() => None,
            None => Some((code.hook_switch?, "the call that turns the hook off")),
        }
    }

    fn web_server(&self, app: &mut App, timeout: &Fact<f64>) {
        if !self.has_web_server() {
            return;
        }
        let code = self.evidence.code;
        let own_wait = code.waits.iter().find(|wait| {
            wait.kind == WaitKind::Limited && matches!(wait.moment, Moment::CloseListener { .. })
        });
        let stated = self
            .config
            .fact(keys::SHUTDOWN, keys::shutdown_mode)
            .filter(|_| !self.release.is_before(&[2, 3]));
        if let Some(wait) = own_wait.filter(|wait| {
            stated.is_none()
                && code
                    .mark(&["TomcatConnectorCustomizer"])
                    .is_some_and(|at| at.file == wait.at.file)
        }) {
            // A hand-made graceful connector: its wait is already among the listeners' steps.
            (app.graceful, app.drain_timeout) = (Fact::stated(true, wait.at), wait.seconds.clone());
            return;
        }
        let by_version = || {
            self.release.since(&[3, 4]).map_or(
                Fact::unknown("the Spring Boot version is not known", None),
                |on| self.release.default(on),
            )
        };
        (app.graceful, app.drain_timeout) = (stated.unwrap_or_else(by_version), timeout.clone());
        let added = self.config.main_file().map(|near| Change::AddSetting {
            near,
            key: keys::SHUTDOWN,
            value: "graceful".into(),
        });
        let change = app
            .graceful
            .stated_at()
            .map(|at| Change::set(at, "graceful"))
            .or(added);
        app.drain_remedy = match self.release.is_before(&[2, 3]) {
            true => Remedy::advice(
                "upgrade to Spring Boot 2.3 or later, which is the first that can drain, and set `server.shutdown=graceful`",
            ),
            false => Remedy {
                advice: "set `server.shutdown=graceful`".into(),
                changes: change.into_iter().collect(),
                adds: timeout.value().unwrap_or(0.0),
            },
        };
    }

    /// Members of one phase share its timeout, so only the first of each phase is a step.
    fn phases(&self, app: &mut App, timeout: &Fact<f64>, pools: Option<Span>) {
        let (classpath, code) = (&self.evidence.classpath, self.evidence.code);
        let busy = |name: &'static str, at: Span, most: f64| Step {
            because: vec![Label::new(at, name)],
            ..Step::new(
                name,
                Tier::WorstCase,
                timeout.clone().map(|seconds| seconds.min(most)),
            )
        };
        let [jms, rabbit, kafka] = LISTENERS.map(|(name, starters, annotation, most)| {
            let starter = classpath
                .find(starters)
                .map(|starter| starter.at)
                .filter(|_| code.is_empty());
            code.mark(&[annotation])
                .or(starter)
                .map(|at| busy(name, at, most))
        });
        let pools = pools.map(|at| busy("running tasks", at, f64::INFINITY));
        let web = match &app.graceful {
            _ if app.drain_timeout != *timeout => None,
            Fact::Unknown { why, at } => Some(Step::new(
                "web drain",
                Tier::Drain,
                Fact::unknown(why.clone(), *at),
            )),
            graceful => (graceful.value() == Some(true)).then(|| {
                let because = graceful
                    .labels("the server drains")
                    .into_iter()
                    .filter(|label| Some(label.span) != timeout.span())
                    .collect();
                Step {
                    because,
                    is_by_default: graceful.is_default(),
                    ..Step::new("phase timeout", Tier::Drain, timeout.clone())
                }
            }),
        };
        let order = if self.release.is_before(&[3]) {
            [web.or(jms.clone()).or(rabbit), kafka, None, None]
        } else if self.release.is_before(&[3, 4]) {
            [jms.clone().or(pools).or(rabbit), kafka, web, None]
        } else {
            [jms.clone().or(rabbit), kafka, web, pools]
        };
        app.steps.extend(order.into_iter().flatten());
        // Destruction interrupts a listener that is still stuck, and waits for it without a limit.
        app.steps.extend(jms.map(|jms| Step {
            because: jms.because,
            ..Step::new(
                "stuck JMS listeners",
                Tier::WorstCase,
                self.release.default(f64::INFINITY),
            )
        }));
    }
}

fn code_step(wait: &Wait) -> Step {
    let (place, lane, thread) = match wait.moment {
        Moment::CloseListener { .. } => ("the close listener", Lane::App, None),
        Moment::Hook(at) => ("the JVM shutdown hook", Lane::Parallel, Some(at)),
        Moment::FirstPhase => ("a lifecycle bean", Lane::App, None),
        Moment::Teardown | Moment::Request => ("a bean's teardown", Lane::App, None),
    };
    let (verb, tier) = match wait.kind {
        WaitKind::Sleep => ("sleep", Tier::Certain),
        WaitKind::Limited => ("wait", Tier::Configured),
        WaitKind::Unlimited => ("wait", Tier::WorstCase),
        WaitKind::Exit => ("deadlock", Tier::WorstCase),
    };
    let keeps_serving = matches!(
        wait.moment,
        Moment::CloseListener { .. } | Moment::FirstPhase
    ) && (wait.kind == WaitKind::Sleep || wait.seconds.get().is_none());
    Step {
        lane,
        thread,
        keeps_serving,
        ..Step::new(format!("{verb} in {place}"), tier, wait.seconds.clone())
    }
}
