//! Parsers. They keep spans, and know nothing about shutdown.

pub mod dockerfile;
pub mod duration;
pub mod image_name;
pub mod properties;
pub mod settings;
pub mod shell;
pub mod tokens;
pub mod words;
pub mod xml;
pub mod yaml;

use std::ops::Range;

use crate::source::Span;

pub const NESTING_LIMIT: usize = 255;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub at: Span,
    pub message: String,
}

impl SyntaxError {
    pub fn new(at: Span, message: impl Into<String>) -> Self {
        Self {
            at,
            message: message.into(),
        }
    }
}

/// Each line, without its line end, and its offset.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_terminator('\n')
        .map(move |line| (range_of(line, text).start, line))
}

/// Where `part`, a slice of `whole`, lies in it.
pub fn range_of(part: &str, whole: &str) -> Range<usize> {
    let start = part.as_ptr() as usize - whole.as_ptr() as usize;
    start..start + part.len()
}

pub fn contains(text: &str, needle: &str) -> bool {
    memchr::memmem::find(text.as_bytes(), needle.as_bytes()).is_some()
}

/// Splits at each `mark` that no parentheses enclose.
pub fn outside_parentheses(text: &str, mark: char) -> Vec<&str> {
    let mut depth = 0;
    let is_mark = |c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == mark && depth == 0
    };
    text.split(is_mark).collect()
}
