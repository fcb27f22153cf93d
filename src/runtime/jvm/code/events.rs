//! Whether an app does anything but log when one of Ktor's events is raised.

use super::sources::Sources;
use crate::scan::{Kind, Node, Role};
use crate::syntax::contains;

const LOG_CALLS: [&str; 6] = ["trace", "debug", "info", "warn", "error", "println"];

/// Whether the code hands an event to anything but a subscription that only logs.
pub(super) fn acts_on(sources: Sources, event: &str) -> bool {
    let store = sources.store;
    sources
        .files()
        .filter(|file| contains(store.text(file.id), event))
        .flat_map(|file| file.tree(store).root().calls())
        .filter(|call| {
            call.arguments()
                .any(|argument| argument.value_name() == Some(event))
        })
        .any(|call| !only_logs(call))
}

fn only_logs(subscription: Node) -> bool {
    let Some(handler) = subscription.part(Role::Body) else {
        return false;
    };
    handler.all(Kind::Loop).next().is_none()
        && handler.calls().all(|call| LOG_CALLS.contains(&call.name()))
}
