//! Reads single YAML values the way that a pipeline and then the API server will see them.

use crate::syntax::yaml::{Node, template};

/// Whether the value is a placeholder that stands where a number or a block belongs.
pub(super) fn is_unfilled(node: &Node) -> bool {
    node.str().is_some_and(template::has_placeholder) || node.plain().is_some_and(is_bare_token)
}

/// Whether an unquoted word has a capital, as `GRACE_PERIOD` does, and so is taken for a token that
/// a script replaces with `sed`. A word that starts with a digit, such as `30S`, is a mistyped
/// number instead.
fn is_bare_token(word: &str) -> bool {
    let has_capital = word.contains(|letter: char| letter.is_ascii_uppercase());
    let starts_with_digit = word.starts_with(|letter: char| letter.is_ascii_digit());
    has_capital && !starts_with_digit
}

/// Reads an unquoted whole number. YAML's `30.0` counts, since it reaches the API server as 30.
pub(super) fn whole_number(node: &Node) -> Option<i64> {
    if let Some(integer) = node.integer() {
        return Some(integer);
    }

    let number: f64 = node.plain()?.parse().ok()?;
    (number.fract() == 0.0).then_some(number as i64)
}

/// Returns the first of several alternative fields that has a value.
pub(super) fn first_present<const N: usize>(nodes: [&Node; N]) -> Option<&Node> {
    nodes.into_iter().find(|node| !node.is_null())
}
