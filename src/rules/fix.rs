//! The repair that a rule offers for a finding.

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::source::{Aim, Change, Span, ValueSlot};

/// When a fix may be applied. The safer kind is the lesser.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Applicability {
    /// It makes the files do what their author meant, so `--fix` applies it.
    Safe,
    /// It changes how the app behaves, so it needs `--unsafe-fixes` too.
    Unsafe,
}

/// Edits that clear a finding.
#[derive(Clone)]
pub(crate) struct Fix {
    pub(super) applicability: Applicability,
    /// The edits, or the reason why they cannot be made in these files.
    pub changes: Result<Vec<Change>, &'static str>,
    /// The seconds that the fix adds to the budget. If set, the fixer also raises the grace period
    /// as far as the budget then needs.
    pub adds: Option<f64>,
    /// The place of a cause that is fixed for all findings or none. See [`Fix::all_or_nothing`].
    pub shared_cause: Option<Span>,
    /// The value that the workload's chart offers for the grace period, if that is still unset.
    pub grace_value: Option<ValueSlot>,
    /// What the fix is meant to change. The linter derives this from the changes.
    pub intent: Intent,
}

/// What a fix is meant to change in the deployed objects. Any other change is a side effect.
#[derive(Clone, Default)]
pub(crate) struct Intent {
    /// The place of the workload that it is for. For a chart, this is in Helm's output.
    pub workload: Option<Span>,
    pub aims: Vec<Aim>,
}

impl Fix {
    /// A fix that adds no time to the budget.
    pub(super) fn new(applicability: Applicability, changes: Vec<Change>) -> Self {
        Self {
            applicability,
            changes: Ok(changes),
            adds: None,
            shared_cause: None,
            grace_value: None,
            intent: Intent::default(),
        }
    }

    /// A fix that only raises the grace period to what the budget needs today.
    pub(super) fn raise_grace() -> Self {
        Self {
            adds: Some(0.0),
            ..Self::new(Applicability::Safe, Vec::new())
        }
    }

    /// A fix that is needed but cannot be made in these files. `--fix` gives the reason.
    pub(crate) fn impossible(applicability: Applicability, reason: &'static str) -> Self {
        Self {
            changes: Err(reason),
            ..Self::new(applicability, Vec::new())
        }
    }

    /// Ties the fix to those of all other findings that give the same place as their `cause`.
    ///
    /// An edit to a shared line, such as an image's entrypoint, may be harmless only if each
    /// workload behind it gets an edit of its own. Tied fixes are made all together, also for
    /// findings that are not reported. They are only as safe as the least safe of them, and if one
    /// is refused, all are.
    pub(crate) fn all_or_nothing(mut self, cause: Span) -> Self {
        self.shared_cause = Some(cause);
        self
    }

    /// Makes tied fixes agree on how safe they are and on whether they can be made, so that a
    /// report can judge each by itself.
    pub(crate) fn align_shared<'a>(fixes: impl Iterator<Item = &'a mut Self>) {
        let mut by_cause = FxHashMap::<Span, Vec<&mut Self>>::default();
        for fix in fixes {
            if let Some(cause) = fix.shared_cause {
                by_cause.entry(cause).or_default().push(fix);
            }
        }

        for tied in by_cause.into_values() {
            let least_safe = tied.iter().map(|fix| fix.applicability).max();
            let obstacle = tied
                .iter()
                .find_map(|fix| fix.changes.as_ref().err().copied());

            for fix in tied {
                fix.applicability = least_safe.unwrap_or(fix.applicability);
                if let Some(reason) = obstacle {
                    fix.changes = Err(reason);
                }
            }
        }
    }

    pub(crate) fn applicability(&self) -> Applicability {
        self.applicability
    }
}
