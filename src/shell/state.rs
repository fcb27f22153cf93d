use std::ops::Range;
use std::rc::Rc;

use super::Environment;
use crate::source::{Locator, Text, UNKNOWN, paths};
use crate::syntax::shell::Block;
use crate::syntax::words::{self, Variable, Variables};

/// A script's text and the way back from it to its file.
pub(super) struct Source {
    pub text: Text,
    pub locator: Locator,
}

impl Source {
    pub fn slice(&self, range: &Range<usize>) -> &str {
        self.text.get(range.clone()).unwrap_or("")
    }
}

#[derive(Clone)]
pub(super) struct Function {
    pub name: String,
    pub body: Rc<Block>,
    pub source: Rc<Source>,
}

/// Everything that a shell remembers at one point. Cheap to clone.
#[derive(Clone)]
pub struct State {
    pub environment: Environment,
    pub directory: Rc<str>,
    /// `set -e`.
    pub exits_on_error: bool,
    /// `set -a`.
    pub(super) exports_all: bool,
    /// `$0`, `$1` and so on.
    pub(super) arguments: Rc<Vec<Text>>,
    pub(super) functions: Rc<Vec<Function>>,
    pub(super) last_background: Option<usize>,
    pub(super) branch: usize,
}

impl State {
    pub fn new(environment: Environment, directory: &str, arguments: &[Text]) -> Self {
        Self {
            environment,
            directory: directory.into(),
            exits_on_error: false,
            exports_all: false,
            arguments: Rc::new(if arguments.is_empty() {
                vec![Text::default()]
            } else {
                arguments.to_vec()
            }),
            functions: Rc::default(),
            last_background: None,
            branch: 0,
        }
    }

    /// The state that a trap starts in.
    pub fn for_trap(&self) -> Self {
        Self {
            branch: 0,
            ..self.clone()
        }
    }

    /// Where the value of a variable or argument is written.
    pub(super) fn origin(&self, name: &str) -> Option<&Text> {
        name.parse().map_or_else(
            |_| self.environment.value(name),
            |index: usize| self.arguments.get(index),
        )
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.environment.merge(&other.environment);
        self.last_background = self.last_background.max(other.last_background);
        if self.functions.len() < other.functions.len() {
            self.functions = other.functions.clone();
        }
        if self.arguments != other.arguments {
            self.arguments = Rc::new(vec![
                self.arguments[0].clone(),
                Text::new(UNKNOWN.to_string(), self.arguments[0].span),
            ]);
        }
    }
}

impl Variables for State {
    fn get(&self, name: &str) -> Variable {
        let known = self
            .arguments
            .iter()
            .all(|argument| !argument.starts_with(UNKNOWN));
        match name {
            "#" if known => Variable::Set((self.arguments.len() - 1).to_string()),
            "*" | "@" => Variable::Set(self.arguments().join(" ")),
            "!" => self.last_background.map_or(Variable::Unset, |call| {
                Variable::Set(super::process_id(call))
            }),
            "#" | "?" | "$" => Variable::Set(UNKNOWN.into()),
            "PWD" => Variable::Set(self.directory.to_string()),
            "BASH_SOURCE" => self.get("0"),
            _ => match name.parse::<usize>() {
                Ok(index) if index < self.arguments.len() => {
                    Variable::Set(self.arguments[index].to_string())
                }
                Ok(_) if known => Variable::Unset,
                Ok(_) => Variable::Unseen,
                Err(_) => self.environment.lookup(name),
            },
        }
    }

    fn arguments(&self) -> Vec<String> {
        self.arguments[1..].iter().map(Text::to_string).collect()
    }

    /// Only the idioms by which a script finds its own folder.
    fn output(&self, command: &str) -> Option<String> {
        let command = (command.len() < 200).then(|| command.replace("${BASH_SOURCE[0]}", "$0"))?;
        let parts = words::split(&command)
            .into_iter()
            .map(|range| words::expand(&command[range], self));
        let parts: Vec<String> = parts
            .filter(|word| !word.starts_with('-') && !word.contains('>'))
            .collect();
        let absolute = |path: &str| paths::join(&self.directory, path.trim_end_matches(';'));
        match parts.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["pwd"] => Some(self.directory.to_string()),
            ["dirname", path] => Some(paths::parent(&absolute(path)).into()),
            ["basename", path] => Some(paths::name(path.trim_end_matches('/')).into()),
            ["realpath" | "readlink", path] | ["cd", path, .., "pwd"] => Some(absolute(path)),
            _ => None,
        }
    }
}
