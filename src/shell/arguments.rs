//! The numbered parameters of a script or function: `$0`, `$1` and so on.

use crate::source::{Text, UNKNOWN};

/// The words that a script or function was called with.
#[derive(Default, PartialEq)]
pub(super) struct Arguments {
    /// `$0`, which a function call, `set` and `shift` all leave alone.
    script_name: Text,
    /// `$1` onwards. One that starts with `UNKNOWN` may stand for any number of words.
    pub(super) positional: Vec<Text>,
}

impl Arguments {
    /// Takes the words of a command line, the first of which becomes `$0`.
    pub(super) fn new(words: &[Text]) -> Self {
        let Some((script_name, positional)) = words.split_first() else {
            return Self::default();
        };
        Self {
            script_name: script_name.clone(),
            positional: positional.to_vec(),
        }
    }

    /// Returns the same `$0` with other words from `$1` on.
    pub(super) fn with_positional(&self, positional: &[Text]) -> Self {
        Self {
            script_name: self.script_name.clone(),
            positional: positional.to_vec(),
        }
    }

    /// Returns the same `$0`, followed by an unknown number of unknown words.
    pub(super) fn with_unknown_positional(&self) -> Self {
        self.with_positional(&[Text::new(UNKNOWN.to_string(), self.script_name.span)])
    }

    /// Returns the parameter with this number.
    pub(super) fn get(&self, number: usize) -> Option<&Text> {
        match number.checked_sub(1) {
            None => Some(&self.script_name),
            Some(index) => self.positional.get(index),
        }
    }

    /// Returns `$#`, if it is known. It is not if any word may stand for several, which goes for
    /// `$0` too.
    pub(super) fn count(&self) -> Option<usize> {
        let mut words = std::iter::once(&self.script_name).chain(&self.positional);
        if words.any(|word| word.starts_with(UNKNOWN)) {
            return None;
        }
        Some(self.positional.len())
    }
}
