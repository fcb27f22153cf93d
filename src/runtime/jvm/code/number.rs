//! Constants and simple arithmetic. A `Duration` counts as its milliseconds.

use std::ops::Range;

use super::file::File;
use super::waits::Visit;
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
    units
        .iter()
        .find(|(start, _)| name.starts_with(start))
        .map(|(_, seconds)| *seconds)
}

impl File<'_> {
    pub(super) fn number(&self, range: Range<usize>, visit: Visit, depth: usize) -> Option<f64> {
        let list = &self.tokens.list;
        let part = |range: Range<usize>| self.number(range, visit, depth + 1);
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
            .map(|token| {
                if token.kind == Kind::String {
                    "\""
                } else {
                    token.text
                }
            })
            .collect::<Vec<_>>()[..]
        {
            [literal] if tokens[0].kind == Kind::Number => literal
                .replace('_', "")
                .trim_end_matches(['L', 'l', 'd', 'f'])
                .parse()
                .ok(),
            ["Long" | "Integer" | "Int", ".", "MAX_VALUE"] => Some(f64::INFINITY),
            [name] => self.variable(name, range.start, visit, depth),
            ["this", ".", name] => self.constant(name, None, visit, depth),
            ["(", "long" | "int", ")", ..] => part(range.start + 3..range.end),
            [.., ".", "toMillis" | "toLong", "(", ")"] => part(range.start..range.end - 4),
            ["(", ..] => argument(0),
            ["Duration", ".", maker, "(", ..] => {
                Some(argument(3)? * unit(maker.strip_prefix("of")?)? * 1e3)
            }
            ["TimeUnit", ".", ..] => part(range.start + 2..range.end),
            [from, ".", to, "(", ..] => {
                Some((argument(3)? * unit(from)? / unit(to.strip_prefix("to")?)?).round())
            }
            [_, ".", name] if tokens[0].kind == Kind::Number => {
                Some(part(range.start..range.start + 1)? * unit(name)? * 1e3)
            }
            [class, ".", name] => self.sibling(class, visit).map_or_else(
                || self.constant(name, None, visit, depth),
                |other| other.constant(name, None, visit, depth + 4),
            ),
            _ => None,
        }
    }

    /// A parameter has the value that it is called with, and hides a field of its name.
    fn variable(&self, name: &str, used_at: usize, visit: Visit, depth: usize) -> Option<f64> {
        let list = &self.tokens.list;
        let parameter = self.method_around(used_at).and_then(|method| {
            Some((
                method,
                self.parameters(method)
                    .into_iter()
                    .find(|&at| list[at].is(name))?,
            ))
        });
        let Some((method, at)) = parameter else {
            return self.constant(name, Some(used_at), visit, depth);
        };
        let is_changed =
            |at: usize| list[at].is(name) && (self.equals(at).is_some() || self.is_stepped(at));
        let (_, value) = visit
            .arguments
            .iter()
            .find(|(own, _)| *own == self.span(at..at + 1))?;
        (!method.body.clone().any(is_changed)).then_some(*value)
    }

    /// The value of a name that is assigned once, and not injected. With no `used_at`, it is a field.
    fn constant(
        &self,
        name: &str,
        used_at: Option<usize>,
        visit: Visit,
        depth: usize,
    ) -> Option<f64> {
        let [(at, mark)] = visit.spend(1).then(|| self.assignments(name, used_at))?[..] else {
            return None;
        };
        let is_injected = self.mentions(&self.head(at), &["Value"]);
        (!is_injected && !self.tokens.find(name).any(|at| self.is_stepped(at)))
            .then(|| self.number(self.tokens.statement(mark + 1), visit, depth + 2))?
    }

    /// Where a name is assigned, and the `=` of each, leaving out the local variables of other blocks.
    pub(super) fn assignments(&self, name: &str, used_at: Option<usize>) -> Vec<(usize, usize)> {
        let (tokens, list) = (&self.tokens, &self.tokens.list);
        let is_out_of_scope = |at: usize| {
            let is_declared = at > 0
                && !list[at].starts_line
                && (list[at - 1].kind == Kind::Name || list[at + 1].is(":"));
            let is_seen = list[at]
                .within
                .zip(used_at)
                .is_some_and(|(open, used)| tokens.inside(open).contains(&used));
            is_declared && !is_seen && self.method_around(at).is_some()
        };
        let all = tokens
            .find(name)
            .filter_map(|at| Some((at, self.equals(at)?)));
        all.filter(|(at, _)| !is_out_of_scope(*at)).collect()
    }

    fn equals(&self, name: usize) -> Option<usize> {
        let mark = if self.tokens.matches(name + 1, &[":"]) {
            name + 3
        } else {
            name + 1
        };
        (self.tokens.matches(mark, &["="]) && !self.tokens.matches(mark + 1, &["="]))
            .then_some(mark)
    }

    fn is_stepped(&self, name: usize) -> bool {
        let steps = [
            ["+", "+"],
            ["-", "-"],
            ["+", "="],
            ["-", "="],
            ["*", "="],
            ["/", "="],
        ];
        steps
            .iter()
            .any(|marks| self.tokens.matches(name + 1, marks))
    }
}
