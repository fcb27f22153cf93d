//! Expands one shell word: removes its quotes, fills in its variables, and splits it into fields.

use super::parameter;
use super::scan::{DEPTH_LIMIT, split_first_unit};
use super::variables::{Variable, Variables};
use crate::source::UNKNOWN;

/// A longer field is unknown, which stops a variable that keeps doubling itself.
const LENGTH_LIMIT: usize = 1 << 16;

/// What follows an array's name to give all its elements.
pub(crate) const ALL_ELEMENTS: &str = "[@]";

/// One of the arguments that a word becomes.
pub(crate) struct Field {
    pub text: String,
    /// The name of the variable whose value the field starts in.
    pub variable: Option<String>,
}

/// Returns the fields that a word becomes in a command, where an unquoted value is split at blanks.
pub(crate) fn fields(word: &str, variables: &dyn Variables) -> Vec<Field> {
    let mut expansion = Expansion::new(variables, Context::Command);
    expansion.add_word(word, Quoting::Unquoted);
    expansion.fields
}

/// Returns the one string that a word becomes in an assignment, where nothing is split.
pub(crate) fn expand(word: &str, variables: &dyn Variables) -> String {
    // A word without quotes, escapes or substitutions expands to itself.
    if !word.contains(|character| is_special(character, Quoting::Unquoted)) {
        return word.to_owned();
    }
    expand_at_depth(word, variables, 0)
}

/// Does the work of [`expand`] for a word inside `depth` quotes and parameters, such as the default
/// in `${A:-word}`. The depth is carried along so that `DEPTH_LIMIT` bounds the recursion.
fn expand_at_depth(word: &str, variables: &dyn Variables, depth: usize) -> String {
    let mut expansion = Expansion::new(variables, Context::Assignment);
    expansion.depth = depth;
    expansion.add_word(word, Quoting::Unquoted);

    // Even here, `$@` gives a field for each argument.
    let texts: Vec<String> = expansion
        .fields
        .into_iter()
        .map(|field| field.text)
        .collect();
    texts.join(" ")
}

/// Where a word stands, which decides whether the values in it are split.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    Command,
    Assignment,
}

/// Whether a part of a word stands between double quotes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Quoting {
    Unquoted,
    DoubleQuoted,
}

/// The expansion of one word, under way.
struct Expansion<'a> {
    variables: &'a dyn Variables,
    context: Context,
    fields: Vec<Field>,
    /// Whether further text joins the last field, rather than starting a new one.
    continues_field: bool,
    /// The number of quotes and parameters around the part that is being expanded.
    depth: usize,
}

impl<'a> Expansion<'a> {
    fn new(variables: &'a dyn Variables, context: Context) -> Self {
        Self {
            variables,
            context,
            fields: Vec::new(),
            continues_field: false,
            depth: 0,
        }
    }

    /// Expands a word, or the part of one that stands between double quotes.
    fn add_word(&mut self, word: &str, quoting: Quoting) {
        let mut rest = word;
        while let Some(offset) = rest.find(|character| is_special(character, quoting)) {
            let (literal, special) = rest.split_at(offset);
            if !literal.is_empty() {
                self.push(literal, None);
            }

            let (unit, after_unit) = split_first_unit(special);
            if unit == "$" {
                rest = self.add_bare_parameter(after_unit, quoting);
            } else {
                self.add_unit(unit, quoting);
                rest = after_unit;
            }
        }

        if !rest.is_empty() {
            self.push(rest, None);
        }
    }

