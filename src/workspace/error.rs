//! The ways in which reading or writing can end a run.

use std::io;
use std::path::PathBuf;

use crate::source::MANIFEST_LIMIT;

/// How much of an offending line is quoted, in characters.
const QUOTE_LIMIT: usize = 200;

/// A failure that leaves nothing to report. Its text is written for the user.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("cannot open {path}: {cause}")]
    Open { path: PathBuf, cause: io::Error },

    #[error(
        "{0} is neither a regular file nor a folder; pipe manifests into `gracelint -` instead"
    )]
    SpecialFile(PathBuf),

    #[error("cannot read {path}: {cause}")]
    Read { path: PathBuf, cause: io::Error },

    #[error("cannot read standard input: {0}")]
    ReadStdin(io::Error),

    #[error("standard input is larger than the limit of {MANIFEST_LIMIT}")]
    StdinTooLarge,

    #[error("standard input holds no manifests; did the command that writes to it fail?")]
    EmptyStdin,

    /// The config or the baseline has a mistake.
    #[error("{path}:{number}: {message}\n  {number} | {quote}")]
    InvalidLine {
        path: String,
        number: usize,
        message: String,
        quote: String,
    },

    #[error("cannot write {path}: {cause}")]
    Write { path: PathBuf, cause: io::Error },

    #[error("cannot fix {path}: {reason}")]
    Fix { path: String, reason: String },
}

impl Error {
    /// A complaint that quotes the line of `text` with this number.
    pub(super) fn at_line(path: String, text: &str, number: usize, message: String) -> Self {
        let line = text.lines().nth(number.saturating_sub(1)).unwrap_or("");
        Self::InvalidLine {
            path,
            number,
            message,
            quote: line.trim().chars().take(QUOTE_LIMIT).collect(),
        }
    }
}
