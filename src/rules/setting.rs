//! What the three rules on application settings share.

use super::{Finding, Level, Seat};
use crate::model::ImageModel;
use crate::runtime::SettingFaultKind;

pub(super) fn findings(
    running: &ImageModel,
    seat: Option<Seat>,
    flaw: SettingFaultKind,
    level: Level,
) -> Vec<Finding> {
    let faults = running
        .app
        .iter()
        .flat_map(|app| &app.setting_faults)
        .filter(|fault| fault.flaw == flaw);
    faults
        .filter_map(|fault| {
            Some(
                Finding::labelled(level, fault.labels.clone(), &fault.message)?.remedy(
                    fault.remedy.clone(),
                    false,
                    seat,
                ),
            )
        })
        .collect()
}
