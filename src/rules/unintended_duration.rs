use super::{Check, Level, rule, setting};
use crate::runtime::SettingFaultKind;

rule!(
    "unintended-duration",
    Error,
    Check::Image(|running, seat| setting::findings(
        running,
        seat,
        SettingFaultKind::Unintended,
        Level::Error
    ))
);
