use super::{Check, obstacle, rule};
use crate::image::launch::ObstacleKind;

rule!(
    "launcher-drops-signal",
    Error,
    Check::Image(|running, seat| obstacle::findings(running, seat, ObstacleKind::Launcher))
);
