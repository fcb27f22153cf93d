//! Reads the conditions under which a template makes its workload.

use rustc_hash::FxHashMap;

use crate::syntax::NESTING_LIMIT;

/// The lines by which a template shows that it makes a long-running workload.
const WORKLOAD_LINES: [&str; 2] = ["kind: Deployment", "kind: StatefulSet"];

/// A condition on a chart's values, each of which is named by its dotted path.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Guard {
    All(Vec<Self>),
    Any(Vec<Self>),
    Not(Box<Self>),
    /// The value is neither false, empty nor missing.
    IsSet(String),
    Equals {
        path: String,
        text: String,
    },
    /// It depends on something else, such as a named template.
    Unknown,
}

impl Guard {
    /// The guard of the first workload in a template, if it has one. `prefix` holds the keys below
    /// which its chart gets its values, each followed by a dot.
    pub(super) fn of_workload(template: &str, prefix: &str) -> Option<Self> {
        let mut lines = crate::syntax::lines(template);
        let (start, _) = lines.find(|(_, line)| WORKLOAD_LINES.contains(&line.trim_end()))?;

        let mut reader = Reader {
            prefix,
            blocks: Vec::new(),
            variables: FxHashMap::default(),
        };
        for opened in template.get(..start)?.split("{{").skip(1) {
            let (action, _) = opened.split_once("}}").unwrap_or_default();
            reader.read(action.trim_matches('-').trim());
        }
        let conditions = reader.blocks.into_iter().flat_map(|block| block.conditions);
        Some(Self::All(conditions.collect()))
    }

    fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }
}

/// The whole path of a value that a chart knows by `path`. All charts share those under `global`.
pub(super) fn path_from_top(prefix: &str, path: &str) -> String {
    if path.split('.').next() == Some("global") {
        return path.to_owned();
    }
    format!("{prefix}{path}")
}

/// An `if`, a `with` or the like that is still open.
struct Block {
    /// What holds in its current arm. That arm's own condition is the last.
    conditions: Vec<Guard>,
    /// What `.` stands for in it, as `.Values.web` does. It is empty at the top.
    dot: Option<String>,
}

/// Goes through the actions of a template in order.
struct Reader<'a> {
    prefix: &'a str,
    blocks: Vec<Block>,
    /// What each variable stands for, if that is a reference such as `.Values.web`.
    variables: FxHashMap<&'a str, Option<String>>,
}

impl<'a> Reader<'a> {
    fn read(&mut self, action: &'a str) {
        let (keyword, rest) = action
            .split_once(char::is_whitespace)
            .unwrap_or((action, ""));
        let rest = rest.trim();
        match keyword {
            "if" => self.open(self.condition(rest, 0), self.dot()),
            "with" => self.open(self.condition(rest, 0), self.reference(rest)),
            "range" | "define" | "block" => self.open(Guard::Unknown, None),
            "else" => self.enter_next_arm(rest),
            "end" => drop(self.blocks.pop()),
            _ if keyword.starts_with('$') => {
                let value = rest
                    .strip_prefix(":=")
                    .and_then(|value| self.reference(value));
                self.variables.insert(keyword, value);
            }
            _ => {}
        }
    }

    fn open(&mut self, condition: Guard, dot: Option<String>) {
        let conditions = vec![condition];
        self.blocks.push(Block { conditions, dot });
    }

    fn enter_next_arm(&mut self, after_else: &str) {
        let Some(Block { mut conditions, .. }) = self.blocks.pop() else {
            return;
        };
        let earlier = conditions.pop();
        conditions.extend(earlier.map(Guard::negated));
        if !after_else.is_empty() {
            conditions.push(self.condition(after_else.trim_start_matches("if"), 0));
        }
        let dot = self.dot();
        self.blocks.push(Block { conditions, dot });
    }

    fn dot(&self) -> Option<String> {
        match self.blocks.last() {
            Some(block) => block.dot.clone(),
            None => Some(String::new()),
        }
    }

