use std::ops::{Deref, Range};

use compact_str::CompactString;

/// Stands in a string for a part that the files do not show, such as an unset variable.
pub const UNKNOWN: char = '\u{fffc}';

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub(super) u32);

/// Bytes of a file's decoded text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub const NOWHERE: Self = Self::new(FileId(0), 0..0);

    pub const fn new(file: FileId, range: Range<usize>) -> Self {
        Self {
            file,
            start: range.start as u32,
            end: range.end as u32,
        }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// From here to the end of `other`, if that lies further on in the same file.
    pub fn to(self, other: Self) -> Self {
        if other.file == self.file && other.end > self.end {
            Self {
                end: other.end,
                ..self
            }
        } else {
            self
        }
    }

    pub fn contains(self, other: Self) -> bool {
        self.file == other.file && self.start <= other.start && other.end <= self.end
    }

    pub fn after(self) -> Self {
        Self {
            start: self.end,
            ..self
        }
    }

    pub fn before(self) -> Self {
        Self {
            end: self.start,
            ..self
        }
    }
}

/// A decoded string and the place where it is written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text {
    pub value: CompactString,
    pub span: Span,
}

impl Text {
    pub fn new(value: impl Into<CompactString>, span: Span) -> Self {
        Self {
            value: value.into(),
            span,
        }
    }

    pub fn as_str(&self) -> &str {
        &self.value
    }

    pub fn is_known(&self) -> bool {
        !self.value.contains(UNKNOWN)
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.value
    }
}

impl std::fmt::Display for Text {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.value)
    }
}

/// Turns offsets in a decoded string into places in the file, so that a script inside a YAML
/// scalar or a continued Dockerfile line keeps exact spans.
#[derive(Clone, Debug)]
pub struct Locator {
    whole: Span,
    /// Pairs of decoded and written offset, from each of which the two run in step.
    /// Empty if the string is not written there as it is.
    anchors: Vec<(u32, u32)>,
    /// Where the first expansion starts. Nothing after it can be placed.
    limit: usize,
}

impl Locator {
    pub fn file(file: FileId) -> Self {
        Self {
            whole: Span::new(file, 0..0),
            anchors: vec![(0, 0)],
            limit: usize::MAX,
        }
    }

    pub(super) fn align(decoded: &str, written: &str, whole: Span) -> Self {
        let (anchors, limit) = anchors(decoded.as_bytes(), written.as_bytes()).unwrap_or_default();
        Self {
            whole,
            anchors,
            limit,
        }
    }

    pub fn span(&self, range: Range<usize>) -> Span {
        let written = |offset: u32| {
            let index = self
                .anchors
                .partition_point(|&(decoded, _)| decoded <= offset);
            let &(decoded, written) = self.anchors.get(index.saturating_sub(1))?;
            Some(self.whole.start + written + offset.saturating_sub(decoded))
        };
        let Some(start) = written(range.start as u32).filter(|_| range.start < self.limit) else {
            return self.whole;
        };
        if range.end > self.limit {
            return Span {
                start,
                ..self.whole
            };
        }
        let last = if range.is_empty() {
            None
        } else {
            written(range.end as u32 - 1)
        };
        Span {
            start,
            end: last.map_or(start, |last| last + 1),
            ..self.whole
        }
    }

    pub fn text(&self, source: &str, range: Range<usize>) -> Text {
        Text::new(&source[range.clone()], self.span(range))
    }
}

/// Finds each visible decoded byte in the written text, past quotes, escapes and indentation.
fn anchors(decoded: &[u8], written: &[u8]) -> Option<(Vec<(u32, u32)>, usize)> {
    if decoded == written {
        return Some((vec![(0, 0)], usize::MAX));
    }
    let (mut found, mut at, mut line_start) = (Vec::<(u32, u32)>::new(), 0, false);
    for (index, &byte) in decoded
        .iter()
        .enumerate()
        .filter(|(_, byte)| !byte.is_ascii_whitespace())
    {
        loop {
            match *written.get(at)? {
                same if same == byte => break,
                b'$' | b'{' => return Some((found, index)),
                // A comment line inside a continued Dockerfile instruction.
                b'#' if line_start => at += memchr::memchr(b'\n', &written[at..])?,
                b'\\' if matches!(written.get(at + 1), Some(b'n' | b't')) => at += 2,
                other => {
                    line_start = other == b'\n' || (line_start && other.is_ascii_whitespace());
                    at += 1;
                }
            }
        }
        if found
            .last()
            .is_none_or(|&(from, to)| at - to as usize != index - from as usize)
        {
            found.push((index as u32, at as u32));
        }
        (at, line_start) = (at + 1, false);
    }
    Some((found, usize::MAX))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find<'a>(decoded: &str, written: &'a str, word: &str) -> &'a str {
        let locator = Locator::align(decoded, written, Span::new(FileId(0), 0..written.len()));
        let start = decoded.rfind(word).unwrap();
        &written[locator.span(start..start + word.len()).range()]
    }

    #[test]
    fn words_are_found_past_escapes_indentation_and_comments() {
        assert_eq!(
            find("echo \"a\"\nnginx", r#""echo \"a\"\nnginx""#, "nginx"),
            "nginx"
        );
        assert_eq!(find("a\nb é\n", "a\n      b é\n", "b é"), "b é");
        assert_eq!(
            find("a && java", "a && \\\n  # just so\n java", "java"),
            "java"
        );
    }

    #[test]
    fn an_expanded_string_points_at_all_of_its_source() {
        assert_eq!(find("sleep 10", "sleep $N", "10"), "sleep $N");
        assert_eq!(find("a; sleep 10", "a; sleep $N", "sleep 10"), "sleep $N");
    }
}
