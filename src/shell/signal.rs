//! Signals, and the commands that send them.

use super::Flavour;
use crate::source::{Text, paths};

pub struct Kill<'a> {
    pub signal: String,
    /// Process ids for `kill`, and names for `pkill` and `killall`.
    pub targets: &'a [Text],
}

impl<'a> Kill<'a> {
    /// `None` if the command sends nothing when this shell runs it.
    pub fn in_command(argv: &'a [Text], shell: Flavour) -> Option<Self> {
        let kill = argv
            .iter()
            .position(|word| matches!(paths::name(word), "kill" | "pkill" | "killall"))?;
        let (signal, targets) = match &argv[kill + 1..] {
            [flag, signal, targets @ ..] if flag.as_str() == "-s" => (signal.as_str(), targets),
            [flag, targets @ ..]
                if flag.starts_with('-') && !matches!(flag.as_str(), "--" | "-f" | "-P") =>
            {
                (&flag[1..], targets)
            }
            targets => ("TERM", targets),
        };
        let is_refused = argv[0].as_str() == "kill"
            && signal.starts_with("SIG")
            && matches!(shell, Flavour::Dash | Flavour::Bash { posix: true, .. });
        (!is_refused && signal != "0").then(|| Self {
            signal: signal_name(signal),
            targets,
        })
    }
}

/// A signal's name in upper case without `SIG`, from any spelling of it.
pub fn signal_name(text: &str) -> String {
    const NUMBERED: [(&str, &str); 9] = [
        ("0", "EXIT"),
        ("1", "HUP"),
        ("2", "INT"),
        ("3", "QUIT"),
        ("9", "KILL"),
        ("10", "USR1"),
        ("12", "USR2"),
        ("15", "TERM"),
        ("28", "WINCH"),
    ];
    let upper = text.to_ascii_uppercase();
    NUMBERED
        .iter()
        .find(|(number, _)| *number == text)
        .map_or(upper.trim_start_matches("SIG"), |(_, name)| name)
        .into()
}
