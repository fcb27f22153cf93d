use super::{Check, Level, rule, setting};
use crate::runtime::SettingFaultKind;

rule!(
    "invalid-setting",
    Error,
    Check::Image(|running, seat| setting::findings(
        running,
        seat,
        SettingFaultKind::Invalid,
        Level::Error
    ))
);
