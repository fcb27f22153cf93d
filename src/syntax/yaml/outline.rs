//! YAML seen line by line, by indentation alone. That also works on templates and inside block
//! scalars, where there is no tree.

use std::ops::Range;

use crate::syntax::{lines, range_of};

pub struct Line<'a> {
    /// From the first visible character to the last.
    pub range: Range<usize>,
    /// Empty on a line with no key.
    pub key: &'a str,
    pub value: &'a str,
    /// The line whose key holds this one.
    pub parent: Option<usize>,
}

/// The lines that say something: neither blank nor a comment.
pub fn outline(text: &str) -> Vec<Line<'_>> {
    let (mut found, mut open) = (Vec::new(), Vec::<(usize, usize)>::new());
    for (_, line) in lines(text) {
        let visible = line.trim();
        if visible.is_empty() || visible.starts_with('#') {
            continue;
        }
        let body = visible.strip_prefix("- ").map_or(visible, str::trim_start);
        let split = body
            .split_once(": ")
            .or_else(|| body.strip_suffix(':').map(|key| (key, &body[body.len()..])));
        let (key, value) = split
            .filter(|(key, _)| !key.contains([' ', '{', '[']))
            .unwrap_or(("", body));
        let value = value
            .split_once(" #")
            .map_or(value, |(value, _)| value)
            .trim();
        let column = range_of(body, line).start;
        // A template action may be indented anyhow.
        if !body.starts_with("{{") {
            open.truncate(open.partition_point(|&(indent, _)| indent < column));
        }
        let parent = open.last().map(|&(_, index)| index);
        if !key.is_empty() {
            open.push((column, found.len()));
        }
        found.push(Line {
            range: range_of(visible, text),
            key: key.trim_matches(['"', '\'']),
            value,
            parent,
        });
    }
    found
}

/// The line `from`, then the lines that hold it.
pub fn upward(lines: &[Line], from: Option<usize>) -> impl Iterator<Item = usize> {
    std::iter::successors(from, |&index| lines[index].parent)
}

/// A line's own key, then the keys above it.
pub fn keys_upward<'a>(lines: &[Line<'a>], index: usize) -> Vec<&'a str> {
    upward(lines, Some(index))
        .map(|index| lines[index].key)
        .collect()
}
