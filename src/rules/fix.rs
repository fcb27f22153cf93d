//! The repair that a rule offers for a finding.

use serde::Serialize;

use crate::source::Change;

/// When a fix may be applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Applicability {
    /// It makes the files do what their author meant, so `--fix` applies it.
    Safe,
    /// It changes how the app behaves, so it needs `--unsafe-fixes` too.
    Unsafe,
}

/// Edits that clear a finding.
#[derive(Clone)]
pub struct Fix {
    pub is_safe: bool,
    /// The edits, or the reason why they cannot be made in these files.
    pub changes: Result<Vec<Change>, &'static str>,
    /// The seconds that the fix adds to the budget. If set, the fixer also raises the grace period
    /// as far as the budget then needs.
    pub adds: Option<f64>,
}

impl Fix {
    /// A fix that adds no time to the budget.
    pub(super) fn new(applicability: Applicability, changes: Vec<Change>) -> Self {
        Self {
            is_safe: applicability == Applicability::Safe,
            changes: Ok(changes),
            adds: None,
        }
    }

    /// A fix that only raises the grace period to what the budget needs today.
    pub(super) fn raise_grace() -> Self {
        Self {
            adds: Some(0.0),
            ..Self::new(Applicability::Safe, Vec::new())
        }
    }

    pub fn applicability(&self) -> Applicability {
        if self.is_safe {
            Applicability::Safe
        } else {
            Applicability::Unsafe
        }
    }
}
