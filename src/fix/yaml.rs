//! YAML and JSON entries, written in the style of their neighbours.

use super::edit::Edit;
use crate::source::{Literal, Span, Store};

/// How the mapping around a key is written.
struct Style {
    /// Inside `{ }`.
    is_flow: bool,
    quotes_keys: bool,
    column: usize,
    step: usize,
    starts_line: bool,
    line: Span,
}

/// The file's usual indentation step: the first that it uses under a plain key.
pub(super) fn indent_step(text: &str) -> usize {
    let lines: Vec<&str> = text
        .lines()
        .filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'))
        .take(60)
        .collect();
    let step = |pair: &[&str]| {
        let is_plain = pair[0].trim_end().ends_with([':', '{'])
            && pair.iter().all(|line| !line.trim_start().starts_with('-'));
        indent(pair[1])
            .checked_sub(indent(pair[0]))
            .filter(|step| is_plain && (2..=8).contains(step))
    };
    lines.windows(2).find_map(step).unwrap_or(2)
}

pub(super) fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

impl Style {
    fn of(store: &Store, key: Span) -> Self {
        let (text, line) = (
            store.text(key.file),
            store.line(key.file, store.line_of(key)),
        );
        let before = store.slice(Span {
            end: key.start,
            ..line
        });
        let mut earlier = text[..key.start as usize]
            .rsplit('\n')
            .map(str::trim)
            .filter(|line| !line.is_empty() && !line.starts_with('#'));
        let previous = earlier.next().unwrap_or("");
        let quotes_keys = store.slice(key).starts_with('"');
        Self {
            is_flow: previous.ends_with('{')
                || (previous.ends_with(',') && (quotes_keys || !before.trim().is_empty())),
            quotes_keys,
            column: before.chars().count(),
            step: indent_step(text),
            starts_line: before.trim().is_empty(),
            line,
        }
    }

    /// The entry, from its first key to the end of its value.
    fn entry(&self, path: &[&str], value: &Literal) -> String {
        let value = match value {
            Literal::Number(number) => number.to_string(),
            Literal::Strings(words) => format!(
                "[{}]",
                words
                    .iter()
                    .map(|word| serde_json::Value::from(word.as_str()).to_string())
                    .collect::<Vec<_>>()
                    .join(", ")
            ),
        };
        let quote = if self.quotes_keys && self.is_flow {
            "\""
        } else {
            ""
        };
        let keys = path.iter().enumerate().map(|(depth, key)| match depth {
            0 => format!("{quote}{key}{quote}:"),
            _ if self.is_flow => format!(" {{{quote}{key}{quote}:"),
            _ => format!("\n{}{key}:", " ".repeat(self.column + depth * self.step)),
        });
        format!(
            "{} {value}{}",
            keys.collect::<String>(),
            "}".repeat(if self.is_flow { path.len() - 1 } else { 0 })
        )
    }

    /// After the neighbour if that ends on its own line, else before it and the comments above it.
    fn place(&self, store: &Store, key: Span, entry: &str) -> Edit {
        let (pad, number) = (" ".repeat(self.column), store.line_of(key));
        let line_text = |number| store.slice(store.line(key.file, number));
        if self.is_flow {
            let gap = if self.starts_line {
                format!(
                    "\n{}",
                    store.slice(Span {
                        end: key.start,
                        ..self.line
                    })
                )
            } else {
                " ".into()
            };
            return Edit::new(key.before(), format!("{entry},{gap}"));
        }
        let value = store
            .slice(Span {
                start: key.end,
                ..self.line
            })
            .trim_start_matches([':', ' ']);
        let next = (number + 1..number + 50)
            .map(line_text)
            .find(|line| !line.trim().is_empty());
        if !value.is_empty()
            && !value.starts_with(['#', '|', '>', '&', '[', '{'])
            && next.is_none_or(|next| indent(next) <= self.column)
        {
            Edit::new(
                Span {
                    start: self.line.end,
                    ..self.line
                },
                format!("\n{pad}{entry}"),
            )
        } else if self.starts_line {
            let comments = (1..number)
                .rev()
                .take_while(|&above| {
                    line_text(above)
                        .strip_prefix(&pad)
                        .is_some_and(|rest| rest.starts_with('#'))
                })
                .count();
            Edit::new(
                store.line(key.file, number - comments).before(),
                format!("{pad}{entry}\n"),
            )
        } else {
            Edit::new(key.before(), format!("{entry}\n{pad}"))
        }
    }
}

pub(super) fn add(store: &Store, beside: Span, path: &[&str], value: &Literal) -> Edit {
    let style = Style::of(store, beside);
    style.place(store, beside, &style.entry(path, value))
}

pub(super) fn swap(
    store: &Store,
    key: Span,
    value: Span,
    path: &[&str],
    with: &Literal,
) -> Result<Vec<Edit>, &'static str> {
    let at = key.to(value);
    if at == key || store.slice(at).contains("{{") {
        return Err("it is put together from several places");
    }
    let style = Style::of(store, key);
    // Comments inside the old entry stay, above the new one.
    let comments = store
        .slice(at)
        .lines()
        .map(str::trim)
        .filter(|_| !style.is_flow)
        .filter_map(|line| {
            if line.starts_with('#') {
                Some(line)
            } else {
                line.get(line.find(" # ")? + 1..)
            }
        });
    let kept: String = comments
        .map(|comment| format!("{comment}\n{}", " ".repeat(style.column)))
        .collect();
    Ok(vec![Edit::new(at, kept + &style.entry(path, with))])
}

pub(super) fn relocate(
    store: &Store,
    entry: Span,
    as_key: &str,
    beside: Span,
    inside: Option<&str>,
) -> Result<Vec<Edit>, &'static str> {
    let (from, to) = (Style::of(store, entry), Style::of(store, beside));
    if entry.file != beside.file {
        return Err("it would move into a file that other variants may share");
    }
    if from.is_flow || to.is_flow || !from.starts_line {
        return Err("it does not stand on lines of its own");
    }
    let last = store.line(entry.file, store.line_of(store.trimmed(entry).after()));
    let (_, rest) = store
        .slice(entry.to(last))
        .split_once(':')
        .ok_or("it is put together from several places")?;
    let column = to.column + inside.map_or(0, |_| to.step);
    let shifted = |line: &str| {
        if line.trim().is_empty() {
            "\n".into()
        } else {
            format!(
                "\n{}{}",
                " ".repeat((indent(line) + column).saturating_sub(from.column)),
                line.trim_start_matches(' ')
            )
        }
    };
    let mut lines = rest.lines();
    let head = inside
        .map(|outer| format!("{outer}:\n{}", " ".repeat(column)))
        .unwrap_or_default();
    let moved = format!(
        "{head}{as_key}:{}{}",
        lines.next().unwrap_or(""),
        lines.map(shifted).collect::<String>()
    );
    let removed = Span {
        end: (last.end + 1).min(store.text(entry.file).len() as u32),
        ..from.line
    };
    Ok(vec![
        Edit::new(removed, ""),
        to.place(store, beside, &moved),
    ])
}
