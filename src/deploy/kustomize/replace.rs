//! `replacements`: a field of one object copied into fields of others.

use super::select::Selector;
use super::{Build, Kustomization};
use crate::deploy::Object;
use crate::source::{Doubt, Text, UNKNOWN};
use crate::syntax::NESTING_LIMIT;
use crate::syntax::yaml::{Node, Value};

impl Build<'_, '_> {
    pub(super) fn replace(&mut self, own: &Kustomization, objects: &mut [Object]) {
        for entry in own.node["replacements"].items() {
            let Some(path) = entry["path"].text() else {
                replace(entry, objects);
                continue;
            };
            match self
                .read(own, &path)
                .and_then(|text| self.documents(&text)?.pop())
            {
                Some(list) if list.is_list() => list
                    .items()
                    .iter()
                    .for_each(|entry| replace(entry, objects)),
                Some(entry) => replace(&entry, objects),
                None => {
                    self.doubt = Some(Doubt::new("a replacement that cannot be read", path.span))
                }
            }
        }
    }
}

/// `vars` are deprecated and not filled in here, so each use of one becomes a placeholder.
pub(super) fn make_unknown(node: &mut Node, references: &[String]) {
    if !may_refer(node) {
        return;
    }
    if let Some(text) = node.str() {
        let blank =
            |text: String, reference: &String| text.replace(reference, &UNKNOWN.to_string());
        *node = Node::string(&Text::new(
            references.iter().fold(text.into(), blank),
            node.span,
        ));
    } else if node.is_list() {
        node.items_mut()
            .iter_mut()
            .for_each(|item| make_unknown(item, references));
    } else {
        node.entries_mut()
            .iter_mut()
            .for_each(|entry| make_unknown(&mut entry.value, references));
    }
}

/// Looking first spares the copy that changing a shared node takes.
fn may_refer(node: &Node) -> bool {
    node.str().is_some_and(|text| text.contains("$("))
        || node.items().iter().any(may_refer)
        || node.entries().iter().any(|entry| may_refer(&entry.value))
}

fn replace(replacement: &Node, objects: &mut [Object]) {
    let source = &replacement["source"];
    let mut value = Some(replacement["sourceValue"].clone()).filter(|value| !value.is_null());
    let selector = Selector::new(source);
    if let Some(object) = objects
        .iter_mut()
        .find(|object| value.is_none() && selector.matches(object))
    {
        let path = segments(source["fieldPath"].str().unwrap_or("metadata.name"));
        visit(&mut object.node, &path, false, &mut |found| {
            value = Some(found.clone())
        });
    }
    // Outside a ConfigMap the field has a purpose of its own, so no fix may land on it.
    value
        .iter_mut()
        .filter(|own| {
            own.str().is_some() && source["kind"].str().is_some_and(|kind| kind != "ConfigMap")
        })
        .for_each(|own| own.span = source.span);
    // A source that we lack, or may not read, gives a placeholder.
    let mut value = value
        .filter(|value| !value.is_null())
        .unwrap_or_else(|| Node::string(&Text::new(UNKNOWN.to_string(), source.span)));
    if let Some((delimiter, index)) = part_of(source) {
        let part = value
            .str()
            .and_then(|text| text.split(delimiter).nth(index.try_into().ok()?));
        value = part.map_or(value.clone(), |part| {
            Node::string(&Text::new(part, value.span))
        });
    }
    for target in replacement["targets"].items() {
        let (selected, rejected) = (
            Selector::new(&target["select"]),
            target["reject"]
                .items()
                .iter()
                .map(Selector::new)
                .collect::<Vec<_>>(),
        );
        let create = target["options"]["create"].boolean() == Some(true);
        let paths = target["fieldPaths"]
            .items()
            .iter()
            .filter_map(Node::str)
            .chain(target["fieldPaths"].is_null().then_some("metadata.name"));
        let paths: Vec<_> = paths.map(segments).collect();
        for object in objects.iter_mut().filter(|object| {
            selected.matches(object) && !rejected.iter().any(|not| not.matches(object))
        }) {
            paths.iter().for_each(|path| {
                visit(&mut object.node, path, create, &mut |field| {
                    write(field, &value, target)
                })
            });
        }
    }
}

fn part_of(holder: &Node) -> Option<(&str, i64)> {
    let options = &holder["options"];
    Some((
        options["delimiter"].str().filter(|text| !text.is_empty())?,
        options["index"].integer().unwrap_or(0),
    ))
}

/// A scalar keeps the type of the field that it replaces.
fn write(field: &mut Node, value: &Node, target: &Node) {
    let Some(new) = value.str() else {
        return *field = value.clone();
    };
    let text = part_of(target)
        .zip(field.str())
        .filter(|(_, old)| old.len() < 1 << 16)
        .map_or(new.into(), |((delimiter, index), old)| {
            let mut parts: Vec<&str> = old.split(delimiter).collect();
            match usize::try_from(index) {
                Err(_) => parts.insert(0, new),
                Ok(index) if index >= parts.len() => parts.push(new),
                Ok(index) => parts[index] = new,
            }
            parts.join(delimiter)
        });
    let plain = field.is_null() || field.integer().is_some() || field.boolean().is_some();
    *field = Node {
        span: value.span,
        value: Value::Scalar {
            text: text.into(),
            plain,
        },
    };
}

/// Splits at dots outside brackets.
fn segments(path: &str) -> Vec<&str> {
    let mut bracketed = false;
    let parts = path.split(|c| {
        bracketed = c == '[' || (bracketed && c != ']');
        c == '.' && !bracketed
    });
    parts.take(NESTING_LIMIT).collect()
}

fn visit(node: &mut Node, path: &[&str], create: bool, found: &mut dyn FnMut(&mut Node)) {
    let Some((segment, rest)) = path.split_first() else {
        return found(node);
    };
    let (key, at) = (segment.trim_matches(['[', ']']), node.span);
    let wanted = key.split_once('=').filter(|_| segment.starts_with('['));
    if let Some((field, value)) = wanted
        .filter(|&(field, value)| create && !node.items().iter().any(|item| item[field].is(value)))
    {
        let mut item = Node {
            span: at,
            ..Node::default()
        };
        *item.slot(field, at) = Node::string(&Text::new(value, at));
        node.items_mut().push(item);
    }
    if node.is_list() {
        let is_meant = |index: usize, item: &Node| {
            wanted.map_or(key == "*" || key.parse() == Ok(index), |(field, value)| {
                item[field].is(value)
            })
        };
        node.items_mut()
            .iter_mut()
            .enumerate()
            .filter(|(index, item)| is_meant(*index, item))
            .for_each(|(_, item)| visit(item, rest, create, found));
    } else if create || node.entry(key).is_some() {
        visit(node.slot(key, at), rest, create, found);
    }
}
