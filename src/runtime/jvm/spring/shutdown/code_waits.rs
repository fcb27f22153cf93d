//! Places the sleeps and waits in an app's code in Spring's shutdown.

use super::drain::Drain;
use crate::runtime::jvm::code::{Condition, Moment, StopCall, Wait};
use crate::runtime::jvm::spring::boot::Boot;
use crate::runtime::jvm::spring::release::Release;
use crate::runtime::jvm::steps::{HookSteps, step_of};
use crate::runtime::{Step, Tier};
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

    /// Finds the call by which a JVM hook of the app's own closes the context.
    pub(super) fn own_close(&self) -> Option<&'a Wait> {
        let mut waits = self.active.iter().copied();
        waits.find(|wait| wait.stop == Some(StopCall::ContextClose))
    }

    /// Returns the steps of the JVM hooks that the app adds, split where one closes the context.
    pub(super) fn jvm_hook_steps(&self, close: Option<&Wait>) -> HookSteps {
        HookSteps::split(self.active.iter().copied(), close)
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
    pub(super) fn teardown_steps(&self, drain: &Drain) -> Vec<Step> {
        let mut steps = self.steps_at(|moment| moment == Moment::Teardown);

        // Where the app serves only gRPC, one of these waits is its drain.
        if let Some(drain_at) = drain.timeout.span() {
            for step in &mut steps {
                if step.seconds.span() == Some(drain_at) {
                    step.name = "wait for the gRPC server".into();
                    step.tier = Tier::Drain;
                }
            }
        }
        steps
    }

    /// Finds the wait by which a bean drains a gRPC server when it is destroyed.
    pub(super) fn grpc_drain(&self) -> Option<&'a Wait> {
        let mut waits = self.active.iter().copied();
        waits.find(|wait| wait.moment == Moment::Teardown && wait.stop == Some(StopCall::GrpcAwait))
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
