//! Spring's shutdown, step by step: close listeners, lifecycle phases, then bean destruction.

mod code_waits;
mod destruction;
mod drain;
mod dubbo;
mod effects;
mod grpc;
mod phases;
mod pools;
mod registry;

use self::code_waits::CodeWaits;
pub(super) use self::drain::Drain;
use self::effects::Effects;
use super::boot::Boot;
use super::keys;
use crate::runtime::jvm::code::Mark;
use crate::runtime::{ClosedEarly, Registry, Remedy, UnawaitedWork};
use crate::source::{Change, Fact, Span};
use crate::syntax::duration;

/// The default of [`keys::PHASE_TIMEOUT`], in seconds.
const DEFAULT_PHASE_TIMEOUT: f64 = 30.0;

/// What an app does between the stop signal and its exit.
pub(super) struct Shutdown {
    pub drain: Drain,
    pub effects: Effects,
    /// The setting or call that surely stops Spring from shutting down at all.
    pub hook_disabled: Option<Span>,
    pub registry: Option<Registry>,
    pub closed_early: Option<ClosedEarly>,
    /// Background work that is interrupted, with advice on how to wait for it.
    pub unawaited: Vec<UnawaitedWork>,
    /// Where the code first uses WebSockets or server-sent events.
    pub streams: Option<Span>,
    /// The waits in classes that the config switches off.
    pub switched_off: Vec<Span>,
}

/// Follows the shutdown from the signal on.
pub(super) fn describe(boot: &Boot) -> Shutdown {
    let phase_timeout = phase_timeout(boot);
    let waits = CodeWaits::of(boot);

    let mut shutdown = Shutdown {
        drain: Drain::of(boot, &waits, &phase_timeout),
        effects: Effects::default(),
        hook_disabled: None,
        registry: None,
        closed_early: None,
        unawaited: Vec::new(),
        streams: boot.evidence.code.first_use(Mark::Streaming),
        switched_off: waits.switched_off.clone(),
    };

    // While Spring's hook is on, it closes the context at once, whatever the app's own hook does.
    let own_close = if is_hook_off(boot) {
        waits.own_close()
    } else {
        None
    };
    match DisabledHook::find(boot) {
        Some(disabled) if own_close.is_none() => shutdown.skip_context(&disabled, &phase_timeout),
        _ => shutdown.close_context(boot, &waits, &phase_timeout),
    }

    // The app's own JVM hooks run whether or not Spring has one.
    let closing = std::mem::take(&mut shutdown.effects.steps);
    shutdown.effects.steps = waits.jvm_hook_steps(own_close).around(closing);
    shutdown
}

/// Whether the config or the code tells Spring to add no hook. The setting beats the code.
fn is_hook_off(boot: &Boot) -> bool {
    match boot.config.flag(keys::REGISTER_HOOK) {
        Some(flag) => flag.value() == Some(false),
        None => boot.evidence.code.hook_switch.is_some(),
    }
}

impl Shutdown {
    /// Records that the application context is never closed, so that nothing drains.
    fn skip_context(&mut self, disabled: &DisabledHook, phase_timeout: &Fact<f64>) {
        if disabled.is_proven {
            self.hook_disabled = Some(disabled.at);
        }

        self.drain.graceful = Fact::stated(false, disabled.at);
        self.drain.remedy = Remedy {
            advice: format!("remove {}", disabled.what),
            changes: vec![Change::set(disabled.at, "true")],
            adds: phase_timeout.value().unwrap_or(0.0),
        };
    }

    /// Adds what happens while the application context closes, in its order.
    fn close_context(&mut self, boot: &Boot, waits: &CodeWaits, phase_timeout: &Fact<f64>) {
        let effects = &mut self.effects;
        let pools = pools::describe(boot);
        self.unawaited = pools.unawaited;

        // The listeners of `ContextClosedEvent` run first, outside any timeout.
        if let Some(departure) = registry::departure(boot) {
            self.registry = departure.registry;
            effects.steps.extend(departure.sleep);
        }
        effects.append(dubbo::on_close(boot));
        if self.drain.is_on() && self.drain.is_in_phase {
            self.closed_early = dubbo::closed_references(boot);
        }
        let listeners = waits.close_listener_steps(boot, &self.drain);
        effects.steps.extend(listeners);

        // Then the lifecycle beans stop, phase by phase.
        let phases = phases::steps(boot, phase_timeout, &self.drain, pools.phase_work);
        effects.steps.extend(waits.first_phase_steps(&boot.release));
        effects.steps.extend(grpc::step(boot, &self.drain));
        effects.steps.extend(phases);

        // Last, the beans are destroyed.
        effects.append(pools.destruction);
        effects.steps.extend(waits.teardown_steps(&self.drain));
        effects.append(destruction::of_libraries(boot));
    }
}

/// Returns the most time that one lifecycle phase may take.
fn phase_timeout(boot: &Boot) -> Fact<f64> {
    if !boot.release.is_before(&keys::DRAIN_SINCE)
        && let Some(stated) = boot.config.fact(keys::PHASE_TIMEOUT, duration::spring)
    {
        return stated.map(|seconds| seconds.max(0.0));
    }
    boot.release.default_of(DEFAULT_PHASE_TIMEOUT)
}

/// A setting or a call that turns Spring's shutdown hook off.
struct DisabledHook {
    at: Span,
    /// What a message calls it.
    what: &'static str,
    /// Whether it is sure to take effect.
    is_proven: bool,
}

impl DisabledHook {
    /// Finds what turns the hook off, unless something else may still close the context.
    fn find(boot: &Boot) -> Option<Self> {
        // The setting beats the code, whichever way it is set.
        if let Some(flag) = boot.config.flag(keys::REGISTER_HOOK) {
            if flag.value() != Some(false) {
                return None;
            }
            return Some(Self {
                at: flag.span()?,
                what: "`spring.main.register-shutdown-hook`",
                is_proven: true,
            });
        }

        // Tomcat closes the context of a WAR, and a hook of the app's own may close it too.
        let code = boot.evidence.code;
        if boot.web.is_war || code.uses(Mark::CustomShutdownHook) {
            return None;
        }

        let call = code.hook_switch?;
        Some(Self {
            at: call.at,
            what: "the call that turns the hook off",
            is_proven: call.is_proven,
        })
    }
}
