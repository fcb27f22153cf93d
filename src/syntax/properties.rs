//! Parses `.properties` files as Spring reads them, with `#---` between documents.

use compact_str::CompactString;

use super::text::{lines, range_of};
use super::yaml::{Entry, Node};
use crate::source::{Locator, Text};

/// The characters that the format counts as white space: space, tab and form feed.
const BLANKS: [char; 3] = [' ', '\t', '\x0c'];

/// The number of hexadecimal digits after `\u`.
const UNICODE_ESCAPE_DIGITS: usize = 4;

/// Returns the entries of each document, in the order in which they are written.
pub(crate) fn parse(text: &str, locator: &Locator) -> Vec<Vec<Entry>> {
    let mut documents = Vec::new();
    let mut entries = Vec::new();
    let mut previous_comment_mark = None;
    let mut lines = lines(text).map(|(_, line)| line);

    while let Some(line) = lines.next() {
        let content = line.trim_start_matches(BLANKS);
        let comment_mark = comment_mark(content);

        // Right after a comment with the same mark, Spring takes `#---` for more of that comment.
        let is_separator = matches!(line.trim_end(), "#---" | "!---");
        if is_separator && comment_mark != previous_comment_mark {
            documents.push(std::mem::take(&mut entries));
        }
        previous_comment_mark = comment_mark;

        if content.is_empty() || comment_mark.is_some() {
            continue;
        }

        let (key, value) = split_entry(with_continuations(content, &mut lines, text));
        entries.push(Entry {
            key: decode(key, text, locator),
            value: Node::string(&decode(value, text, locator)),
        });
    }

    documents.push(entries);
    documents
}

/// Returns the `#` or `!` that starts a comment line.
fn comment_mark(content: &str) -> Option<char> {
    let first = content.chars().next()?;
    matches!(first, '#' | '!').then_some(first)
}

/// Returns the slice of `text` that holds a whole entry: its first line, and as many of `lines` as
/// continue it.
fn with_continuations<'a>(
    first_line: &'a str,
    lines: &mut impl Iterator<Item = &'a str>,
    text: &'a str,
) -> &'a str {
    let mut last_line = first_line;
    while is_continued(last_line)
        && let Some(next_line) = lines.next()
    {
        last_line = next_line;
    }
    &text[range_of(first_line, text).start..range_of(last_line, text).end]
}

/// Returns whether a line ends in a backslash that is not itself escaped.
fn is_continued(line: &str) -> bool {
    let backslashes = line.len() - line.trim_end_matches('\\').len();
    backslashes % 2 == 1
}

/// Splits an entry into its key and its value, which `=`, `:` or just blanks may separate.
fn split_entry(entry: &str) -> (&str, &str) {
    let (key, rest) = entry.split_at(key_length(entry));
    let rest = rest.trim_start_matches(BLANKS);
    let value = rest.strip_prefix(['=', ':']).unwrap_or(rest);
    (key, value.trim_start_matches(BLANKS))
}

/// Returns the offset of the first separator that is not escaped.
fn key_length(entry: &str) -> usize {
    let mut is_escaped = false;
    for (offset, character) in entry.char_indices() {
        let is_separator = matches!(character, '=' | ':') || BLANKS.contains(&character);
        if is_separator && !is_escaped {
            return offset;
        }
        is_escaped = character == '\\' && !is_escaped;
    }
    entry.len()
}

/// Decodes a key or a value, which is a slice of `text`, and notes where it is written.
fn decode(written: &str, text: &str, locator: &Locator) -> Text {
    Text::new(unescape(written), locator.span(range_of(written, text)))
}

/// Resolves the escapes in a key or a value, and joins its lines.
fn unescape(written: &str) -> CompactString {
    let mut decoded = CompactString::default();
    let mut rest = written;

    while let Some((literal, after_backslash)) = rest.split_once('\\') {
        decoded.push_str(literal);
        let mut characters = after_backslash.chars();
        let escaped = characters.next();
        rest = characters.as_str();

        match escaped {
            // A continued line loses its indentation.
            Some('\n') => rest = rest.trim_start_matches(BLANKS),
            Some('u') if let Some((character, after_digits)) = split_code_point(rest) => {
                decoded.push(character);
                rest = after_digits;
            }
            Some('n') => decoded.push('\n'),
            Some('t') => decoded.push('\t'),
            Some('r') => decoded.push('\r'),
            Some(other) => decoded.push(other),
            None => {}
        }
    }

    decoded.push_str(rest);
    decoded
}

/// Reads the digits after `\u`, and returns their character and the text that follows.
fn split_code_point(text: &str) -> Option<(char, &str)> {
    let (digits, rest) = text.split_at_checked(UNICODE_ESCAPE_DIGITS)?;
    let code_point = u32::from_str_radix(digits, 16).ok()?;
    let character = char::from_u32(code_point).unwrap_or(char::REPLACEMENT_CHARACTER);
    Some((character, rest))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::FileId;

    fn show(entry: &Entry) -> String {
        format!("{}={}", entry.key, entry.value.str().unwrap())
    }

    fn read(text: &str) -> Vec<Vec<String>> {
        parse(text, &Locator::file(FileId::default()))
            .iter()
            .map(|entries| entries.iter().map(show).collect())
            .collect()
    }

    #[test]
    fn separators_escapes_and_continuations_are_read() {
        let documents = read("a = 1 \n b:2\nc 3 # no\n! d=4\ne\\:f=\\u0041\\\n   B\ng");

        assert_eq!(documents, [["a=1 ", "b=2", "c=3 # no", "e:f=AB", "g="]]);
    }

    #[test]
    fn a_separator_after_a_comment_starts_no_document() {
        let documents = read("a=1\n#---\nb=2\n# note\n#---\nc=3");

        assert_eq!(documents, [vec!["a=1"], vec!["b=2", "c=3"]]);
    }
}
