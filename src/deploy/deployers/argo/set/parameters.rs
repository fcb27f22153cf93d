//! The parameters that a generator gives for one Application.

use std::collections::BTreeMap;

use crate::deploy::deployers::argo::application::Assumption;
use crate::deploy::deployers::argo::tree;
use crate::source::{Span, Text, UNKNOWN};
use crate::syntax::yaml::{Entry, Node, Value};

/// A parameter with a longer dotted name is left out, since each of its children would copy it.
const DOTTED_NAME_LIMIT: usize = 512;

/// The two languages in which an ApplicationSet may be written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// `{{a.b}}` is replaced by the parameter of that name, and there is nothing more to it.
    Flat,
    /// `goTemplate: true`, where parameters are trees.
    Go,
}

/// One set of parameters.
#[derive(Clone)]
pub(super) struct Parameters {
    /// A mapping. A key that is [`UNKNOWN`] says that there may be more keys beside it.
    pub tree: Node,
    pub assumption: Option<Assumption>,
}

/// Parameters by their dotted names, such as `values.env` or `ports.0`.
pub(super) struct Flat(BTreeMap<String, Text>);

impl Parameters {
    pub(super) fn new(tree: Node) -> Self {
        Self {
            tree,
            assumption: None,
        }
    }

    /// These parameters, with others over them.
    pub(super) fn overridden_by(&self, above: &Self, form: Form) -> Self {
        let tree = match form {
            Form::Go => {
                let mut tree = self.tree.clone();
                tree::merge_patch(&mut tree, &above.tree);
                tree
            }
            // One generator may write `values.env` where another has `env` under `values`.
            Form::Flat => {
                let mut flat = Flat::of(&self.tree);
                flat.0.extend(Flat::of(&above.tree).0);
                flat.into_tree(self.tree.span)
            }
        };

        let assumption = self.assumption.as_ref().or(above.assumption.as_ref());
        Self {
            tree,
            assumption: assumption.cloned(),
        }
    }
}

impl Flat {
    pub(super) fn of(tree: &Node) -> Self {
        let mut flat = Self(BTreeMap::new());
        for entry in tree.entries() {
            flat.add(entry.key.to_string(), &entry.value);
        }
        flat
    }

    fn add(&mut self, name: String, node: &Node) {
        if name.len() > DOTTED_NAME_LIMIT {
            return;
        }
        for entry in node.entries() {
            self.add(format!("{name}.{}", entry.key), &entry.value);
        }
        for (index, item) in node.items().iter().enumerate() {
            self.add(format!("{name}.{index}"), item);
        }
        if let Some(text) = node.text() {
            self.0.insert(name, text);
        }
    }

    /// The value of a parameter, which is unknown if it may be among keys that we do not see.
    pub(super) fn get(&self, name: &str) -> Option<&Text> {
        self.0.get(name).or_else(|| {
            // Only `metadata.labels` and `metadata.annotations` can have such keys.
            let (field, _key) = name.strip_prefix("metadata.")?.split_once('.')?;
            self.0.get(&format!("metadata.{field}.{UNKNOWN}"))
        })
    }

    fn into_tree(self, span: Span) -> Node {
        let entries = self.0.into_iter().map(|(name, text)| Entry {
            key: Text::new(name, text.span),
            value: Node::string(&text),
        });
        let value = Value::Map(entries.collect::<Vec<_>>().into());
        Node { span, value }
    }
}

/// The name that Argo CD makes of any text, from lower-case letters, digits, dots and dashes.
pub(super) fn normalize(name: &str) -> String {
    const NAME_LIMIT: usize = 253;

    let mut normalized = String::new();
    for letter in name.to_lowercase().chars().take(NAME_LIMIT) {
        let is_kept = letter.is_ascii_alphanumeric() || letter == '.';
        normalized.push(if is_kept { letter } else { '-' });
    }
    normalized.trim_matches(['-', '.']).to_owned()
}
