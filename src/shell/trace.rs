//! The result of evaluating a script: the commands that it may run, in order.

use std::sync::Arc;

use super::branches::{Branch, Branches};
use super::state::State;
use crate::source::{Span, Text, paths};
use crate::syntax::shell::Block;

/// Every command that a script may run.
pub(crate) struct Trace {
    /// The commands in the order in which they are reached. Where the files do not decide a
    /// condition, those of both outcomes are here.
    pub calls: Vec<Call>,
    /// Whether, after all its calls, it hands over to something that the files do not show: it
    /// sources such a file, or runs `exec "$@"` with no arguments.
    pub hands_over: bool,
    /// The syntax tree of the outermost script.
    pub(super) script: Arc<Block>,
    pub(super) branches: Branches,
}

impl Trace {
    /// Returns whether one run of the script can make both calls. It cannot if, for example, they
    /// stand in different arms of an `if`.
    pub(crate) fn on_one_path(&self, first: &Call, second: &Call) -> bool {
        let first = first.state.branch;
        let second = second.state.branch;
        self.branches.is_within(first, second) || self.branches.is_within(second, first)
    }
}

/// One command, after expansion. Builtins that only change the shell's state make no call.
#[derive(Clone)]
pub(crate) struct Call {
    /// The program and its arguments, so never empty. A statement that is not understood is one
    /// `UNKNOWN` word.
    pub argv: Vec<Text>,
    /// Where the command is written, from its first word on.
    pub span: Span,
    /// The command's offset in the outermost script. There is none for a command in a function,
    /// an `eval` or a sourced file.
    pub offset: Option<usize>,
    /// Whether the command is written with `exec`, even where that has no effect.
    pub says_exec: bool,
    /// Whether the command is written after `command` or `builtin`, which `argv` leaves out.
    pub is_behind_builtin: bool,
    /// Whether the call is, or ends, the left side of an `||`, so that another command runs if it
    /// fails. That holds for `b`, and not for `a`, in `a && b || c`, `a | b || c` and
    /// `{ a; b; } || c`.
    pub has_fallback: bool,
    pub place: Place,
    /// The shell's state as the command starts, with any `NAME=value` before the command applied.
    pub state: State,
}

impl Call {
    /// Returns the name of the program, without its directory.
    pub(crate) fn program(&self) -> &str {
        self.argv.first().map_or("", |path| paths::name(path))
    }

    /// Returns whether the program takes over the process of the script's shell. In a child of
    /// that shell, `exec` replaces only the child.
    pub(crate) fn replaces_shell(&self) -> bool {
        let runs_in_child = self.place.background || self.place.piped || self.place.subshell;
        self.says_exec && !runs_in_child
    }

    /// Returns whether the call depends on a condition that the files do not decide.
    pub(crate) fn is_conditional(&self) -> bool {
        self.state.branch != Branch::MAIN
    }
}

/// The constructs that surround a command, at any depth.
#[derive(Clone, Copy, Default)]
pub(crate) struct Place {
    /// The command is started with `&`.
    pub background: bool,
    /// The command is one of several that are joined by `|`.
    pub piped: bool,
    /// The command stands in `( )`.
    pub subshell: bool,
    /// The command's input or output is redirected.
    pub redirected: bool,
    /// The command stands in a loop whose number of rounds is not known beforehand.
    pub looped: bool,
    /// The command's status is tested, as by `if` or `&&`, so `set -e` does not act on it.
    pub tested: bool,
}
