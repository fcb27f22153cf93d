use super::{Check, obstacle, rule};
use crate::image::launch::ObstacleKind;

rule!(
    "shell-form-entrypoint",
    Error,
    Check::Image(|running, seat| obstacle::findings(running, seat, ObstacleKind::InlineShell))
);