    /// Expands the name that `text` starts with, after a `$`, and returns the rest of `text`.
    fn add_bare_parameter<'t>(&mut self, text: &'t str, quoting: Quoting) -> &'t str {
        let (name, rest) = parameter::split_name(text);
        if name.is_empty() {
            // A `$` that no name follows is an ordinary character.
            self.push("$", None);
        } else {
            self.add_parameter(name, quoting);
        }
        rest
    }

    /// Expands one escape, quoted string or substitution.
    fn add_unit(&mut self, unit: &str, quoting: Quoting) {
        if let Some(escaped) = unit.strip_prefix('\\') {
            match escaped {
                // A backslash before a line end joins the two lines.
                "\n" => {}
                "$" | "\"" | "\\" | "`" => self.push(escaped, None),
                // Between double quotes, a backslash before anything else stays.
                _ if quoting == Quoting::DoubleQuoted => self.push(unit, None),
                _ => self.push(escaped, None),
            }
        } else if let Some(literal) = enclosed(unit, "'", '\'') {
            self.push(literal, None);
        } else if unit == "\"\"" {
            // Empty quotes make a field, which `"$@"` without arguments does not.
            self.push("", None);
        } else if let Some(inside) = enclosed(unit, "\"", '"') {
            self.add_double_quoted(inside);
        } else if let Some(body) = enclosed(unit, "${", '}') {
            self.add_parameter(body, quoting);
        } else if let Some(command) = enclosed(unit, "$(", ')').or(enclosed(unit, "`", '`')) {
            self.add_output(command, quoting);
        }
    }

    /// Expands what stands between double quotes, unless it is nested too deeply to follow.
    fn add_double_quoted(&mut self, inside: &str) {
        if self.depth >= DEPTH_LIMIT {
            self.push_unknown(None);
            return;
        }

        self.depth += 1;
        self.add_word(inside, Quoting::DoubleQuoted);
        self.depth -= 1;
    }

    /// Expands a command substitution.
    fn add_output(&mut self, command: &str, quoting: Quoting) {
        if self.depth < DEPTH_LIMIT
            && let Some(output) = self.variables.output(command)
        {
            self.push_value(&output, None, quoting);
        } else {
            self.push_unknown(None);
        }
    }

    /// Expands a parameter, given its name and any operator after it.
    fn add_parameter(&mut self, body: &str, quoting: Quoting) {
        if body == "@" {
            self.add_arguments(quoting);
            return;
        }

        let (name, operation) = parameter::split_name(body);
        // An empty array is mostly filled by a builtin such as `mapfile`, so it stays unknown.
        if operation == ALL_ELEMENTS
            && let Variable::Set(elements) = self.variables.get(body)
            && !elements.is_empty()
        {
            return self.push_value(&elements, Some(body), Quoting::Unquoted);
        }

        match self.parameter_value(name, operation) {
            Some(value) => self.push_value(&value, Some(name), quoting),
            None => self.push_unknown(Some(name)),
        }
    }

    /// Returns the value of `${NAME}` with its operation applied, or `None` if that is not known.
    fn parameter_value(&self, name: &str, operation: &str) -> Option<String> {
        if name.is_empty() || self.depth >= DEPTH_LIMIT {
            return None;
        }
        parameter::apply(self.variables.get(name), operation, |operand| {
            expand_at_depth(operand, self.variables, self.depth + 1)
        })
    }

    /// Expands `$@`, which keeps the arguments apart even between quotes.
    fn add_arguments(&mut self, quoting: Quoting) {
        for (index, argument) in self.variables.arguments().iter().enumerate() {
            if index > 0 {
                self.continues_field = false;
            }
            let name = (index + 1).to_string();
            self.push_value(argument, Some(&name), quoting);
        }
    }

    /// Adds the value of a variable or a command, split at blanks where a shell would split it.
    fn push_value(&mut self, value: &str, variable: Option<&str>, quoting: Quoting) {
        if quoting == Quoting::DoubleQuoted || self.context == Context::Assignment {
            self.push(value, variable);
            return;
        }

        for (index, part) in value.split([' ', '\t', '\n']).enumerate() {
            if index > 0 {
                self.continues_field = false;
            }
            if !part.is_empty() {
                self.push(part, variable);
            }
        }
    }

    fn push_unknown(&mut self, variable: Option<&str>) {
        self.push(&UNKNOWN.to_string(), variable);
    }

    /// Adds text to the current field, or starts a field with it. `variable` names the variable
    /// that the text comes from, if any, so that a finding can point at where that is set.
    fn push(&mut self, text: &str, variable: Option<&str>) {
        match self.fields.last_mut() {
            Some(field) if self.continues_field => {
                if field.text.len() + text.len() > LENGTH_LIMIT {
                    field.text = UNKNOWN.to_string();
                } else {
                    field.text.push_str(text);
                }
            }
            _ => self.fields.push(Field {
                text: text.to_owned(),
                variable: variable.map(str::to_owned),
            }),
        }
        self.continues_field = true;
    }
}

/// Returns whether a character starts an escape, a quoted string or a substitution.
fn is_special(character: char, quoting: Quoting) -> bool {
    match character {
        '$' | '"' | '\\' | '`' => true,
        '\'' => quoting == Quoting::Unquoted,
        _ => false,
    }
}

/// Returns the inside of a unit that starts with `opener`. Its `closer` may be missing.
fn enclosed<'a>(unit: &'a str, opener: &str, closer: char) -> Option<&'a str> {
    let inside = unit.strip_prefix(opener)?;
    Some(inside.strip_suffix(closer).unwrap_or(inside))
}
