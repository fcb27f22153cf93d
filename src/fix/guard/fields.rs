//! Names the fields of an object, and finds those in which two versions of it differ.

use std::fmt;

use crate::source::Span;
use crate::syntax::yaml::{Node, Value};

/// The shortest checksum in use is the Adler-32 of Helm's `adler32sum`.
const SHORTEST_CHECKSUM: usize = 8;

/// The way from the top of an object to one of its fields.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct FieldPath(Vec<Step>);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Step {
    Key(String),
    /// An item of a list, by its `name` if it has one and else by its index.
    Item(String),
}

impl Step {
    fn item(index: usize, item: &Node) -> Self {
        match item["name"].str() {
            Some(name) => Self::Item(name.to_owned()),
            None => Self::Item(index.to_string()),
        }
    }
}

impl FieldPath {
    /// Whether this is the field `outer`, or lies inside it.
    pub(super) fn is_within(&self, outer: &Self) -> bool {
        self.0.starts_with(&outer.0)
    }

    /// The path of another key in the same mapping.
    pub(super) fn sibling(&self, key: &str) -> Self {
        let mut sibling = self.clone();
        sibling.0.pop();
        sibling.0.push(Step::Key(key.to_owned()));
        sibling
    }

    /// The path without the names of its items, which may depend on a chart's values.
    pub(super) fn for_any_item(&self) -> Self {
        let mut general = self.clone();
        for step in &mut general.0 {
            if let Step::Item(name) = step {
                name.clear();
            }
        }
        general
    }

    fn is_annotation_or_label(&self) -> bool {
        match self.0.as_slice() {
            [.., Step::Key(parent), _] => parent == "annotations" || parent == "labels",
            _ => false,
        }
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for (depth, step) in self.0.iter().enumerate() {
            match step {
                Step::Key(key) if depth == 0 => write!(formatter, "{key}")?,
                Step::Key(key) => write!(formatter, ".{key}")?,
                Step::Item(name) => write!(formatter, "[{name}]")?,
            }
        }
        Ok(())
    }
}

/// Calls `visit` with the path and the place of each key and each scalar in a tree.
pub(super) fn for_each_written(root: &Node, visit: &mut impl FnMut(&FieldPath, Span)) {
    walk(root, &mut FieldPath::default(), visit);
}

fn walk(node: &Node, path: &mut FieldPath, visit: &mut impl FnMut(&FieldPath, Span)) {
    if node.str().is_some() {
        visit(path, node.span);
    }
    for entry in node.entries() {
        path.0.push(Step::Key(entry.key.to_string()));
        visit(path, entry.key.span);
        walk(&entry.value, path, visit);
        path.0.pop();
    }
    for (index, item) in node.items().iter().enumerate() {
        path.0.push(Step::item(index, item));
        walk(item, path, visit);
        path.0.pop();
    }
}

/// The outermost fields in which two trees differ.
pub(super) fn differences(old: &Node, new: &Node) -> Vec<FieldPath> {
    let mut comparison = Comparison::default();
    comparison.compare(old, new);
    comparison.found
}

#[derive(Default)]
struct Comparison {
    /// The field that is being compared.
    path: FieldPath,
    found: Vec<FieldPath>,
}

impl Comparison {
    fn compare(&mut self, old: &Node, new: &Node) {
        match (&old.value, &new.value) {
            (Value::Null, Value::Null) => {}
            (Value::Map(_), Value::Map(_)) => self.compare_mappings(old, new),
            (Value::List(old), Value::List(new)) if old.len() == new.len() => {
                for (index, (old, new)) in old.iter().zip(new.iter()).enumerate() {
                    self.compare_below(Step::item(index, old), old, new);
                }
            }
            (Value::Scalar { text: old, .. }, Value::Scalar { text: new, .. })
                if old == new || self.are_checksums(old, new) => {}
            _ => self.found.push(self.path.clone()),
        }
    }

    fn compare_mappings(&mut self, old: &Node, new: &Node) {
        // Most entries keep their position, which saves looking each of them up.
        let pairs = old.entries().iter().zip(new.entries());
        let in_step = pairs.take_while(|(old, new)| old.key.as_str() == new.key.as_str());

        let mut compared = 0;
        for (old, new) in in_step {
            self.compare_below(Step::Key(old.key.to_string()), &old.value, &new.value);
            compared += 1;
        }
        for entry in old.entries().iter().skip(compared) {
            let key = entry.key.as_str();
            self.compare_below(Step::Key(key.to_owned()), &entry.value, &new[key]);
        }
        for entry in new.entries().iter().skip(compared) {
            let key = entry.key.as_str();
            if old.entry(key).is_none() {
                self.compare_below(Step::Key(key.to_owned()), &old[key], &entry.value);
            }
        }
    }

    fn compare_below(&mut self, step: Step, old: &Node, new: &Node) {
        self.path.0.push(step);
        self.compare(old, new);
        self.path.0.pop();
    }

    /// Whether two values are checksums such as `checksum/config`. Those are there to change along
    /// with the config, so that its pods restart.
    fn are_checksums(&self, old: &str, new: &str) -> bool {
        self.path.is_annotation_or_label() && is_checksum(old) && is_checksum(new)
    }
}

fn is_checksum(text: &str) -> bool {
    text.len() >= SHORTEST_CHECKSUM && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::{FileId, Locator};
    use crate::syntax::yaml::parse_first;

    fn differing(old: &str, new: &str) -> Vec<String> {
        let locator = Locator::file(FileId::default());
        let old = parse_first(old, &locator).unwrap();
        let new = parse_first(new, &locator).unwrap();

        let fields = differences(&old, &new);
        fields.iter().map(FieldPath::to_string).collect()
    }

    #[test]
    fn changed_removed_and_added_fields_differ_and_moved_ones_do_not() {
        assert_eq!(
            differing(
                "{env: [{name: A, value: 1}], gone: 1, moved: 1, list: [a]}",
                "{env: [{name: A, value: 2}], new: {a: 1}, list: [a, b], moved: 1}",
            ),
            ["env[A].value", "gone", "list", "new"]
        );
    }

    #[test]
    fn only_an_annotation_or_a_label_counts_as_a_checksum() {
        assert_eq!(
            differing(
                "{annotations: {sum: 0123abcd, wait: 30}, id: 0123abcd}",
                "{annotations: {sum: 4567abcd, wait: 45}, id: 4567abcd}",
            ),
            ["annotations.wait", "id"]
        );
    }
}
