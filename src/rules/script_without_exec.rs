use super::{Check, obstacle, rule};
use crate::image::launch::ObstacleKind;

rule!(
    "script-without-exec",
    Error,
    Check::Image(|running, seat| obstacle::findings(running, seat, ObstacleKind::Script))
);
