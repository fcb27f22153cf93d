//! Masks the actions of Go templates, Jinja and ERB, `{{ ... }}`, `{% ... %}` and `<% ... %>`, and
//! the `{name}` and `%NAME%` that `sed` or Python's `format` fills in.

use std::cell::LazyCell;
use std::ops::Range;

use super::filler::{FILLER, overwrite};
use crate::syntax::lines;

/// The length of `{{`, `{%` and `<%`.
const OPENER_LENGTH: usize = 2;

/// A copy of a text in which the actions are hidden.
pub(crate) struct Masked {
    pub text: String,
    /// The actions on lines of their own that may add to the document or choose between its parts,
    /// such as `{{ include ... }}` and `{{ if ... }}`.
    pub holes: Vec<Range<usize>>,
}

/// Masks the actions in a text, or returns `None` if it has none.
///
/// An action among other text becomes a part of a scalar, and one that is alone on its line becomes
/// blanks. One in a block scalar stays as it is: it is valid YAML there, and is as likely a
/// template for Vault or Istio as one that is yet to be filled in.
pub(crate) fn mask_actions(text: &str) -> Option<Masked> {
    let actions = find_actions(text);
    if actions.is_empty() {
        return None;
    }

    let mut masked = Masked {
        text: text.to_owned(),
        holes: Vec::new(),
    };
    for action in actions {
        // After a merge key, an action adds entries just as one on a line of its own does.
        let before = &text[..action.start];
        let whole = before.strip_suffix("<<: ").unwrap_or(before).len()..action.end;
        if !is_alone_on_its_line(text, &whole) {
            overwrite(&mut masked.text, action, FILLER);
            continue;
        }

        overwrite(&mut masked.text, whole, b' ');
        if !is_end_or_comment(&text[action.clone()]) {
            masked.holes.push(action);
        }
    }
    Some(masked)
}

/// Returns the ranges of the actions outside block scalars, up to one that is never closed.
fn find_actions(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    // Most documents have no action, and those should cost only the search for its first character.
    let block_scalars = LazyCell::new(|| block_scalars(text));
    let mut actions = Vec::new();
    let mut position = 0;

    while let Some(distance) = memchr::memchr3(b'{', b'%', b'<', &bytes[position..]) {
        let start = position + distance;
        let closer = match bytes[start..] {
            [b'{', b'{', ..] => "}}",
            [b'{', b'%', ..] => "%}",
            [b'<', b'%', b'=' | b'-' | b'#' | b' ' | b'\n', ..] => "%>",
            [b'{', ..] if is_enclosed_word(text, start, '}') => "}",
            [b'%', ..] if is_enclosed_word(text, start, '%') => "%",
            _ => {
                position = start + 1;
                continue;
            }
        };

        if let Some(block_scalar) = range_containing(&block_scalars, start) {
            position = block_scalar.end;
            continue;
        }

        let inside = start + 1;
        let Some(distance_to_closer) = text[inside..].find(closer) else {
            break;
        };
        position = inside + distance_to_closer + closer.len();
        actions.push(start..position);
    }
    actions
}

/// Whether a value starts at an offset with one word between two marks. YAML would read a word in
/// braces as a mapping, and refuse one between percent signs.
fn is_enclosed_word(text: &str, start: usize, closer: char) -> bool {
    let inside = &text[start + 1..];
    let after_word = inside.trim_start_matches(|next: char| next.is_alphanumeric() || next == '_');
    text[..start].ends_with(": ")
        && after_word.len() < inside.len()
        && after_word.starts_with(closer)
}

/// Finds the range that holds an offset, among ranges that are in order.
fn range_containing(ranges: &[Range<usize>], offset: usize) -> Option<&Range<usize>> {
    let index = ranges.partition_point(|range| range.end <= offset);
    ranges.get(index).filter(|range| range.contains(&offset))
}

/// Returns the bodies of the `|` and `>` scalars in order. They are found by indentation, since the
/// text cannot be parsed yet.
fn block_scalars(text: &str) -> Vec<Range<usize>> {
    let mut bodies: Vec<Range<usize>> = Vec::new();
    // While a scalar is open, this is the column that its lines have to be indented beyond.
    let mut header_column = None;

    for (start, line) in lines(text) {
        if line.trim().is_empty() {
            continue;
        }

        let end = start + line.len();
        if header_column.is_some_and(|column| indentation(line) > column)
            && let Some(body) = bodies.last_mut()
        {
            body.end = end;
            continue;
        }

        header_column = block_scalar_header_column(line);
        if header_column.is_some() {
            bodies.push(end..end);
        }
    }
    bodies
}

/// If a line opens a block scalar, returns the column of its key or, without a key, of its dash.
fn block_scalar_header_column(line: &str) -> Option<usize> {
    // A `-` or `+` after the indicator says what becomes of the scalar's last line end.
    let header = line.trim_end().trim_end_matches(['-', '+']);
    if !header.ends_with(['|', '>']) {
        return None;
    }

    // In `- key: |` the body is indented beyond the key, so the dash counts as indentation.
    if line.contains(": ") {
        Some(line.len() - line.trim_start_matches([' ', '-']).len())
    } else {
        Some(indentation(line))
    }
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn is_alone_on_its_line(text: &str, action: &Range<usize>) -> bool {
    let before = text[..action.start].trim_end_matches([' ', '\t']);
    let after = text[action.end..].trim_start_matches([' ', '\t']);

    let starts_line = before.is_empty() || before.ends_with('\n');
    let ends_line = after.is_empty() || after.starts_with('\n');
    starts_line && ends_line
}

/// Returns whether an action only closes a block or is a comment, and so adds nothing.
fn is_end_or_comment(action: &str) -> bool {
    let first_word = action[OPENER_LENGTH..]
        .trim_start_matches(['-', ' '])
        .split([' ', '-', '}', '%'])
        .next();
    matches!(first_word, Some("end" | "endif" | "endfor" | "/*"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::{FileId, Locator};
    use crate::syntax::yaml::parse;

    const TEMPLATE: &str = "image: {{ .Values.r | default \"a: b\" }}/app^:{{é}}\n\
                            {{- if x }}\n\
                            b: 1\n\
                            {{- end }}\n";

    #[test]
    fn masked_scalars_keep_their_text() {
        let masked = mask_actions(TEMPLATE).unwrap();
        let locator = Locator::file(FileId::default());

        let parsed = parse(TEMPLATE, 0..TEMPLATE.len(), Some(&masked.text), &locator).unwrap();

        assert_eq!(
            parsed.root["image"].str(),
            Some("{{ .Values.r | default \"a: b\" }}/app^:{{é}}")
        );
    }

    #[test]
    fn an_if_action_is_recorded_as_a_hole_but_its_end_action_is_not() {
        let holes = mask_actions(TEMPLATE).unwrap().holes;

        let written: Vec<&str> = holes.into_iter().map(|hole| &TEMPLATE[hole]).collect();

        assert_eq!(written, ["{{- if x }}"]);
    }
}
