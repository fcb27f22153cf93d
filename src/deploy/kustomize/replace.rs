//! Applies `replacements`, which copy a field of one object into fields of others, and blanks the
//! `vars` that they have superseded.

use super::select::Selector;
use super::{Build, Kustomization};
use crate::deploy::Object;
use crate::source::{Doubt, Span, Text, UNKNOWN};
use crate::syntax::NESTING_LIMIT;
use crate::syntax::yaml::{Node, Value};

/// The field that a source or a target means if it names none.
const DEFAULT_FIELD_PATH: &str = "metadata.name";

/// The length in bytes from which a field is overwritten rather than spliced. Replacements that
/// splice a field into itself would otherwise double it without bound.
const SPLICE_LIMIT: usize = 1 << 16;

impl Build<'_, '_> {
    /// Applies a kustomization's replacements, each of which is inline or in a file.
    pub(super) fn apply_replacements(
        &mut self,
        kustomization: &Kustomization,
        objects: &mut [Object],
    ) {
        for entry in kustomization.node["replacements"].items() {
            let Some(path) = entry["path"].text() else {
                apply_replacement(entry, objects);
                continue;
            };

            let text = self.read(kustomization, &path);
            match text.and_then(|text| self.parse_documents(&text)?.pop()) {
                Some(list) if list.is_list() => {
                    for replacement in list.items() {
                        apply_replacement(replacement, objects);
                    }
                }
                Some(replacement) => apply_replacement(&replacement, objects),
                None => {
                    self.doubt = Some(Doubt::new("a replacement that cannot be read", path.span));
                }
            }
        }
    }
}

fn apply_replacement(replacement: &Node, objects: &mut [Object]) {
    let value = source_value(replacement, objects);
    for target in replacement["targets"].items() {
        write_to_target(target, &value, objects);
    }
}

/// Returns the value that a replacement copies. A source that we lack gives a placeholder.
fn source_value(replacement: &Node, objects: &mut [Object]) -> Node {
    let source = &replacement["source"];
    let mut value = match &replacement["sourceValue"] {
        stated if stated.is_null() => read_source_field(source, objects),
        stated => stated.clone(),
    };
    if value.is_null() {
        value = string_node(&UNKNOWN.to_string(), source.span);
    }

    // A fix edits a value where it is located. Outside a ConfigMap the source field has a purpose
    // of its own, so the copy is located at the replacement instead.
    let has_other_purpose = source["kind"].str().is_some_and(|kind| kind != "ConfigMap");
    if has_other_purpose && value.str().is_some() {
        value.span = source.span;
    }

    if let Some(part) = Part::in_options(&source["options"])
        && let Some(text) = value.str().and_then(|whole| part.read(whole))
    {
        return string_node(text, value.span);
    }
    value
}

/// Reads the field that `source` names in the first object that it selects. It is null if there is
/// no such field.
fn read_source_field(source: &Node, objects: &mut [Object]) -> Node {
    let selector = Selector::new(source);
    let mut value = Node::default();

    if let Some(object) = objects.iter_mut().find(|object| selector.matches(object)) {
        let path = split_field_path(source["fieldPath"].str().unwrap_or(DEFAULT_FIELD_PATH));
        visit_fields(&mut object.node, &path, IfMissing::Skip, &mut |field| {
            value = field.clone();
        });
    }
    value
}

/// Writes a value to each field that one item of `targets` names, in each object that it selects.
fn write_to_target(target: &Node, value: &Node, objects: &mut [Object]) {
    let selected = Selector::new(&target["select"]);
    let rejected: Vec<Selector> = target["reject"].items().iter().map(Selector::new).collect();

    let listed = &target["fieldPaths"];
    let paths: Vec<Vec<&str>> = if listed.is_null() {
        vec![split_field_path(DEFAULT_FIELD_PATH)]
    } else {
        let written = listed.items().iter().filter_map(Node::str);
        written.map(split_field_path).collect()
    };

    let part = Part::in_options(&target["options"]);
    let if_missing = match target["options"]["create"].boolean() {
        Some(true) => IfMissing::Create,
        Some(false) | None => IfMissing::Skip,
    };

    for object in objects {
        if !selected.matches(object) || rejected.iter().any(|reject| reject.matches(object)) {
            continue;
        }
        for path in &paths {
            visit_fields(&mut object.node, path, if_missing, &mut |field| {
                write_field(field, value, part);
            });
        }
    }
}

