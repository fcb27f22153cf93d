//! The labelled lines of a finding as miette's source: no neighbours, clipped, and with no secrets.

use miette::{LabeledSpan, MietteError, MietteSpanContents, SourceCode, SourceSpan, SpanContents};

use crate::source::{Label, Span, Store, harmless, mask_secrets, printable};

/// Bytes of a long line that are shown on each side of its labels.
const MARGIN: usize = 60;
const LABEL_BYTES: usize = 400;
const LABEL_LINES: usize = 6;
/// Bytes around a snippet that are searched for what marks a value as secret.
const MASK_REACH: usize = 600;

struct Snippet {
    name: String,
    first_line: usize,
    text: String,
    /// Where it starts among all the snippets.
    offset: usize,
    /// The offset and the real column of each label.
    columns: Vec<(usize, usize)>,
}

#[derive(Default)]
pub(super) struct Snippets {
    all: Vec<Snippet>,
    pub labels: Vec<LabeledSpan>,
}

impl Snippets {
    /// Files come in the order of their first label.
    pub fn new(store: &Store, labels: &[&Label]) -> Self {
        let clipped = |label: &Label| {
            let at = store.trimmed(label.span);
            let last_line = store.line(at.file, store.line_of(at) + LABEL_LINES - 1);
            let end = (at.end.min(last_line.end) as usize).min(at.start as usize + LABEL_BYTES);
            Span::new(
                at.file,
                at.start as usize
                    ..store
                        .text(at.file)
                        .floor_char_boundary(end)
                        .max(at.start as usize),
            )
        };
        let mut ordered: Vec<(Span, &str)> = labels
            .iter()
            .map(|label| (clipped(label), &*label.text))
            .collect();
        ordered.sort_by_key(|(at, _)| {
            (
                labels.iter().position(|label| label.span.file == at.file),
                at.start,
            )
        });
        let last_line = |at: Span| store.line_of(at.after());
        let adjoins = |(a, _): &(Span, &str), (b, _): &(Span, &str)| {
            a.file == b.file && store.line_of(*b) <= last_line(*a) + 1 && b.start < a.end + 200
        };
        let mut snippets = Self::default();
        ordered
            .chunk_by(adjoins)
            .for_each(|labels| snippets.add(store, labels));
        snippets
    }

    fn add(&mut self, store: &Store, labels: &[(Span, &str)]) {
        let whole = labels
            .iter()
            .fold(labels[0].0, |whole, (at, _)| whole.to(*at));
        let (file, first_line) = (whole.file, store.line_of(whole));
        let (text, lines) = (
            store.text(file),
            store
                .line(file, first_line)
                .to(store.line(file, store.line_of(whole.after())))
                .range(),
        );
        let around = |reach: usize, (low, high): (usize, usize)| {
            text.floor_char_boundary(whole.range().start.saturating_sub(reach).max(low))
                ..text.ceil_char_boundary((whole.range().end + reach).min(high))
        };
        let window = around(MASK_REACH, (0, text.len()));
        // On one line with a Secret, or in a binary file, only the label itself is safe to show.
        let is_guarded = text[around(MASK_REACH, (lines.start, lines.end))].contains("Secret\"")
            || text[window.clone()].contains('\0');
        let shown = around(
            if is_guarded { 0 } else { MARGIN },
            (lines.start, lines.end),
        );
        let masked = mask_secrets(&text[window.clone()]);
        let part = |from: usize, to: usize| {
            let bytes = &masked.as_bytes()[from - window.start..to.max(from) - window.start];
            String::from_utf8_lossy(bytes)
                .chars()
                .map(|c| if c == '\n' { c } else { harmless(c) })
                .collect::<String>()
        };
        let ellipsis = |is_cut: bool| if is_cut { "…" } else { "" };
        let offset = self
            .all
            .last()
            .map_or(0, |last| last.offset + last.text.len() + 2);
        let place = |at: u32| {
            offset
                + ellipsis(shown.start > lines.start).len()
                + part(shown.start, (at as usize).min(shown.end)).len()
        };
        let columns = labels
            .iter()
            .map(|(at, _)| (place(at.start), store.position(file, at.start).column - 1))
            .collect();
        self.labels.extend(labels.iter().map(|(at, label)| {
            LabeledSpan::new(
                (!label.is_empty()).then(|| (*label).into()),
                place(at.start),
                place(at.end) - place(at.start),
            )
        }));
        let text = [
            ellipsis(shown.start > lines.start),
            &part(shown.start, shown.end),
            ellipsis(shown.end < lines.end),
            "\n",
        ]
        .concat();
        self.all.push(Snippet {
            name: printable(&store.display(store.path(file))),
            first_line,
            text,
            offset,
            columns,
        });
    }
}

impl SourceCode for Snippets {
    /// A span across two snippets is refused, which keeps miette from merging them.
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        lines_before: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let holds = |snippet: &&Snippet| {
            snippet.offset <= span.offset()
                && span.offset() + span.len() <= snippet.offset + snippet.text.len()
        };
        let snippet = self
            .all
            .iter()
            .find(holds)
            .ok_or(MietteError::OutOfBounds)?;
        // With no context miette wants only the label's position, for the header.
        let label = snippet
            .columns
            .iter()
            .find(|(offset, _)| *offset == span.offset() && lines_before == 0);
        let (line, column) = label.map_or((0, 0), |(offset, column)| {
            (
                snippet.text[..offset - snippet.offset]
                    .matches('\n')
                    .count(),
                *column,
            )
        });
        let whole = (snippet.offset, snippet.text.len()).into();
        Ok(Box::new(MietteSpanContents::new_named(
            snippet.name.clone(),
            snippet.text.as_bytes(),
            whole,
            snippet.first_line - 1 + line,
            column,
            snippet.text.lines().count(),
        )))
    }
}
