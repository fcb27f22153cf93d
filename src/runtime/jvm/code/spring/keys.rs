//! Whether an app's code reads a config key, so that the key is not left unread.

use crate::runtime::jvm::code::sources::Sources;
use crate::scan::{Word, WordKind};
use crate::syntax::contains;

/// A file that has none of these reads no config.
const SIGNS_OF_READING: [&str; 4] = ["${", "Propert", "getenv", "Binder"];
/// The names by which code reads keys under a prefix.
const BINDERS: [&str; 3] = ["ConfigurationProperties", "ConditionalOnProperty", "Binder"];
/// A prefix or a field with a shorter name would match keys by chance.
const SHORTEST_NAME: usize = 3;

/// The letters and digits of a text, in lower case. All spellings of a key that Spring's relaxed
/// binding accepts are the same in this form.
pub(crate) fn squashed(text: &str) -> String {
    text.chars()
        .filter(char::is_ascii_alphanumeric)
        .map(|character| character.to_ascii_lowercase())
        .collect()
}

/// Whether some file may read a key: by its whole name, or by a prefix and a field.
pub(crate) fn reads_key(sources: Sources, key: &str) -> bool {
    let key = squashed(key);
    sources.files().any(|file| {
        let text = sources.store.text(file.id);
        if !SIGNS_OF_READING.iter().any(|sign| contains(text, sign)) {
            return false;
        }
        let words: Vec<Word> = file.language(sources.store).words(text).collect();
        names_key(&words, &key) || binds_key(&words, &key)
    })
}

/// Whether a string holds the squashed key.
fn names_key(words: &[Word], key: &str) -> bool {
    squashed_strings(words).any(|string| string.contains(key))
}

/// Whether a file binds a prefix of the squashed key, and has a field for the rest.
fn binds_key(words: &[Word], key: &str) -> bool {
    let binds = words
        .iter()
        .any(|word| word.kind == WordKind::Name && BINDERS.contains(&word.text));
    if !binds {
        return false;
    }

    let after_longest_prefix = squashed_strings(words)
        .filter(|prefix| prefix.len() >= SHORTEST_NAME)
        .filter_map(|prefix| key.strip_prefix(&prefix))
        .min_by_key(|rest| rest.len());
    let Some(rest) = after_longest_prefix else {
        return false;
    };

    words.iter().map(|word| squashed(word.text)).any(|name| {
        // The fields of a `@Bean` are in another file, so any key under its prefix may be one.
        name == "bean" || (name.len() >= SHORTEST_NAME && rest.starts_with(&name))
    })
}

fn squashed_strings(words: &[Word]) -> impl Iterator<Item = String> {
    words
        .iter()
        .filter(|word| word.kind == WordKind::String)
        .map(|string| squashed(string.text))
}
