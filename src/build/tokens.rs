//! Tokens of a Gradle script in Groovy or Kotlin, or of a Bake file, without comments.
//! They are enough to find a call and its arguments.

use std::ops::Range;

use crate::syntax::NESTING_LIMIT;

/// How many bytes of a string are searched for the `}` of a `${`, to keep the scan linear.
const INTERPOLATION_LIMIT: usize = 200;

/// What a token is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// An identifier or a keyword.
    Name,
    Number,
    String,
    /// One character of punctuation.
    Mark,
}

/// A token, with its place among the brackets.
#[derive(Clone, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    /// A string's text has no quotes.
    pub text: &'a str,
    /// The bytes of the source, with a string's quotes.
    pub range: Range<usize>,
    /// Whether it is the first token on its line.
    pub starts_line: bool,
    /// For a bracket, the index of its partner. For any other token, its own index.
    pub partner: usize,
    /// The index of the opening bracket around it.
    pub within: Option<usize>,
}

impl Token<'_> {
    /// Whether it is this name or mark. A string with the same text is not.
    pub(super) fn is(&self, text: &str) -> bool {
        self.text == text && self.kind != Kind::String
    }

    pub(super) fn is_opening_bracket(&self) -> bool {
        self.kind == Kind::Mark && matches!(self.text, "(" | "[" | "{")
    }

    /// Returns the bracket that this token closes, if it is a closing bracket.
    fn expected_opener(&self) -> Option<&'static str> {
        match (self.kind, self.text) {
            (Kind::Mark, ")") => Some("("),
            (Kind::Mark, "]") => Some("["),
            (Kind::Mark, "}") => Some("{"),
            _ => None,
        }
    }

    /// Whether a statement goes on across a line break before or after this token.
    fn joins_lines(&self) -> bool {
        self.kind == Kind::Mark && "+-*/.,=?:".contains(self.text)
    }
}

/// The tokens of a file. Methods take and return indexes into `list`.
pub(super) struct Tokens<'a> {
    pub list: Vec<Token<'a>>,
}

impl<'a> Tokens<'a> {
    /// Reads Groovy or Kotlin.
    pub(super) fn new(text: &'a str) -> Self {
        Self::with_line_comments(text, &["//"])
    }

    pub(super) fn of_hcl(text: &'a str) -> Self {
        Self::with_line_comments(text, &["//", "#"])
    }

    /// Splits a text into tokens and pairs their brackets. It stops where they nest too deep.
    fn with_line_comments(text: &'a str, comment_marks: &[&str]) -> Self {
        let mut tokens = Self { list: Vec::new() };
        let mut open_brackets = Vec::new();
        let mut offset = 0;
        let mut starts_line = true;

        while let Some(rest) = text.get(offset..)
            && let Some(first_byte) = rest.bytes().next()
            && open_brackets.len() <= NESTING_LIMIT
        {
            if first_byte.is_ascii_whitespace() {
                starts_line |= first_byte == b'\n';
                offset += 1;
                continue;
            }
            if let Some(length) = comment_length(rest, comment_marks) {
                offset += length;
                continue;
            }

            let lexeme = Lexeme::at_start_of(rest);
            let token = Token {
                kind: lexeme.kind,
                text: lexeme.text,
                range: offset..offset + lexeme.length,
                starts_line,
                partner: tokens.list.len(),
                within: open_brackets.last().copied(),
            };
            tokens.push(token, &mut open_brackets);
            offset += lexeme.length;
            starts_line = false;
        }

        tokens
    }

    /// Appends a token. A closing bracket is paired with the innermost of the `open_brackets`.
    fn push(&mut self, mut token: Token<'a>, open_brackets: &mut Vec<usize>) {
        let index = self.list.len();

        if token.is_opening_bracket() {
            open_brackets.push(index);
        } else if let Some(expected) = token.expected_opener()
            && let Some(&innermost) = open_brackets.last()
            && let Some(opener) = self.list.get_mut(innermost)
            && opener.is(expected)
        {
            open_brackets.pop();
            opener.partner = index;
            token.partner = innermost;
            token.within = opener.within;
        }

        self.list.push(token);
    }

