//! How a container starts and stops a Go program.

use crate::source::UNKNOWN;

/// What a program is given, which may choose its subcommand or its mode.
pub(super) struct Invocation<'a> {
    /// The stop signal, without `SIG`.
    pub signal: &'a str,
    /// The words after the program.
    pub arguments: Vec<&'a str>,
    /// Whether there are surely no others, which an entrypoint that is not known may add.
    pub has_all_arguments: bool,
    /// Gives the value of one of the container's variables.
    pub variable: &'a dyn Fn(&str) -> Option<String>,
}

/// A text that a program reads from its container.
#[derive(Clone)]
pub(super) enum Input {
    /// An item of `os.Args`, in which the program itself is at 0.
    Argument(usize),
    Flag(String),
    Variable(String),
}

/// An argument that names a subcommand.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Subcommand {
    /// Its position among the arguments.
    pub position: usize,
    /// The index of its name among those that were asked for.
    pub index: usize,
}

/// A question that a walk has put to an invocation, with the answer. Each variant belongs to the
/// method of [`Invocation`] that has its name.
pub(super) enum Lookup {
    ArgumentCount {
        answer: Option<usize>,
    },
    Equals {
        input: Input,
        text: String,
        answer: Option<bool>,
    },
    BoolFlag {
        name: String,
        answer: Option<bool>,
    },
    Subcommand {
        from: usize,
        names: Vec<String>,
        answer: Option<Subcommand>,
    },
}

impl<'a> Invocation<'a> {
    /// Whether this invocation gives the answer that another one has given.
    pub(super) fn agrees_with(&self, lookup: &Lookup) -> bool {
        match lookup {
            Lookup::ArgumentCount { answer } => self.argument_count() == *answer,
            Lookup::Equals {
                input,
                text,
                answer,
            } => self.equals(input, text) == *answer,
            Lookup::BoolFlag { name, answer } => self.bool_flag(name) == *answer,
            Lookup::Subcommand {
                from,
                names,
                answer,
            } => self.subcommand(*from, names) == *answer,
        }
    }

    /// The length of `os.Args`. An unknown word may stand for any number of them.
    pub(super) fn argument_count(&self) -> Option<usize> {
        let has_unknown_word = self.arguments.iter().any(|word| word.contains(UNKNOWN));
        (self.has_all_arguments && !has_unknown_word).then_some(self.arguments.len() + 1)
    }

    /// Whether an input is a certain text. One that is not given is unknown, since many programs
    /// fill their flags and variables from files.
    pub(super) fn equals(&self, input: &Input, text: &str) -> Option<bool> {
        let given = self.given(input)?;
        // The kubelet fills in `$(NAME)`, also from variables that the files do not show.
        let is_known = !given.contains(UNKNOWN) && !given.contains("$(");
        is_known.then_some(given == text)
    }

    /// Whether a flag that takes no value is on, if it is given at all.
    pub(super) fn bool_flag(&self, name: &str) -> Option<bool> {
        let (_, attached) = self.find_flag(name)?;
        attached.map_or(Some(true), |value| value.parse().ok())
    }

    /// The first argument from position `from` on that is one of some subcommands' names.
    pub(super) fn subcommand(&self, from: usize, names: &[String]) -> Option<Subcommand> {
        let mut words = self.arguments.iter().enumerate().skip(from);
        words.find_map(|(position, word)| {
            let index = names
                .iter()
                .position(|name| !name.is_empty() && name == word)?;
            Some(Subcommand { position, index })
        })
    }

    /// The text of an input, if the container gives it.
    fn given(&self, input: &Input) -> Option<String> {
        let word = match input {
            Input::Argument(position) => self.arguments.get(position.checked_sub(1)?).copied(),
            Input::Variable(name) => return (self.variable)(name),
            // The value is attached in `--mode=api`, and is the next word in `-mode api`.
            Input::Flag(name) => {
                let (position, attached) = self.find_flag(name)?;
                attached.or(self.arguments.get(position + 1).copied())
            }
        };
        word.map(str::to_owned)
    }

    /// The last place of a flag among the arguments, and what follows its `=`.
    fn find_flag(&self, name: &str) -> Option<(usize, Option<&'a str>)> {
        let mut words = self.arguments.iter().enumerate().rev();
        words.find_map(|(position, word)| {
            let flag = word.strip_prefix('-')?.trim_start_matches('-');
            match flag.strip_prefix(name)? {
                "" => Some((position, None)),
                rest => Some((position, Some(rest.strip_prefix('=')?))),
            }
        })
    }
}
