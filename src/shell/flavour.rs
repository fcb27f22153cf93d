//! The implementations of the shell, which differ in how they treat signals and their last command.

/// The releases of bash that differ in when they replace themselves with the last command of a `-c`
/// string, oldest first. Each stands for the later releases too, up to the next one here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum BashVersion {
    V4_2,
    V4_4,
    V5_1,
}

/// The implementation that runs a script.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flavour {
    /// Debian's and Ubuntu's `sh`.
    Dash,
    /// Alpine's `sh`.
    Busybox,
    Bash {
        /// The release, or `None` if the image's name does not tell it.
        version: Option<BashVersion>,
        /// Whether bash is called as `sh`, which puts it in POSIX mode.
        posix: bool,
    },
    /// The `sh` of an image that is not known.
    Unknown,
}

impl Flavour {
    /// Returns what a message calls this shell.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Dash => "dash",
            Self::Busybox => "BusyBox sh",
            Self::Bash { .. } => "bash",
            Self::Unknown => "the shell",
        }
    }

    /// Asks a question of every shell that this one may be, and returns the answer if all agree.
    pub(crate) fn decide<T: PartialEq>(self, question: impl Fn(Self) -> T) -> Option<T> {
        let mut answers = self.candidates().into_iter().map(question);
        let first = answers.next()?;
        if answers.any(|answer| answer != first) {
            return None;
        }
        Some(first)
    }

    /// Returns the fully known shells that this one may be.
    fn candidates(self) -> Vec<Self> {
        match self {
            Self::Unknown => {
                let bash_as_sh = Self::Bash {
                    version: None,
                    posix: true,
                };
                [vec![Self::Dash, Self::Busybox], bash_as_sh.candidates()].concat()
            }
            Self::Bash {
                version: None,
                posix,
            } => [BashVersion::V4_2, BashVersion::V4_4, BashVersion::V5_1]
                .into_iter()
                .map(|version| Self::Bash {
                    version: Some(version),
                    posix,
                })
                .collect(),
            known => vec![known],
        }
    }
}
