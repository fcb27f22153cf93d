//! `test`, `[` and `[[` on strings and numbers. Questions about files stay open.

use crate::source::{UNKNOWN, paths};

pub(super) fn holds(words: &[&str], patterns: bool) -> Option<bool> {
    if words.len() > 64 || words.contains(&"(") {
        return None;
    }
    // `or` binds loosest, and one true side decides it; one false side decides `and`.
    for (operators, decisive) in [(["-o", "||"], true), (["-a", "&&"], false)] {
        if let Some(at) = words
            .iter()
            .position(|word| operators.contains(word))
            .filter(|_| words.len() > 3)
        {
            let sides = [
                holds(&words[..at], patterns),
                holds(&words[at + 1..], patterns),
            ];
            return if sides.contains(&Some(decisive)) {
                Some(decisive)
            } else {
                sides[0].and(sides[1])
            };
        }
    }
    let filled = |word: &str| {
        if word.chars().all(|c| c == UNKNOWN) {
            word.is_empty().then_some(false)
        } else {
            Some(true)
        }
    };
    match *words {
        [] => Some(false),
        [word] | ["-n", word] => filled(word),
        ["-z", word] => filled(word).map(|filled| !filled),
        ["!", ref rest @ ..] => holds(rest, patterns).map(|holds| !holds),
        [left, _, right] if left.contains(UNKNOWN) || right.contains(UNKNOWN) => None,
        [left, operator @ ("=" | "==" | "!="), right] => Some(
            (left == right || (patterns && paths::wildcard(right, left))) != (operator == "!="),
        ),
        [left, operator, right] => {
            let order = left.parse::<i64>().ok()?.cmp(&right.parse().ok()?);
            let table = [
                ("-eq", order.is_eq()),
                ("-ne", order.is_ne()),
                ("-lt", order.is_lt()),
                ("-le", order.is_le()),
                ("-gt", order.is_gt()),
                ("-ge", order.is_ge()),
            ];
            table
                .iter()
                .find(|(name, _)| *name == operator)
                .map(|(_, holds)| *holds)
        }
        _ => None,
    }
}
