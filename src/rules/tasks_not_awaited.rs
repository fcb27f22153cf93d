use super::{Check, Finding, Level, rule};
use crate::model::ImageModel;
use crate::source::Label;

rule!(
    "tasks-not-awaited",
    Note,
    Check::Image(|running, seat| seat.map(|_| check(running)).unwrap_or_default())
);

fn check(running: &ImageModel) -> Vec<Finding> {
    let unawaited = running.app.iter().flat_map(|app| &app.unawaited);
    let finding = |(work, advice): &(Label, String)| {
        Finding::new(
            Level::Note,
            work.span,
            "may be halfway through",
            format!("interrupts its {} at shutdown", work.text),
        )
        .help(advice)
    };
    unawaited.map(finding).collect()
}
