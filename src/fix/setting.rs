//! Dotted keys in an application's YAML or properties, also inside a ConfigMap.

use super::edit::Edit;
use super::yaml::{indent, indent_step};
use crate::source::{Span, Store};
use crate::syntax::yaml::outline::{Line, outline, upward};

struct Document<'a> {
    lines: Vec<Line<'a>>,
    /// The line of the key that was asked about.
    own: usize,
    /// The block scalar that holds the document, if it is embedded.
    holder: Option<usize>,
}

impl<'a> Document<'a> {
    fn around(store: &'a Store, key: Span) -> Option<Self> {
        let lines = outline(store.text(key.file));
        let own = lines
            .iter()
            .position(|line| line.range.contains(&(key.start as usize)))?;
        let holder = upward(&lines, lines[own].parent).find(|&up| lines[up].value.starts_with('|'));
        Some(Self { lines, own, holder })
    }

    fn is_properties(&self, store: &Store, key: Span) -> bool {
        self.holder
            .map_or(store.name(key.file), |holder| self.lines[holder].key)
            .ends_with(".properties")
    }

    /// The lines directly under a line, or at the top of the document, between its `---` marks.
    fn children(&self, parent: Option<usize>) -> Vec<usize> {
        let is_mark = |index: &usize| self.lines[*index].value == "---";
        let (start, end) = (
            (0..self.own).rfind(is_mark).map_or(0, |mark| mark + 1),
            (self.own..self.lines.len()).find(is_mark),
        );
        (start..end.unwrap_or(self.lines.len()))
            .filter(|&index| self.lines[index].parent == parent)
            .collect()
    }
}

pub(super) fn add(
    store: &Store,
    near: Span,
    key: &str,
    value: &str,
) -> Result<Vec<Edit>, &'static str> {
    let document = Document::around(store, near).ok_or("its config file has no place for it")?;
    let line_at = |index: usize| {
        store.line(
            near.file,
            store.line_of(Span::new(near.file, document.lines[index].range.clone())),
        )
    };
    let before = |index: usize, text: String| Ok(vec![Edit::new(line_at(index).before(), text)]);
    if document.is_properties(store, near) {
        let line = store.slice(line_at(document.own));
        let separator = if line.contains(" = ") { " = " } else { "=" };
        return before(
            document.own,
            format!("{}{key}{separator}{value}\n", &line[..indent(line)]),
        );
    }
    if document.lines[document.own].key.is_empty()
        || (document.holder.is_none() && store.text(near.file).contains("apiVersion"))
    {
        return Err("its config is not written as a block of its own");
    }
    let (mut parent, mut rest) = (document.holder, key);
    let under = |index: usize, rest: &str| {
        rest.strip_prefix(document.lines[index].key)
            .and_then(|rest| rest.strip_prefix('.'))
            .map(str::len)
    };
    while let Some((index, length)) = document
        .children(parent)
        .into_iter()
        .find_map(|index| Some((index, under(index, rest)?)))
    {
        if document
            .children(Some(index))
            .first()
            .is_none_or(|&child| document.lines[child].key.is_empty())
        {
            return Err("a key above it has a value of its own");
        }
        (parent, rest) = (Some(index), &rest[rest.len() - length..]);
    }
    let first = *document
        .children(parent)
        .first()
        .ok_or("its config file has no place for it")?;
    let (column, step) = (
        indent(store.slice(line_at(first))),
        indent_step(store.text(near.file)),
    );
    let parts: Vec<&str> = if document.lines[first].key.contains('.') {
        vec![rest]
    } else {
        rest.split('.').collect()
    };
    let keys: Vec<String> = parts
        .iter()
        .enumerate()
        .map(|(depth, part)| format!("{}{part}:", " ".repeat(column + depth * step)))
        .collect();
    before(first, format!("{} {value}\n", keys.join("\n")))
}

pub(super) fn remove(store: &Store, key: Span, successor: &str) -> Result<Vec<Edit>, &'static str> {
    const SHARED_LINE: &str = "it does not stand on a line of its own";
    let document = Document::around(store, key).ok_or(SHARED_LINE)?;
    let mut gone = vec![document.own];
    if document.lines[document.own].range.start != key.start as usize
        || !document.children(Some(document.own)).is_empty()
    {
        return Err(SHARED_LINE);
    }
    while let Some(parent) = gone
        .last()
        .and_then(|&last| document.lines[last].parent)
        .filter(|&up| document.children(Some(up)).len() == 1)
    {
        let lineage = upward(&document.lines, Some(parent));
        let path = lineage
            .take_while(|&up| Some(up) != document.holder)
            .fold(String::new(), |rest, up| {
                format!("{}.{rest}", document.lines[up].key)
            });
        if successor.starts_with(&path) {
            break;
        }
        gone.push(parent);
    }
    let line = |index: usize| {
        let line = store.line(
            key.file,
            store.line_of(Span::new(key.file, document.lines[index].range.clone())),
        );
        Edit::new(
            Span {
                end: (line.end + 1).min(store.text(key.file).len() as u32),
                ..line
            },
            "",
        )
    };
    Ok(gone.into_iter().map(line).collect())
}
