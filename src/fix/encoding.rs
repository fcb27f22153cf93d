//! Gives fixed text back the encoding and the line ends that the store took away.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use similar::{ChangeTag, TextDiff};

/// Encodes `new` as the file with the bytes `on_disk` is encoded. `old` is the store's text of it.
pub(crate) fn encode_like(on_disk: &[u8], old: &str, new: &str) -> Vec<u8> {
    // A byte order mark overrides the encoding that is asked for.
    let (raw, encoding, _had_errors) = UTF_8.decode(on_disk);
    let text = restore_line_ends(&raw, old, new);

    let mark_length = Encoding::for_bom(on_disk).map_or(0, |(_, length)| length);
    let mut bytes: Vec<u8> = on_disk.iter().take(mark_length).copied().collect();

    // `encoding_rs` decodes UTF-16, but does not encode it.
    if encoding == UTF_16LE {
        bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
    } else if encoding == UTF_16BE {
        bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes));
    } else {
        bytes.extend_from_slice(text.as_bytes());
    }
    bytes
}

/// Gives `new` the line ends of `raw`, which is `old` as it is written on disk.
///
/// A file may mix LF and CRLF. So a line that stays keeps its own line end, and a new one takes
/// that of the line before it.
pub(super) fn restore_line_ends(raw: &str, old: &str, new: &str) -> String {
    if !raw.contains('\r') {
        return new.into();
    }
    let raw_lines: Vec<&str> = raw.split_inclusive('\n').collect();
    let old_lines: Vec<&str> = old.split_inclusive('\n').collect();
    let new_lines: Vec<&str> = new.split_inclusive('\n').collect();

    let mut result = String::with_capacity(raw.len());
    let mut line_end = line_end_of(raw_lines.first()).unwrap_or("\n");
    for change in TextDiff::from_slices(&old_lines, &new_lines).iter_all_changes() {
        let raw_line = change.old_index().and_then(|index| raw_lines.get(index));
        line_end = line_end_of(raw_line).unwrap_or(line_end);

        match change.tag() {
            ChangeTag::Equal => result.extend(raw_line.copied()),
            ChangeTag::Insert => result.push_str(&change.value().replace('\n', line_end)),
            ChangeTag::Delete => {}
        }
    }
    result
}

/// The line end of a line. The last line of a file may have none.
fn line_end_of(line: Option<&&str>) -> Option<&'static str> {
    let line = line?;
    ["\r\n", "\n"].into_iter().find(|end| line.ends_with(end))
}
