//! Answers the walk's questions about the container, and remembers them.

use super::value::Value;
use crate::runtime::go::invocation::{Input, Invocation, Lookup, Subcommand};

/// The place of an input among those that the program has read.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct InputId(usize);

/// The walk's only access to the arguments and variables. Each answer is kept as a [`Lookup`], so
/// that another container with the same answers needs no walk of its own.
pub(super) struct Inputs<'a> {
    invocation: &'a Invocation<'a>,
    read: Vec<Input>,
    lookups: Vec<Lookup>,
}

impl<'a> Inputs<'a> {
    pub(super) fn new(invocation: &'a Invocation<'a>) -> Self {
        Self {
            invocation,
            read: Vec::new(),
            lookups: Vec::new(),
        }
    }

    /// The stop signal, without `SIG`.
    pub(super) fn signal(&self) -> &'a str {
        self.invocation.signal
    }

    /// A value that stands for an input. Its text is looked up only if the program compares it.
    pub(super) fn read(&mut self, input: Input) -> Value<'a> {
        self.read.push(input);
        Value::Input(InputId(self.read.len() - 1))
    }

    /// The length of `os.Args`, if it is known.
    pub(super) fn argument_count(&mut self) -> Option<usize> {
        let answer = self.invocation.argument_count();
        self.lookups.push(Lookup::ArgumentCount { answer });
        answer
    }

    /// Whether an input is a certain text, if the container gives it.
    pub(super) fn equals(&mut self, id: InputId, text: &str) -> Option<bool> {
        let input = self.read.get(id.0)?.clone();
        let answer = self.invocation.equals(&input, text);
        let text = text.to_owned();
        self.lookups.push(Lookup::Equals {
            input,
            text,
            answer,
        });
        answer
    }

    /// Whether a flag that takes no value is on, if it is given at all.
    pub(super) fn bool_flag(&mut self, name: &str) -> Option<bool> {
        let answer = self.invocation.bool_flag(name);
        let name = name.to_owned();
        self.lookups.push(Lookup::BoolFlag { name, answer });
        answer
    }

    /// The first argument from position `from` on that is one of some subcommands' names.
    pub(super) fn subcommand(&mut self, from: usize, names: Vec<String>) -> Option<Subcommand> {
        let answer = self.invocation.subcommand(from, &names);
        self.lookups.push(Lookup::Subcommand {
            from,
            names,
            answer,
        });
        answer
    }

    /// Every question so far, with its answer.
    pub(super) fn into_lookups(self) -> Vec<Lookup> {
        self.lookups
    }
}
