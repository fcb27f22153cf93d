//! The `lifecycle: {}` that charts keep in their values, for a template that emits it once it is filled.

use super::Charts;
use crate::source::{Span, Store};
use crate::syntax::yaml::outline::{keys_upward, outline};

const USUAL_KEYS: [&str; 2] = ["lifecycle", "lifecycleHooks"];

impl Charts {
    /// That value's key and where it is, for a place in a chart's output.
    pub fn empty_hook_value(&self, store: &Store, at: Span) -> Option<(&'static str, Span)> {
        let rendering = self.rendering_of(at)?;
        let (chart, template) = rendering.source_of(store, at);
        let lines = outline(store.text(template?));
        let condition = lines.windows(2).find(|pair| pair[1].key == "lifecycle")?[0].value;
        let path = condition
            .split_once(".Values.")?
            .1
            .split([' ', '}'])
            .next()?;
        let wanted: Vec<&str> = path.rsplit('.').collect();
        let key = USUAL_KEYS.into_iter().find(|key| *key == wanted[0])?;
        let (is_empty, at) = rendering
            .release
            .values_files(store, chart)
            .into_iter()
            .find_map(|file| {
                let lines = outline(store.text(file));
                let line =
                    &lines[(0..lines.len()).find(|&index| keys_upward(&lines, index) == wanted)?];
                Some((
                    line.value == "{}",
                    Span::new(file, line.range.start..line.range.start + key.len()),
                ))
            })?;
        (is_empty && store.slice(at) == key).then_some((key, at))
    }
}
