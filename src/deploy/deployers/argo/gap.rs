//! The reasons why a part of an Application is not followed.

use crate::context::{Context, ProblemKind};
use crate::source::Span;

/// The help for all that only Argo CD itself can work out.
const PIPE_IT: &str = "pipe the manifests that Argo CD renders into `gracelint - .`";

/// Something that is deployed and cannot be checked.
#[derive(Debug)]
pub(super) struct Gap {
    pub kind: ProblemKind,
    pub at: Span,
    /// A clause that can follow "this was not checked:".
    pub reason: String,
    pub help: &'static str,
}

impl Gap {
    /// A gap that is nobody's mistake: what it needs is not in the files, or only Argo CD has it.
    pub(super) fn unavailable(at: Span, reason: impl Into<String>) -> Self {
        Self {
            kind: ProblemKind::Unavailable,
            at,
            reason: reason.into(),
            help: PIPE_IT,
        }
    }

    /// A gap at which Argo CD fails as well.
    pub(super) fn broken(at: Span, reason: impl Into<String>) -> Self {
        Self {
            kind: ProblemKind::NotBuilt,
            at,
            reason: reason.into(),
            help: "repair it; Argo CD cannot deploy it either",
        }
    }

    /// A gap at one of the limits that keep a run short.
    pub(super) fn past_limit(at: Span, reason: impl Into<String>) -> Self {
        Self::broken(at, reason).with_help(PIPE_IT)
    }

    pub(super) fn with_help(self, help: &'static str) -> Self {
        Self { help, ..self }
    }

    /// Reports that `subject`, such as "this Application", was not checked.
    pub(super) fn report(&self, context: &Context, subject: &str) {
        let message = format!("{subject} was not checked: {}", self.reason);
        context.complain(self.kind, self.at, message, self.help);
    }
}
