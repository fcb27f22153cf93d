//! Finds the `lifecycle: {}` that many charts keep in their values. Their template emits it once it
//! is filled, so that is where a fix has to put a new hook:
//!
//! ```text
//! {{- with .Values.app.lifecycle }}
//! lifecycle:
//!   {{- toYaml . | nindent 12 }}
//! {{- end }}
//! ```

use super::rendering::Rendering;
use crate::source::{Span, Store};
use crate::syntax::yaml::outline::{keys_upward, outline};

/// The names that charts give to that value.
const USUAL_KEYS: [&str; 2] = ["lifecycle", "lifecycleHooks"];

/// The key of that value and its place, for the template behind a place in a chart's output.
pub(super) fn find_empty(
    store: &Store,
    rendering: &Rendering,
    at: Span,
) -> Option<(&'static str, Span)> {
    let template = rendering.template_at(store, at);
    let path = value_guarding_hooks(store.text(template.file?))?;
    let keys: Vec<&str> = path.rsplit('.').collect();
    let key = USUAL_KEYS
        .into_iter()
        .find(|key| keys.first() == Some(key))?;

    // Only the file of the highest priority that sets the value counts.
    for file in rendering.release.values_files(store, template.chart) {
        let lines = outline(store.text(file));
        let mut numbered = lines.iter().enumerate();
        let Some((_, line)) = numbered.find(|(index, _)| keys_upward(&lines, *index) == keys)
        else {
            continue;
        };

        // The text at the line's start is not the key if that is quoted or follows a dash.
        let key_at = Span::new(file, line.range.start..line.range.start + key.len());
        if line.value != "{}" || store.slice(key_at) != key {
            return None;
        }
        return Some((key, key_at));
    }
    None
}

/// The dotted path of the value that the line above a template's first `lifecycle:` names.
fn value_guarding_hooks(template: &str) -> Option<&str> {
    let lines = outline(template);
    let mut neighbours = lines.iter().zip(lines.iter().skip(1));
    let (guard, _) = neighbours.find(|(_, line)| line.key == "lifecycle")?;

    let (_, from_path) = guard.value.split_once(".Values.")?;
    from_path.split([' ', '}']).next()
}
