//! What one part of the shutdown contributes to the whole.

use crate::runtime::{SettingFault, Step};

/// Steps in the order in which they run, and the settings for them that have no effect.
#[derive(Default)]
pub(crate) struct Effects {
    pub steps: Vec<Step>,
    pub faults: Vec<SettingFault>,
}

impl Effects {
    /// Adds what happens next.
    pub(super) fn append(&mut self, later: Self) {
        self.steps.extend(later.steps);
        self.faults.extend(later.faults);
    }
}
