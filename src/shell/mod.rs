//! Works out what a shell script would run, without running it. Start scripts, preStop hooks and
//! build scripts are all read from the trace that this gives.

mod builtins;
mod condition;
mod environment;
mod flavour;
mod options;
mod run;
mod signal;
mod state;

pub use environment::{Environment, Var};
pub use flavour::{Flavour, Invocation};
pub use options::{operands, option_values};
pub use run::evaluate;
pub use signal::{Kill, signal_name};
pub use state::State;

use crate::source::{Span, Text, paths};
use crate::syntax::shell::Block;

/// The place that a script runs in.
pub trait Machine {
    /// The text of the file at an absolute path.
    fn read(&self, path: &str) -> Option<Text>;

    /// Whether running this program is known to fail because it is not there.
    fn lacks(&self, _program: &str, _directory: &str) -> bool {
        false
    }
}

/// One command, after expansion. Builtins that only change the shell's own state are left out.
#[derive(Clone)]
pub struct Call {
    /// Never empty. A statement that is not understood is one `UNKNOWN` word.
    pub argv: Vec<Text>,
    /// The command as written, from its first word on.
    pub span: Span,
    /// Its offset in the outermost script, unless it stands in a function, `eval` or sourced file.
    pub offset: Option<usize>,
    /// Written with `exec`, whether or not that has any effect here.
    pub says_exec: bool,
    /// Whether the call is, or ends, the left side of an `||`, so that its failure is handled.
    pub has_fallback: bool,
    pub place: Place,
    pub state: State,
}

/// How a command stands to the shell that runs it.
#[derive(Clone, Copy, Default)]
pub struct Place {
    pub background: bool,
    pub piped: bool,
    pub subshell: bool,
    pub redirected: bool,
    pub looped: bool,
    /// Its status is tested, so `set -e` does not act on it.
    pub tested: bool,
}

pub struct Trace {
    pub calls: Vec<Call>,
    pub script: Block,
    /// The parent of each branch. Branch 0 is the path that is always taken.
    branches: Vec<usize>,
}

impl Call {
    pub fn program(&self) -> &str {
        paths::name(&self.argv[0])
    }

    pub fn replaces_shell(&self) -> bool {
        self.says_exec && !(self.place.background || self.place.piped || self.place.subshell)
    }

    pub fn is_conditional(&self) -> bool {
        self.state.branch != 0
    }
}

impl Trace {
    /// Whether one run of the script can make both calls.
    pub fn on_one_path(&self, a: &Call, b: &Call) -> bool {
        let above = |branch| {
            std::iter::successors(Some(branch), |&branch: &usize| {
                (branch != 0).then(|| self.branches[branch])
            })
        };
        above(a.state.branch).any(|up| up == b.state.branch)
            || above(b.state.branch).any(|up| up == a.state.branch)
    }
}

/// What `$!` gives for the call with this index.
pub fn process_id(call: usize) -> String {
    (1_000_000 + call).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::{Store, UNKNOWN};

    impl Machine for Store {
        fn read(&self, path: &str) -> Option<Text> {
            self.find(path).map(|file| self.whole(file))
        }
    }

    /// The calls, with `?` before a conditional one.
    fn calls(script: &str) -> Vec<String> {
        let store = Store::of(&[("/app/run", script), ("/app/env", "PORT=80")]);
        let text = Machine::read(&store, "/app/run").unwrap();
        let arguments = ["/app/run", "--", "serve"].map(|word| Text::new(word, text.span));
        let trace = evaluate(
            &store,
            &store,
            &text,
            State::new(Environment::default(), "/", &arguments),
        );
        let show = |call: &Call| {
            let words: Vec<_> = call.argv.iter().map(Text::as_str).collect();
            format!(
                "{}{}",
                if call.is_conditional() { "?" } else { "" },
                words.join(" ").replace(UNKNOWN, "_")
            )
        };
        trace.calls.iter().map(show).collect()
    }

    #[test]
    fn known_conditions_choose_and_unknown_ones_take_both_ways() {
        assert_eq!(calls("if [ -n \"$X\" ]; then a; else b; fi"), ["b"]);
        assert_eq!(
            calls("V=0; if [ -f /x ]; then a; V=1; fi; b $V"),
            ["?a", "b _"]
        );
        assert_eq!(calls("case $2 in se*|x) a;; *) b;; esac"), ["a"]);
    }

    #[test]
    fn arguments_functions_and_sourced_files() {
        let script = ". \"$(dirname \"$0\")/env\"\nf() { exec \"$@\" $PORT; }\nwhile [ $# -gt 1 ]; do shift; done\nf \"$@\"\nnever";
        assert_eq!(calls(script), ["serve 80"]);
    }

    #[test]
    fn a_failing_guard_does_not_make_the_rest_conditional() {
        assert_eq!(calls("[ -f /x ] || exit 1; a").last().unwrap(), "a");
        assert_eq!(calls("[ -f /x ] && exit 0; a").last().unwrap(), "?a");
    }

    #[test]
    fn recursion_ends_as_unknown() {
        assert_eq!(calls("f() { f; f; }; f").last().unwrap(), "_");
        assert_eq!(calls(". /app/run; . /app/run").last().unwrap(), "_");
    }
}
