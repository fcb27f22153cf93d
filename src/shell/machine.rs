//! What the evaluator may ask about the file system that a script runs on.

use crate::source::Text;

/// The file system that a script runs on, such as a container image or a checkout.
pub(crate) trait Machine {
    /// Returns the text of the file at an absolute path.
    fn read(&self, path: &str) -> Option<Text>;

    /// Returns whether `echo` is recorded as a call, for a reader that cares what is printed.
    fn traces_echo(&self) -> bool {
        false
    }

    /// Returns whether a program, run from `directory`, is known not to be there.
    fn lacks(&self, _program: &str, _directory: &str) -> bool {
        false
    }

    /// Returns whether some words, such as `gosu app`, only exec the command that follows them.
    fn is_wrapper(&self, _command: &Text) -> bool {
        false
    }

    /// Returns whether a command line may stand for its own end, `tail`, when a script may or may not
    /// have put the other words in front.
    fn stands_for(&self, _command: &[Text], _tail: &[Text], _directory: &str) -> bool {
        false
    }
}
