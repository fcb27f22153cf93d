//! Resource filtering: what Maven or Gradle writes into a config file while it packages it.

use super::setting::Setting;
use crate::build::Jvm;
use crate::source::{Label, Text, UNKNOWN};
use crate::syntax::yaml::template;

const FILLED_BY_BUILD: &str = "the build fills it in from here";

/// Changes a value from a file in the source tree to what it is in the jar.
pub(super) fn apply(setting: &mut Setting, build: Option<&Jvm>) {
    replace_tokens(setting, build);

    if let Some(build) = build
        && build.fills_placeholders
        && setting.value.contains('$')
    {
        expand_dollars(setting, build);
    }
}

/// Replaces each `@name@` with the build's property of that name.
fn replace_tokens(setting: &mut Setting, build: Option<&Jvm>) {
    // Going from the end keeps the ranges of the remaining tokens valid.
    for token in template::maven_tokens(&setting.value).into_iter().rev() {
        let written = setting.value.get(token.clone()).unwrap_or_default();
        let replacement = build
            .and_then(|build| build.filter(written.trim_matches('@')))
            .unwrap_or_else(|| Text::new(UNKNOWN.to_string(), setting.value.span));

        if replacement.span != setting.value.span {
            setting
                .via
                .push(Label::new(replacement.span, FILLED_BY_BUILD));
        }
        setting.value.value.replace_range(token, &replacement);
    }
}

/// Fills in `${name}` and `$name`, as some builds do before the app sees them. An escaped
/// `\${name}` loses its backslash, and so becomes a placeholder for the app.
fn expand_dollars(setting: &mut Setting, build: &Jvm) {
    let written = std::mem::take(&mut setting.value.value);
    let expanded = &mut setting.value.value;

    let mut parts = written.split('$');
    expanded.extend(parts.next());

    for after_dollar in parts {
        let (name, rest) = match after_dollar.strip_prefix('{') {
            Some(braced) => braced.split_once('}').unwrap_or((braced, "")),
            None => (after_dollar, ""),
        };

        if expanded.ends_with('\\') {
            expanded.pop();
            expanded.extend(["$", after_dollar]);
        } else if let Some(value) = build.filter(name) {
            expanded.extend([value.as_str(), rest]);
            setting.via.push(Label::new(value.span, FILLED_BY_BUILD));
        } else if after_dollar.starts_with('{') {
            // The build leaves a placeholder that it does not know to the app.
            expanded.extend(["$", after_dollar]);
        } else {
            // A bare `$name` is for the build to fill in, with a value that we do not know.
            expanded.push(UNKNOWN);
        }
    }
}
