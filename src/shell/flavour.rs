//! How shells are called, and where they differ.

use super::{Call, Trace};
use crate::source::Text;
use crate::syntax::shell::{Block, Command, Form};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavour {
    /// Debian's and Ubuntu's build, which never replaces itself with a command.
    Dash,
    Busybox,
    /// `version` is 44 for 4.4. Called as `sh`, bash is `posix`.
    Bash {
        version: Option<u8>,
        posix: bool,
    },
    Unknown,
}

/// What a shell's command line asks for.
pub struct Invocation<'a> {
    /// With `-c` the first operand is the script itself; without, the path of one.
    pub inline: bool,
    pub exits_on_error: bool,
    pub operands: &'a [Text],
}

impl<'a> Invocation<'a> {
    pub const SHELLS: [&'static str; 6] = ["sh", "bash", "dash", "ash", "zsh", "ksh"];

    pub fn new(mut operands: &'a [Text]) -> Self {
        let mut flags = String::new();
        while let Some((option, rest)) = operands
            .split_first()
            .filter(|(word, _)| word.starts_with(['-', '+']))
        {
            let short = if option.starts_with("--") {
                ""
            } else {
                option.as_str()
            };
            flags.push_str(short);
            operands = rest
                .get(usize::from(short.ends_with(['o', 'O']))..)
                .unwrap_or(&[]);
        }
        Self {
            inline: flags.contains('c'),
            exits_on_error: flags.contains('e'),
            operands,
        }
    }
}

impl Flavour {
    pub fn name(self) -> &'static str {
        match self {
            Self::Dash => "dash",
            Self::Busybox => "BusyBox sh",
            Self::Bash { .. } => "bash",
            Self::Unknown => "the shell",
        }
    }

    /// The answer to a question, which for an unknown shell must be the same for every shell.
    pub fn decide<T: PartialEq>(self, question: impl Fn(Self) -> T) -> Option<T> {
        let bash = |posix| {
            [42, 44, 51]
                .map(|version| Self::Bash {
                    version: Some(version),
                    posix,
                })
                .to_vec()
        };
        let possible = match self {
            Self::Unknown => [vec![Self::Dash, Self::Busybox], bash(true)].concat(),
            Self::Bash {
                version: None,
                posix,
            } => bash(posix),
            known => vec![known],
        };
        let mut answers = possible.into_iter().map(question);
        let first = answers.next()?;
        answers.all(|answer| answer == first).then_some(first)
    }

    /// Whether a `-c` shell hands its process to this call though the call has no `exec`.
    pub fn execs_by_itself(self, text: &str, trace: &Trace, call: &Call) -> bool {
        let (Some(offset), Some(last)) = (call.offset, trace.script.last()) else {
            return false;
        };
        let trap = trace.calls.iter().find(|call| call.program() == "trap");
        let after = text.get(last.range.end..).unwrap_or("");
        match self {
            Self::Busybox => {
                trap.is_none() && !after.contains('\n') && ends_in(&trace.script, offset, true)
            }
            Self::Bash {
                version: Some(version),
                ..
            } => {
                let on_last_line = |end: usize| {
                    text.get(end..last.range.start)
                        .is_none_or(|gap| !gap.contains('\n'))
                };
                let before = trace
                    .script
                    .iter()
                    .rev()
                    .nth(1)
                    .filter(|before| on_last_line(before.range.end));
                let chained = last.pipelines.len() > 1;
                let needs = match before {
                    Some(before) if before.background || chained => u8::MAX,
                    _ if before.is_some() || text[offset..].starts_with("command ") => 51,
                    _ if chained => 44,
                    _ => 0,
                };
                let trap_counts = trap.is_some_and(|trap| match trap.offset {
                    Some(at) if at >= last.range.start => version != 44,
                    _ => version != 42,
                });
                let is_end = after
                    .split_once('\n')
                    .is_none_or(|(_, more)| more.is_empty());
                version >= needs
                    && is_end
                    && !trap_counts
                    && !call.place.redirected
                    && ends_in(&trace.script, offset, false)
            }
            _ => false,
        }
    }
}

impl Trace {
    /// Whether nothing in the script comes after this call.
    pub fn is_last(&self, call: &Call) -> bool {
        call.offset
            .is_some_and(|offset| ends_in(&self.script, offset, true))
    }
}

/// Whether the simple command at `offset` is the last thing that a block does.
fn ends_in(block: &Block, offset: usize, nested: bool) -> bool {
    let last = block
        .last()
        .filter(|last| !last.background)
        .and_then(|last| last.pipelines.last());
    let Some([Command { form, .. }]) = last.map(|pipeline| &pipeline.commands[..]) else {
        return false;
    };
    let inner = |block| nested && ends_in(block, offset, nested);
    match form {
        Form::Simple { words, .. } => words.first().is_some_and(|word| word.start == offset),
        Form::Group(block) | Form::Subshell(block) => inner(block),
        Form::If {
            then, otherwise, ..
        } => inner(then) || inner(otherwise),
        Form::Case { arms, .. } => arms.iter().any(|(_, body)| inner(body)),
        _ => false,
    }
}
