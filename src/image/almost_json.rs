//! Finds an ENTRYPOINT or CMD that was meant as a JSON array and is not one.
//!
//! Docker takes such a line for a shell command, so the image builds and then fails to start.

use serde::de::IgnoredAny;

use crate::source::{Span, Text};

const CURLY_DOUBLE_QUOTES: [char; 2] = ['“', '”'];
const CURLY_SINGLE_QUOTES: [char; 2] = ['‘', '’'];
const QUOTES: [char; 2] = ['"', '\''];
/// What may stand between two items. Blanks count, since the comma may have been forgotten.
const SEPARATORS: [char; 3] = [' ', '\t', ','];

/// The arguments of an ENTRYPOINT or CMD that look like the exec form and are not.
#[derive(Clone)]
pub(crate) struct AlmostJson {
    pub at: Span,
    pub mistake: JsonMistake,
    /// Whether it is valid JSON with items that are not strings, which Docker refuses to build.
    pub fails_build: bool,
    /// The JSON array that was meant, if there is no doubt about it.
    pub repaired: Option<String>,
}

/// The reason why a text is not a JSON array of strings.
#[derive(Clone, Copy)]
pub(crate) enum JsonMistake {
    CurlyQuotes,
    SingleQuotes,
    TrailingComment,
    TrailingComma,
    Other,
}

impl AlmostJson {
    /// Examines arguments that did not parse as the exec form. Returns `None` if they are meant as
    /// a shell command.
    pub(super) fn detect(arguments: &Text) -> Option<Self> {
        let after_bracket = arguments.strip_prefix('[')?;
        if is_shell_test(after_bracket) {
            return None;
        }

        let (items, trailer) = after_bracket
            .rsplit_once(']')
            .unwrap_or((after_bracket, ""));

        // A repair replaces the whole text, and so would drop whatever follows the array.
        let repaired = if trailer.trim().is_empty() {
            repair(items)
        } else {
            None
        };

        Some(Self {
            at: arguments.span,
            mistake: JsonMistake::find(items, trailer),
            fails_build: serde_json::from_str::<IgnoredAny>(arguments).is_ok(),
            repaired,
        })
    }
}

impl JsonMistake {
    /// Names the mistake, given the text between the brackets and the text after them.
    fn find(items: &str, trailer: &str) -> Self {
        if items.contains(CURLY_DOUBLE_QUOTES) || items.contains(CURLY_SINGLE_QUOTES) {
            Self::CurlyQuotes
        } else if items.trim_start().starts_with('\'') {
            Self::SingleQuotes
        } else if trailer.trim_start().starts_with('#') {
            Self::TrailingComment
        } else if items.trim_end().ends_with(',') {
            Self::TrailingComma
        } else {
            Self::Other
        }
    }
}

/// Whether the text after a leading `[` continues a shell test, as in `[ -f x ] && …` or `[[ …`.
fn is_shell_test(after_bracket: &str) -> bool {
    const TEST_ENDINGS: [&str; 3] = [" ] &&", " ] ||", " ];"];

    let is_plain_test = after_bracket.starts_with(' ')
        && TEST_ENDINGS
            .iter()
            .any(|ending| after_bracket.contains(ending));
    is_plain_test || after_bracket.starts_with('[')
}

/// Writes the text between the brackets as a JSON array, if every item is plainly one word.
fn repair(items: &str) -> Option<String> {
    let straightened = items
        .replace(CURLY_DOUBLE_QUOTES, "\"")
        .replace(CURLY_SINGLE_QUOTES, "'");

    let mut json_strings = Vec::new();
    let mut rest = straightened.trim_start_matches(SEPARATORS);
    while !rest.is_empty() {
        let (word, after_word) = split_first_item(rest)?;
        // A backslash may be meant as an escape or as itself.
        if word.contains('\\') {
            return None;
        }
        json_strings.push(serde_json::Value::from(word).to_string());
        rest = after_word.trim_start_matches(SEPARATORS);
    }

    if json_strings.is_empty() {
        return None;
    }
    Some(format!("[{}]", json_strings.join(", ")))
}

/// Returns the first item without its quotes, and the text after it, unless it is unclear where the
/// item ends.
fn split_first_item(items: &str) -> Option<(&str, &str)> {
    for quote in QUOTES {
        if let Some(quoted) = items.strip_prefix(quote) {
            let (word, rest) = quoted.split_once(quote)?;
            let ends_at_quote = rest.is_empty() || rest.starts_with(SEPARATORS);
            return ends_at_quote.then_some((word, rest));
        }
    }

    let (word, rest) = items.split_once(',').unwrap_or((items.trim_end(), ""));
    if word.contains(' ') || word.contains(QUOTES) {
        return None;
    }
    Some((word, rest))
}
