use super::{Check, Level, rule, setting};
use crate::app::Flaw;

rule!(
    "unintended-duration",
    Error,
    Check::Image(|running, seat| setting::findings(running, seat, Flaw::Unintended, Level::Error))
);
