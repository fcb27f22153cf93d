//! Runs the YAML parser on one document, and feeds its events to the builder of the tree. No other
//! file knows which parser that is.

use std::num::NonZeroUsize;
use std::ops::Range;

use compact_str::CompactString;
use granit_parser::{Event, Options, Parser, ScanError};

use super::builder::{Collection, Parsed, TreeBuilder};
use super::node::{Node, Value};
use super::template;
use crate::source::{Locator, Span};
use crate::syntax::SyntaxError;

/// Parses the document in `range` of `text`.
///
/// `masked` is a copy of that document, of the same length, in which the [`template`] module has
/// hidden what is not YAML. The parser reads it in place of the document, while scalars keep the
/// document's characters.
pub(crate) fn parse(
    text: &str,
    range: Range<usize>,
    masked: Option<&str>,
    locator: &Locator,
) -> Result<Parsed, SyntaxError> {
    let document = Document {
        offset: range.start,
        original: &text[range],
        masked,
        locator,
    };
    let mut options = Options::default();
    options.emit_comments = false;
    let parser = Parser::new_from_str_with_options(masked.unwrap_or(document.original), options);

    let mut builder = TreeBuilder::default();
    for event in parser {
        let (event, place) = event.map_err(|error| document.syntax_error(&error))?;
        let range = place.byte_range().unwrap_or(0..0);
        let span = document.span(&range);

        // The parser numbers anchors from 1, and gives 0 for a node that has none.
        match event {
            Event::Scalar {
                value,
                style,
                anchor_id,
                tag,
                ..
            } => {
                let plain = style.is_plain() && tag.is_none_or(|tag| tag.suffix() != "str");
                let value = if plain && (style.is_omitted() || spells_null(&value)) {
                    Value::Null
                } else {
                    let text = document.unmasked(&value, range);
                    Value::Scalar { text, plain }
                };
                builder.add_scalar(Node { span, value }, NonZeroUsize::new(anchor_id));
            }
            Event::Alias { anchor_id, .. } => {
                builder.add_alias(NonZeroUsize::new(anchor_id), span)?;
            }
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                builder.open(span, NonZeroUsize::new(anchor_id));
            }
            Event::SequenceEnd { .. } => builder.close(Collection::List, span),
            Event::MappingEnd { .. } => builder.close(Collection::Map, span),
            Event::DocumentEnd { .. } => break,
            _ => {}
        }
    }
    Ok(builder.finish())
}

fn spells_null(text: &str) -> bool {
    matches!(text, "" | "~" | "null" | "Null" | "NULL")
}

/// The document that is being parsed. The parser's ranges count from its start.
struct Document<'a> {
    /// Where the document starts in its stream.
    offset: usize,
    original: &'a str,
    masked: Option<&'a str>,
    locator: &'a Locator,
}

impl Document<'_> {
    /// Returns where a range of the document lies in its file.
    fn span(&self, range: &Range<usize>) -> Span {
        self.locator
            .span(self.offset + range.start..self.offset + range.end)
    }

    /// Returns the scalar that the parser read from `range`, with any masked characters put back.
    fn unmasked(&self, scalar: &str, range: Range<usize>) -> CompactString {
        match self.masked {
            Some(masked) => template::restore(scalar, masked, self.original, range),
            None => scalar.into(),
        }
    }

    /// Turns the parser's error into ours, with a plainer message where the cause is a common one.
    fn syntax_error(&self, error: &ScanError) -> SyntaxError {
        // An error at the very end is moved back, so that it points at a line with text on it.
        let reported = error.marker().byte_offset().unwrap_or(0);
        let end_of_text = self.original.trim_end().len();
        let offset = self.original.floor_char_boundary(reported.min(end_of_text));
        let span = self.span(&(offset..offset));

        // A tab is the likely cause, whatever the parser then stumbled over.
        if self.is_indented_with_tab(offset) {
            return SyntaxError::new(span, "YAML cannot be indented with tabs");
        }

        let reason = error.info();
        if reason.contains("recursion") || reason.contains("nesting") {
            return SyntaxError::too_deep(span);
        }
        SyntaxError::new(span, format!("invalid YAML: {reason}"))
    }

    /// Returns whether the line that holds `offset` has a tab in its indentation.
    fn is_indented_with_tab(&self, offset: usize) -> bool {
        let previous_line_end = self.original[..offset].rfind('\n');
        let line_start = previous_line_end.map_or(0, |line_end| line_end + 1);
        self.original[line_start..]
            .trim_start_matches(' ')
            .starts_with('\t')
    }
}
