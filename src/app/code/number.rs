//! Constants and simple arithmetic. A `Duration` counts as its milliseconds.

use std::ops::Range;

use super::file::File;
use crate::syntax::tokens::Kind;

const DEPTH_LIMIT: usize = 12;
const LENGTH_LIMIT: usize = 40;

/// Seconds per unit, by the names that `TimeUnit`, `Duration` and Kotlin use.
pub(super) fn unit(name: &str) -> Option<f64> {
    let name = name.to_ascii_lowercase();
    let units = [
        ("nano", 1e-9),
        ("micro", 1e-6),
        ("milli", 1e-3),
        ("second", 1.0),
        ("minute", 60.0),
        ("hour", 3600.0),
        ("day", 86400.0),
    ];
    units.iter().find(|(start, _)| name.starts_with(start)).map(|(_, seconds)| *seconds)
}

impl File<'_> {
    pub fn number(&self, range: Range<usize>, depth: usize) -> Option<f64> {
        let list = &self.tokens.list;
        let part = |range: Range<usize>| self.number(range, depth + 1);
        let tokens = list
            .get(range.clone())
            .filter(|tokens| (1..LENGTH_LIMIT).contains(&tokens.len()) && depth < DEPTH_LIMIT)?;
        for operators in [["+", "-"], ["*", "/"]] {
            let is_operator = |at: &usize| {
                list[*at].within == tokens[0].within
                    && operators.iter().any(|operator| list[*at].is(operator))
            };
            if let Some(at) = range.clone().skip(1).rfind(is_operator) {
                let (left, right) = (part(range.start..at)?, part(at + 1..range.end)?);
                return match list[at].text {
                    "+" => Some(left + right),
                    "-" => Some(left - right),
                    "*" => Some(left * right),
                    _ => (right != 0.0).then(|| (left / right).trunc()),
                };
            }
        }
        let argument = |open: usize| {
            (list[range.start + open].partner + 1 == range.end)
                .then(|| part(self.tokens.inside(range.start + open)))?
        };
        match tokens
            .iter()
            .map(|token| if token.kind == Kind::String { "\"" } else { token.text })
            .collect::<Vec<_>>()[..]
        {
            [literal] if tokens[0].kind == Kind::Number => {
                literal.replace('_', "").trim_end_matches(['L', 'l', 'd', 'f']).parse().ok()
            }
            ["Long" | "Integer" | "Int", ".", "MAX_VALUE"] => Some(f64::INFINITY),
            [name] | ["this", ".", name] => self.constant(name, depth),
            ["(", "long" | "int", ")", ..] => part(range.start + 3..range.end),
            [.., ".", "toMillis" | "toLong", "(", ")"] => part(range.start..range.end - 4),
            ["(", ..] => argument(0),
            ["Duration", ".", maker, "(", ..] => Some(argument(3)? * unit(maker.strip_prefix("of")?)? * 1e3),
            ["TimeUnit", ".", ..] => part(range.start + 2..range.end),
            [from, ".", to, "(", ..] => {
                Some((argument(3)? * unit(from)? / unit(to.strip_prefix("to")?)?).round())
            }
            [_, ".", name] if tokens[0].kind == Kind::Number => {
                Some(part(range.start..range.start + 1)? * unit(name)? * 1e3)
            }
            [class, ".", name] => self
                .sibling(class)
                .map_or_else(|| self.constant(name, depth), |other| other.constant(name, depth + 4)),
            _ => None,
        }
    }

    /// The value of a name that is assigned once, and not injected.
    fn constant(&self, name: &str, depth: usize) -> Option<f64> {
        let (tokens, list) = (&self.tokens, &self.tokens.list);
        let equals = |at: usize| {
            [at + 1, at + 3]
                .into_iter()
                .find(|&mark| tokens.matches(mark, &["="]) && (mark == at + 1 || list[at + 1].is(":")))
        };
        let changes = |at: usize| {
            [&["+", "+"][..], &["-", "-"], &["+", "="], &["-", "="], &["*", "="]]
                .iter()
                .any(|marks| tokens.matches(at + 1, marks))
        };
        let assignments: Vec<(usize, usize)> = tokens
            .find(name)
            .filter_map(|at| Some((at, equals(at)?)))
            .filter(|(_, mark)| !tokens.matches(mark + 1, &["="]))
            .collect();
        let [(at, mark)] = assignments[..] else { return None };
        let declaration = (0..at)
            .rev()
            .take_while(|&before| !list[before].is(";") && !list[before].is("{") && !list[before].is("}"))
            .take(12);
        let is_injected = declaration.into_iter().any(|before| list[before].is("Value"));
        (!is_injected && !tokens.find(name).any(changes))
            .then(|| self.number(tokens.statement(mark + 1), depth + 2))?
    }
}
