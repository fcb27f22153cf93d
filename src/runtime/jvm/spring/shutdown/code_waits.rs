//! Turns the sleeps and waits in an app's code into steps of its shutdown.

use super::drain::Drain;
use crate::runtime::jvm::code::{Condition, Moment, Wait, WaitKind};
use crate::runtime::jvm::spring::boot::Boot;
use crate::runtime::jvm::spring::release::Release;
use crate::runtime::{Lane, Step, Tier};
use crate::source::{Label, Span};

/// The waits in an app's code, sorted by whether the config lets their classes load.
pub(super) struct CodeWaits<'a> {
    active: Vec<&'a Wait>,
    pub switched_off: Vec<Span>,
}

impl<'a> CodeWaits<'a> {
    pub(super) fn of(boot: &Boot<'a>) -> Self {
        let mut active = Vec::new();
        let mut switched_off = Vec::new();

        for wait in &boot.evidence.code.waits {
            match &wait.condition {
                Some(condition) if surely_fails(condition, boot) => switched_off.push(wait.at),
                _ => active.push(wait),
            }
        }

        Self {
            active,
            switched_off,
        }
    }

    /// Returns the steps of the JVM hooks that the app adds, which run beside Spring's.
    pub(super) fn jvm_hook_steps(&self) -> Vec<Step> {
        self.steps_at(|moment| matches!(moment, Moment::Hook(_)))
    }

    /// Returns the steps of the listeners of `ContextClosedEvent`.
    pub(super) fn close_listener_steps(&self, boot: &Boot, drain: &Drain) -> Vec<Step> {
        let mut steps = self.steps_at(|moment| matches!(moment, Moment::CloseListener { .. }));

        // Where the app drains by hand, one of these waits is that drain.
        if let Some(drain_at) = drain.graceful.stated_at() {
            for step in &mut steps {
                if step.seconds.span() == Some(drain_at) {
                    step.name = "drain in the close listener".into();
                    step.tier = Tier::Drain;
                }
            }
        }

        if let Some(port_at) = boot.management_port().and_then(|port| port.span()) {
            steps.extend(self.repeated_sleeps(port_at));
        }
        steps
    }

    /// Returns the sleeps that run again because a management server has a context of its own.
    /// `port_at` is the setting that gives the app such a server.
    fn repeated_sleeps(&self, port_at: Span) -> Vec<Step> {
        let for_any_context = Moment::CloseListener {
            checks_context: false,
        };
        let why = "the management context closes too, and its event reaches the same listener";

        self.steps_at(|moment| moment == for_any_context)
            .into_iter()
            .filter(|step| step.tier == Tier::Certain)
            .map(|step| Step {
                name: "second sleep in the close listener".into(),
                because: vec![Label::new(port_at, why)],
                ..step
            })
            .collect()
    }

    /// Returns the steps of the lifecycle beans that stop in the first phase.
    pub(super) fn first_phase_steps(&self, release: &Release) -> Vec<Step> {
        let mut steps = self.steps_at(|moment| moment == Moment::FirstPhase);

        // Before Boot 3 the web server stops in that same phase, so the port may be closed already.
        if !release.is_at_least(&[3]) {
            for step in &mut steps {
                step.keeps_serving = false;
            }
        }
        steps
    }

    /// Returns the steps of `@PreDestroy` methods and the like.
    pub(super) fn teardown_steps(&self) -> Vec<Step> {
        self.steps_at(|moment| moment == Moment::Teardown)
    }

    fn steps_at(&self, is_wanted: impl Fn(Moment) -> bool) -> Vec<Step> {
        self.active
            .iter()
            .filter(|wait| is_wanted(wait.moment))
            .map(|wait| step_of(wait))
            .collect()
    }
}

/// Whether the config is sure to fail a class's `@Profile` or `@ConditionalOnProperty`.
fn surely_fails(condition: &Condition, boot: &Boot) -> bool {
    match condition {
        Condition::Profile(expression) => {
            // Config that we cannot see may turn further profiles on.
            boot.doubt.is_none() && boot.profiles.satisfy(expression) == Some(false)
        }
        Condition::Property { key, wanted } => {
            let Some(setting) = boot.config.known(key) else {
                return false;
            };
            match wanted {
                Some(wanted) => !setting.value.eq_ignore_ascii_case(wanted),
                None => setting.value.eq_ignore_ascii_case("false"),
            }
        }
    }
}

/// Turns a wait into a step, whose tier says how sure it is to take its time.
fn step_of(wait: &Wait) -> Step {
    let place = match wait.moment {
        Moment::CloseListener { .. } => "the close listener",
        Moment::Hook(_) => "the JVM shutdown hook",
        Moment::FirstPhase => "a lifecycle bean",
        Moment::Teardown | Moment::Request => "a bean's teardown",
    };
    let (what, tier) = match wait.kind {
        WaitKind::Sleep => ("sleep", Tier::Certain),
        WaitKind::Limited => ("wait", Tier::Configured),
        WaitKind::Unlimited => ("wait", Tier::WorstCase),
        WaitKind::Exit => ("deadlock", Tier::WorstCase),
    };
    let mut step = Step::new(format!("{what} in {place}"), tier, wait.seconds.clone());

    match wait.moment {
        Moment::Hook(added_at) => {
            step.lane = Lane::Parallel;
            step.thread = Some(added_at);
        }
        // The port is still open then. A wait whose length we cannot read may be a sleep too.
        Moment::CloseListener { .. } | Moment::FirstPhase => {
            step.keeps_serving = wait.kind == WaitKind::Sleep || wait.seconds.get().is_none();
        }
        Moment::Teardown | Moment::Request => {}
    }
    step
}
