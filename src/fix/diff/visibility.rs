//! Finds the lines of a file that a patch must not show.

use std::ops::Range;

use super::commands::{Layout, lines_with_operands};
use crate::fix::edit::Edit;
use crate::source::{Store, harmless, mask_secrets};
use crate::syntax::yaml;
use crate::syntax::yaml::outline::{Line, outline, upward};

/// The keys under which a Secret has its values, whose own names give nothing away.
const SECRET_DATA_KEYS: [&str; 2] = ["data", "stringData"];

/// What keeps each line of a file, counted from 0, out of a patch.
pub(super) struct HiddenLines {
    /// Whether it holds a secret or a character that could steer a terminal.
    always: Vec<bool>,
    /// Whether it holds a command whose operands may be anything. It is shown only if it changes.
    as_context: Vec<bool>,
}

impl HiddenLines {
    /// Looks through a text whose lines end in `\n`.
    pub(super) fn of(text: &str, layout: Layout) -> Self {
        let masked = mask_secrets(text);
        let secret_data = secret_data(text);

        let mut hidden = Vec::new();
        let mut start = 0;
        for (line, masked_line) in text.split('\n').zip(masked.split('\n')) {
            let end = start + line.len();
            let next_data = secret_data.get(secret_data.partition_point(|data| data.end < start));
            let is_secret_data = next_data.is_some_and(|data| data.start <= end);

            hidden.push(is_secret_data || line != masked_line || line.chars().any(is_control_code));
            start = end + 1;
        }

        Self {
            always: hidden,
            as_context: lines_with_operands(text, layout),
        }
    }

    pub(super) fn has_any(&self, lines: Range<usize>) -> bool {
        self.always
            .get(lines)
            .is_some_and(|lines| lines.contains(&true))
    }

    /// Whether a line may be shown although it does not change.
    pub(super) fn allows_as_context(&self, line: usize) -> bool {
        !self.has_any(line..line + 1) && self.as_context.get(line) != Some(&true)
    }

    /// Whether the hunk for an edit would need a hidden line: one that it changes, or the one line
    /// of context that has to follow.
    pub(super) fn is_in_the_way_of(&self, store: &Store, edit: &Edit) -> bool {
        let first = store.position(edit.at.file, edit.at.start);
        let last = store.position(edit.at.file, edit.at.end);
        let rest_of_text = store.text(edit.at.file).get(edit.at.range().end..);
        let ends_line = rest_of_text.is_some_and(|rest| rest.starts_with('\n'));

        // Positions count lines from 1.
        let is_insertion = edit.at.start == edit.at.end;
        let needed = if is_insertion && ends_line && edit.text.starts_with('\n') {
            // New lines go below this one, which stays as it is.
            first.line..first.line + 1
        } else if last.column == 1 && (edit.text.is_empty() || edit.text.ends_with('\n')) {
            // Whole lines come or go above the last one, which is then the context.
            first.line - 1..last.line
        } else {
            first.line - 1..last.line + 1
        };

        let has_context = self.allows_as_context(needed.end - 1);
        let needed = needed.start..needed.end.min(self.always.len());
        // The new text is shown too, so it must not look like a secret either.
        !has_context || self.has_any(needed) || mask_secrets(&edit.text) != edit.text
    }
}

/// Whether a character could steer a terminal. A tab is only indentation.
fn is_control_code(character: char) -> bool {
    character != '\t' && harmless(character) != character
}

/// The bytes, in order, that hold the values of Secrets and of Kustomize's `secretGenerator`.
fn secret_data(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();

    for document in yaml::documents(text) {
        let lines = outline(text.get(document.clone()).unwrap_or(""));
        let is_secret = |line: &Line| line.key == "kind" && line.value.contains("Secret");
        let has_secret = lines.iter().any(is_secret);
        let holds_values = |line: &Line| {
            line.key == "secretGenerator" || (has_secret && SECRET_DATA_KEYS.contains(&line.key))
        };

        // The outline has no comments, and an old value may be kept in one. So each range runs on
        // to the next line that the outline does have.
        for (index, line) in lines.iter().enumerate() {
            let mut holders = upward(&lines, Some(index)).filter_map(|above| lines.get(above));
            if holders.any(holds_values) {
                let next = lines.get(index + 1);
                let end = next.map_or(document.len(), |next| next.range.start);
                let whole = text.get(..document.start + end).unwrap_or("");
                found.push(document.start + line.range.start..whole.trim_end().len());
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_data_of_a_secret_is_hidden_and_that_of_a_config_map_is_not() {
        let text = "data:\n  a: b\n  # a: c\nkind: Secret\n---\nkind: ConfigMap\ndata:\n  a: b";

        let hidden = HiddenLines::of(text, Layout::Settings).always;

        assert_eq!(
            hidden,
            [true, true, true, false, false, false, false, false]
        );
    }
}
