//! A script's variables and expressions.

use std::ops::Range;

use super::Project;
use super::script::Script;
use crate::source::{Text, UNKNOWN};
use crate::syntax::tokens::Kind;
use crate::syntax::yaml::{Node, Value};

impl Script<'_> {
    /// `x = "1"`, `set("x", "1")` and `extra["x"] = "1"`.
    pub(super) fn variable(&self, index: usize, project: &mut Project) {
        let (tokens, name) = (&self.tokens, self.tokens.list[index].text);
        let start = match () {
            () if tokens.matches(index + 1, &["="]) => index + 2,
            () if tokens.matches(index + 1, &["]", "="]) => index + 3,
            () if index >= 2 && tokens.matches(index - 2, &["set", "("]) => index + 2,
            () => return,
        };
        let is_setting = self.headers(index).any(|header| {
            !matches!(
                header,
                "ext" | "buildscript" | "allprojects" | "subprojects" | "pluginManagement"
            )
        });
        let Some(value) = self
            .value(tokens.statement(start), project)
            .text()
            .filter(|value| value.is_known() && !is_setting)
        else {
            return;
        };
        if name != "name" {
            project.jvm.properties.insert(name.into(), value);
        } else if index >= 2
            && tokens.matches(index - 2, &["rootProject"])
            && project.root == project.folder
        {
            project.name(&value);
        }
    }

    fn lookup(name: &str, project: &Project) -> Option<Text> {
        let name = name.trim_end_matches(".get()").trim_end_matches(".get");
        let from_catalog = name
            .strip_prefix("libs.versions.")
            .and_then(|alias| project.catalog.version(alias));
        let last = name
            .trim_end_matches([')', ']', '"', '\''])
            .rsplit(['.', '"', '\''])
            .next()?;
        let is_ours = !name.contains("getenv")
            && (last != "name"
                || matches!(name, "name" | "project.name")
                || project.root == project.folder);
        from_catalog.or_else(|| {
            project
                .jvm
                .properties
                .get(last)
                .filter(|_| is_ours)
                .cloned()
        })
    }

    pub(super) fn interpolated(&self, index: usize, project: &Project) -> Text {
        let (mut filled, mut rest) = (
            Text::new("", self.span(index)),
            self.tokens.list[index].text,
        );
        while let Some((before, after)) = rest.split_once('$') {
            let bare = || {
                after.split_at(
                    after
                        .find(|c: char| !c.is_alphanumeric() && c != '_' && c != '.')
                        .unwrap_or(after.len()),
                )
            };
            let (name, after) = after
                .strip_prefix('{')
                .and_then(|inner| inner.split_once('}'))
                .unwrap_or_else(bare);
            let value = Self::lookup(name, project).filter(|value| value.len() < 500);
            filled.value.extend([
                before,
                value
                    .as_ref()
                    .map_or(UNKNOWN.encode_utf8(&mut [0; 4]), Text::as_str),
            ]);
            filled.span = value
                .filter(|_| after.is_empty())
                .map_or(filled.span, |value| value.span);
            rest = after;
        }
        filled.value.push_str(rest);
        filled
    }

    /// A string, a list or a map. What cannot be worked out is `UNKNOWN`.
    pub(super) fn value(&self, range: Range<usize>, project: &Project) -> Node {
        let list = &self.tokens.list;
        let Some(first) = list.get(range.start).filter(|_| !range.is_empty()) else {
            return Node::default();
        };
        let open = range.start
            + usize::from(["listOf", "mapOf", "mutableListOf", "file"].contains(&first.text));
        if list
            .get(open)
            .is_some_and(|token| token.is("[") || token.is("("))
        {
            let mut node = Node {
                span: self.span(open),
                value: Value::Null,
            };
            for item in self.tokens.arguments(open) {
                if item.len() > 2 && [":", "to"].iter().any(|mark| list[item.start + 1].is(mark)) {
                    *node.slot(list[item.start].text, self.span(item.start)) =
                        self.value(item.start + 2..item.end, project);
                } else {
                    node.items_mut().push(self.value(item, project));
                }
            }
            return if open == range.start && first.is("(") && node.items().len() == 1 {
                node.items()[0].clone()
            } else {
                node
            };
        }
        let (mut text, mut start) = (Text::new("", self.span(range.start)), range.start);
        for end in range
            .clone()
            .filter(|&index| list[index].is("+") && list[index].within == first.within)
            .chain([range.end])
        {
            let term = match &list[start..end] {
                [only] if only.kind == Kind::String => Some(self.interpolated(start, project)),
                path => Self::lookup(
                    &path
                        .iter()
                        .map(|token| {
                            if token.kind == Kind::String {
                                format!("'{}'", token.text)
                            } else {
                                token.text.into()
                            }
                        })
                        .collect::<String>(),
                    project,
                ),
            };
            text.span = term
                .as_ref()
                .filter(|_| end - start == range.len())
                .map_or(text.span, |term| term.span);
            text.value.push_str(
                term.as_ref()
                    .map_or(UNKNOWN.encode_utf8(&mut [0; 4]), Text::as_str),
            );
            start = (end + 1).min(range.end);
        }
        Node::string(&text)
    }

    /// What a `libs.` accessor in these tokens names.
    pub(super) fn in_catalog(
        &self,
        range: Range<usize>,
        project: &Project,
    ) -> Vec<(String, Option<Text>)> {
        let path = self.tokens.list[range]
            .iter()
            .skip_while(|token| !token.is("libs"))
            .skip(2);
        let path: String = path
            .take_while(|token| token.kind == Kind::Name || token.is("."))
            .take_while(|token| !token.is("apply"))
            .map(|token| token.text)
            .collect();
        project.catalog.resolve(path.trim_end_matches(".get"))
    }
}
