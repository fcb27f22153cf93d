//! What nginx, PHP-FPM, Apache and Unicorn share: each drains on one signal, and stops at once on
//! SIGTERM.

use super::stop_hook::StopHook;
use crate::image::launch::Process;
use crate::runtime::{App, Evidence, Failure, FailureKind, Remedy};
use crate::source::{Fact, Label, Span};

/// The signals on which all of them stop at once.
const CUTTING_SIGNALS: [&str; 3] = ["TERM", "INT", "KILL"];

/// One kind of server.
pub(crate) struct Server {
    /// The runtime's name in reports.
    pub runtime: &'static str,
    /// The server's name in a sentence.
    pub name: &'static str,
    /// The signal on which it drains, without `SIG`.
    pub drains_on: &'static str,
    /// The setting that limits its drain.
    pub limit_setting: &'static str,
    /// A hook that starts its drain, and waits.
    pub hook_example: &'static str,
}

impl Server {
    /// Describes a server that drains for at most `limit`, if it is stopped in the right way.
    pub(crate) fn describe(&self, evidence: &Evidence, process: &Process, limit: Fact<f64>) -> App {
        let hook = StopHook::of(evidence, process);
        if let StopHook::Signals { signal, at, .. } = &hook
            && CUTTING_SIGNALS.contains(&signal.as_str())
        {
            return self.cut_by_hook(signal, *at);
        }

        let Some(signal) = process.signal.known() else {
            return App::undecided_on_signal(self.runtime, process);
        };
        if signal == self.drains_on {
            let graceful = Fact::default_of(true, self.name, Some(process.span()));
            return App::draining(self.runtime, graceful, self.limit_setting, limit);
        }
        // An entrypoint that we cannot see may turn the signal into the right one.
        if let Some(why) = &evidence.launch.unknown {
            return App::undecided(self.runtime, why.clone(), Some(process.span()));
        }

        match hook {
            StopHook::Signals {
                signal: sent,
                at,
                wait,
            } if sent == self.drains_on => self.drained_by_hook(signal, at, wait, limit),
            StopHook::Unclear(at) => {
                App::undecided(self.runtime, "its preStop hook may stop it", Some(at))
            }
            StopHook::None | StopHook::Signals { .. } => {
                self.on_wrong_signal(evidence, process, signal)
            }
        }
    }

    fn cut_by_hook(&self, signal: &str, at: Span) -> App {
        let reason = format!(
            "its preStop hook sends SIG{signal}, on which {} stops at once",
            self.name
        );
        let advice = format!("have the hook run `{}` instead", self.hook_example);
        App::cutting(self.runtime, reason, Label::new(at, "no drain"), advice)
    }

    /// Describes a server whose hook starts the drain and goes on for `wait`. The wrong `signal`
    /// then ends the drain.
    fn drained_by_hook(&self, signal: &str, at: Span, wait: Fact<f64>, limit: Fact<f64>) -> App {
        if wait.value() == Some(0.0) {
            let reason = format!(
                "its preStop hook starts the drain without waiting for it, and SIG{signal} follows \
                 at once"
            );
            let label = Label::new(at, "returns before the drain has ended");
            let advice = format!(
                "have the hook wait, as in `{}`; or stop it with SIG{}",
                self.hook_example, self.drains_on
            );
            return App::cutting(self.runtime, reason, label, advice);
        }

        let graceful = Fact::stated(true, at);
        let is_ended_by_limit = match (limit.value(), wait.value()) {
            (Some(limit), Some(wait)) => limit <= wait,
            (_, wait) => wait.is_some(),
        };
        if is_ended_by_limit {
            App::draining(self.runtime, graceful, self.limit_setting, limit)
        } else {
            App::draining(self.runtime, graceful, "wait in the hook", wait)
        }
    }

    fn on_wrong_signal(&self, evidence: &Evidence, process: &Process, signal: &str) -> App {
        let reason = format!(
            "{} gets SIG{signal}, and drains only on SIG{}",
            self.name, self.drains_on
        );
        let failure = Failure::new(
            FailureKind::WrongSignal,
            reason,
            signal_label(evidence, process, signal),
        );
        App::failing(self.runtime, failure, self.signal_remedy(evidence, process))
    }

    /// Says how to send the server the right signal.
    ///
    /// A STOPSIGNAL gets no fix, since another workload may run another program from that image.
    fn signal_remedy(&self, evidence: &Evidence, process: &Process) -> Remedy {
        let signal = self.drains_on;
        let supervision = process.supervision.as_ref();
        if let Some(setting) = supervision.and_then(|terms| terms.signal_setting.as_ref()) {
            return Remedy {
                changes: setting.change(signal).into_iter().collect(),
                ..Remedy::advice(setting.advice(signal))
            };
        }

        let image = evidence.files.image;
        let deployed_at = evidence.container().map(|container| container.image.span);
        let advice = if image.stop_signal.get().map(String::as_str) != process.signal.known() {
            format!("have the start script pass on SIG{signal}")
        } else if deployed_at == Some(image.base.name.span) {
            format!(
                "use an image that stops with SIG{signal}, as the current official one does; or \
                 end a preStop hook with `{}`",
                self.hook_example
            )
        } else {
            format!("write `STOPSIGNAL SIG{signal}` in the Dockerfile")
        };
        Remedy::advice(advice)
    }
}

/// Labels the line that chooses the signal which a process gets.
fn signal_label(evidence: &Evidence, process: &Process, signal: &str) -> Label {
    if let Some(supervision) = &process.supervision
        && let Some(setting) = &supervision.signal_setting
    {
        let at = setting.stated_at.unwrap_or(process.span());
        return Label::new(at, format!("{} sends SIG{signal}", supervision.supervisor));
    }

    let of_image = &evidence.files.image.stop_signal;
    match of_image.span() {
        Some(at) if of_image.get().map(String::as_str) == process.signal.known() => {
            Label::new(at, format!("its stop signal is SIG{signal}"))
        }
        _ => Label::new(process.span(), format!("gets SIG{signal}")),
    }
}
