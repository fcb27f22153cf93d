//! Finds the template line and the values line behind a place in a chart's output.
//!
//! Helm keeps no source map, so lines are matched by their keys and values.

use super::chart::Chart;
use super::{Charts, Rendering};
use crate::source::{FileId, Span, Store, paths};
use crate::syntax::range_of;
use crate::syntax::yaml::outline::{Line, keys_upward, outline, upward};

const SOURCE: &str = "# Source: ";

pub struct Origin {
    pub template: Span,
    pub values: Option<Span>,
    /// The very text that was rendered, where it is written once and can be changed.
    pub editable: Option<Span>,
}

impl Chart {
    /// The chart and the file that Helm calls, say, `shop/charts/orders/templates/app.yaml`.
    pub(super) fn template(&self, store: &Store, path: &str) -> (&Self, Option<FileId>) {
        let rest = path.split_once('/').map_or("", |(_, rest)| rest);
        let Some(inner) = rest.strip_prefix("charts/") else {
            return (self, store.find_in(store.folder(self.file), rest));
        };
        let part = self.local.iter().find(|part| {
            part.names
                .iter()
                .any(|name| inner.split('/').next() == Some(name))
        });
        part.map_or((self, None), |part| part.template(store, inner))
    }
}

impl Rendering {
    /// The document around a place, from its `# Source:` line on.
    fn document(store: &Store, at: Span) -> &str {
        let text = store.text(at.file);
        let start = memchr::memmem::rfind(
            &text.as_bytes()[..at.start as usize],
            format!("\n{SOURCE}").as_bytes(),
        );
        let rest = &text[start.map_or(0, |start| start + 1)..];
        &rest[..memchr::memmem::find(rest.as_bytes(), format!("\n{SOURCE}").as_bytes())
            .unwrap_or(rest.len())]
    }

    pub(super) fn source_of(&self, store: &Store, at: Span) -> (&Chart, Option<FileId>) {
        let first_line = Self::document(store, at).lines().next().unwrap_or("");
        self.release
            .chart
            .template(store, first_line.trim_start_matches(SOURCE))
    }

    fn origin(&self, store: &Store, at: Span) -> Origin {
        let (chart, template) = self.source_of(store, at);
        let document = Self::document(store, at);
        let lines = outline(document);
        let offset = at.start as usize - range_of(document, store.text(at.file)).start;
        let index = lines
            .partition_point(|line| line.range.start <= offset)
            .checked_sub(1);
        let fallback = template.map_or(chart.at, |file| store.trimmed(store.line(file, 1)));
        let Some(index) = index else {
            return Origin {
                template: fallback,
                values: None,
                editable: None,
            };
        };

        let family = chart
            .family()
            .into_iter()
            .flat_map(|member| store.listing(store.folder(member.file)));
        let (helpers, others): (Vec<_>, Vec<_>) = family
            .filter(|(path, _)| !path.starts_with("charts/"))
            .partition(|(path, _)| path.starts_with("templates/"));
        let templates: Vec<FileId> = template
            .into_iter()
            .chain(
                helpers
                    .into_iter()
                    .filter(|(path, _)| path.contains("/_"))
                    .map(|(_, file)| file),
            )
            .collect();
        // `.Files.Get` may bring in any other file of the chart.
        let data = others
            .into_iter()
            .filter(|(path, _)| path.contains('/') && !path.starts_with("ci/"))
            .map(|(_, file)| file);
        let values: Vec<FileId> = self
            .release
            .values_files(store, chart)
            .into_iter()
            .chain(data)
            .collect();

        let search = Search {
            store,
            lines: &lines,
        };
        let (own, wanted) = (&lines[index], store.slice(at));
        let narrowed = |found: &Found| {
            found.narrowed(
                store,
                wanted,
                store.slice(at).starts_with(own.key) && !own.key.is_empty(),
            )
        };
        let in_values = search.best(&values, index, |line| {
            line.key == own.key && bare(line.value) == bare(own.value)
        });
        // `toYaml` spreads a flow list or mapping over several lines.
        let holds_it = |line: &Line| {
            line.value.starts_with(['[', '{']) && line.value.contains(bare(own.value))
        };
        let in_flow = || {
            upward(&lines, own.parent).find_map(|up| {
                search.best(&values, up, |line| {
                    line.key == lines[up].key && holds_it(line)
                })
            })
        };
        let (is_as_written, in_values) = (
            in_values.is_some(),
            in_values.or_else(|| in_flow().filter(|_| !own.value.is_empty())),
        );
        let in_template = search.best(&templates, index, |line| {
            line.key == own.key && could_give(line.value, own.value)
        });
        match in_template.filter(|found| {
            in_values
                .as_ref()
                .is_none_or(|other| found.score.0 >= other.score.0)
        }) {
            Some(found)
                if !found.value.contains("{{") || (own.key == wanted && !wanted.is_empty()) =>
            {
                let (place, exact) = narrowed(&found);
                Origin {
                    template: place,
                    values: None,
                    editable: (exact && !found.is_one_of_alternatives(store)).then_some(place),
                }
            }
            Some(found) => {
                let (literal, exact) = narrowed(&found);
                let value = search.referenced(&values, &found, own.value, &self.release.set);
                let whole = value.filter(|&value| bare(store.slice(value)) == bare(wanted));
                Origin {
                    template: if exact && value.is_none() {
                        literal
                    } else {
                        found.value_span
                    },
                    values: value,
                    editable: whole,
                }
            }
            None => {
                let mut above = upward(&lines, own.parent);
                let holder = above
                    .find_map(|up| search.best(&templates, up, |line| line.key == lines[up].key));
                let (place, exact) = in_values.as_ref().map(narrowed).unzip();
                Origin {
                    template: holder.map_or(fallback, |found| found.line),
                    values: place,
                    editable: place.filter(|_| is_as_written && exact == Some(true)),
                }
            }
        }
    }
}

