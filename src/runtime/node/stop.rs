//! How a Node process is stopped: with which signal, and what that does if nothing handles it.

use super::command::{Command, ScriptHost};
use super::process::NodeProcess;
use crate::image::launch::Loss;
use crate::runtime::FailureKind;
use crate::shell::Invocation;
use crate::source::Span;

/// The stop signals on which the handlers of an app are looked for, without `SIG`.
pub(super) const FOLLOWED_SIGNALS: [&str; 3] = ["TERM", "INT", "QUIT"];

/// What decides, beside the app's code, how the signal ends up.
pub(super) struct StopContext {
    /// The signal that the app gets. It has its `SIG`, since it is compared with the app's code.
    pub signal: String,
    /// The command that starts the app.
    pub command: Span,
    /// The name of what runs the app's code: Node or Bun.
    pub engine: &'static str,
    /// What becomes of the process if nothing handles the signal.
    pub with_no_handler: FailureKind,
}

impl StopContext {
    /// Gives `None` unless the signal is known to be one of those that are followed.
    pub(super) fn of(node: NodeProcess, command: &Command) -> Option<Self> {
        let signal = node.process.signal.likely()?;
        FOLLOWED_SIGNALS.contains(&signal).then(|| Self {
            signal: format!("SIG{signal}"),
            command: node.command(),
            engine: if node.is_bun() { "Bun" } else { "Node" },
            with_no_handler: with_no_handler(node, command),
        })
    }

    /// Whether the app gets SIGTERM.
    pub(super) fn is_sigterm(&self) -> bool {
        self.signal == "SIGTERM"
    }
}

/// What becomes of the app if it has no handler, which depends on whether it is PID 1.
fn with_no_handler(node: NodeProcess, command: &Command) -> FailureKind {
    if let Command::Script { host, .. } = command
        && *host == ScriptHost::Child
    {
        return FailureKind::Cuts;
    }

    // A shell that keeps the signal from the app is a finding of its own, whose repair is `exec`.
    // That makes the app PID 1, so the app is judged as PID 1 already.
    let launch = node.evidence.launch;
    let is_shell = |parent: &String| Invocation::SHELLS.contains(&parent.as_str());
    let is_behind_shells_only = !launch.parents.is_empty() && launch.parents.iter().all(is_shell);
    let mut obstacles = launch.obstacles.iter();
    if is_behind_shells_only && obstacles.any(|obstacle| obstacle.loss == Loss::Hang) {
        return FailureKind::Ignores;
    }

    FailureKind::with_no_handler(node.process)
}
