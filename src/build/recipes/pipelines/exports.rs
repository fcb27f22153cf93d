//! The values that a GitHub step hands to later ones, with `echo "NAME=value" >> $GITHUB_ENV` or
//! `>> $GITHUB_OUTPUT`.

use super::scope::{Binding, Scope};
use crate::build::recipes::{documents, scripts};
use crate::shell::Call;
use crate::source::{Text, UNKNOWN};
use crate::syntax::yaml::Node;

const VARIABLES_FILE: &str = "GITHUB_ENV";
const OUTPUTS_FILE: &str = "GITHUB_OUTPUT";

/// Returns what a step exports, as far as its script shows.
pub(super) fn of(step: &Node, outer: &Scope) -> Vec<Binding> {
    let code = step["run"].str().unwrap_or("");
    if !code.contains(VARIABLES_FILE) && !code.contains(OUTPUTS_FILE) {
        return Vec::new();
    }

    let scope = outer.enter(step);
    let script = Text::new(scope.fill(code), step["run"].span);
    let environment = scope.environment(script.span);
    let calls = scripts::calls(scope.store, &script, environment, &scope.working_directory);

    let mut exports: Vec<Binding> = Vec::new();
    for export in calls.iter().filter_map(|call| export(call, &script, step)) {
        match exports.iter_mut().find(|one| one.name == export.name) {
            // The arms of a condition give different values.
            Some(earlier) if earlier.value != export.value => earlier.value = UNKNOWN.into(),
            Some(_) => {}
            None => exports.push(export),
        }
    }
    // A value that is wholly computed is mostly the earlier one in lower case, so that one stays.
    exports.retain(|export| export.value.contains(char::is_alphanumeric));
    exports
}

fn export(call: &Call, script: &str, step: &Node) -> Option<Binding> {
    let [_, word] = call.argv.as_slice() else {
        return None;
    };
    if call.program() != "echo" || !(call.place.redirected || call.place.piped) {
        return None;
    }
    let (name, value) = documents::assignment(word)?;

    // The redirection follows the command, or the braces around it.
    let (_, from_redirection) = script.get(call.offset?..)?.split_once(['>', '|'])?;
    let file = from_redirection.lines().next()?;
    let name = if file.contains(VARIABLES_FILE) {
        format!("env.{name}")
    } else if file.contains(OUTPUTS_FILE) {
        format!("steps.{}.outputs.{name}", step["id"].str()?)
    } else {
        return None;
    };
    Some(Binding { name, value })
}