/// Writes a value over a field, or over one part of it.
fn write_field(field: &mut Node, value: &Node, part: Option<Part>) {
    // Only a scalar can be spliced into a part, so any other value replaces the whole field.
    let Some(new) = value.str() else {
        *field = value.clone();
        return;
    };

    let text = match (part, field.str()) {
        (Some(part), Some(old)) if old.len() < SPLICE_LIMIT => part.splice(old, new).into(),
        _ => new.into(),
    };

    // A scalar takes the type of the field, so a ConfigMap's "60" can become a grace period.
    let plain = field.is_null() || field.integer().is_some() || field.boolean().is_some();
    *field = Node {
        span: value.span,
        value: Value::Scalar { text, plain },
    };
}

/// One part of a delimited string, such as the tag of an image.
#[derive(Clone, Copy)]
struct Part<'a> {
    delimiter: &'a str,
    index: i64,
}

impl<'a> Part<'a> {
    fn in_options(options: &'a Node) -> Option<Self> {
        let delimiter = options["delimiter"].str()?;
        if delimiter.is_empty() {
            return None;
        }

        let index = options["index"].integer().unwrap_or(0);
        Some(Self { delimiter, index })
    }

    fn read(self, whole: &str) -> Option<&str> {
        whole.split(self.delimiter).nth(self.index.try_into().ok()?)
    }

    /// Replaces this part of `whole`. A negative index prepends, and one past the end appends.
    fn splice(self, whole: &str, new: &str) -> String {
        let mut parts: Vec<&str> = whole.split(self.delimiter).collect();
        match usize::try_from(self.index) {
            Ok(index) if let Some(part) = parts.get_mut(index) => *part = new,
            Ok(_) => parts.push(new),
            Err(_) => parts.insert(0, new),
        }
        parts.join(self.delimiter)
    }
}

/// Splits a path such as `containers.[name=app].image` at the dots that are outside brackets.
fn split_field_path(path: &str) -> Vec<&str> {
    let mut in_brackets = false;
    let segments = path.split(|character| {
        match character {
            '[' => in_brackets = true,
            ']' => in_brackets = false,
            _ => {}
        }
        character == '.' && !in_brackets
    });
    segments.take(NESTING_LIMIT).collect()
}

/// What to do where a field path leads to a key or an item that is not there.
#[derive(Clone, Copy, PartialEq, Eq)]
enum IfMissing {
    Skip,
    Create,
}

/// Calls `action` on each field that a path leads to. A segment is a key, an index, `*` for every
/// item, or `[key=value]` for the items with that entry. A key with dots in it is in brackets.
fn visit_fields(
    node: &mut Node,
    path: &[&str],
    if_missing: IfMissing,
    action: &mut dyn FnMut(&mut Node),
) {
    let Some((segment, rest)) = path.split_first() else {
        action(node);
        return;
    };
    let name = segment.trim_matches(['[', ']']);
    let condition = if segment.starts_with('[') {
        name.split_once('=')
    } else {
        None
    };

    if if_missing == IfMissing::Create
        && let Some((key, value)) = condition
    {
        ensure_item(node, key, value);
    }

    if node.is_list() {
        for (index, item) in node.items_mut().iter_mut().enumerate() {
            let is_meant = match condition {
                Some((key, value)) => item[key].is(value),
                None => name == "*" || name.parse() == Ok(index),
            };
            if is_meant {
                visit_fields(item, rest, if_missing, action);
            }
        }
    } else if if_missing == IfMissing::Create || node.entry(name).is_some() {
        visit_fields(node.slot(name, node.span), rest, if_missing, action);
    }
}

/// Appends the item `{key: value}` to a list, unless one with that entry is in it.
fn ensure_item(list: &mut Node, key: &str, value: &str) {
    if list.items().iter().any(|item| item[key].is(value)) {
        return;
    }

    let at = list.span;
    let mut item = Node {
        span: at,
        ..Node::default()
    };
    *item.slot(key, at) = string_node(value, at);
    list.items_mut().push(item);
}

/// Turns each of the `references` to `vars`, which look like `$(NAME)`, into a placeholder. `vars`
/// are deprecated, and are not filled in here.
pub(super) fn make_unknown(node: &mut Node, references: &[String]) {
    // Changing a node copies it if other variants share it, so it is worth looking first.
    if !may_hold_reference(node) {
        return;
    }

    if let Some(text) = node.str() {
        let mut text = text.to_owned();
        for reference in references {
            text = text.replace(reference, &UNKNOWN.to_string());
        }
        *node = string_node(&text, node.span);
    } else if node.is_list() {
        for item in node.items_mut() {
            make_unknown(item, references);
        }
    } else {
        for entry in node.entries_mut() {
            make_unknown(&mut entry.value, references);
        }
    }
}

fn may_hold_reference(node: &Node) -> bool {
    let values = node.entries().iter().map(|entry| &entry.value);
    let mut children = node.items().iter().chain(values);
    node.str().is_some_and(|text| text.contains("$(")) || children.any(may_hold_reference)
}

fn string_node(text: &str, at: Span) -> Node {
    Node::string(&Text::new(text, at))
}
