//! The ways in which a start command fails before any app runs.

use crate::image::AlmostJson;
use crate::source::{Span, Text};

/// The reason why a container does not start.
pub(crate) enum CannotStart {
    AlmostJson(AlmostJson),
    /// The command needs a shell that the image does not have.
    NoShell {
        shell: Text,
        /// The file name of the server or runtime that the shell was to start, if one is named.
        app: Option<String>,
    },
    /// This first word of an exec form is a whole command line, or a shell's builtin.
    NotAProgram(Text),
    /// The command after `-c` is split over these arguments, so the shell runs only the first.
    SplitScript(Span),
}
