//! Whether a shell that is run with `-c` replaces itself with its last command, though that command
//! has no `exec`.
//!
//! Shells do so to save a process, and it decides whether the app or the shell gets SIGTERM. No
//! standard covers it: the rules here follow the recordings of real shells among the tests.

use super::flavour::{BashVersion, Flavour};
use super::trace::{Call, Trace};
use crate::syntax::shell::{Block, Form, Statement};

impl Flavour {
    /// Returns whether this shell, given `text` with `-c`, hands its process to `call` unasked.
    /// `trace` is the trace of that text.
    pub(crate) fn execs_by_itself(self, text: &str, trace: &Trace, call: &Call) -> bool {
        let Some(offset) = call.offset else {
            return false;
        };
        let Some(last_statement) = trace.script.last() else {
            return false;
        };

        let candidate = Candidate {
            text,
            trace,
            call,
            offset,
            last_statement,
        };
        match self {
            Self::Busybox => candidate.replaces_busybox(),
            Self::Bash {
                version: Some(version),
                ..
            } => candidate.replaces_bash(version),
            // Debian's build of dash never execs by itself.
            Self::Dash => false,
            // Callers go through `Flavour::decide`, which replaces these with fully known shells.
            Self::Bash { version: None, .. } | Self::Unknown => false,
        }
    }
}

impl Trace {
    /// Returns whether nothing in the script comes after this call.
    pub(crate) fn is_last(&self, call: &Call) -> bool {
        call.offset
            .is_some_and(|offset| ends_with_command(&self.script, offset))
    }
}

/// A call that may replace the shell, with the script around it.
struct Candidate<'a> {
    text: &'a str,
    trace: &'a Trace,
    call: &'a Call,
    /// Where the call starts in `text`.
    offset: usize,
    last_statement: &'a Statement,
}

impl Candidate<'_> {
    /// BusyBox execs its last command, also inside an `if` or a group, unless a trap is set or
    /// another line follows, even an empty one.
    fn replaces_busybox(&self) -> bool {
        self.first_trap().is_none()
            && !self.trailing_text().contains('\n')
            && self.trace.is_last(self.call)
    }

    /// Bash execs only a last command that stands at the top level and has no redirection.
    fn replaces_bash(&self, version: BashVersion) -> bool {
        let is_last_at_top_level =
            last_form(&self.trace.script).is_some_and(|form| is_command_at(form, self.offset));
        // One line end may follow, but nothing after it.
        let is_on_last_line = self
            .trailing_text()
            .split_once('\n')
            .is_none_or(|(_, later_lines)| later_lines.is_empty());

        is_last_at_top_level
            && is_on_last_line
            && !self.call.place.redirected
            && self.bash_optimises_last_line(version)
            && !self.trap_keeps_bash(version)
    }

    /// Returns whether this version execs the end of a line with the shape of the last one. Newer
    /// versions do so for more shapes.
    fn bash_optimises_last_line(&self, version: BashVersion) -> bool {
        let is_chained = self.last_statement.pipelines.len() > 1;
        let says_command = self
            .text
            .get(self.offset..)
            .is_some_and(|written| written.starts_with("command "));

        match self.previous_statement_on_last_line() {
            // `a & app` and `a; b && app`
            Some(previous) if previous.background || is_chained => false,
            // `a; app`
            Some(_) => version >= BashVersion::V5_1,
            // `command app`
            None if says_command => version >= BashVersion::V5_1,
            // `a && app`
            None if is_chained => version >= BashVersion::V4_4,
            // `app`
            None => true,
        }
    }

    /// Returns whether bash stays in front of the call because it has a trap to run. Bash 4.2 and
    /// 4.4 each miss a trap in one position, and exec all the same.
    fn trap_keeps_bash(&self, version: BashVersion) -> bool {
        let Some(trap) = self.first_trap() else {
            return false;
        };

        let is_in_last_statement = trap
            .offset
            .is_some_and(|offset| offset >= self.last_statement.range.start);
        if is_in_last_statement {
            // Bash 4.4 overlooks the trap in `trap ... && app`.
            version != BashVersion::V4_4
        } else {
            // Bash 4.2 overlooks a trap on an earlier line.
            version != BashVersion::V4_2
        }
    }

    /// Returns the statement before the last one, if no line end parts the two.
    fn previous_statement_on_last_line(&self) -> Option<&Statement> {
        let [.., previous, last] = self.trace.script.as_slice() else {
            return None;
        };

        let gap = self.text.get(previous.range.end..last.range.start);
        if gap.is_some_and(|gap| gap.contains('\n')) {
            return None;
        }
        Some(previous)
    }

    fn first_trap(&self) -> Option<&Call> {
        let mut calls = self.trace.calls.iter();
        calls.find(|call| call.program() == "trap")
    }

    /// Returns the blanks and comments that follow the last statement.
    fn trailing_text(&self) -> &str {
        self.text.get(self.last_statement.range.end..).unwrap_or("")
    }
}

/// Returns whether the simple command at `offset` is the last thing that a block does on some path.
fn ends_with_command(block: &Block, offset: usize) -> bool {
    match last_form(block) {
        Some(Form::Group(inner) | Form::Subshell(inner)) => ends_with_command(inner, offset),
        Some(Form::If {
            then, otherwise, ..
        }) => ends_with_command(then, offset) || ends_with_command(otherwise, offset),
        Some(Form::Case { arms, .. }) => {
            arms.iter().any(|arm| ends_with_command(&arm.body, offset))
        }
        Some(form) => is_command_at(form, offset),
        None => false,
    }
}

/// Returns a block's last command, unless that runs in the background or in a pipe.
fn last_form(block: &Block) -> Option<&Form> {
    let statement = block.last()?;
    if statement.background {
        return None;
    }

    match statement.pipelines.last()?.commands.as_slice() {
        [command] => Some(&command.form),
        _ => None,
    }
}

/// Returns whether this is the simple command whose first word starts at `offset`.
fn is_command_at(form: &Form, offset: usize) -> bool {
    let Form::Simple { words, .. } = form else {
        return false;
    };
    words.first().is_some_and(|word| word.start == offset)
}
