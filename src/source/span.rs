//! Places in files, and strings that remember their place.

use std::ops::{Deref, Range};

use compact_str::CompactString;

/// Stands in a string for a part that the files do not show, such as an unset variable.
pub(crate) const UNKNOWN: char = '\u{fffc}';

/// Identifies a file in the store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FileId(pub(super) u32);

/// A range of bytes in a file's decoded text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The span of a value that is not written in any file.
    pub(crate) const NOWHERE: Self = Self::new(FileId(0), 0..0);

    pub(crate) const fn new(file: FileId, range: Range<usize>) -> Self {
        Self {
            file,
            start: range.start as u32,
            end: range.end as u32,
        }
    }

    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Extends the span to the end of `other`, if that lies further on in the same file.
    pub(crate) fn to(self, other: Self) -> Self {
        if other.file == self.file && other.end > self.end {
            Self {
                end: other.end,
                ..self
            }
        } else {
            self
        }
    }

    pub(crate) fn contains(self, other: Self) -> bool {
        self.file == other.file && self.start <= other.start && other.end <= self.end
    }

    /// Returns the empty span at the end of this one.
    pub(crate) fn after(self) -> Self {
        Self {
            start: self.end,
            ..self
        }
    }

    /// Returns the empty span at the start of this one.
    pub(crate) fn before(self) -> Self {
        Self {
            end: self.start,
            ..self
        }
    }
}

/// A decoded string and the place where it is written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Text {
    pub value: CompactString,
    pub span: Span,
}

impl Text {
    pub(crate) fn new(value: impl Into<CompactString>, span: Span) -> Self {
        Self {
            value: value.into(),
            span,
        }
    }

    /// Makes a string of which nothing is known but its place.
    pub(crate) fn unknown(span: Span) -> Self {
        let mut text = Self::new("", span);
        text.value.push(UNKNOWN);
        text
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.value
    }

    /// Whether the files show all of the string.
    pub(crate) fn is_known(&self) -> bool {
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
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.value)
    }
}

/// Turns offsets in a decoded string into places in the file, so that a script inside a YAML
/// scalar or a continued Dockerfile line keeps exact spans.
#[derive(Clone, Debug)]
pub(crate) struct Locator {
    /// Where the whole string is written.
    whole: Span,
    alignment: Alignment,
}

impl Locator {
    /// Makes the locator for the text of a whole file.
    pub(crate) fn file(file: FileId) -> Self {
        Self {
            whole: Span::new(file, 0..0),
            alignment: Alignment::identity(),
        }
    }

    /// Makes the locator for a string that is spelt as `written` at `whole`.
    pub(super) fn align(decoded: &str, written: &str, whole: Span) -> Self {
        let alignment = Alignment::find(decoded.as_bytes(), written.as_bytes());
        Self {
            whole,
            alignment: alignment.unwrap_or_default(),
        }
    }

    /// Places a range of the decoded string. What cannot be placed exactly gets a wider span.
    pub(crate) fn span(&self, range: Range<usize>) -> Span {
        if range.start >= self.alignment.placeable_length {
            return self.whole;
        }
        let Some(start) = self.file_offset(range.start) else {
            return self.whole;
        };

        let end = if range.end > self.alignment.placeable_length {
            self.whole.end
        } else if range.is_empty() {
            start
        } else {
            // The byte after the range may be written much further on, so the last one is placed.
            let last_byte = self.file_offset(range.end - 1);
            last_byte.map_or(start, |offset| offset + 1)
        };

        Span {
            file: self.whole.file,
            start,
            end,
        }
    }

    /// Cuts a range out of the decoded string `source`, together with its place.
    pub(crate) fn text(&self, source: &str, range: Range<usize>) -> Text {
        let value = source.get(range.clone()).unwrap_or_default();
        Text::new(value, self.span(range))
    }

