//! Finds where shell words, and the quotes and substitutions in them, end. Nothing is expanded.

use std::ops::Range;

/// Quotes and substitutions are followed to this depth, so that none can overflow the stack.
pub(super) const DEPTH_LIMIT: usize = 32;

/// The depth of a unit that no quote or substitution encloses.
const TOP_LEVEL: usize = 0;

/// Splits text into words at the white space that is outside quotes and substitutions.
pub(crate) fn split(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let mut words = Vec::new();
    let mut start = 0;

    while start < bytes.len() {
        let mut end = start;
        while let Some(byte) = bytes.get(end)
            && !byte.is_ascii_whitespace()
        {
            end = end_of_unit(bytes, end, TOP_LEVEL);
        }

        let is_line_continuation = &bytes[start..end] == b"\\\n";
        if end > start && !is_line_continuation {
            words.push(start..end);
        }
        start = end + 1;
    }
    words
}

/// Returns the words of a text, each with its range, without their quotes and with nothing
/// expanded.
pub(crate) fn unquoted(text: &str) -> impl Iterator<Item = (String, Range<usize>)> {
    split(text)
        .into_iter()
        .map(|range| (text[range.clone()].replace(['"', '\''], ""), range))
}

/// Splits off the escape, quoted string or substitution that `text` starts with. Of `$NAME`, only
/// the `$` is split off.
pub(super) fn split_first_unit(text: &str) -> (&str, &str) {
    let end = end_of_unit(text.as_bytes(), 0, TOP_LEVEL);
    text.split_at_checked(end).unwrap_or((text, ""))
}

/// Returns the end of the escape, quoted string, substitution or single byte at `start`. One that
/// is never closed reaches to the end of the text. `depth` counts the units around it.
fn end_of_unit(bytes: &[u8], start: usize, depth: usize) -> usize {
    match &bytes[start..] {
        [b'\\', escaped, ..] if escaped.is_ascii() => start + 2,
        // Nothing nests in these, so they end at the next quote of their kind.
        [quote @ (b'\'' | b'`'), inside @ ..] => match memchr::memchr(*quote, inside) {
            Some(length) => start + 1 + length + 1,
            None => bytes.len(),
        },
        [b'"', ..] => end_of_enclosure(bytes, start + 1, b'"', depth),
        [b'$', b'{', ..] => end_of_enclosure(bytes, start + 2, b'}', depth),
        [b'$', b'(', ..] => end_of_enclosure(bytes, start + 2, b')', depth),
        // Inside a substitution parentheses come in pairs, as in `$((1 + 2))`.
        [b'(', ..] if depth > TOP_LEVEL => end_of_enclosure(bytes, start + 1, b')', depth),
        _ => start + 1,
    }
}

/// Returns the offset after the first `closer`, from `position` on, that is not in a nested unit.
fn end_of_enclosure(bytes: &[u8], mut position: usize, closer: u8, depth: usize) -> usize {
    if depth >= DEPTH_LIMIT {
        return bytes.len();
    }

    while let Some(&byte) = bytes.get(position) {
        position = match byte {
            _ if byte == closer => return position + 1,
            // Between double quotes these two are ordinary characters.
            b'\'' | b'(' if closer == b'"' => position + 1,
            _ => end_of_unit(bytes, position, depth + 1),
        };
    }
    bytes.len()
}
