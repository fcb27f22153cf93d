//! Shell words: splitting, quotes and variables. Dockerfiles and Compose files use the same forms.

use std::ops::Range;

use crate::source::UNKNOWN;

const DEPTH_LIMIT: usize = 32;
/// A longer expansion is unknown, which stops a variable that doubles itself.
const LENGTH_LIMIT: usize = 1 << 16;

pub enum Variable {
    Set(String),
    Unset,
    /// Not set in the files, though something else may set it: a default in the word stands.
    Unseen,
}

pub trait Variables {
    fn get(&self, name: &str) -> Variable;

    /// `"$@"`.
    fn arguments(&self) -> Vec<String> {
        Vec::new()
    }

    /// What `$(command)` prints.
    fn output(&self, _command: &str) -> Option<String> {
        None
    }
}

impl<F: Fn(&str) -> Variable> Variables for F {
    fn get(&self, name: &str) -> Variable {
        self(name)
    }
}

/// Splits at white space outside quotes and substitutions.
pub fn split(text: &str) -> Vec<Range<usize>> {
    let (bytes, mut words, mut at) = (text.as_bytes(), Vec::new(), 0);
    while at < bytes.len() {
        let start = at;
        while at < bytes.len() && !bytes[at].is_ascii_whitespace() {
            at = end_of_unit(bytes, at, 0);
        }
        if at > start && &text[start..at] != "\\\n" {
            words.push(start..at);
        }
        at += 1;
    }
    words
}

/// The end of the escape, quoted string, substitution or single byte at `at`.
fn end_of_unit(bytes: &[u8], at: usize, depth: usize) -> usize {
    let (closer, mut next) = match (bytes[at], bytes.get(at + 1)) {
        (b'\\', Some(byte)) if byte.is_ascii() => return at + 2,
        (quote @ (b'\'' | b'`'), _) => {
            return memchr::memchr(quote, &bytes[at + 1..]).map_or(bytes.len(), |end| at + end + 2);
        }
        (b'"', _) => (b'"', at + 1),
        (b'$', Some(b'{')) => (b'}', at + 2),
        (b'$', Some(b'(')) => (b')', at + 2),
        (b'(', _) if depth > 0 => (b')', at + 1),
        _ => return at + 1,
    };
    while depth < DEPTH_LIMIT && next < bytes.len() {
        next = match bytes[next] {
            byte if byte == closer => return next + 1,
            b'\'' | b'(' if closer == b'"' => next + 1,
            _ => end_of_unit(bytes, next, depth + 1),
        };
    }
    bytes.len()
}

/// The fields that a word becomes in a command. Each comes with the variable that it starts in.
pub fn fields(word: &str, variables: &dyn Variables) -> Vec<(String, Option<String>)> {
    let mut expansion = Expansion {
        variables,
        fields: Vec::new(),
        open: false,
        splits: true,
        depth: 0,
    };
    expansion.word(word, false);
    expansion.fields
}

/// The one string that a word becomes in an assignment.
pub fn expand(word: &str, variables: &dyn Variables) -> String {
    if !word.contains(['$', '"', '\'', '\\', '`']) {
        return word.into();
    }
    Expansion::joined(word, variables, 0)
}

/// The words of a string with their quotes removed, and nothing expanded.
pub fn unquoted(text: &str) -> impl Iterator<Item = (String, Range<usize>)> {
    split(text)
        .into_iter()
        .map(|range| (text[range.clone()].replace(['"', '\''], ""), range))
}

struct Expansion<'a> {
    variables: &'a dyn Variables,
    fields: Vec<(String, Option<String>)>,
    /// Whether more text joins the last field.
    open: bool,
    splits: bool,
    depth: usize,
}

impl<'a> Expansion<'a> {
    fn joined(word: &str, variables: &'a dyn Variables, depth: usize) -> String {
        let mut expansion = Self {
            variables,
            fields: Vec::new(),
            open: false,
            splits: false,
            depth,
        };
        expansion.word(word, false);
        expansion
            .fields
            .into_iter()
            .map(|(field, _)| field)
            .collect::<Vec<_>>()
            .join(" ")
    }

    fn push(&mut self, text: &str, variable: Option<&str>) {
        match self.fields.last_mut() {
            Some((field, _)) if self.open && field.len() + text.len() > LENGTH_LIMIT => {
                *field = UNKNOWN.into()
            }
            Some((field, _)) if self.open => field.push_str(text),
            _ => self.fields.push((text.into(), variable.map(str::to_owned))),
        }
        self.open = true;
    }

    fn push_value(&mut self, value: &str, name: &str, quoted: bool) {
        if quoted || !self.splits {
            return self.push(value, Some(name));
        }
        for (index, part) in value.split([' ', '\t', '\n']).enumerate() {
            self.open &= index == 0;
            if !part.is_empty() {
                self.push(part, Some(name));
            }
        }
    }

