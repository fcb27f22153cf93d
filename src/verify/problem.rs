//! Why a run could not reach a verdict, in the words that the user reads.

use humantime::FormattedDuration;

/// Something that ended a run early, or left a gap in what it saw.
#[derive(Debug, thiserror::Error)]
pub(super) enum Problem {
    #[error("{0}")]
    Usage(String),
    #[error("kubectl is not on PATH; verify reaches the cluster through it")]
    KubectlMissing,
    #[error("`kubectl {verb}` failed: {message}")]
    Kubectl { verb: String, message: String },
    #[error("this context has no right to patch {0}, which a restart needs")]
    Forbidden(String),
    #[error("the rollout is paused; `kubectl rollout resume` continues it")]
    Paused,
    #[error("the rollout is stuck: {0}")]
    Stuck(String),
    #[error("the workload is not at rest, so a fault could not be put down to the restart")]
    Unsettled,
    #[error("the workload has no running pods")]
    NoPods,
    #[error("a restart would not replace every pod, because the update strategy has {0}")]
    PartialUpdate(&'static str),
    #[error("there is no terminal to ask on; pass --yes to allow the restart")]
    NoTerminal,
    #[error("the restart was declined")]
    Declined,
    #[error("{failed} of {sent} requests failed before any restart ({reason})")]
    Baseline {
        failed: u64,
        sent: u64,
        reason: String,
    },
    #[error(
        "this machine could not send {0} requests; lower --rate or raise the limit on open files"
    )]
    Overloaded(u64),
    #[error("reached --max-requests ({0})")]
    RequestLimit(u64),
    #[error("the rollout did not finish within --timeout ({0})")]
    Timeout(FormattedDuration),
    #[error("the exit code of {0} was not seen, so it may have been killed")]
    ExitUnseen(String),
    #[error("the log of {0} shows a drain that began and never ended, so it may have been cut")]
    DrainUnfinished(String),
    #[error("interrupted")]
    Interrupted,
    #[error("{0}")]
    Io(#[from] std::io::Error),
}
