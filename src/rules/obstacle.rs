//! What the three rules on a lost signal share.

use super::{Finding, Level, Seat};
use crate::image::Program;
use crate::image::launch::{Certainty, Obstacle, ObstacleKind};
use crate::kubernetes::Role;
use crate::model::ImageModel;
use crate::source::{Change, Seconds};

pub(super) fn findings(
    running: &ImageModel,
    seat: Option<Seat>,
    kind: ObstacleKind,
) -> Vec<Finding> {
    running
        .launch
        .obstacles
        .iter()
        .filter(|obstacle| obstacle.kind == kind)
        .map(|obstacle| finding(running, seat, obstacle))
        .collect()
}

fn finding(running: &ImageModel, seat: Option<Seat>, obstacle: &Obstacle) -> Finding {
    let signal = format!(
        "SIG{}",
        running
            .image
            .stop_signal
            .get()
            .map_or("TERM", String::as_str)
    );
    let grace = seat
        .and_then(|(pod, _)| pod.workload.grace.value())
        .map_or("at the end of the grace period".into(), |grace| {
            format!("after {}", Seconds(grace))
        });
    let loss = match obstacle.cuts {
        true => format!("cut off on {signal}, before it can drain"),
        false => format!("killed {grace} without ever getting {signal}"),
    };
    let app = running.launch.app.as_ref();
    let is_task = app.is_some_and(|app| app.is_task())
        || seat.is_some_and(|(pod, _)| pod.workload.kind.role == Role::Job);
    let is_server = running.image.exposes_port
        || seat.is_some()
        || app.is_some_and(|app| app.is_jvm() || app.program() == Program::Server);
    let cause = &obstacle.cause;
    let (level, message) = match &obstacle.certainty {
        Certainty::Fragile => (Level::Note, format!("gets {signal} only because {cause}")),
        _ if is_task => (
            Level::Note,
            format!("is {loss} if it is stopped early: {cause}"),
        ),
        Certainty::Depends(what) => (
            Level::Warning,
            format!("may be {loss}, depending on {what}: {cause}"),
        ),
        Certainty::Certain if seat.is_some_and(|(_, member)| member.hook.stops_app_directly) => (
            Level::Warning,
            format!("relies on its preStop hook to stop it, because {cause}"),
        ),
        Certainty::Certain => (
            if is_server {
                Level::Error
            } else {
                Level::Warning
            },
            format!("is {loss}: {cause}"),
        ),
    };
    let label = match (obstacle.kind, &obstacle.certainty) {
        (_, Certainty::Fragile) => "another shell would stay in front of it",
        (ObstacleKind::Launcher, _) => "stands between the signal and the app",
        _ => "runs as a child of the shell",
    };
    let exec = obstacle.exec_at.map(|command| Change::Prefix {
        at: command,
        text: "exec ",
    });
    Finding::new(level, obstacle.at, label, message)
        .and(obstacle.labels.clone())
        .help(&obstacle.advice)
        .safe_fix(exec)
}
