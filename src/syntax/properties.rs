//! `.properties` files as Spring reads them, with `#---` between documents.

use compact_str::CompactString;

use super::yaml::{Entry, Node};
use super::{lines, range_of};
use crate::source::{Locator, Text};

const BLANK: [char; 3] = [' ', '\t', '\x0c'];

/// The entries of each document, in the order written.
pub fn parse(text: &str, locator: &Locator) -> Vec<Vec<Entry>> {
    let (mut documents, mut entries) = (Vec::new(), Vec::new());
    let (mut lines, mut comment_mark) = (lines(text), None);
    while let Some((_, line)) = lines.next() {
        let first = line.trim_start_matches(BLANK);
        let mark = first
            .chars()
            .next()
            .filter(|mark| matches!(mark, '#' | '!'));
        if matches!(line.trim_end(), "#---" | "!---") && mark != comment_mark {
            documents.push(std::mem::take(&mut entries));
        }
        comment_mark = mark;
        if first.is_empty() || mark.is_some() {
            continue;
        }
        let (mut range, mut last) = (range_of(first, text), first);
        while last.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1 {
            let Some((start, next)) = lines.next() else {
                break;
            };
            (range.end, last) = (start + next.len(), next);
        }
        let (key, value) = split(&text[range]);
        let decoded = |part: &str| Text::new(unescape(part), locator.span(range_of(part, text)));
        entries.push(Entry {
            key: decoded(key),
            value: Node::string(&decoded(value)),
        });
    }
    documents.push(entries);
    documents
}

fn split(entry: &str) -> (&str, &str) {
    let mut escaped = false;
    let end = entry.find(|c| {
        let ends = !escaped && (c == '=' || c == ':' || BLANK.contains(&c));
        escaped = !escaped && c == '\\';
        ends
    });
    let (key, rest) = entry.split_at(end.unwrap_or(entry.len()));
    let rest = rest.trim_start_matches(BLANK);
    (
        key,
        rest.strip_prefix(['=', ':'])
            .unwrap_or(rest)
            .trim_start_matches(BLANK),
    )
}

fn unescape(text: &str) -> CompactString {
    let (mut decoded, mut rest) = (CompactString::default(), text);
    while let Some((before, after)) = rest.split_once('\\') {
        decoded.push_str(before);
        let mut chars = after.chars();
        let escaped = chars.next();
        rest = chars.as_str();
        match escaped {
            Some('\n') => rest = rest.trim_start_matches(BLANK),
            Some('u')
                if let Some(code) = rest
                    .get(..4)
                    .and_then(|hex| u32::from_str_radix(hex, 16).ok()) =>
            {
                decoded.push(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER));
                rest = &rest[4..];
            }
            Some('n') => decoded.push('\n'),
            Some('t') => decoded.push('\t'),
            Some('r') => decoded.push('\r'),
            other => decoded.extend(other),
        }
    }
    decoded + rest
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::FileId;

    fn read(text: &str) -> Vec<Vec<String>> {
        let show = |entry: &Entry| format!("{}={}", entry.key, entry.value.str().unwrap());
        parse(text, &Locator::file(FileId::default()))
            .iter()
            .map(|entries| entries.iter().map(show).collect())
            .collect()
    }

    #[test]
    fn separators_escapes_and_continuations() {
        let entries = read("a = 1 \n b:2\nc 3 # no\n! d=4\ne\\:f=\\u0041\\\n   B\ng");
        assert_eq!(entries, [["a=1 ", "b=2", "c=3 # no", "e:f=AB", "g="]]);
    }

    #[test]
    fn a_rule_of_hyphens_in_a_comment_starts_no_document() {
        assert_eq!(
            read("a=1\n#---\nb=2\n# note\n#---\nc=3"),
            [vec!["a=1"], vec!["b=2", "c=3"]]
        );
    }
}
