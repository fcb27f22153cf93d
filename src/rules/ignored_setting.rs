use super::{Check, Finding, Level, Seat, rule, setting};
use crate::model::ImageModel;
use crate::runtime::SettingFaultKind;

rule!("ignored-setting", Warning, Check::Image(check));

fn check(running: &ImageModel, seat: Option<Seat>) -> Vec<Finding> {
    let levels = [
        (SettingFaultKind::Ignored, Level::Warning),
        (SettingFaultKind::IgnoredHarmlessly, Level::Note),
    ];
    levels
        .into_iter()
        .flat_map(|(flaw, level)| setting::findings(running, seat, flaw, level))
        .collect()
}
