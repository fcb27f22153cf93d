//! How a command ends.

use std::error::Error;
use std::process::ExitCode;

/// The exit codes, which scripts rely on.
#[derive(Clone, Copy)]
pub(super) enum Exit {
    /// Nothing was found at or above `--fail-on`.
    Clean,
    /// There are findings, or `--diff` has repairs to show.
    Findings,
    /// The job could not be done.
    Failed,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Clean => 0,
            Exit::Findings => 1,
            Exit::Failed => 2,
        })
    }
}

/// The reason why a job could not be done. Its text is shown to the user.
pub(super) type Failure = Box<dyn Error + Send + Sync>;
