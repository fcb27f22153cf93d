//! The values that a GitHub step hands to later ones, with `echo "NAME=value" >> $GITHUB_ENV` or
//! `>> $GITHUB_OUTPUT`.

use super::scope::{Binding, Scope};
use crate::build::recipes::{documents, scripts};
use crate::shell::Call;
use crate::source::{Text, UNKNOWN, only_one};
use crate::syntax::yaml::Node;

const VARIABLES_FILE: &str = "GITHUB_ENV";
const OUTPUTS_FILE: &str = "GITHUB_OUTPUT";

/// What a command that puts a value in lower case holds.
const LOWER_CASE_SIGNS: [&str; 4] = [",,}", "@L}", ":lower:", "a-z"];

/// Returns what a step exports. A value is unknown if the step may or may not set it.
pub(super) fn of(step: &Node, outer: &Scope) -> Vec<Binding> {
    let code = step["run"].str().unwrap_or("");
    if !code.contains(VARIABLES_FILE) && !code.contains(OUTPUTS_FILE) {
        return Vec::new();
    }

    let scope = outer.enter(step);
    let script = Text::new(scope.fill(code), step["run"].span);
    let environment = scope.environment(script.span);
    let calls = scripts::calls(scope.store, &script, environment, &scope.working_directory);

    // There are more ways to write to the file than `echo`, so no earlier value is trusted.
    let mut exports: Vec<Binding> = outer
        .variable_names()
        .filter(|name| code.contains(VARIABLES_FILE) && may_change(code, name))
        .map(|name| Binding {
            name: format!("env.{name}"),
            value: UNKNOWN.into(),
        })
        .collect();

    for call in &calls {
        let Some(mut export) = export(call, &script, step) else {
            continue;
        };
        if call.is_conditional() || !step["if"].is_null() {
            export.value = UNKNOWN.into();
        }
        let variable = export.name.strip_prefix("env.");
        if variable.is_none_or(|name| !is_only_lowered(code, name)) {
            exports.push(export);
        }
    }
    exports
}

fn may_change(code: &str, variable: &str) -> bool {
    assigned_values(code, variable).next().is_some() && !is_only_lowered(code, variable)
}

/// Whether a script only puts a variable in lower case, as in `IMAGE=${IMAGE,,}`. Images are matched
/// in any case, so the earlier value still serves.
fn is_only_lowered(code: &str, variable: &str) -> bool {
    only_one(assigned_values(code, variable)).is_some_and(|value| {
        value.contains(variable) && LOWER_CASE_SIGNS.iter().any(|sign| value.contains(sign))
    })
}

/// Yields the rest of the line after each `NAME=` or `NAME<<`.
fn assigned_values<'c>(code: &'c str, variable: &str) -> impl Iterator<Item = &'c str> {
    code.match_indices(variable).filter_map(|(start, name)| {
        let (before, from_name) = code.split_at(start);
        if before.ends_with(|letter: char| letter.is_alphanumeric() || letter == '_') {
            return None;
        }
        let after = from_name.strip_prefix(name)?;
        let value = after.strip_prefix('=').or(after.strip_prefix("<<"))?;
        value.lines().next()
    })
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Store;

    /// Returns the value of `STAGE`, which starts as `prod`, after a step.
    fn stage_after(step: &str) -> String {
        let text = format!("env: {{STAGE: prod}}\nstep:\n  {step}");
        let store = Store::of(&[("/ci.yml", &text)]);
        let documents = documents::read(&store, store.find("/ci.yml").unwrap());
        let mut scope = Scope::new(&store, "/").enter(&documents[0]);

        scope.bind(of(&documents[0]["step"], &scope));
        scope.fill("${{ env.STAGE }}")
    }

    #[test]
    fn an_export_that_is_not_certain_hides_the_earlier_value() {
        for step in [
            "if: github.head_ref\n  run: echo STAGE=dev >> $GITHUB_ENV",
            "run: if [ -n \"$PR\" ]; then echo STAGE=dev >> $GITHUB_ENV; fi",
            "run: test -n \"$PR\" && echo STAGE=dev >> $GITHUB_ENV",
            "run: echo STAGE=$(./stage) >> $GITHUB_ENV",
            "run: printf 'STAGE=%s' dev >> $GITHUB_ENV",
        ] {
            assert_eq!(stage_after(step), UNKNOWN.to_string(), "{step}");
        }
    }

    #[test]
    fn a_certain_value_is_kept() {
        for (step, expected) in [
            ("run: echo STAGE=dev >> $GITHUB_ENV", "dev"),
            ("run: echo OLD_STAGE=dev >> $GITHUB_ENV", "prod"),
            ("run: echo STAGE=${STAGE,,} >> $GITHUB_ENV", "prod"),
        ] {
            assert_eq!(stage_after(step), expected, "{step}");
        }
    }
}
