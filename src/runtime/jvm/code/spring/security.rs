//! Whether an app's code asks for credentials before a request reaches the shutdown endpoint.

use crate::runtime::jvm::code::sources::{SourceFile, Sources, class_name};
use crate::source::Store;
use crate::syntax::contains;

/// The methods that end a security rule, by saying who may pass.
pub(crate) const ACCESS_METHODS: [&str; 10] = [
    "permitAll",
    "denyAll",
    "authenticated",
    "fullyAuthenticated",
    "hasRole",
    "hasAnyRole",
    "hasAuthority",
    "hasAnyAuthority",
    "hasIpAddress",
    "access",
];

/// The ends of the words by which a rule covers the shutdown endpoint.
const SHUTDOWN_MATCHERS: [&str; 4] = [
    "/actuator/**",
    "/actuator/shutdown",
    "ShutdownEndpoint",
    "toAnyEndpoint",
];

/// What a file's security rules do with a request for the endpoint.
#[derive(PartialEq, Eq)]
enum Access {
    Open,
    Restricted,
}

/// Whether some code restricts the endpoint, and no rule opens it to everyone.
pub(crate) fn restricts_shutdown(sources: Sources) -> bool {
    let rules: Vec<Access> = sources
        .files()
        .filter_map(|file| access_in(sources.store, file))
        .collect();
    !rules.is_empty() && !rules.contains(&Access::Open)
}

fn access_in(store: &Store, file: &SourceFile) -> Option<Access> {
    if is_actuator_guard(class_name(store, file.id)) {
        return Some(Access::Restricted);
    }
    let text = store.text(file.id);
    if !SHUTDOWN_MATCHERS.iter().any(|word| contains(text, word)) {
        return None;
    }

    let mut is_covered = false;
    let mut last_rule = None;
    for word in file.language(store).words(text) {
        if SHUTDOWN_MATCHERS.iter().any(|end| word.text.ends_with(end)) {
            is_covered = true;
        } else if is_covered && ACCESS_METHODS.contains(&word.text) {
            // A chain may name the actuator first as its scope, and only later in a rule.
            last_rule = Some(word.text);
            is_covered = false;
        }
    }
    Some(match last_rule? {
        "permitAll" => Access::Open,
        _ => Access::Restricted,
    })
}

/// Whether a class has a name such as `ActuatorAuthFilter`. Other filters name the actuator too, but
/// mostly in order to let it through.
fn is_actuator_guard(class: &str) -> bool {
    class.contains("Actuator")
        && class.contains("Auth")
        && (class.ends_with("Filter") || class.ends_with("Interceptor"))
}
