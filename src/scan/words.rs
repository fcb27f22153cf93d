//! The names, strings and brackets of a file, found without parsing it.

use std::ops::Range;

use super::language::{Language, Quote};
use crate::syntax::NESTING_LIMIT;

/// How many bytes are searched for the end of a `${...}`, so that a line full of unclosed ones
/// does not take quadratic time.
const INTERPOLATION_LIMIT: usize = 200;

/// What a [`Word`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WordKind {
    /// A name, a keyword or a number.
    Name,
    String,
    /// An opening bracket of any shape.
    Open,
    /// A closing bracket of any shape.
    Close,
}

/// A name, a string or a bracket that is not in a comment.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Word<'a> {
    pub kind: WordKind,
    /// The text as written. That of a string has no quotes, and its escapes are not resolved.
    pub text: &'a str,
    /// The offset of `text` in the file.
    pub start: usize,
}

impl Word<'_> {
    /// Where the word's text is in the file.
    pub(crate) fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

impl Language {
    /// The words of a file that follow its package and its imports, in order.
    pub(crate) fn words<'a>(&self, source: &'a str) -> impl Iterator<Item = Word<'a>> + use<'a> {
        Lexer {
            source,
            offset: self.header_end(source),
            quotes: self.quotes,
        }
    }

    /// The offset of the first bracket that has no partner or nests too deep. A file with one is
    /// probably being typed, and any parse of it would be a guess.
    pub(crate) fn unbalanced_bracket(&self, source: &str) -> Option<usize> {
        let mut open: Vec<Word> = Vec::new();
        for word in self.lex(source) {
            match word.kind {
                WordKind::Open if open.len() == NESTING_LIMIT => return Some(word.start),
                WordKind::Open => open.push(word),
                WordKind::Close => {
                    let pair = (open.pop().map(|opener| opener.text), word.text);
                    if !matches!(pair, (Some("("), ")") | (Some("["), "]") | (Some("{"), "}")) {
                        return Some(word.start);
                    }
                }
                WordKind::Name | WordKind::String => {}
            }
        }
        open.last().map(|opener| opener.start)
    }

    /// All words of a text, in order.
    pub(super) fn lex<'a>(&self, source: &'a str) -> impl Iterator<Item = Word<'a>> + use<'a> {
        Lexer {
            source,
            offset: 0,
            quotes: self.quotes,
        }
    }

    /// The offset just past the last `package` or `import` statement.
    pub(super) fn header_end(&self, source: &str) -> usize {
        // The header ends before the first `{`, so a later `import` is only a name.
        let last_keyword = self
            .lex(source)
            .take_while(|word| !(word.kind == WordKind::Open && word.text == "{"))
            .filter(|word| word.kind == WordKind::Name && self.header_keywords.contains(&word.text))
            .filter(|word| starts_statement(source, word.start))
            .last();
        let Some(keyword) = last_keyword else {
            return 0;
        };

        // The statement also ends at a slash, so that a comment after it is seen from its start.
        let statement = source.get(keyword.start..).unwrap_or_default();
        match statement.find([';', '\n', '/']) {
            Some(end) if statement.as_bytes().get(end) == Some(&b';') => keyword.start + end + 1,
            Some(end) => keyword.start + end,
            None => source.len(),
        }
    }
}

/// Whether an offset is the first thing in its line, or follows a semicolon or a comment.
fn starts_statement(source: &str, offset: usize) -> bool {
    let before = source.get(..offset).unwrap_or_default();
    let before = before.trim_end_matches([' ', '\t']);
    before.is_empty() || before.ends_with(['\n', ';', '/'])
}

/// Yields words, and passes over comments, blanks and punctuation.
struct Lexer<'a> {
    source: &'a str,
    offset: usize,
    quotes: &'static [Quote],
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Word<'a>;

    fn next(&mut self) -> Option<Word<'a>> {
        loop {
            let rest = self.source.as_bytes().get(self.offset..)?;
            match rest {
                [] => return None,
                [b' ' | b'\t' | b'\n', ..] => self.offset += 1,
                [b'/', b'/', comment @ ..] => self.offset += 2 + length_through(comment, b"\n"),
                [b'/', b'*', comment @ ..] => self.offset += 2 + length_through(comment, b"*/"),
                [b'(' | b'[' | b'{', ..] => return self.take_word(WordKind::Open, 1),
                [b')' | b']' | b'}', ..] => return self.take_word(WordKind::Close, 1),
                [first, ..] if is_in_name(*first) => {
                    let length = rest.iter().take_while(|&&byte| is_in_name(byte)).count();
                    return self.take_word(WordKind::Name, length);
                }
                _ => match self.quotes.iter().find(|quote| quote.starts(rest)) {
                    Some(quote) => return self.take_string(quote),
                    None => self.offset += 1,
                },
            }
        }
    }
}

impl<'a> Lexer<'a> {
    /// Makes a word of the next `length` bytes, and moves past them.
    fn take_word(&mut self, kind: WordKind, length: usize) -> Option<Word<'a>> {
        let start = self.offset;
        self.offset += length;
        let text = self.source.get(start..self.offset)?;
        Some(Word { kind, text, start })
    }

    /// Makes a word of the content of the string that starts here, and moves past its closing
    /// quote.
    fn take_string(&mut self, quote: &Quote) -> Option<Word<'a>> {
        self.offset += quote.delimiter.len();
        let inside = self.source.as_bytes().get(self.offset..)?;
        let word = self.take_word(WordKind::String, quote.content_length(inside));
        self.offset += quote.delimiter.len();
        word
    }
}

impl Quote {
    fn starts(&self, text: &[u8]) -> bool {
        text.starts_with(self.delimiter.as_bytes())
    }

    /// The length of a string's content, given all that follows its opening quote. A string that is
    /// never closed ends with its line, if it cannot span lines.
    fn content_length(&self, inside: &[u8]) -> usize {
        let mut length = 0;
        while let Some(rest) = inside.get(length..) {
            length += match rest {
                [] => break,
                [b'\n', ..] if !self.spans_lines => break,
                [b'\\', _, ..] if self.has_escapes => 2,
                [b'$', b'{', ..] if self.interpolates => interpolation_length(rest).unwrap_or(1),
                // In `""""`, the first quote belongs to the content.
                [_, after @ ..] if self.delimiter.len() > 1 && self.starts(rest) => {
                    if !self.starts(after) {
                        break;
                    }
                    1
                }
                _ if self.starts(rest) => break,
                _ => 1,
            };
        }
        length
    }
}

/// The length of the `${...}` that a text starts with, up to its first closing brace.
fn interpolation_length(text: &[u8]) -> Option<usize> {
    text.iter()
        .take(INTERPOLATION_LIMIT)
        .take_while(|&&byte| byte != b'\n')
        .position(|&byte| byte == b'}')
}

/// The length of a text up to and including `end`, or its whole length if `end` is missing.
fn length_through(text: &[u8], end: &[u8]) -> usize {
    memchr::memmem::find(text, end).map_or(text.len(), |offset| offset + end.len())
}

/// Whether a byte may be part of a name. Every byte of a character beyond ASCII counts, so no word
/// ends inside a character.
fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$') || !byte.is_ascii()
}
