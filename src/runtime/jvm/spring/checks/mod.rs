//! Finds shutdown and health settings that do not have the effect that was meant.

mod durations;
mod near_keys;
mod options;
mod strays;
mod values;

use super::boot::Boot;
use super::shutdown::Drain;
use crate::runtime::{Remedy, SettingFault};

/// What the checks found.
pub(super) struct Checked {
    pub faults: Vec<SettingFault>,
    /// The drain's remedy, adjusted so that it can be applied together with those of the faults.
    pub drain_remedy: Remedy,
}

/// Runs every check. What a fix adds to the shutdown depends on the `drain`.
pub(super) fn run(boot: &Boot, drain: &Drain) -> Checked {
    let strays = strays::check(boot, drain);

    let mut faults = values::check(boot, drain);
    faults.extend(strays.faults);
    faults.extend(options::check(boot));

    Checked {
        faults,
        drain_remedy: strays.drain_remedy,
    }
}
