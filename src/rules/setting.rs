//! What the three rules on application settings share. The words come from the runtime, since
//! only it knows its keys; each rule picks the kinds of fault that it reports, and their level.

use super::{Applicability, Finding, Level, Rule};
use crate::model::{ImageModel, PodContainer};
use crate::runtime::{SettingFault, SettingFaultKind};

/// The app's faulty settings of one kind.
pub(super) fn faults(
    running: &ImageModel,
    kind: SettingFaultKind,
) -> impl Iterator<Item = &SettingFault> {
    let all = running
        .app()
        .into_iter()
        .flat_map(|app| &app.setting_faults);
    all.filter(move |fault| fault.kind == kind)
}

/// Reports a faulty setting. Its fix is never safe, since the repaired setting takes effect for the
/// first time.
pub(super) fn finding(
    rule: &'static Rule,
    level: Level,
    fault: &SettingFault,
    deployed: Option<PodContainer>,
) -> Option<Finding> {
    let finding = rule.finding_on_first(level, fault.labels.clone(), &fault.message)?;
    Some(finding.remedy(fault.remedy.clone(), Applicability::Unsafe, deployed))
}
