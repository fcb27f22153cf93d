use super::{Check, Finding, Level, Seat, rule, setting};
use crate::app::Flaw;
use crate::model::Running;

rule!("ignored-setting", Warning, Check::Image(check));

fn check(running: &Running, seat: Option<Seat>) -> Vec<Finding> {
    let levels = [(Flaw::Ignored, Level::Warning), (Flaw::IgnoredHarmlessly, Level::Note)];
    levels.into_iter().flat_map(|(flaw, level)| setting::findings(running, seat, flaw, level)).collect()
}