    /// Maps an offset in the decoded string to one in the file, by the last anchor before it.
    fn file_offset(&self, decoded_offset: usize) -> Option<u32> {
        let offset = decoded_offset as u32;
        let anchors = &self.alignment.anchors;

        let passed = anchors.partition_point(|anchor| anchor.decoded <= offset);
        let anchor = anchors.get(passed.saturating_sub(1))?;
        Some(self.whole.start + anchor.written + offset.saturating_sub(anchor.decoded))
    }
}

/// How a decoded string lines up with its spelling. By default, none of it can be placed.
#[derive(Clone, Debug, Default)]
struct Alignment {
    anchors: Vec<Anchor>,
    /// The decoded offset of the first expanded variable. Nothing from there on can be placed.
    placeable_length: usize,
}

/// A pair of offsets from which the decoded and the written string run in step.
#[derive(Clone, Copy, Debug, Default)]
struct Anchor {
    decoded: u32,
    written: u32,
}

impl Anchor {
    /// Whether both strings have advanced equally since `earlier`, which makes this anchor
    /// needless.
    fn is_in_step_with(self, earlier: Self) -> bool {
        self.written - earlier.written == self.decoded - earlier.decoded
    }
}

impl Alignment {
    /// Makes the alignment of a string that is written just as it reads.
    fn identity() -> Self {
        Self {
            anchors: vec![Anchor::default()],
            placeable_length: usize::MAX,
        }
    }

    /// Finds each visible decoded byte in the written text. Returns `None` if one is not there.
    fn find(decoded: &[u8], written: &[u8]) -> Option<Self> {
        if decoded == written {
            return Some(Self::identity());
        }

        let mut anchors: Vec<Anchor> = Vec::new();
        let mut search_from = 0;
        for (decoded_offset, &byte) in decoded.iter().enumerate() {
            // Folding and indentation change white space, so it cannot be matched up.
            if byte.is_ascii_whitespace() {
                continue;
            }

            let Spelling::At(written_offset) = find_spelling(byte, written, search_from)? else {
                return Some(Self {
                    anchors,
                    placeable_length: decoded_offset,
                });
            };
            let anchor = Anchor {
                decoded: decoded_offset as u32,
                written: written_offset as u32,
            };
            if anchors
                .last()
                .is_none_or(|&last| !anchor.is_in_step_with(last))
            {
                anchors.push(anchor);
            }
            search_from = written_offset + 1;
        }

        Some(Self {
            anchors,
            placeable_length: usize::MAX,
        })
    }
}

/// Where a decoded byte comes from.
enum Spelling {
    /// It is written at this offset.
    At(usize),
    /// A variable or template action comes first, and may have produced it.
    Expansion,
}

/// Looks for `wanted` from `offset` on, past quotes, escapes, indentation and comments.
fn find_spelling(wanted: u8, written: &[u8], mut offset: usize) -> Option<Spelling> {
    let mut at_line_start = false;

    loop {
        let rest = written.get(offset..)?;
        match rest {
            [] => return None,
            [byte, ..] if *byte == wanted => return Some(Spelling::At(offset)),
            [b'$' | b'{', ..] => return Some(Spelling::Expansion),
            // A continued Dockerfile instruction may have comment lines inside it.
            [b'#', ..] if at_line_start => offset += memchr::memchr(b'\n', rest)?,
            // The letter of an escape must not be taken for a letter of the text.
            [b'\\', b'n' | b't', ..] => offset += 2,
            [byte, ..] => {
                at_line_start = *byte == b'\n' || (at_line_start && byte.is_ascii_whitespace());
                offset += 1;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the written text that the last `word` of the decoded string is traced to.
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
    fn text_from_a_variable_gets_a_wider_span_that_covers_the_variable() {
        assert_eq!(find("sleep 10", "sleep $N", "10"), "sleep $N");
        assert_eq!(find("a; sleep 10", "a; sleep $N", "sleep 10"), "sleep $N");
    }
}
