//! The ways in which a command can end.

/// How a command ends: with a status, after which the script goes on, or with a jump. A jump is
/// the `Err`, so that `?` carries it up to the loop, function or script that it leaves.
pub(super) type Flow = Result<Status, Jump>;

/// A command's exit status, as far as the files decide it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Status {
    Success,
    Failure,
    Unknown,
}

impl Status {
    /// Returns the status of a test, given its answer if that is known.
    pub(super) fn of_test(holds: Option<bool>) -> Self {
        match holds {
            Some(true) => Self::Success,
            Some(false) => Self::Failure,
            None => Self::Unknown,
        }
    }

    /// Returns the status as `!` turns it.
    pub(super) fn negated(self) -> Self {
        match self {
            Self::Success => Self::Failure,
            Self::Failure => Self::Success,
            Self::Unknown => Self::Unknown,
        }
    }
}

/// The reason why the commands that follow do not run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Jump {
    Break,
    Continue,
    Return,
    /// The script gets no further, and nothing has gone wrong: `exit 0`, `exec` or an endless loop.
    Exit,
    /// The script ends with an error, as in `exit 1`.
    Abort,
}
