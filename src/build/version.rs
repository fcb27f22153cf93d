use std::fmt;

/// A release number such as `3.3.5` or `2023.0.3.3`. A qualifier takes no part in comparisons.
#[derive(Clone, Debug)]
pub struct Version {
    numbers: [u32; 4],
    text: String,
}

impl Version {
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.split(['.', '-']).map_while(|part| part.parse().ok());
        let numbers = [
            parts.next()?,
            parts.next()?,
            parts.next().unwrap_or(0),
            parts.next().unwrap_or(0),
        ];
        Some(Self {
            numbers,
            text: text.into(),
        })
    }

    pub fn at_least(&self, numbers: &[u32]) -> bool {
        self.numbers[..] >= *numbers
    }

    pub fn major_minor(&self) -> [u32; 2] {
        [self.numbers[0], self.numbers[1]]
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
