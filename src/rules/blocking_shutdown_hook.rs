use super::{Check, Finding, Level, rule};
use crate::model::ImageModel;
use crate::runtime::jvm::code::{Wait, WaitKind};

rule!(
    "blocking-shutdown-hook",
    Error,
    Check::Image(|running, _| all(running))
);

fn all(running: &ImageModel) -> Vec<Finding> {
    let is_off = |wait: &Wait| {
        running
            .app
            .as_ref()
            .is_some_and(|app| app.switched_off.contains(&wait.at))
    };
    running
        .code
        .waits
        .iter()
        .filter(|wait| !is_off(wait))
        .filter_map(check)
        .collect()
}

fn check(wait: &Wait) -> Option<Finding> {
    match wait.kind {
        WaitKind::Exit => {
            // A listener or `@PreDestroy` also runs when code closes the context, and exiting is harmless then.
            let level = if wait.is_proven {
                Level::Error
            } else {
                Level::Warning
            };
            let message = "hangs until it is killed: `System.exit` waits for the shutdown hooks, and this is one of them";
            Some(
                Finding::new(level, wait.at, "never returns", message)
                    .help("remove the call: the JVM exits when its hooks have returned"),
            )
        }
        WaitKind::Unlimited => {
            let finding = Finding::new(
                Level::Warning,
                wait.at,
                "has no time limit",
                "waits at shutdown for as long as some work takes, and is killed if that is stuck",
            );
            Some(finding.help("give the wait a timeout that fits in the grace period"))
        }
        WaitKind::Sleep | WaitKind::Limited => None,
    }
}