    fn word(&mut self, word: &str, quoted: bool) {
        let mut rest = word;
        while let Some(at) =
            rest.find(|c| matches!(c, '$' | '"' | '\\' | '`') || (c == '\'' && !quoted))
        {
            if at > 0 {
                self.push(&rest[..at], None);
            }
            let (unit, after) = rest[at..].split_at(end_of_unit(&rest.as_bytes()[at..], 0, 0));
            let inner = |open: usize, close: char| {
                unit[open..].strip_suffix(close).unwrap_or(&unit[open..])
            };
            rest = after;
            match unit.as_bytes() {
                b"\\\n" => {}
                [b'\\', b'$' | b'"' | b'\\' | b'`'] => self.push(&unit[1..], None),
                [b'\\', ..] => self.push(if quoted { unit } else { &unit[1..] }, None),
                [b'\'', ..] => self.push(inner(1, '\''), None),
                b"\"\"" => self.push("", None),
                [b'"', ..] if self.depth < DEPTH_LIMIT => {
                    self.depth += 1;
                    self.word(inner(1, '"'), true);
                    self.depth -= 1;
                }
                [b'$', b'{', ..] => self.parameter(inner(2, '}'), quoted),
                [b'$'] => {
                    let (name, after) = rest.split_at(name_length(rest));
                    rest = after;
                    if name.is_empty() {
                        self.push("$", None)
                    } else {
                        self.parameter(name, quoted)
                    }
                }
                _ => {
                    let command = if unit.starts_with('$') {
                        inner(2, ')')
                    } else {
                        inner(1, '`')
                    };
                    let output = (self.depth < DEPTH_LIMIT)
                        .then(|| self.variables.output(command))
                        .flatten();
                    self.push_value(&output.unwrap_or_else(|| UNKNOWN.into()), "", quoted);
                }
            }
        }
        if !rest.is_empty() {
            self.push(rest, None);
        }
    }

    fn parameter(&mut self, body: &str, quoted: bool) {
        let (name, operation) = body.split_at(name_length(body));
        if name == "@" && operation.is_empty() {
            for (index, argument) in self.variables.arguments().iter().enumerate() {
                self.open &= index == 0;
                self.push_value(argument, &(index + 1).to_string(), quoted);
            }
            return;
        }
        let value = if name.is_empty() || self.depth >= DEPTH_LIMIT {
            None
        } else {
            self.operate(name, operation)
        };
        self.push_value(&value.unwrap_or_else(|| UNKNOWN.into()), name, quoted);
    }

    fn operate(&self, name: &str, operation: &str) -> Option<String> {
        let operand = |text: &str| Self::joined(text, self.variables, self.depth + 1);
        let variable = self.variables.get(name);
        let bare = operation.strip_prefix(':').unwrap_or(operation);
        let is_set =
            matches!(&variable, Variable::Set(value) if !value.is_empty() || bare == operation);
        let value = match variable {
            Variable::Set(value) => value,
            Variable::Unset => String::new(),
            Variable::Unseen => UNKNOWN.into(),
        };
        match bare.chars().next() {
            None => Some(value),
            Some('-' | '=') => Some(if is_set { value } else { operand(&bare[1..]) }),
            Some('?') => is_set.then_some(value),
            Some('+') if !value.contains(UNKNOWN) => Some(if is_set {
                operand(&bare[1..])
            } else {
                String::new()
            }),
            Some(end @ ('#' | '%')) if !value.contains(UNKNOWN) => {
                let pattern = operand(bare.trim_start_matches(end));
                Some(trim(&value, &pattern, end == '#', bare[1..].starts_with(end)).into())
            }
            _ => None,
        }
    }
}

/// `${V#p}`, `${V##p}`, `${V%p}` and `${V%%p}`.
fn trim<'a>(value: &'a str, pattern: &str, prefix: bool, longest: bool) -> &'a str {
    let cuts = (0..=value.len().min(1024)).filter_map(|at| value.split_at_checked(at));
    let mut kept = cuts.filter_map(|(head, tail)| {
        let (removed, kept) = if prefix { (head, tail) } else { (tail, head) };
        crate::source::paths::wildcard(pattern, removed).then_some(kept)
    });
    if prefix == longest {
        kept.next_back()
    } else {
        kept.next()
    }
    .unwrap_or(value)
}

fn name_length(text: &str) -> usize {
    match text.as_bytes().first() {
        Some(b'@' | b'*' | b'#' | b'?' | b'!' | b'$' | b'0'..=b'9') => 1,
        _ => text
            .find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .unwrap_or(text.len()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn variables(name: &str) -> Variable {
        match name {
            "OPTS" => Variable::Set("-a  -b".into()),
            "JAR" => Variable::Set("lib/x.jar".into()),
            "SECRET" => Variable::Unseen,
            _ => Variable::Unset,
        }
    }

    fn run(line: &str) -> Vec<String> {
        let all = split(line)
            .into_iter()
            .flat_map(|range| fields(&line[range], &variables));
        all.map(|(field, _)| field.replace(UNKNOWN, "?")).collect()
    }

    #[test]
    fn only_unquoted_values_split() {
        assert_eq!(
            run(r#"x$OPTS "$OPTS" $NONE "$NONE" '$OPTS' a\ b"#),
            ["x-a", "-b", "-a  -b", "", "$OPTS", "a b"]
        );
    }

    #[test]
    fn operators_and_unknown_parts() {
        assert_eq!(
            run("${N:-${M:-5}} ${JAR##*/} ${JAR%.jar} ${JAR:+y} ${SECRET:-d}"),
            ["5", "x.jar", "lib/x", "y", "d"]
        );
        assert_eq!(
            run("$SECRET/bin/java -D=$(a \"b)\") ${JAR/x/y}"),
            ["?/bin/java", "-D=?", "?"]
        );
    }
}
