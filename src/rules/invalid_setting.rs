use super::{Check, Level, rule, setting};
use crate::app::Flaw;

rule!(
    "invalid-setting",
    Error,
    Check::Image(|running, seat| setting::findings(running, seat, Flaw::Invalid, Level::Error))
);
