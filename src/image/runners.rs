//! The command lines of the tools that run a command in an environment that they set up, such as
//! `uv run`.

use crate::shell::operands;
use crate::source::Text;

/// How a tool such as `uv` runs a command.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Runner {
    /// The subcommand that does so. A tool with none takes `NAME=value` words before the command.
    subcommand: Option<&'static str>,
    /// The options that take the next word as their value, before or after the subcommand.
    with_value: &'static [&'static str],
    /// Those of them that give the command's working directory.
    pub(super) directory_options: &'static [&'static str],
    /// Whether it stays as the command's parent and forwards SIGTERM. If not, it execs the command.
    pub(super) stays: bool,
}

/// A tool from npm that loads variables from a file, and runs a command as its child.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct VariableLoader {
    /// Programs of other languages go by the same names, so the app has to depend on this package.
    pub(super) package: &'static str,
    /// The first release that passes SIGTERM on.
    pub(super) first_release: [u32; 3],
    pub(super) with_value: &'static [&'static str],
    /// Whether it then sends the signal to itself, which only PID 1 survives.
    pub(super) signals_itself: bool,
}

pub(super) const DOTENV_CLI: VariableLoader = VariableLoader {
    package: "dotenv-cli",
    first_release: [7, 4, 3],
    with_value: &["-e", "-v", "-c"],
    signals_itself: false,
};

pub(super) const ENV_CMD: VariableLoader = VariableLoader {
    package: "env-cmd",
    first_release: [10, 1, 0],
    with_value: &["-e", "--environments", "-f", "--file", "-r", "--rc-file"],
    signals_itself: true,
};

impl Runner {
    /// The command among the tool's arguments, or `None` if they name another subcommand.
    pub(super) fn command(self, arguments: &[Text]) -> Option<&[Text]> {
        let Some(wanted) = self.subcommand else {
            return arguments.get(self.assignments(arguments).len()..);
        };
        let (subcommand, rest) = operands(arguments, self.with_value).split_first()?;
        if subcommand.as_str() != wanted {
            return None;
        }
        Some(operands(rest, self.with_value))
    }

    /// The `NAME=value` words among the tool's arguments that it adds to the command's environment.
    pub(super) fn assignments(self, arguments: &[Text]) -> &[Text] {
        if self.subcommand.is_some() {
            return &[];
        }
        let mut before_command = arguments.split(|word| !word.contains('='));
        before_command.next().unwrap_or_default()
    }
}

pub(super) const UV: Runner = Runner {
    subcommand: Some("run"),
    with_value: &[
        "--cache-dir",
        "--color",
        "--config-file",
        "--default-index",
        "--directory",
        "--env-file",
        "--extra",
        "--extra-index-url",
        "--group",
        "--index",
        "--index-url",
        "--link-mode",
        "--no-extra",
        "--no-group",
        "--only-group",
        "--package",
        "--project",
        "--python",
        "--with",
        "--with-editable",
        "--with-requirements",
        "-p",
        "-w",
    ],
    directory_options: &["--directory"],
    stays: true,
};

pub(super) const PDM: Runner = Runner {
    subcommand: Some("run"),
    with_value: &[
        "--config",
        "--env",
        "--env-file",
        "--project",
        "--skip",
        "--venv",
        "--working-dir",
        "-c",
        "-k",
        "-p",
    ],
    directory_options: &["--working-dir"],
    stays: true,
};

pub(super) const POETRY: Runner = Runner {
    subcommand: Some("run"),
    with_value: &["--directory", "--project", "-C", "-P"],
    directory_options: &["--directory", "-C"],
    stays: false,
};

pub(super) const PIPENV: Runner = Runner {
    subcommand: Some("run"),
    with_value: &["--python"],
    directory_options: &[],
    stays: false,
};

pub(super) const NEW_RELIC: Runner = Runner {
    subcommand: Some("run-program"),
    with_value: &[],
    directory_options: &[],
    stays: false,
};

pub(super) const CROSS_ENV: Runner = Runner {
    subcommand: None,
    with_value: &[],
    directory_options: &[],
    stays: true,
};
