//! Splits text that may hold commands into tokens.
//!
//! A command may be written in a script, a Dockerfile, YAML, JSON or XML, with a template's actions
//! in it, and in a file that does not parse. So this knows a little of each, and never fails.

use std::ops::Range;

/// Characters after which a shell may run another program.
const OPERATORS: &str = ";&|(";

/// The other characters that end a word. A backtick is among them, since it may close a
/// substitution, after which come operands and no program.
const PUNCTUATION: &str = "[]{},)<>\\`";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// White space, or a line break that a backslash continues.
    Space,
    LineBreak,
    /// All from `#` to the end of the line.
    Comment,
    /// An operator that a program follows, such as `&&`.
    Operator,
    Punctuation,
    /// The `- ` in front of an item of a YAML list.
    ListMarker,
    /// The `|` or `>` after which a YAML block scalar starts.
    BlockStart {
        keeps_line_breaks: bool,
    },
    /// A name with its separator, as in `name:`, `"name":` and `name =`.
    Key,
    /// An XML tag with no attributes.
    Tag,
    /// A template's `{{ … }}`.
    Action,
    /// A string, with the length of its opening and its closing quote. The latter may be missing.
    Quoted {
        opening: usize,
        closing: usize,
    },
    Word,
}

#[derive(Clone, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    pub range: Range<usize>,
}

impl Token {
    /// Makes a token at the start of a text. [`split`] moves it to its place.
    fn new(kind: Kind, length: usize) -> Self {
        Self {
            kind,
            range: 0..length,
        }
    }
}

/// Splits one range of a text into tokens, which cover all of it.
pub(super) fn split(text: &str, range: Range<usize>) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut start = range.start;

    while let Some(token) = text.get(start..range.end).and_then(first_token) {
        let end = start + token.range.len();
        tokens.push(Token {
            range: start..end,
            ..token
        });
        start = end;
    }
    tokens
}

/// Whether a line starts with a key, apart from its indent and a list marker.
pub(super) fn starts_with_key(line: &str) -> bool {
    key_length(line.trim_start_matches([' ', '\t', '-'])).is_some()
}

/// Reads the token at the start of a text, or returns `None` if the text is empty. Keys are tried
/// before strings and words, since a key starts as one of those does.
fn first_token(text: &str) -> Option<Token> {
    let first = text.chars().next()?;

    if let Some(token) = layout(text).or_else(|| block_start(text)) {
        return Some(token);
    }
    if let Some(length) = key_length(text) {
        return Some(Token::new(Kind::Key, length));
    }
    if let Some(token) = quoted(text).or_else(|| tag(text)) {
        return Some(token);
    }

    Some(match first {
        '#' => Token::new(Kind::Comment, line_length(text)),
        '{' if text.starts_with("{{") => {
            let length = length_through(text, "}}").unwrap_or_else(|| line_length(text));
            Token::new(Kind::Action, length)
        }
        _ if OPERATORS.contains(first) => operator(text),
        _ if PUNCTUATION.contains(first) => Token::new(Kind::Punctuation, 1),
        _ => Token::new(Kind::Word, word_length(text)),
    })
}

/// Reads white space, a line break or a list marker.
fn layout(text: &str) -> Option<Token> {
    let first = text.chars().next()?;

    if first == '\n' {
        Some(Token::new(Kind::LineBreak, 1))
    } else if first.is_whitespace() {
        Some(Token::new(Kind::Space, first.len_utf8()))
    } else if text.starts_with("\\\n") {
        Some(Token::new(Kind::Space, 2))
    } else if text.starts_with("- ") {
        Some(Token::new(Kind::ListMarker, 1))
    } else {
        None
    }
}

/// Reads `|` or `>` at the end of a line, with any chomping or indentation indicator.
fn block_start(text: &str) -> Option<Token> {
    let after = text.strip_prefix(['|', '>'])?;
    let after = after.trim_start_matches(|next: char| next.is_ascii_digit() || "+-".contains(next));
    if !after.starts_with('\n') {
        return None;
    }

    let kind = Kind::BlockStart {
        keeps_line_breaks: text.starts_with('|'),
    };
    Some(Token::new(kind, text.len() - after.len()))
}

