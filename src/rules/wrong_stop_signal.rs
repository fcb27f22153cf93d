use super::{Check, Finding, Level, Seat, rule};
use crate::image::{Program, drains_on};
use crate::model::ImageModel;
use crate::source::Label;

rule!(
    "wrong-stop-signal",
    Error,
    Check::Image(|running, seat| check(running, seat).into_iter().collect())
);

fn check(running: &ImageModel, seat: Option<Seat>) -> Option<Finding> {
    let (stop, app) = (&running.image.stop_signal, running.launch.app.as_ref());
    let own = stop.get()?.as_str();
    if seat.is_some_and(|(_, member)| member.hook.stops_app.is_some()) {
        return None;
    }
    let (level, name, wanted) = match app {
        _ if matches!(own, "KILL" | "STOP") => (Level::Error, "no program", "TERM"),
        // A script or an init may have turned it into another signal, which is then theirs to choose.
        Some(app) if app.signal.as_deref() == Some(own) && running.launch.unknown.is_none() => {
            let name = if running.is_jvm() { "java" } else { app.name() };
            match drains_on(name) {
                Some(signals) if signals.contains(&own) => return None,
                // A server that was merely left on the default signal matters only where it takes traffic.
                Some(signals)
                    if own != "TERM" || seat.is_some_and(|(pod, member)| pod.serves(member)) =>
                {
                    (Level::Error, name, signals[0])
                }
                None if stop.is_default()
                    && own != "TERM"
                    && app.program() == Program::Interpreter
                    && name != "php" =>
                {
                    (Level::Warning, name, "TERM")
                }
                _ => return None,
            }
        }
        _ => return None,
    };
    let drains = if name == "no program" {
        "no program can drain".into()
    } else {
        format!("`{name}` does not drain")
    };
    let label = if stop.is_default() {
        format!("its stop signal is SIG{own}")
    } else {
        "sent instead of SIGTERM".into()
    };
    let gated =
        seat.and_then(|(_, member)| member.container.node["lifecycle"].key_span("stopSignal"));
    let level = if gated.is_some() {
        Level::Warning
    } else {
        level
    };
    let finding = Finding::new(
        level,
        stop.span()?,
        label,
        format!("is stopped with SIG{own}, on which {drains}"),
    )
    .and(gated.map(|at| {
        Label::new(
            at,
            "dropped unless the ContainerStopSignals feature gate is on",
        )
    }));
    Some(finding.help(format!("write `STOPSIGNAL SIG{wanted}` in the Dockerfile")))
}
