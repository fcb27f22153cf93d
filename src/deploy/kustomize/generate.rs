//! `configMapGenerator` and `secretGenerator`. Names get no hash: references would follow it anyway.

use super::{Build, Kustomization};
use crate::deploy::{Object, manifest};
use crate::source::{Doubt, Text, paths};
use crate::syntax::yaml::{Entry, Node};
use crate::syntax::{lines, range_of};

impl Build<'_, '_> {
    pub(super) fn generate(&mut self, own: &Kustomization, objects: &mut Vec<Object>) {
        for (key, kind) in [
            ("configMapGenerator", "ConfigMap"),
            ("secretGenerator", "Secret"),
        ] {
            for recipe in own.node[key].items() {
                let Some(name) = recipe["name"].text() else {
                    continue;
                };
                let behaviour = recipe["behavior"].str().unwrap_or("create");
                let is_base = |object: &Object| {
                    behaviour != "create"
                        && object.kind() == kind
                        && object.names().any(|own| own == name.as_str())
                };
                let index = objects.iter().position(is_base).unwrap_or_else(|| {
                    objects.push(empty(kind, &name, &recipe["namespace"]));
                    objects.len() - 1
                });
                let object = &mut objects[index];
                if behaviour == "replace" {
                    object.node.remove("data");
                }
                let (data, complete) = self.data(own, recipe, kind == "Secret");
                data.into_iter()
                    .for_each(|entry| object.node.slot("data", name.span).set(entry));
                if !complete || (behaviour == "merge" && object.at == name.span) {
                    object.doubt = Some(Doubt::new("a file that is not here", name.span));
                }
                if kind == "Secret" {
                    manifest::forget_values(object);
                }
            }
        }
    }

    /// The entries, and whether they are all of them. A secret's files are seldom committed.
    fn data(&mut self, own: &Kustomization, recipe: &Node, secret: bool) -> (Vec<Entry>, bool) {
        let store = self.tree.context.store;
        let assignments = |text: &Text, lines: &mut dyn Iterator<Item = &str>| {
            let locator = store.locator(text);
            let part = |part: &str| locator.text(text, range_of(part, text));
            let pairs = lines.filter_map(|line| line.split_once('='));
            pairs
                .map(|(key, value)| Entry {
                    key: part(key),
                    value: Node::string(&part(value)),
                })
                .collect::<Vec<_>>()
        };
        let (mut data, mut complete) = (Vec::new(), true);
        for path in recipe["envs"]
            .texts()
            .into_iter()
            .chain(recipe["env"].text())
        {
            let is_absent = secret && store.find_in(own.folder, &path).is_none();
            match if is_absent {
                None
            } else {
                self.read(own, &path)
            } {
                Some(text) => data.extend(assignments(
                    &text,
                    &mut lines(&text)
                        .map(|(_, line)| line.trim_start())
                        .filter(|line| !line.starts_with('#')),
                )),
                None => complete = false,
            }
        }
        for literal in recipe["literals"].texts() {
            for mut entry in assignments(&literal, &mut std::iter::once(literal.as_str())) {
                let value = entry.value.text().unwrap_or_default();
                let bare = ['"', '\'']
                    .iter()
                    .find_map(|&quote| value.strip_prefix(quote)?.strip_suffix(quote));
                entry.value = Node::string(&Text::new(bare.unwrap_or(&value), value.span));
                data.push(entry);
            }
        }
        for file in recipe["files"].texts() {
            let (key, path) = file.split_once('=').unwrap_or((paths::name(&file), &file));
            let text = if secret {
                Some(Text::default())
            } else {
                self.read(own, &Text::new(path, file.span))
            };
            complete &= text.is_some();
            // A binary file goes to `binaryData`, which no app reads as config.
            data.extend(text.filter(|text| !text.contains('\0')).map(|text| Entry {
                key: Text::new(key, file.span),
                value: Node::string(&text),
            }));
        }
        (data, complete)
    }
}

fn empty(kind: &str, name: &Text, namespace: &Node) -> Object {
    let mut node = Node {
        span: name.span,
        ..Node::default()
    };
    *node.slot("apiVersion", name.span) = Node::string(&Text::new("v1", name.span));
    *node.slot("kind", name.span) = Node::string(&Text::new(kind, name.span));
    *node.slot("metadata", name.span).slot("name", name.span) = Node::string(name);
    if !namespace.is_null() {
        *node
            .slot("metadata", name.span)
            .slot("namespace", name.span) = namespace.clone();
    }
    Object::new(node)
}