/// The length of the `name:`, `"name":` or `name =` that a text starts with, if it does. In JSON
/// inside a string, the quotes have backslashes.
fn key_length(text: &str) -> Option<usize> {
    let unquoted = text.trim_start_matches('\\').strip_prefix('"');
    let name = unquoted.unwrap_or(text);
    let after_name = name.trim_start_matches(is_in_name);
    if after_name.len() == name.len() {
        return None;
    }

    let after_key = if unquoted.is_some() {
        after_name.trim_start_matches('\\').strip_prefix("\":")?
    } else {
        // Without a space after it, it is part of a word, as in `https://` and `user:password`.
        let after = after_name.strip_prefix(':');
        let after = after.or_else(|| {
            after_name
                .strip_prefix(' ')?
                .trim_start_matches(' ')
                .strip_prefix('=')
        })?;
        if !after.is_empty() && !after.starts_with(char::is_whitespace) {
            return None;
        }
        after
    };
    Some(text.len() - after_key.len())
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_-./".contains(character)
}

/// Reads a string. One that is never closed ends with its line.
fn quoted(text: &str) -> Option<Token> {
    // Inside a YAML string, a quote is written as `\"` or as `''`.
    let is_doubled = text
        .strip_prefix("''")
        .is_some_and(|after| after.starts_with(char::is_alphanumeric));
    let quote = if is_doubled {
        "''"
    } else {
        let mut quotes = ["\\\"", "\"", "'"].into_iter();
        quotes.find(|quote| text.starts_with(quote))?
    };

    let opening = quote.len();
    let inside = text.strip_prefix(quote)?;
    let (length, closing) = match closing_quote(inside, quote) {
        Some(offset) => (offset, quote.len()),
        None => (line_length(inside), 0),
    };
    let kind = Kind::Quoted { opening, closing };
    Some(Token::new(kind, opening + length + closing))
}

/// The offset of the first `quote` that is not escaped.
fn closing_quote(inside: &str, quote: &str) -> Option<usize> {
    let mut rest = inside.as_bytes();
    while !rest.is_empty() {
        // Double quotes escape with a backslash, and YAML's single quotes by doubling the quote.
        let is_escape = match quote {
            "\"" => rest.starts_with(b"\\"),
            "'" => rest.starts_with(b"''"),
            _ => false,
        };
        if !is_escape && rest.starts_with(quote.as_bytes()) {
            return Some(inside.len() - rest.len());
        }
        rest = rest.get(if is_escape { 2 } else { 1 }..)?;
    }
    None
}

/// Reads an XML tag such as `<arg>` or `</arg>`.
fn tag(text: &str) -> Option<Token> {
    let name = text.strip_prefix('<')?;
    let after = name.trim_start_matches(is_in_name).strip_prefix('>')?;
    Some(Token::new(Kind::Tag, text.len() - after.len()))
}

/// Reads an operator. One in the middle of a word, as in `a&b`, may be part of a password, and so
/// counts as punctuation.
fn operator(text: &str) -> Token {
    if text.starts_with("&&") || text.starts_with("||") {
        return Token::new(Kind::Operator, 2);
    }

    let ends_word = text.chars().nth(1).is_none_or(char::is_whitespace);
    if ends_word {
        Token::new(Kind::Operator, 1)
    } else {
        Token::new(Kind::Punctuation, 1)
    }
}

/// The length of a word, which includes each `${…}` in it.
fn word_length(text: &str) -> usize {
    let mut is_in_braces = false;
    let mut previous = ' ';

    for (offset, character) in text.char_indices() {
        let is_separator = OPERATORS.contains(character)
            || PUNCTUATION.contains(character)
            || "\"'".contains(character);

        if character.is_whitespace() {
            return offset;
        } else if previous == '$' && character == '{' {
            is_in_braces = true;
        } else if is_in_braces {
            is_in_braces = character != '}';
        } else if is_separator {
            return offset;
        }
        previous = character;
    }
    text.len()
}

fn line_length(text: &str) -> usize {
    text.find('\n').unwrap_or(text.len())
}

/// The length of a text up to and including the first `end`.
fn length_through(text: &str, end: &str) -> Option<usize> {
    Some(text.find(end)? + end.len())
}
