//! Splits a stream into its documents, so that each fails alone and they can be parsed in parallel.

use std::ops::Range;

use memchr::memmem;

use super::builder::Parsed;
use super::events::parse;
use super::node::Node;
use super::template;
use crate::source::Locator;
use crate::syntax::SyntaxError;

/// Returns the range of each document, with the `---` that starts it.
pub(crate) fn documents(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let mut boundaries = vec![0, text.len()];

    for line_end in memmem::find_iter(bytes, b"\n---") {
        let after_marker = bytes.get(line_end + "\n---".len());
        if after_marker.is_none_or(u8::is_ascii_whitespace) {
            boundaries.push(line_end + 1);
        }
    }

    // After a `...`, which ends a document, the next one needs no `---`.
    for line_end in memmem::find_iter(bytes, b"\n...") {
        let marker_line = text[line_end + 1..].split_inclusive('\n').next();
        if let Some(line) = marker_line
            && line.split_ascii_whitespace().next() == Some("...")
        {
            boundaries.push(line_end + 1 + line.len());
        }
    }

    // kubectl also takes JSON objects that simply follow one another.
    if text.starts_with('{') {
        for closing_brace in memmem::find_iter(bytes, b"}\n{") {
            boundaries.push(closing_brace + "}\n".len());
        }
    }

    boundaries.sort_unstable();
    boundaries
        .array_windows()
        .map(|&[start, end]| start..end)
        .filter(|range| !is_preamble(&text[range.clone()]))
        .collect()
}

/// Returns whether text holds only what may come before the first `---`: comments, and directives
/// such as `%YAML 1.1`.
fn is_preamble(text: &str) -> bool {
    text.lines()
        .all(|line| line.is_empty() || line.starts_with(['%', '#']))
}

/// Parses up to the first document that holds anything, and returns its root. If there is no such
/// document, the root is null.
pub(crate) fn parse_first(text: &str, locator: &Locator) -> Result<Node, SyntaxError> {
    for range in documents(text) {
        let root = parse(text, range, None, locator)?.root;
        if !root.is_null() {
            return Ok(root);
        }
    }
    Ok(Node::default())
}

/// Parses each document of a text whose `{{ }}` may not have been filled in.
pub(crate) fn parse_templates(
    text: &str,
    locator: &Locator,
) -> impl Iterator<Item = Result<Parsed, SyntaxError>> {
    documents(text).into_iter().map(|range| {
        let masked = template::mask_actions(&text[range.clone()]).map(|masked| masked.text);
        parse(text, range, masked.as_deref(), locator)
    })
}