    /// Returns the tokens in a range, or none if it is out of bounds.
    pub(super) fn slice(&self, range: Range<usize>) -> &[Token<'a>] {
        self.list.get(range).unwrap_or_default()
    }

    /// Whether the token at `index` is this name or mark.
    pub(super) fn is_at(&self, index: usize, text: &str) -> bool {
        self.list.get(index).is_some_and(|token| token.is(text))
    }

    /// Whether these names and marks follow one another from `index` on.
    pub(super) fn matches(&self, index: usize, pattern: &[&str]) -> bool {
        (index..)
            .zip(pattern)
            .all(|(position, text)| self.is_at(position, text))
    }

    /// Returns the first occurrence of a name or mark in a range.
    pub(super) fn find_in(&self, mut range: Range<usize>, text: &str) -> Option<usize> {
        range.find(|&index| self.is_at(index, text))
    }

    /// Returns the tokens between a bracket and its partner. An unclosed bracket holds none.
    pub(super) fn inside(&self, bracket: usize) -> Range<usize> {
        let start = bracket + 1;
        let partner = self.list.get(bracket).map_or(0, |token| token.partner);
        start..partner.max(start)
    }

    /// Splits a range at each `separator` that is not inside further brackets. Parts may be empty.
    pub(super) fn split(&self, range: Range<usize>, separator: &str) -> Vec<Range<usize>> {
        let level = self.list.get(range.start).and_then(|first| first.within);
        let mut parts = Vec::new();
        let mut part_start = range.start;

        for (index, token) in range.clone().zip(self.slice(range.clone())) {
            if token.is(separator) && token.within == level {
                parts.push(part_start..index);
                part_start = index + 1;
            }
        }

        parts.push(part_start..range.end);
        parts
    }

    /// Returns the comma-separated parts between a bracket and its partner.
    pub(super) fn arguments(&self, bracket: usize) -> Vec<Range<usize>> {
        let mut arguments = self.split(self.inside(bracket), ",");
        arguments.retain(|argument| !argument.is_empty());
        arguments
    }

    /// Returns the tokens from `start` to the end of its statement: a semicolon, a closing bracket,
    /// or a new line that does not continue it.
    pub(super) fn statement(&self, start: usize) -> Range<usize> {
        let mut end = start;

        while let Some(token) = self.list.get(end) {
            let closes_bracket = token.partner < end;
            let starts_next_statement = end > start && self.follows_line_break(end);
            if token.is(";") || closes_bracket || starts_next_statement {
                break;
            }
            // Line breaks inside brackets end nothing, so a pair is skipped whole.
            end = token.partner + 1;
        }

        start..end
    }

    /// Whether a token starts a line that no operator joins to the line before.
    fn follows_line_break(&self, index: usize) -> bool {
        let [.., previous, token] = self.slice(0..index + 1) else {
            return false;
        };
        token.starts_line && !token.joins_lines() && !previous.joins_lines()
    }

    /// Yields the statements between a bracket and its partner.
    pub(super) fn statements(&self, bracket: usize) -> impl Iterator<Item = Range<usize>> {
        let mut remaining = self.inside(bracket);

        std::iter::from_fn(move || {
            while !remaining.is_empty() {
                let statement = self.statement(remaining.start);
                if !statement.is_empty() {
                    remaining.start = statement.end;
                    return Some(statement);
                }
                // The token is a semicolon.
                remaining.start += 1;
            }
            None
        })
    }

    /// Yields the earlier tokens in the same brackets, nearest first. A pair of brackets counts as
    /// its opening one.
    pub(super) fn before(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |&current| self.previous_sibling(current)).skip(1)
    }

    /// Returns the token before `index` in the same brackets, or the opener of a pair that ends
    /// there.
    fn previous_sibling(&self, index: usize) -> Option<usize> {
        let previous = self.list.get(index.checked_sub(1)?)?;
        let opens_our_brackets = previous.partner >= index;
        if opens_our_brackets {
            return None;
        }
        Some(previous.partner)
    }

    /// Yields the opening brackets around a token, innermost first.
    pub(super) fn enclosing(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |&inner| self.list.get(inner)?.within).skip(1)
    }
}

/// A token as it is cut from the text, before it has a place among the others.
struct Lexeme<'a> {
    kind: Kind,
    text: &'a str,
    /// The bytes that it takes up, with a string's quotes.
    length: usize,
}

