//! Splits source into words, by the rules for comments and strings that its [`Language`] states.

use std::ops::Range;

use super::language::{Escape, Interpolation, Language, Quote};

/// How many bytes are searched for the end of an interpolation or a regular expression, so that a
/// line full of unclosed ones does not take quadratic time.
const LOOKAHEAD_LIMIT: usize = 1000;
/// Templates within templates are read by recursion. Deeper ones are taken for plain text.
const TEMPLATE_DEPTH_LIMIT: usize = 16;
/// No language has a longer prefix for a string.
const PREFIX_LENGTH_LIMIT: usize = 3;

/// The keywords after which a slash opens a regular expression. After another name it divides.
const KEYWORDS_BEFORE_VALUE: [&str; 8] = [
    "await", "case", "else", "in", "of", "return", "typeof", "yield",
];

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

/// What came last, which decides whether a slash opens a regular expression or divides.
#[derive(Clone, Copy)]
enum Previous<'a> {
    Name(&'a str),
    Value,
    Operator,
}

impl Previous<'_> {
    fn expects_value(self) -> bool {
        match self {
            Self::Name(name) => KEYWORDS_BEFORE_VALUE.contains(&name),
            Self::Value => false,
            Self::Operator => true,
        }
    }
}

/// Yields words, and passes over comments, regular expressions, blanks and punctuation.
pub(super) struct Lexer<'language, 'a> {
    language: &'language Language,
    source: &'a str,
    offset: usize,
    previous: Previous<'a>,
    /// How many templates this code stands in.
    template_depth: usize,
}

impl<'a> Iterator for Lexer<'_, 'a> {
    type Item = Word<'a>;

    fn next(&mut self) -> Option<Word<'a>> {
        loop {
            let rest = self.source.as_bytes().get(self.offset..)?;
            match *rest.first()? {
                b' ' | b'\t' | b'\r' | b'\n' => self.offset += 1,
                b'(' | b'[' | b'{' => return self.take_word(WordKind::Open, 1),
                b')' | b']' | b'}' => return self.take_word(WordKind::Close, 1),
                // The commonest marks start neither a string nor a comment in any language.
                b'.' | b',' | b';' | b':' | b'=' | b'>' => {
                    self.offset += 1;
                    self.previous = Previous::Operator;
                }
                first if is_in_name(first) => return self.take_name_or_prefixed_string(rest),
                _ => match self.quote_at(rest) {
                    Some((quote, opening)) => return self.take_string(quote, opening),
                    None => self.skip_punctuation(rest),
                },
            }
        }
    }
}

impl<'language, 'a> Lexer<'language, 'a> {
    pub(super) fn new(language: &'language Language, source: &'a str, offset: usize) -> Self {
        Self {
            language,
            source,
            offset,
            previous: Previous::Operator,
            template_depth: 0,
        }
    }

    /// Makes a word of the next `length` bytes, and moves past them.
    fn take_word(&mut self, kind: WordKind, length: usize) -> Option<Word<'a>> {
        let start = self.offset;
        self.offset += length;
        let text = self.source.get(start..self.offset)?;

        self.previous = match kind {
            WordKind::Open => Previous::Operator,
            WordKind::Name => Previous::Name(text),
            WordKind::String | WordKind::Close => Previous::Value,
        };
        Some(Word { kind, text, start })
    }

    fn take_name_or_prefixed_string(&mut self, rest: &[u8]) -> Option<Word<'a>> {
        let length = rest.iter().take_while(|&&byte| is_in_name(byte)).count();
        let may_be_prefix =
            length <= PREFIX_LENGTH_LIMIT && matches!(rest.get(length), Some(b'"' | b'\'' | b'@'));
        if may_be_prefix && let Some((quote, opening)) = self.quote_at(rest) {
            return self.take_string(quote, opening);
        }
        self.take_word(WordKind::Name, length)
    }

    /// Moves past the comment, the regular expression or the single mark that starts here.
    fn skip_punctuation(&mut self, rest: &[u8]) {
        let language = self.language;
        let mut line_comments = language.line_comments.iter();

        if line_comments.any(|mark| rest.starts_with(mark.as_bytes())) {
            self.offset += length_through(rest, b"\n");
        } else if language.has_block_comments
            && let [b'/', b'*', comment @ ..] = rest
        {
            self.offset += 2 + length_through(comment, b"*/");
        } else if language.has_regex_literals
            && rest.starts_with(b"/")
            && self.previous.expects_value()
            && let Some(length) = regex_length(rest)
        {
            self.offset += length;
            self.previous = Previous::Value;
        } else if let Some(length) = language.odd_literal.and_then(|length_of| length_of(rest)) {
            self.offset += length;
        } else {
            self.offset += 1;
            // In JSX, `</` closes an element.
            self.previous = match rest {
                [b'<', ..] => Previous::Value,
                _ => Previous::Operator,
            };
        }
    }

    /// The kind of string that a text starts with, and the length of its prefix and opening quote.
    fn quote_at(&self, text: &[u8]) -> Option<(&'static Quote, usize)> {
        let mut quotes = self.language.quotes.iter();
        quotes.find_map(|quote| Some((quote, quote.opening_length(text)?)))
    }

    /// Makes a word of the content of the string that starts here, and moves past its closing
    /// quote.
    fn take_string(&mut self, quote: &Quote, opening_length: usize) -> Option<Word<'a>> {
        self.offset += opening_length;
        let word = self.take_word(WordKind::String, self.content_end(quote) - self.offset);
        self.offset += quote.delimiter.len();
        word
    }

    /// Where the content that starts here ends. A string that is never closed ends with its line,
    /// if it cannot span lines.
    fn content_end(&self, quote: &Quote) -> usize {
        let mut end = self.offset;
        while let Some(rest @ [_, after @ ..]) = self.source.as_bytes().get(end..) {
            end += match (rest, quote.interpolation) {
                ([b'\n', ..], _) if !quote.spans_lines => break,
                ([b'\\', b'\r', b'\n', ..], _) if quote.escape == Escape::Backslash => 3,
                ([b'\\', _, ..], _) if quote.escape == Escape::Backslash => 2,
                ([b'{', b'{', ..], Interpolation::Brace) => 2,
                ([b'{', ..], Interpolation::Brace) | ([b'$', b'{', ..], Interpolation::Dollar) => {
                    short_interpolation_length(rest).unwrap_or(1)
                }
                ([b'$', b'{', ..], Interpolation::Template) => self.template_code_end(end) - end,
                _ if !quote.closes(rest) => 1,
                _ if quote.escape == Escape::Doubled && quote.closes(after) => 2,
                // In `""""`, the first quote belongs to the content.
                _ if quote.delimiter.len() > 1 && quote.closes(after) => 1,
                _ => break,
            };
        }
        end
    }

    /// The offset after the `${...}` that starts at `start`.
    fn template_code_end(&self, start: usize) -> usize {
        let code_start = start + "${".len();
        if self.template_depth == TEMPLATE_DEPTH_LIMIT {
            return code_start;
        }

        let code = Self {
            template_depth: self.template_depth + 1,
            ..Self::new(self.language, self.source, code_start)
        };
        let mut open_brackets = 0_usize;
        for word in code {
            match word.kind {
                WordKind::Open => open_brackets += 1,
                WordKind::Close if open_brackets == 0 => return word.range().end,
                WordKind::Close => open_brackets -= 1,
                WordKind::Name | WordKind::String => {}
            }
        }
        self.source.len()
    }
}

