//! Versions of charts, and the ranges of them that `Chart.yaml` can state.
//!
//! Helm reads ranges with the Go library Masterminds/semver, whose syntax this follows. The suffix
//! of a pre-release is ignored, except where a range is that one version.

use std::fmt;

/// The three numbers of a version. Versions are ordered by them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Version {
    pub major: u32,
    pub minor: u32,
    pub patch: u32,
}

impl Version {
    /// Lies above every real version.
    const END: Self = Self::new(u32::MAX, 0, 0);

    pub(super) const fn new(major: u32, minor: u32, patch: u32) -> Self {
        Self {
            major,
            minor,
            patch,
        }
    }

    /// Reads a version such as `v1.2.3-rc.1`. Missing numbers count as zero.
    pub(super) fn parse(text: &str) -> Option<Self> {
        Some(Pattern::parse(text)?.lowest)
    }

    /// The first version that differs from this one within its first `numbers` numbers.
    fn next(self, numbers: usize) -> Self {
        match numbers {
            0 => Self::END,
            1 => Self::new(self.major.saturating_add(1), 0, 0),
            2 => Self::new(self.major, self.minor.saturating_add(1), 0),
            _ => Self::new(self.major, self.minor, self.patch.saturating_add(1)),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}

/// A version whose last numbers may be left open, as in `1.2`, `1.2.x` and `*`.
struct Pattern {
    lowest: Version,
    /// How many numbers are stated.
    stated: usize,
}

impl Pattern {
    fn parse(text: &str) -> Option<Self> {
        let core = text
            .trim()
            .trim_start_matches('v')
            .split(['-', '+'])
            .next()?;

        let mut numbers = Vec::new();
        for part in core.split('.') {
            if matches!(part, "x" | "X" | "*") {
                break;
            }
            numbers.push(part.parse().ok()?);
        }

        let lowest = match numbers[..] {
            [] => Version::default(),
            [major] => Version::new(major, 0, 0),
            [major, minor] => Version::new(major, minor, 0),
            [major, minor, patch] => Version::new(major, minor, patch),
            _ => return None,
        };
        let stated = numbers.len();
        Some(Self { lowest, stated })
    }

    /// How many numbers `^` holds fixed: those up to the first that is not zero.
    fn fixed_by_caret(&self) -> usize {
        let significant = match self.lowest {
            Version { major: 1.., .. } => 1,
            Version { minor: 1.., .. } => 2,
            _ => 3,
        };
        self.stated.min(significant)
    }
}

/// One comparison, as the versions from `start` up to but not including `end`.
struct Comparison {
    start: Version,
    end: Version,
    /// Whether it allows all versions but those.
    is_negated: bool,
}

impl Comparison {
    fn parse(operator: &str, version: &str) -> Option<Self> {
        let pattern = Pattern::parse(version)?;
        let lowest = pattern.lowest;
        let above = lowest.next(pattern.stated);

        let versions = match operator {
            "" | "=" | "!=" => lowest..above,
            ">" => above..Version::END,
            ">=" | "=>" => lowest..Version::END,
            "<" => Version::default()..lowest,
            "<=" | "=<" => Version::default()..above,
            "~" | "~>" => lowest..lowest.next(pattern.stated.min(2)),
            "^" => lowest..lowest.next(pattern.fixed_by_caret()),
            _ => return None,
        };
        Some(Self {
            start: versions.start,
            end: versions.end,
            is_negated: operator == "!=",
        })
    }

    fn allows(&self, version: Version) -> bool {
        (self.start..self.end).contains(&version) != self.is_negated
    }
}

/// The most comparisons that a range may have. Real ones have a handful, and finding the lowest
/// version takes time that is quadratic in their number.
const COMPARISON_LIMIT: usize = 64;

/// A range such as `>=1.2 <2 || 3.x`. A version is in it if it passes all comparisons of one list.
pub(super) struct Range {
    alternatives: Vec<Vec<Comparison>>,
}

impl Range {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let alternatives = text.split("||").map(parse_comparisons);
        let alternatives: Vec<_> = alternatives.collect::<Option<_>>()?;

        if alternatives.iter().flatten().count() > COMPARISON_LIMIT {
            return None;
        }
        Some(Self { alternatives })
    }

    pub(super) fn allows(&self, version: Version) -> bool {
        let mut alternatives = self.alternatives.iter();
        alternatives.any(|all| all.iter().all(|comparison| comparison.allows(version)))
    }

    /// The lowest version in the range that is not below `floor`.
    pub(super) fn lowest_from(&self, floor: Version) -> Option<Version> {
        // What is allowed can only begin where some comparison changes its answer.
        let comparisons = self.alternatives.iter().flatten();
        comparisons
            .flat_map(|comparison| [comparison.start, comparison.end])
            .chain([floor])
            .filter(|&version| version >= floor && self.allows(version))
            .min()
    }
}

/// Reads comparisons that are separated by spaces or commas. A space may also follow an operator.
fn parse_comparisons(text: &str) -> Option<Vec<Comparison>> {
    let words = text.split([' ', '\t', ',']).filter(|word| !word.is_empty());
    let mut words = words.peekable();
    let mut comparisons = Vec::new();

    while let Some(word) = words.next() {
        let mut version = word.trim_start_matches(['=', '!', '<', '>', '~', '^']);
        let operator = word.strip_suffix(version)?;
        if version.is_empty() {
            version = words.next()?;
        }

        // `1.2 - 1.4` is a range that includes both ends.
        if words.next_if_eq(&"-").is_some() {
            comparisons.push(Comparison::parse(">=", version)?);
            comparisons.push(Comparison::parse("<=", words.next()?)?);
        } else {
            comparisons.push(Comparison::parse(operator, version)?);
        }
    }
    Some(comparisons)
}

/// Whether a chart of this version is what a range asks for.
pub(super) fn satisfies(version: &str, range: &str) -> bool {
    if let Some(pinned) = pinned_pre_release(range) {
        return pinned == version;
    }
    match (Version::parse(version), Range::parse(range)) {
        (Some(version), Some(range)) => range.allows(version),
        _ => false,
    }
}

/// A version that Helm takes to be in a range. If none is, it gives one that is at least valid.
pub(super) fn example_of(range: &str) -> String {
    if let Some(pinned) = pinned_pre_release(range) {
        return pinned.to_owned();
    }
    let lowest = Range::parse(range).and_then(|range| range.lowest_from(Version::default()));
    lowest.unwrap_or_default().to_string()
}

/// The version, if a range is nothing but one pre-release such as `1.2.3-rc.1`.
fn pinned_pre_release(range: &str) -> Option<&str> {
    let version = range.trim().trim_start_matches(['=', ' ']);
    let is_one_pre_release = version.contains('-') && !version.contains([' ', ',', '|']);

    if is_one_pre_release && Pattern::parse(version)?.stated == 3 {
        return Some(version);
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn each_form_of_range_has_an_example() {
        for (range, example) in [
            ("16.X.X", "16.0.0"),
            ("<19", "0.0.0"),
            (">1.2", "1.3.0"),
            ("17.x||18.x", "17.0.0"),
            (">= 1.2.0, != 1.2.0", "1.2.1"),
            ("1.2 - 1.4.5", "1.2.0"),
            (">=1.25.0-0 <1.29.0-0", "1.25.0"),
            ("v2.0.0-rc.1", "v2.0.0-rc.1"),
            ("latest", "0.0.0"),
        ] {
            assert_eq!(example_of(range), example, "{range}");
        }
    }

    #[test]
    fn ranges_end_where_helm_ends_them() {
        for (range, last, beyond) in [
            ("3.17", "3.17.9", "3.18.0"),
            ("~0.0.31", "0.0.99", "0.1.0"),
            ("^1.2.3", "1.9.0", "2.0.0"),
            ("^0.2.3", "0.2.9", "0.3.0"),
            ("<=1.28", "1.28.7", "1.29.0"),
            ("1.2 - 1.4.5", "1.4.5", "1.4.6"),
            ("1.0.0-rc.1", "1.0.0-rc.1", "1.0.0"),
        ] {
            assert!(satisfies(last, range), "{range}");
            assert!(!satisfies(beyond, range), "{range}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded::config(300))]

        #[test]
        fn fuzz_the_lowest_version_of_a_range_is_in_it(text in "[0-3xv.*<>=!~^|, é-]{0,24}") {
            let example = example_of(&text);
            let range = Range::parse(&text);
            if range.and_then(|range| range.lowest_from(Version::default())).is_some() {
                prop_assert!(satisfies(&example, &text));
            }
        }
    }
}
