//! Hides parts of a text from the YAML parser, and puts them back into the scalars that it reads.

use std::ops::Range;

use compact_str::CompactString;

/// The byte that stands for each hidden byte. It is legal anywhere in a scalar, and rare in one.
pub(super) const FILLER: u8 = b'^';

/// Overwrites each byte in a range of `text` with the ASCII character `fill`. Line ends stay.
pub(super) fn overwrite(text: &mut String, range: Range<usize>, fill: u8) {
    let replacement: String = text[range.clone()]
        .bytes()
        .map(|byte| if byte == b'\n' { byte } else { fill })
        .map(char::from)
        .collect();
    text.replace_range(range, &replacement);
}

/// Puts the original bytes back into a scalar that was read from `range` of the masked text.
pub(in crate::syntax::yaml) fn restore(
    scalar: &str,
    masked: &str,
    original: &str,
    range: Range<usize>,
) -> CompactString {
    if !scalar.contains(char::from(FILLER)) {
        return scalar.into();
    }

    // The parser drops quotes and indentation, so offsets in the scalar are not those in the text.
    // But it keeps every filler, so the fillers of both match up in order. A `^` that the author
    // wrote is simply replaced by itself.
    let masked_bytes = masked.as_bytes().get(range.clone()).unwrap_or_default();
    let original_bytes = original.as_bytes().get(range).unwrap_or_default();
    let mut hidden_bytes = std::iter::zip(masked_bytes, original_bytes)
        .filter(|(masked_byte, _)| **masked_byte == FILLER)
        .map(|(_, original_byte)| *original_byte);

    let mut restored = scalar.as_bytes().to_vec();
    for byte in &mut restored {
        if *byte == FILLER {
            *byte = hidden_bytes.next().unwrap_or(FILLER);
        }
    }
    CompactString::from_utf8_lossy(&restored)
}
