//! The command line of a shell itself, such as `sh -ec 'script'`.

use crate::source::Text;

/// What a shell's command line asks for.
pub(crate) struct Invocation<'a> {
    /// Whether `-c` is given. With it the first operand is the script; without, the script's path.
    pub inline: bool,
    /// Whether `-e` is given.
    pub exits_on_error: bool,
    /// The words after the options.
    pub operands: &'a [Text],
}

impl<'a> Invocation<'a> {
    /// The names of the programs that are read as shells.
    pub(crate) const SHELLS: [&'static str; 6] = ["sh", "bash", "dash", "ash", "zsh", "ksh"];

    /// Reads the arguments that follow the shell's name.
    pub(crate) fn new(arguments: &'a [Text]) -> Self {
        let mut invocation = Self {
            inline: false,
            exits_on_error: false,
            operands: arguments,
        };

        while let [option, rest @ ..] = invocation.operands
            && option.starts_with(['-', '+'])
        {
            invocation.operands = rest;
            // The letters of a long option, such as `--norc`, are not flags.
            if option.starts_with("--") {
                continue;
            }

            invocation.inline |= option.contains('c');
            invocation.exits_on_error |= option.contains('e');
            // The next word belongs to the option in `-o pipefail` and `-O extglob`.
            if option.ends_with(['o', 'O']) {
                invocation.operands = rest.get(1..).unwrap_or_default();
            }
        }
        invocation
    }
}
