//! Gives the value of a parameter with an operator, such as `${NAME:-default}` or `${NAME%.jar}`.

use super::variables::Variable;
use crate::source::{UNKNOWN, paths};

/// A pattern is tried against a value at no more than this many offsets, since each try may read
/// the whole value.
const CUT_LIMIT: usize = 1024;

/// Splits off the name that follows `$` or `${`. The name is empty if there is none.
pub(super) fn split_name(text: &str) -> (&str, &str) {
    let length = match text.as_bytes().first() {
        // Special and numbered parameters are one character long: `$10` is `$1` and a `0`.
        Some(b'@' | b'*' | b'#' | b'?' | b'!' | b'$' | b'0'..=b'9') => 1,
        _ => text
            .find(|character: char| !character.is_ascii_alphanumeric() && character != '_')
            .unwrap_or(text.len()),
    };
    text.split_at(length)
}

/// Applies `operation`, which is all that follows the name in `${...}`, to a variable. `expand`
/// expands the word after the operator. Returns `None` if the result is not known.
pub(super) fn apply(
    variable: Variable,
    operation: &str,
    expand: impl Fn(&str) -> String,
) -> Option<String> {
    // With a colon before the operator, an empty variable counts as one that is not set.
    let without_colon = operation.strip_prefix(':');
    let (value, is_set) = match variable {
        Variable::Set(value) => {
            let is_set = !value.is_empty() || without_colon.is_none();
            (value, is_set)
        }
        Variable::Unset => (String::new(), false),
        Variable::Unseen => (UNKNOWN.to_string(), false),
    };

    let mut characters = without_colon.unwrap_or(operation).chars();
    let Some(operator) = characters.next() else {
        return Some(value);
    };
    let operand = characters.as_str();

    match operator {
        // `-` and `=` give a default for a variable that is not set, and `?` makes that an error.
        '-' | '=' | '?' if is_set => Some(value),
        '-' | '=' => Some(expand(operand)),
        // The other operators need the whole value.
        _ if value.contains(UNKNOWN) => None,
        // `+` is the reverse of `-`: it gives its word only if the variable is set.
        '+' if is_set => Some(expand(operand)),
        '+' => Some(String::new()),
        ',' if operand == "," => Some(value.to_lowercase()),
        '^' if operand == "^" => Some(value.to_uppercase()),
        '#' | '%' => {
            // A doubled operator removes the longest match in place of the shortest.
            let extent = if operand.starts_with(operator) {
                Extent::Longest
            } else {
                Extent::Shortest
            };
            let pattern = expand(operand.trim_start_matches(operator));
            let kept = if operator == '#' {
                remove_prefix(&value, &pattern, extent)
            } else {
                remove_suffix(&value, &pattern, extent)
            };
            Some(kept.to_owned())
        }
        _ => None,
    }
}

/// Which match of a pattern is removed, where there are several.
enum Extent {
    Shortest,
    Longest,
}

/// Gives `${value#pattern}` or `${value##pattern}`.
fn remove_prefix<'a>(value: &'a str, pattern: &str, extent: Extent) -> &'a str {
    let mut matches = cuts(value).filter(|(prefix, _)| paths::wildcard(pattern, prefix));
    let chosen = match extent {
        Extent::Shortest => matches.next(),
        Extent::Longest => matches.next_back(),
    };
    chosen.map_or(value, |(_, kept)| kept)
}

/// Gives `${value%pattern}` or `${value%%pattern}`.
fn remove_suffix<'a>(value: &'a str, pattern: &str, extent: Extent) -> &'a str {
    let mut matches = cuts(value).filter(|(_, suffix)| paths::wildcard(pattern, suffix));
    let chosen = match extent {
        Extent::Shortest => matches.next_back(),
        Extent::Longest => matches.next(),
    };
    chosen.map_or(value, |(kept, _)| kept)
}

/// Returns each way to cut a value in two, from left to right.
fn cuts(value: &str) -> impl DoubleEndedIterator<Item = (&str, &str)> {
    (0..=value.len().min(CUT_LIMIT)).filter_map(|offset| value.split_at_checked(offset))
}