impl Charts {
    /// `None` for a place that is not in a chart's output.
    pub fn origin(&self, store: &Store, at: Span) -> Option<Origin> {
        Some(self.rendering_of(at)?.origin(store, at))
    }

    /// The template that a place in a chart's output comes from.
    pub fn template_of(&self, store: &Store, at: Span) -> Option<FileId> {
        self.rendering_of(at)?.source_of(store, at).1
    }
}

struct Search<'a> {
    store: &'a Store,
    lines: &'a [Line<'a>],
}

struct Found<'a> {
    /// Keys in common above it, whether the line before agrees, and whether the value is the same.
    score: (usize, bool, bool),
    line: Span,
    value: &'a str,
    value_span: Span,
}

impl Found<'_> {
    fn is_one_of_alternatives(&self, store: &Store) -> bool {
        let number = store.line_of(self.line);
        [number - 1, number + 1].into_iter().any(|near| {
            store
                .slice(store.line(self.line.file, near))
                .trim_start_matches([' ', '{', '-'])
                .starts_with("else")
        })
    }

    /// The wanted text within the line, if it is there, else the line.
    fn narrowed(&self, store: &Store, wanted: &str, is_key: bool) -> (Span, bool) {
        let within = if is_key { self.line } else { self.value_span };
        let found = [wanted, bare(wanted)]
            .into_iter()
            .find_map(|text| Some((store.slice(within).find(text)?, text.len())));
        found.map_or((self.line, false), |(start, length)| {
            let start = within.start as usize + start;
            (Span::new(within.file, start..start + length), true)
        })
    }
}

impl<'a> Search<'a> {
    /// The line of these files that best fits a rendered one. Among equals, the first.
    fn best(
        &self,
        files: &[FileId],
        index: usize,
        fits: impl Fn(&Line) -> bool,
    ) -> Option<Found<'a>> {
        let (wanted, mut best) = (keys_upward(self.lines, index), None::<Found>);
        let before = index.checked_sub(1).map(|before| &self.lines[before]);
        for &file in files {
            let text = self.store.text(file);
            let lines = outline(text);
            for (position, line) in lines.iter().enumerate().filter(|(_, line)| fits(line)) {
                let shared = keys_upward(&lines, position)
                    .iter()
                    .zip(&wanted)
                    .take_while(|(a, b)| a == b)
                    .count();
                let own_before = lines[..position]
                    .iter()
                    .rfind(|line| !(line.key.is_empty() && line.value.starts_with("{{")));
                let follows = own_before
                    .zip(before)
                    .is_some_and(|(a, b)| a.key == b.key && could_give(a.value, b.value));
                let score = (
                    shared,
                    follows,
                    bare(line.value) == bare(self.lines[index].value),
                );
                if best.as_ref().is_none_or(|best| score > best.score) {
                    let (line_span, value_span) = (
                        Span::new(file, line.range.clone()),
                        Span::new(file, range_of(line.value, text)),
                    );
                    best = Some(Found {
                        score,
                        line: line_span,
                        value: line.value,
                        value_span,
                    });
                }
            }
        }
        best
    }

    /// The value that a template expression names and that shows in what it rendered, if only one does.
    fn referenced(
        &self,
        files: &[FileId],
        expression: &Found<'a>,
        rendered: &str,
        set: &[String],
    ) -> Option<Span> {
        let words =
            |text: &'a str| text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-');
        // The start of its path may be in a `with`, a `range` or a variable above it.
        let above = self
            .store
            .slice(Span {
                start: 0,
                ..expression.line.before()
            })
            .lines();
        let scopes = above.filter(|line| {
            [":=", "with ", "range "]
                .iter()
                .any(|mark| line.contains(mark))
        });
        let own: Vec<&str> = words(expression.value).collect();
        let around: Vec<&str> = scopes
            .flat_map(words)
            .filter(|_| !own.contains(&"Values"))
            .collect();
        let mut candidates = Vec::new();
        for (priority, &file) in files.iter().enumerate() {
            let text = self.store.text(file);
            let lines = outline(text);
            for (index, line) in lines.iter().enumerate() {
                let shows = !bare(line.value).is_empty() && rendered.contains(bare(line.value));
                if !shows
                    || line.key.is_empty()
                    || !(own.contains(&line.key)
                        || (expression.value.contains(" . ") && around.contains(&line.key)))
                {
                    continue;
                }
                let mut path = keys_upward(&lines, index);
                let named = path
                    .iter()
                    .take_while(|key| own.contains(key) || around.contains(key))
                    .count();
                path.reverse();
                let is_overridden = set
                    .iter()
                    .any(|assignment| assignment.contains(&format!("{}=", path.join("."))));
                let rank = (named, named == path.len(), std::cmp::Reverse(priority));
                candidates.extend((named > 0).then(|| {
                    (
                        rank,
                        (!is_overridden).then(|| Span::new(file, range_of(line.value, text))),
                    )
                }));
            }
        }
        if let [(_, only)] = paths::best_by(candidates, |(rank, _)| *rank)[..] {
            only
        } else {
            None
        }
    }
}

fn bare(value: &str) -> &str {
    value.trim_matches(['"', '\''])
}

/// Whether a template's value could render as this one.
fn could_give(template: &str, rendered: &str) -> bool {
    match (template.split_once("{{"), template.rsplit_once("}}")) {
        (Some((start, _)), Some((_, end))) => {
            rendered.starts_with(start.trim_end())
                && rendered.ends_with(end.trim_start())
                && (!rendered.is_empty() || template.contains("indent"))
        }
        _ => bare(template) == bare(rendered),
    }
}
