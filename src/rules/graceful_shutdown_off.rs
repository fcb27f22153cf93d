use super::{Check, Finding, Level, Seat, rule};
use crate::kubernetes::Role;
use crate::model::ImageModel;
use crate::source::Label;

rule!(
    "graceful-shutdown-off",
    Error,
    Check::Image(|running, seat| check(running, seat).into_iter().collect())
);

fn check(running: &ImageModel, seat: Option<Seat>) -> Option<Finding> {
    let app = running
        .app
        .as_ref()
        .filter(|app| app.graceful.value() == Some(false))?;
    let finding = if let Some(at) = app.hook_disabled {
        let is_job = seat.is_some_and(|(pod, _)| pod.workload.kind.role == Role::Job);
        let message = "ends at once on SIGTERM: with its shutdown hook off, Spring never drains or closes anything";
        Finding::new(
            if is_job { Level::Note } else { Level::Error },
            at,
            "no shutdown at all",
            message,
        )
    } else {
        // Knative drains in front of the app, and stops it only afterwards.
        let (_, member) = seat.filter(|(pod, member)| {
            pod.workload.kind.role == Role::LongRunning
                && (member.served_by.is_some() || app.registry.is_some())
        })?;
        let cause = if app.graceful.is_default() {
            "is off by default in this version"
        } else {
            "is turned off"
        };
        let labels = [
            app.graceful.labels("no drain"),
            vec![Label::new(member.container.at, "")],
        ]
        .concat();
        let finding = Finding::labelled(
            Level::Warning,
            labels,
            format!("drops the requests that are in flight on SIGTERM: graceful shutdown {cause}"),
        )?;
        finding.unless(
            app.doubt
                .as_ref()
                .filter(|_| app.graceful.is_default() && app.drain_remedy.adds > 0.0),
        )
    };
    Some(finding.remedy(app.drain_remedy.clone(), false, seat))
}
