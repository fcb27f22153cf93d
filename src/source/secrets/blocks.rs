//! Finds blocks of YAML that are secret as a whole, by their indentation.

use std::ops::Range;

/// Keys below which everything is secret, wherever they stand.
const SECRET_KEYS: [&str; 2] = ["stringData:", "secretGenerator:"];

/// The key below which everything is secret if the document is a Secret.
const DATA_KEY: &str = "data:";

/// Returns the data of each Kubernetes Secret, and of each that Kustomize is to generate.
pub(super) fn secret_data(text: &str) -> Vec<Range<usize>> {
    let mut blocks = Vec::new();
    let mut start = 0;

    for document in text.split_inclusive("\n---") {
        for block in secret_data_of_document(document) {
            blocks.push(start + block.start..start + block.end);
        }
        start += document.len();
    }
    blocks
}

/// Returns the bytes below each key of one document that holds secret data. A key inside such a
/// block starts no new one, since it is hidden already.
fn secret_data_of_document(document: &str) -> Vec<Range<usize>> {
    let is_secret = document.lines().any(states_secret_kind);
    let mut blocks: Vec<Range<usize>> = Vec::new();
    let mut line_start = 0;

    for line in document.split_inclusive('\n') {
        let content = content_of(line);
        let starts_block = SECRET_KEYS.iter().any(|key| content.starts_with(key))
            || (is_secret && content.starts_with(DATA_KEY));
        let is_in_block = blocks.last().is_some_and(|last| last.contains(&line_start));

        if starts_block && !is_in_block {
            // A mapping in braces starts on the key's own line.
            let after_key = line_start + line.find(':').unwrap_or_default() + 1;
            blocks.push(after_key..lines_below(document, line_start).end);
        }
        line_start += line.len();
    }
    blocks
}

fn states_secret_kind(line: &str) -> bool {
    let Some(value) = content_of(line).strip_prefix("kind:") else {
        return false;
    };
    let kind = value.split_whitespace().next().unwrap_or_default();
    kind.trim_matches(['"', '\'']) == "Secret"
}

/// Whether a value is `|` or `>`, which says that the real one is in the lines below.
pub(super) fn is_block_indicator(value: &str) -> bool {
    let modifiers = value.trim_end().strip_prefix(['|', '>']);
    modifiers.is_some_and(|modifiers| matches!(modifiers, "" | "-" | "+"))
}

/// The lines that belong to the key on the line that holds `offset`.
pub(super) fn lines_below(text: &str, offset: usize) -> Range<usize> {
    let before = text.get(..offset).unwrap_or_default();
    let line_start = before.rfind('\n').map_or(0, |line_break| line_break + 1);
    let mut lines = text
        .get(line_start..)
        .unwrap_or_default()
        .split_inclusive('\n');

    let key_line = lines.next().unwrap_or_default();
    let start = line_start + key_line.len();
    let length: usize = lines
        .take_while(|line| belongs_to_key(line, indent_of(key_line)))
        .map(str::len)
        .sum();
    start..start + length
}

/// Whether a line goes on with a key's value. Comments and a template's actions may be indented
/// in any way, and so do not end it.
fn belongs_to_key(line: &str, key_indent: usize) -> bool {
    let content = line.trim();
    indent_of(line) > key_indent || content.is_empty() || content.starts_with(['#', '{'])
}

/// The column at which a line's content starts. A list marker counts as indentation.
fn indent_of(line: &str) -> usize {
    line.len() - content_of(line).len()
}

fn content_of(line: &str) -> &str {
    let mut content = line.trim_start_matches([' ', '\u{feff}']);
    while let Some(item) = content.strip_prefix("- ") {
        content = item.trim_start_matches(' ');
    }
    content
}
