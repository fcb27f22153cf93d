//! Finds long words that look randomly generated, as keys and tokens do.

use std::ops::Range;

/// The shortest word that counts. Shorter ones cannot be told from names.
const MIN_LENGTH: usize = 20;

/// The share of a word's characters at which it must change between lower case, upper case and
/// digits. Random Base64 or hex changes at over 0.4 of them, and a name in camel case at under 0.2.
const MIN_CHANGE_RATE: f64 = 0.27;

/// Words that announce a public hash, such as an image's digest or a commit.
const HASH_MARKERS: [&str; 12] = [
    "sha", "md5", "sum", "digest", "hash", "image", "from ", "tag", "commit", "revision",
    "version", "ref",
];

/// How many bytes before a hash are searched for a marker.
const MARKER_REACH: usize = 160;

/// Returns the bytes of each word that looks random, apart from public hashes.
pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut start = 0;

    for word in text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric()) {
        if looks_random(word) && !is_public_hash(text, start, word) {
            found.push(start..start + word.len());
        }
        start += word.len() + 1;
    }
    found
}

/// Whether a word is long, and changes between classes of character more often than a name does.
fn looks_random(word: &[u8]) -> bool {
    if word.len() < MIN_LENGTH {
        return false;
    }

    let pairs = word.iter().zip(word.iter().skip(1));
    let changes = pairs
        .filter(|&(&byte, &next)| is_change(byte, next))
        .count();
    changes as f64 >= word.len() as f64 * MIN_CHANGE_RATE
}

/// Whether two neighbouring characters are of different classes. Lower case after a capital does
/// not count, since that is how every word of a name starts.
fn is_change(byte: u8, next: u8) -> bool {
    byte.is_ascii_digit() != next.is_ascii_digit()
        || (byte.is_ascii_lowercase() && next.is_ascii_uppercase())
}

/// Whether a word is in hex, and follows a marker on its line.
fn is_public_hash(text: &str, start: usize, word: &[u8]) -> bool {
    if !word.iter().all(u8::is_ascii_hexdigit) {
        return false;
    }

    let reach = text.ceil_char_boundary(start.saturating_sub(MARKER_REACH));
    let before = text.get(reach..start).unwrap_or_default();
    let on_its_line = before.rsplit('\n').next().unwrap_or_default();
    let on_its_line = on_its_line.to_ascii_lowercase();
    HASH_MARKERS
        .iter()
        .any(|marker| on_its_line.contains(marker))
}
