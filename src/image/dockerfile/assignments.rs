//! Reads the variables that an ARG or ENV instruction sets.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::source::{Locator, Store, Text};
use crate::syntax::words::{self, Variable, Variables};

/// The values of build arguments, by name.
pub(super) type Arguments = FxHashMap<String, Text>;

/// One `NAME=value`, or a bare `NAME`, with the variables in it expanded.
pub(super) struct Assignment {
    pub(super) name: Text,
    pub(super) value: Option<Text>,
}

/// Turns a value that the Dockerfile may set into a variable. One that it does not set may still
/// come from the base image or from the command line of the build.
pub(super) fn variable(value: Option<&Text>) -> Variable {
    match value {
        Some(value) => Variable::Set(value.to_string()),
        None => Variable::Unseen,
    }
}

/// Reads the arguments of an ARG.
pub(super) fn of_arg(store: &Store, text: &Text, variables: &dyn Variables) -> Vec<Assignment> {
    Reader::new(store, text, variables).assignments(words::split(text))
}

/// Reads the arguments of an ENV.
pub(super) fn of_env(store: &Store, text: &Text, variables: &dyn Variables) -> Vec<Assignment> {
    let reader = Reader::new(store, text, variables);
    let words = words::split(text);

    // In the old form `ENV NAME some words`, all that follows the name is its value.
    if let [name, value, ..] = words.as_slice()
        && !reader.written(name).contains('=')
    {
        return vec![Assignment {
            name: reader.locator.text(text, name.clone()),
            value: Some(reader.expanded(value.start..text.len())),
        }];
    }
    reader.assignments(words)
}

/// The arguments of one instruction, with what it takes to expand and locate parts of them.
struct Reader<'a> {
    text: &'a str,
    locator: Locator,
    variables: &'a dyn Variables,
}

impl<'a> Reader<'a> {
    fn new(store: &Store, text: &'a Text, variables: &'a dyn Variables) -> Self {
        Self {
            text,
            locator: store.locator(text),
            variables,
        }
    }

    fn assignments(&self, words: Vec<Range<usize>>) -> Vec<Assignment> {
        let words = words.into_iter();
        words.map(|word| self.assignment(word)).collect()
    }

    /// Reads the word in this range as `NAME=value` or as a bare `NAME`.
    fn assignment(&self, word: Range<usize>) -> Assignment {
        let Some(name_length) = self.written(&word).find('=') else {
            return Assignment {
                name: self.expanded(word),
                value: None,
            };
        };

        let equals_sign = word.start + name_length;
        Assignment {
            name: self.expanded(word.start..equals_sign),
            value: Some(self.expanded(equals_sign + 1..word.end)),
        }
    }

    fn written(&self, range: &Range<usize>) -> &str {
        self.text.get(range.clone()).unwrap_or_default()
    }

    fn expanded(&self, range: Range<usize>) -> Text {
        let value = words::expand(self.written(&range), self.variables);
        Text::new(value, self.locator.span(range))
    }
}