impl Quote {
    /// The length of the prefix and the opening quote, if a text starts with such a string.
    fn opening_length(&self, text: &[u8]) -> Option<usize> {
        self.prefixes.iter().find_map(|prefix| {
            let (written, rest) = text.split_at_checked(prefix.len())?;
            let opens = written.eq_ignore_ascii_case(prefix.as_bytes())
                && rest.starts_with(self.delimiter.as_bytes());
            opens.then_some(prefix.len() + self.delimiter.len())
        })
    }

    fn closes(&self, text: &[u8]) -> bool {
        // This is asked at each byte of a string, and the first byte mostly answers it.
        let delimiter = self.delimiter.as_bytes();
        text.first() == delimiter.first() && text.starts_with(delimiter)
    }
}

/// The first bytes of a text's first line.
fn lookahead(text: &[u8]) -> impl Iterator<Item = u8> {
    let start = text.iter().copied().take(LOOKAHEAD_LIMIT);
    start.take_while(|&byte| byte != b'\n')
}

/// The length of the interpolation that a text starts with, up to its first closing brace.
fn short_interpolation_length(text: &[u8]) -> Option<usize> {
    lookahead(text).position(|byte| byte == b'}')
}

/// The length of the regular expression that a text starts with, if it does.
fn regex_length(text: &[u8]) -> Option<usize> {
    let mut bytes = lookahead(text.strip_prefix(b"/")?).enumerate();
    let mut is_in_class = false;
    while let Some((index, byte)) = bytes.next() {
        match byte {
            b'\\' => {
                bytes.next();
            }
            b'[' => is_in_class = true,
            b']' => is_in_class = false,
            b'/' if !is_in_class => return Some(index + "//".len()),
            _ => {}
        }
    }
    None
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scan::JAVA;

    fn words<'a>(language: &Language, source: &'a str) -> Vec<&'a str> {
        let lexer = Lexer::new(language, source, 0);
        lexer.map(|word| word.text).collect()
    }

    #[test]
    fn a_language_chooses_its_comments() {
        let language = Language {
            line_comments: &["#"],
            has_block_comments: false,
            ..JAVA
        };

        assert_eq!(
            words(&language, "a // b /* c # d (\ne"),
            ["a", "b", "c", "e"]
        );
    }

    #[test]
    fn a_prefix_chooses_the_kind_of_string_and_is_no_word() {
        let language = Language {
            quotes: &[
                Quote {
                    prefixes: &["@", "$@"],
                    escape: Escape::Doubled,
                    ..Quote::PLAIN
                },
                Quote {
                    prefixes: &["f"],
                    interpolation: Interpolation::Brace,
                    ..Quote::PLAIN
                },
                Quote::PLAIN,
            ],
            ..JAVA
        };
        let source = r#"@"a\" $@"""b""" F"{c("(")}{{" if"}" @"""#;
        let expected = [r"a\", r#"""b"""#, r#"{c("(")}{{"#, "if", "}", ""];

        assert_eq!(words(&language, source), expected);
    }

    const SCRIPT: Language = Language {
        quotes: &[Quote {
            delimiter: "`",
            spans_lines: true,
            interpolation: Interpolation::Template,
            ..Quote::PLAIN
        }],
        has_regex_literals: true,
        ..JAVA
    };

    #[test]
    fn templates_nest_and_a_slash_divides_only_after_a_value() {
        let source = "`a${b({c: `}`})\n}` = /[/(]\\/`/; d / e / f; return /g/";
        let expected = ["a${b({c: `}`})\n}", "d", "e", "f", "return"];

        assert_eq!(words(&SCRIPT, source), expected);
    }

    #[test]
    fn endless_templates_do_not_overflow_the_stack() {
        assert_eq!(words(&SCRIPT, &"`${".repeat(50_000)).len(), 1);
    }
}
