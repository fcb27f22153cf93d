//! What a Python command runs, and which project of the checkout an image installs.

use rustc_hash::FxHashSet;

use super::{Files, Program};
use crate::build::python::{self, ConsoleScript};
use crate::source::{Text, paths};

/// The interpreter's options that take the next word as their value.
const OPTIONS_WITH_VALUE: [&str; 3] = ["-W", "-X", "--check-hash-based-pycs"];

/// The packages for which `python -m NAME` does the same as the command `NAME`.
const COMMAND_MODULES: [&str; 14] = [
    "celery",
    "daphne",
    "fastapi",
    "flask",
    "granian",
    "gunicorn",
    "hypercorn",
    "litestar",
    "pdm",
    "pipenv",
    "poetry",
    "streamlit",
    "uv",
    "uvicorn",
];

/// What the Python interpreter is told to run.
pub(crate) struct PythonCommand<'a> {
    /// The path of a script, or the name of a module.
    pub target: Text,
    pub is_module: bool,
    pub arguments: &'a [Text],
}

impl<'a> PythonCommand<'a> {
    /// Whether a program is the interpreter, as `python3.12` is.
    pub(crate) fn is_interpreter(name: &str) -> bool {
        name.starts_with("python") && Program::of(name) == Program::Interpreter
    }

    /// Reads a command line. Gives `None` unless it has Python run a script or a module.
    pub(crate) fn of(argv: &'a [Text]) -> Option<Self> {
        let (program, mut words) = argv.split_first()?;
        if !Self::is_interpreter(paths::name(program)) {
            return None;
        }

        loop {
            let (word, rest) = words.split_first()?;
            let Some(letters) = word.strip_prefix('-') else {
                return Some(Self {
                    target: word.clone(),
                    is_module: false,
                    arguments: rest,
                });
            };

            words = rest;
            // Letters may be joined, as in `-um`, up to the first one that takes a value.
            let valued = letters.trim_start_matches(|letter| !"cmWX-".contains(letter));
            if let Some(joined) = valued.strip_prefix('m') {
                return Self::module(Text::new(joined, word.span), rest);
            } else if valued.starts_with('c') {
                return None;
            } else if OPTIONS_WITH_VALUE.contains(&word.as_str()) {
                words = rest.get(1..)?;
            }
        }
    }

    /// Reads what follows `-m`. `joined` is the rest of that very word.
    fn module(joined: Text, rest: &'a [Text]) -> Option<Self> {
        let (target, arguments) = match rest.split_first() {
            _ if !joined.is_empty() => (joined, rest),
            Some((name, arguments)) => (name.clone(), arguments),
            None => return None,
        };
        Some(Self {
            target,
            is_module: true,
            arguments,
        })
    }

    /// The same command without the interpreter, if it runs a known program: either by
    /// `-m gunicorn`, or by the path of the program's installed script.
    pub(super) fn as_known_program(&self) -> Option<Vec<Text>> {
        let is_installed = self.is_module || paths::name(paths::parent(&self.target)) == "bin";
        if !is_installed || !COMMAND_MODULES.contains(&paths::name(&self.target)) {
            return None;
        }
        Some([std::slice::from_ref(&self.target), self.arguments].concat())
    }
}

impl Files<'_> {
    /// The folders of the checkout that may hold the Python project which the image installs,
    /// likeliest first. `directory` is the working directory.
    pub(crate) fn python_projects(&self, directory: &str) -> Vec<String> {
        let mut folders = self.checkout_paths(directory);

        // A COPY may name the project's folder, or a file or folder right inside it.
        for copy in self.image.context_copies().iter().rev() {
            let from = paths::join("/", copy.from);
            for source in [from.as_str(), paths::parent(&from)] {
                let relative = source.trim_start_matches('/');
                folders.extend(copy.contexts.iter().map(|root| paths::join(root, relative)));
            }
        }

        let mut seen = FxHashSet::default();
        folders.retain(|folder| seen.insert(folder.clone()));
        folders
    }

    /// Finds the function behind a command that the image's own Python project installs.
    pub(crate) fn console_script(&self, name: &str, directory: &str) -> Option<ConsoleScript> {
        self.python_projects(directory)
            .iter()
            .find_map(|folder| python::console_script(self.store, folder, name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Span;

    #[test]
    fn the_target_follows_the_options_of_the_interpreter() {
        for (line, expected) in [
            ("python app.py -m x", Some(("app.py", false))),
            ("python3.12 -u -X dev -m depot", Some(("depot", true))),
            ("/venv/bin/python -um depot", Some(("depot", true))),
            ("python -Ximporttime -mdepot", Some(("depot", true))),
            ("python -uc print(1)", None),
            ("python -m", None),
            ("node app.js", None),
        ] {
            let words = line.split(' ').map(|word| Text::new(word, Span::NOWHERE));
            let argv: Vec<Text> = words.collect();

            let command = PythonCommand::of(&argv);

            let found = command
                .as_ref()
                .map(|command| (command.target.as_str(), command.is_module));
            assert_eq!(found, expected, "{line}");
        }
    }
}
