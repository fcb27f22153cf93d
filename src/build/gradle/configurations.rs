//! Gradle's configurations, the named sets that dependencies go into: which of them ship with the
//! app, and how a script changes those.

use std::ops::Range;

use super::project::{Exclusion, Project};
use super::script::{Applies, Script};

/// The configurations whose dependencies are on the runtime classpath.
pub(super) const RUNTIME: [&str; 6] = [
    "implementation",
    "api",
    "compile",
    "runtime",
    "runtimeOnly",
    "providedRuntime",
];

/// Names that stand for the whole runtime classpath.
const WHOLE_CLASSPATH: [&str; 4] = [
    "all",
    "configureEach",
    "runtimeClasspath",
    "productionRuntimeClasspath",
];

/// Parts of the names of configurations that never ship. A part without its first letter matches in
/// either case, as in `compileOnly` and `mainCompileOnly`.
const TOOLING_NAME_PARTS: [&str; 6] = [
    "test",
    "Test",
    "ompileOnly",
    "rocessor",
    "kapt",
    "developmentOnly",
];

/// Whether a configuration serves only the compiler, the tests or the developer.
pub(super) fn is_tooling(name: &str) -> bool {
    TOOLING_NAME_PARTS.iter().any(|part| name.contains(part))
}

/// Reads the `extendsFrom` or `exclude` at `index`, if it changes the runtime classpath.
pub(super) fn read_change(script: &Script, index: usize, project: &mut Project) {
    let qualifiers = script.qualifiers(index);
    let changes_runtime = qualifiers.contains(&"configurations")
        && qualifiers
            .iter()
            .any(|name| RUNTIME.contains(name) || WHOLE_CLASSPATH.contains(name));
    let applies = script.applies(index, project);
    if !changes_runtime || applies == Applies::No {
        return;
    }

    // `extendsFrom` ships another configuration, whose dependencies we do not collect.
    if !script.tokens.is_at(index, "exclude") {
        project.mark_incomplete();
        return;
    }

    let exclusion = read_exclusion(script, script.rest_of_statement(index));
    project.exclusions.push(exclusion);
    if applies == Applies::Maybe {
        project.mark_incomplete();
    }
}

/// Reads `group: "g", module: "m"` or `("g", "m")`. A part that is left out matches everything,
/// and one that we cannot read matches nothing.
fn read_exclusion(script: &Script, arguments: Range<usize>) -> Exclusion {
    let mut group = named_argument(script, arguments.clone(), "group");
    let mut artifact = named_argument(script, arguments.clone(), "module");

    if group.is_none() && artifact.is_none() {
        let mut positional = script.strings(arguments).map(|string| script.text(string));
        group = Some(positional.next().unwrap_or_default());
        artifact = positional.next();
    }

    Exclusion {
        group: group.unwrap_or("*").to_owned(),
        artifact: artifact.unwrap_or("*").to_owned(),
    }
}

/// Returns the string in `name: "value"` or `name = "value"`. Any other value is empty.
fn named_argument<'a>(script: &Script<'a>, arguments: Range<usize>, name: &str) -> Option<&'a str> {
    // The value stands two tokens on, past the `:` or the `=`.
    let value = script.tokens.find_in(arguments, name)? + 2;
    if script.is_string(value) {
        Some(script.text(value))
    } else {
        Some("")
    }
}