    fn condition(&self, expression: &str, depth: usize) -> Guard {
        if depth > NESTING_LIMIT {
            return Guard::Unknown;
        }
        let inner = |operand: &&str| self.condition(operand, depth + 1);

        match terms(expression).as_slice() {
            terms if terms.contains(&"|") => Guard::Unknown,
            ["and", operands @ ..] => Guard::All(operands.iter().map(inner).collect()),
            ["or", operands @ ..] => Guard::Any(operands.iter().map(inner).collect()),
            ["not" | "empty", operand] => inner(operand).negated(),
            ["eq", left, right] => self.comparison(left, right),
            ["ne", left, right] => self.comparison(left, right).negated(),
            [term] => match term
                .strip_prefix('(')
                .and_then(|rest| rest.strip_suffix(')'))
            {
                Some(enclosed) => inner(&enclosed),
                None => self.path(term).map_or(Guard::Unknown, Guard::IsSet),
            },
            _ => Guard::Unknown,
        }
    }

    fn comparison(&self, left: &str, right: &str) -> Guard {
        let (path, literal) = match (self.path(left), self.path(right)) {
            (Some(path), None) => (path, right),
            (None, Some(path)) => (path, left),
            _ => return Guard::Unknown,
        };

        match literal {
            "true" => Guard::IsSet(path),
            "false" => Guard::IsSet(path).negated(),
            _ if literal.starts_with('"') => Guard::Equals {
                path,
                text: literal.trim_matches('"').to_owned(),
            },
            _ => Guard::Unknown,
        }
    }

    /// The whole path of the value that a term names, if it names one.
    fn path(&self, term: &str) -> Option<String> {
        let reference = self.reference(term)?;
        Some(path_from_top(
            self.prefix,
            reference.strip_prefix(".Values.")?,
        ))
    }

    /// Spells a term such as `$web.enabled` or `(.Values.web).enabled` from the top.
    fn reference(&self, term: &str) -> Option<String> {
        let term = term.trim().replace(['(', ')'], "");
        if term.contains(char::is_whitespace) {
            return None;
        }

        let (start, fields) = term.split_at(term.find('.').unwrap_or(term.len()));
        let base = match start {
            "" => self.dot()?,
            "$" => String::new(),
            variable => self.variables.get(variable)?.clone()?,
        };
        Some(base + fields.trim_end_matches('.'))
    }
}

/// Splits an expression at the blanks that are outside its brackets and strings.
fn terms(expression: &str) -> Vec<&str> {
    let mut depth = 0_usize;
    let mut is_quoted = false;
    let is_separator = |character: char| {
        match character {
            '"' => is_quoted = !is_quoted,
            '(' if !is_quoted => depth += 1,
            ')' if !is_quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        character.is_whitespace() && depth == 0 && !is_quoted
    };
    let terms = expression.split(is_separator);
    terms.filter(|term| !term.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn described(guard: &Guard) -> String {
        let joined =
            |guards: &[Guard], word| Vec::from_iter(guards.iter().map(described)).join(word);
        match guard {
            Guard::All(guards) => joined(guards, " & "),
            Guard::Any(guards) => format!("({})", joined(guards, " | ")),
            Guard::Not(guard) => format!("!{}", described(guard)),
            Guard::IsSet(path) => path.clone(),
            Guard::Equals { path, text } => format!("{path}={text}"),
            Guard::Unknown => "?".into(),
        }
    }

    #[test]
    fn the_blocks_that_are_open_at_the_workload_guard_it() {
        for (head, expected) in [
            ("{{- if .Values.web.enabled -}}", "sub.web.enabled"),
            (
                "{{/* x */}}{{ if and $.Values.a .Values.global.b }}",
                "sub.a & global.b",
            ),
            (
                r#"{{ if or (eq "a b" .Values.m) (not .Values.m) }}"#,
                "(sub.m=a b | !sub.m)",
            ),
            ("{{ if eq ((.Values.a).b).c true }}", "sub.a.b.c"),
            ("{{ if .Values.a }}{{ if .Values.b }}{{ end }}", "sub.a"),
            (
                "{{ if .Values.a }}{{ else if .Values.b }}",
                "!sub.a & sub.b",
            ),
            (
                "{{ with .Values.a }}{{ if .enabled }}",
                "sub.a & sub.a.enabled",
            ),
            ("{{ $web := .Values.web }}{{ if $web.on }}", "sub.web.on"),
            ("{{ range .Values.a }}{{ if .enabled }}", "? & ?"),
            (
                r#"{{ if include "on" . }}{{ if .Values.a | int }}"#,
                "? & ?",
            ),
        ] {
            let template = format!("{head}\nkind: Deployment\n{{{{ if .Values.c }}}}");
            let guard = Guard::of_workload(&template, "sub.").unwrap();
            assert_eq!(described(&guard), expected, "{head}");
        }
    }
}
