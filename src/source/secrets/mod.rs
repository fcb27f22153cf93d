//! Finds what looks like a credential in any text.
//!
//! This can only ever find the usual forms. Commands, in which any word may be a secret, are
//! therefore masked the other way round, by [`super::commands`].

mod blocks;
mod exempt;
mod patterns;
mod random_words;
#[cfg(test)]
mod tests;
mod windows;

use std::ops::Range;

/// Returns the bytes of each secret in the text of a file. The ranges may overlap.
pub(super) fn in_file(text: &str) -> Vec<Range<usize>> {
    let mut secrets = patterns::find(text);
    secrets.extend(blocks::secret_data(text));
    secrets.extend(random_words::find(text));
    secrets
}

/// Returns the bytes of each secret in a message, a name or a path. Words that merely look random
/// are left, since image tags and the names of pods and folders often do.
pub(super) fn in_message(text: &str) -> Vec<Range<usize>> {
    patterns::find(text)
}
