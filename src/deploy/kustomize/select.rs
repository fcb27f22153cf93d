//! Which objects a `target`, `select` or `source` means.

use regex_lite::Regex;

use crate::deploy::Object;
use crate::syntax::outside_parentheses;
use crate::syntax::yaml::Node;

pub struct Selector<'a> {
    node: &'a Node,
    patterns: [Pattern<'a>; 5],
}

/// A regular expression for the whole value. Most are plain names, which need no compiling.
enum Pattern<'a> {
    Any,
    Exact(&'a str),
    Regex(Regex),
}

impl<'a> Pattern<'a> {
    fn new(node: &'a Node) -> Self {
        match node.str() {
            None | Some("") => Self::Any,
            Some(text) if !text.contains(['*', '+', '?', '|', '(', '[', '\\', '^', '$', '{']) => {
                Self::Exact(text)
            }
            Some(text) => {
                Regex::new(&format!("^(?:{text})$")).map_or(Self::Exact(text), Self::Regex)
            }
        }
    }

    fn matches(&self, value: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Exact(text) => *text == value,
            Self::Regex(regex) => regex.is_match(value),
        }
    }
}

impl<'a> Selector<'a> {
    pub fn new(node: &'a Node) -> Self {
        Self {
            node,
            patterns: ["group", "version", "kind", "name", "namespace"]
                .map(|key| Pattern::new(&node[key])),
        }
    }

    pub fn matches(&self, object: &Object) -> bool {
        let [group, version, kind, name, namespace] = &self.patterns;
        let metadata = &object.node["metadata"];
        kind.matches(object.kind())
            && group.matches(object.group())
            && version.matches(
                object.node["apiVersion"]
                    .str()
                    .and_then(|version| version.rsplit('/').next())
                    .unwrap_or(""),
            )
            && object.names().any(|own| name.matches(own))
            && object.namespaces().any(|own| namespace.matches(own))
            && labels_match(&self.node["labelSelector"], &metadata["labels"])
            && labels_match(&self.node["annotationSelector"], &metadata["annotations"])
    }
}

/// `a=b,c!=d,e,!f,g in (h,i)`.
fn labels_match(selector: &Node, labels: &Node) -> bool {
    let terms = outside_parentheses(selector.str().unwrap_or(""), ',').into_iter();
    terms
        .map(str::trim)
        .filter(|term| !term.is_empty())
        .all(|term| {
            let operators = [
                (" notin ", false),
                (" in ", true),
                ("!=", false),
                ("==", true),
                ("=", true),
            ];
            match operators
                .iter()
                .find_map(|&(operator, wanted)| Some((term.split_once(operator)?, wanted)))
            {
                Some(((key, values), wanted)) => {
                    values
                        .split(['(', ',', ')'])
                        .any(|value| labels[key.trim()].is(value.trim()))
                        == wanted
                }
                None => {
                    labels.entry(term.trim_start_matches('!')).is_some() != term.starts_with('!')
                }
            }
        })
}
