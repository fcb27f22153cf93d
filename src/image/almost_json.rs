//! An ENTRYPOINT or CMD that was meant as JSON. Docker takes it for a shell command, which fails at start.

use crate::source::{Span, Text};

#[derive(Clone)]
pub struct AlmostJson {
    pub at: Span,
    pub flaw: &'static str,
    /// It is JSON, but not all strings, which Docker refuses outright.
    pub fails_build: bool,
    pub repaired: Option<String>,
}

/// A shell command may start with the test `[`, but then no quote or comma follows its first word.
pub(super) fn find(text: &Text) -> Option<AlmostJson> {
    const CURLY: [char; 4] = ['“', '”', '‘', '’'];
    let inner = text.strip_prefix('[')?;
    let is_test = inner.starts_with('[')
        || (inner.starts_with(' ')
            && [" ] &&", " ] ||", " ];"]
                .iter()
                .any(|end| inner.contains(end)));
    if is_test {
        return None;
    }
    let (items, after) = inner.rsplit_once(']').unwrap_or((inner, ""));
    let flaw = match () {
        () if items.contains(CURLY) => "it has curly quotes",
        () if items.trim_start().starts_with('\'') => "it has single quotes",
        () if after.trim_start().starts_with('#') => "a comment follows it",
        () if items.trim_end().ends_with(',') => "it ends with a comma",
        () => "it is not a JSON array of strings",
    };
    let repaired = quoted_words(&items.replace(['“', '”'], "\"").replace(['‘', '’'], "'"))
        .filter(|_| after.trim().is_empty());
    Some(AlmostJson {
        at: text.span,
        flaw,
        fails_build: serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok(),
        repaired: repaired.map(|words| format!("[{}]", words.join(", "))),
    })
}

/// Each item as a JSON string, if every item is plainly one word.
fn quoted_words(mut items: &str) -> Option<Vec<String>> {
    let mut words = Vec::new();
    loop {
        items = items.trim_start_matches([' ', '\t', ',']);
        let (word, rest) = match items.chars().next() {
            None => return Some(words).filter(|words| !words.is_empty()),
            Some(quote @ ('"' | '\'')) => items[1..].split_once(quote)?,
            Some(_) => Some(items.split_once(',').unwrap_or((items.trim_end(), "")))
                .filter(|(word, _)| !word.contains([' ', '"', '\'']))?,
        };
        if word.contains('\\')
            || !(rest.is_empty() || rest.starts_with([' ', '\t', ',']))
                && items.starts_with(['"', '\''])
        {
            return None;
        }
        words.push(serde_json::Value::from(word).to_string());
        items = rest;
    }
}
