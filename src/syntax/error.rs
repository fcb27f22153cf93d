//! The error that every parser gives for text that it cannot read.

use crate::source::Span;

/// A document that nests deeper is refused, so that no recursive walk of it overflows the stack.
pub(crate) const NESTING_LIMIT: usize = 255;

/// The reason why a text could not be read, and the place where that showed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SyntaxError {
    pub at: Span,
    pub message: String,
}

impl SyntaxError {
    pub(crate) fn new(at: Span, message: impl Into<String>) -> Self {
        Self {
            at,
            message: message.into(),
        }
    }

    /// Returns the error for a document that passes [`NESTING_LIMIT`].
    pub(super) fn too_deep(at: Span) -> Self {
        let message = format!("it nests deeper than the limit of {NESTING_LIMIT}");
        Self::new(at, message)
    }
}