impl<'a> Lexeme<'a> {
    /// Cuts the first token from `source`, which must not start with a blank or a comment.
    fn at_start_of(source: &'a str) -> Self {
        let (kind, length) = match source.bytes().next() {
            Some(quote @ (b'"' | b'\'')) => return Self::string(source, quote),
            Some(b'0'..=b'9') => (Kind::Number, number_length(source)),
            Some(byte) if is_word_byte(byte) => (Kind::Name, word_length(source)),
            _ => (Kind::Mark, 1),
        };

        Self {
            kind,
            text: source.get(..length).unwrap_or_default(),
            length,
        }
    }

    /// Cuts the string that `source` starts with. Only triple quotes let it span lines.
    fn string(source: &'a str, quote: u8) -> Self {
        let triple_quote = if quote == b'"' { "\"\"\"" } else { "'''" };

        let (text, quote_length) = if let Some(body) = source.strip_prefix(triple_quote) {
            let text = body.split_once(triple_quote).map_or(body, |(text, _)| text);
            (text, triple_quote.len())
        } else {
            let body = source.get(1..).unwrap_or_default();
            let length = one_line_string_length(body.as_bytes(), quote);
            (body.get(..length).unwrap_or_default(), 1)
        };

        Self {
            kind: Kind::String,
            text,
            // The file may end before the closing quote.
            length: source.len().min(text.len() + 2 * quote_length),
        }
    }
}

/// Measures the comment that `source` starts with, if any. A line break after it is not counted.
fn comment_length(source: &str, line_marks: &[&str]) -> Option<usize> {
    if line_marks.iter().any(|mark| source.starts_with(mark)) {
        return Some(source.find('\n').unwrap_or(source.len()));
    }

    let body = source.strip_prefix("/*")?;
    let after_comment = body.split_once("*/").map_or("", |(_, after)| after);
    Some(source.len() - after_comment.len())
}

/// Whether a byte may be part of a name. Every byte outside ASCII counts, so that no character is
/// cut in two.
fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$') || !byte.is_ascii()
}

fn word_length(source: &str) -> usize {
    source
        .bytes()
        .take_while(|&byte| is_word_byte(byte))
        .count()
}

/// Measures a number such as `1.5`, `10_000L` or `0xFF`. The dot of `5.seconds` is no part of it.
fn number_length(source: &str) -> usize {
    let after_digits = skip_digits(source);

    if let Some(fraction) = after_digits.strip_prefix('.')
        && fraction.starts_with(|character: char| character.is_ascii_digit())
    {
        return source.len() - skip_digits(fraction).len();
    }
    word_length(source)
}

fn skip_digits(source: &str) -> &str {
    source.trim_start_matches(|character: char| character.is_ascii_digit())
}

/// Measures a string's `body` up to its closing quote or, failing that, the end of the line.
fn one_line_string_length(body: &[u8], quote: u8) -> usize {
    let mut length = 0;

    while let Some(rest) = body.get(length..) {
        length += match rest {
            [] | [b'\n', ..] => break,
            [byte, ..] if *byte == quote => break,
            [b'\\', escaped, ..] if escaped.is_ascii() => 2,
            // An interpolation may hold quotes of its own, but `"${"` is a whole string.
            [b'$', b'{', after @ ..] if after.first() != Some(&quote) => {
                interpolation_end(rest).unwrap_or(1)
            }
            _ => 1,
        };
    }

    length
}

/// Finds the `}` of the interpolation that `source` starts with, if that is on the same line.
fn interpolation_end(source: &[u8]) -> Option<usize> {
    source
        .iter()
        .take(INTERPOLATION_LIMIT)
        .take_while(|&&byte| byte != b'\n')
        .position(|&byte| byte == b'}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_in_comments_and_strings_are_not_paired() {
        let tokens =
            Tokens::new("f(1.5, /* ) */ \"a\\\")${g(\"x\")}\", '(', \"\"\"\n}\"\"\") // {\nnext");

        assert_eq!(tokens.arguments(1).len(), 4);
        assert_eq!(tokens.statement(0).end, tokens.list.len() - 1);
    }
}
