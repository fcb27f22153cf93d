//! What a preStop hook really does in its container.

mod effects;
mod exec;
mod fault;
mod http;
mod sleep;

pub(crate) use effects::Hook;
pub(crate) use fault::{HookDefect, HookFault, MeantCommand};

use self::exec::ExecHook;
use crate::context::Settings;
use crate::image::Files;
use crate::kubernetes::{Container, Handler};
use crate::runtime::Behaviour;
use crate::source::{Fact, Span};

impl Hook {
    /// Follows a container's hook as the kubelet would run it, in the image that `files` shows.
    pub(super) fn new(
        settings: &Settings,
        files: Files,
        container: &Container,
        behaviour: &Behaviour,
    ) -> Self {
        let mut hook = Self::default();
        let Some(pre_stop) = &container.pre_stop else {
            return hook;
        };

        let at = pre_stop.at;
        match &pre_stop.handler {
            Handler::Sleep { seconds, at: value } => {
                hook.sleep_action(settings, *seconds, *value, at);
            }
            Handler::Exec { argv, key } => {
                let exec = ExecHook::new(files, container, behaviour, argv);
                return exec.run(*key);
            }
            Handler::Http {
                node_host: Some(host),
                ..
            } => hook.mark_broken(*host, HookDefect::HostIsTheNode),
            Handler::Http {
                request: Some(request),
                ..
            } => http::follow(&mut hook, files.store, behaviour, request),
            Handler::Http { .. } => hook.add_unknown("it waits for an HTTP request", at),
            Handler::UnknownPort(port) => hook.mark_broken(*port, HookDefect::UndeclaredPort),
            Handler::Tcp => hook.mark_broken(at, HookDefect::TcpSocket),
            Handler::Count(keys) => hook.mark_broken(at, HookDefect::NotOneHandler(keys.clone())),
            // The workload reports a hook of the wrong shape among its misplaced fields.
            Handler::Misshapen => {}
            Handler::Unknown(doubt) => {
                hook.add_unknown(format!("{} decides it", doubt.what), doubt.at);
            }
        }
        hook
    }

    /// Follows `sleep: {seconds: N}`, which the kubelet carries out by itself.
    fn sleep_action(&mut self, settings: &Settings, seconds: f64, value: Span, hook: Span) {
        if !settings.has_sleep_action() {
            self.mark_broken(hook, HookDefect::NoSleepAction { seconds });
        } else if seconds < 0.0 {
            self.mark_broken(value, HookDefect::NegativeSleep);
        } else if seconds == 0.0 && !settings.allows_zero_sleep() {
            self.mark_broken(value, HookDefect::ZeroSleep);
        } else {
            self.offer_adjustable(seconds, value);
            self.add_sleep(Fact::stated(seconds, value), hook);
        }
    }
}
