//! Small operations on text that several parsers and scanners share.

use std::ops::Range;

/// Returns the offset and the text of each line, without its line end.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_terminator('\n')
        .map(move |line| (range_of(line, text).start, line))
}

/// Returns where `part` lies in `whole`. It has to be a slice of `whole`, not just equal to one,
/// because the answer comes from the two addresses.
pub(crate) fn range_of(part: &str, whole: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

/// Does what `str::contains` does, but faster on the text of a whole file.
pub(crate) fn contains(text: &str, needle: &str) -> bool {
    memchr::memmem::find(text.as_bytes(), needle.as_bytes()).is_some()
}

/// Splits text at each `separator` that no parentheses enclose.
pub(crate) fn outside_parentheses(text: &str, separator: char) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut part_start = 0;
    let mut depth = 0_isize;

    for (offset, character) in text.char_indices() {
        match character {
            '(' => depth += 1,
            ')' => depth -= 1,
            _ => {}
        }
        if character == separator && depth == 0 {
            parts.push(&text[part_start..offset]);
            part_start = offset + separator.len_utf8();
        }
    }

    parts.push(&text[part_start..]);
    parts
}
