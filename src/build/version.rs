//! The versions of libraries and plugins.

use std::fmt;

/// A release number such as `3.3.5` or `2023.0.3.3`. A qualifier takes no part in comparisons.
#[derive(Clone, Debug)]
pub(crate) struct Version {
    numbers: [u32; 4],
    /// The version as it is written, for messages.
    text: String,
}

impl Version {
    /// Parses a version that starts with at least two numbers.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let mut parts = text.split(['.', '-']).map_while(|part| part.parse().ok());
        let major = parts.next()?;
        let minor = parts.next()?;
        let patch = parts.next().unwrap_or(0);
        let build = parts.next().unwrap_or(0);

        Some(Self {
            numbers: [major, minor, patch, build],
            text: text.into(),
        })
    }

    /// Whether this is the release with these leading numbers, such as `[3, 4]`, or a later one.
    pub(crate) fn at_least(&self, numbers: &[u32]) -> bool {
        self.numbers.as_slice() >= numbers
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}
