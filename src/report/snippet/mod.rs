//! Gives miette the labelled lines of a finding.
//!
//! miette draws labels on one source, while a finding's labels lie in several files. So we cut an
//! [`Excerpt`] for each run of labelled lines, and lay the excerpts end to end as if they were one
//! source. The offsets that miette sees count through that source, and not through any file.

mod excerpt;
mod masking;

use miette::{LabeledSpan, MietteError, MietteSpanContents, SourceCode, SourceSpan, SpanContents};

use self::excerpt::Excerpt;
use crate::source::{Label, Store};

/// The unused bytes between two excerpts, which keep miette from seeing them as adjacent.
const GAP: usize = 2;

/// The excerpts of one finding, as a source for miette.
pub(super) struct Snippets {
    snippets: Vec<Snippet>,
}

/// An excerpt, and the offset at which it starts in the source.
struct Snippet {
    excerpt: Excerpt,
    start: usize,
}

impl Snippets {
    pub(super) fn new(store: &Store, labels: &[&Label]) -> Self {
        let mut snippets = Vec::new();
        let mut start = 0;

        for excerpt in excerpt::cut(store, labels) {
            let length = excerpt.text.len();
            snippets.push(Snippet { excerpt, start });
            start += length + GAP;
        }
        Self { snippets }
    }

    /// Every label, with its offsets in the source.
    pub(super) fn labels(&self) -> impl Iterator<Item = LabeledSpan> {
        self.snippets.iter().flat_map(|snippet| {
            snippet.excerpt.underlines.iter().map(|underline| {
                let start = snippet.start + underline.range.start;
                LabeledSpan::new(Some(underline.text.clone()), start, underline.range.len())
            })
        })
    }
}

impl Snippet {
    fn span(&self) -> SourceSpan {
        (self.start, self.excerpt.text.len()).into()
    }

    fn contains(&self, span: &SourceSpan) -> bool {
        let end = self.start + self.excerpt.text.len();
        self.start <= span.offset() && span.offset() + span.len() <= end
    }
}

impl SourceCode for Snippets {
    /// Gives the whole excerpt that holds a span. A span across two excerpts is refused, which
    /// keeps miette from merging them.
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        context_lines_before: usize,
        _context_lines_after: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let Some(snippet) = self.snippets.iter().find(|snippet| snippet.contains(span)) else {
            return Err(MietteError::OutOfBounds);
        };
        let excerpt = &snippet.excerpt;

        // miette asks with context for the lines to draw, and without for the position in the
        // header. That has to be the label's position in the file.
        let mut underlines = excerpt.underlines.iter();
        let asked_for =
            underlines.find(|underline| snippet.start + underline.range.start == span.offset());
        let (line, column) = match asked_for {
            Some(underline) if context_lines_before == 0 => {
                (underline.position.line, underline.position.column)
            }
            _ => (excerpt.first_line, 1),
        };

        // miette counts lines and columns from 0.
        Ok(Box::new(MietteSpanContents::new_named(
            excerpt.path.clone(),
            excerpt.text.as_bytes(),
            snippet.span(),
            line.saturating_sub(1),
            column.saturating_sub(1),
            excerpt.text.lines().count(),
        )))
    }
}
