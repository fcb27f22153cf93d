//! JSON patches (RFC 6902).

use crate::source::{Span, Text};
use crate::syntax::yaml::{Entry, Node};
use crate::syntax::{NESTING_LIMIT, SyntaxError};

/// Each `copy` can double the object, so only a few are taken.
const COPY_LIMIT: usize = 16;

pub fn apply(root: &mut Node, operations: &Node) -> Result<(), SyntaxError> {
    // Kustomize keeps its own notes there, so an object always has annotations to add to.
    root.slot("metadata", root.span)
        .slot("annotations", operations.span)
        .entries_mut();
    let mut copies = 0;
    for operation in operations.items() {
        let at = if operation["path"].is_null() {
            operation.span
        } else {
            operation["path"].span
        };
        copies += usize::from(operation["op"].is("copy"));
        if copies > COPY_LIMIT {
            return Err(SyntaxError::new(
                at,
                format!("a patch has more than {COPY_LIMIT} `copy` operations"),
            ));
        }
        one(root, operation, at)
            .ok_or_else(|| SyntaxError::new(at, "this patch's path is not in its target"))?;
    }
    Ok(())
}

fn one(root: &mut Node, operation: &Node, at: Span) -> Option<()> {
    let (path, from) = (pointer(&operation["path"])?, pointer(&operation["from"]));
    let value = match operation["op"].str()? {
        "add" => operation["value"].clone(),
        "replace" => {
            // Kustomize lets `replace` add a key, but not an item.
            if remove(root, &path).is_none() && descend(root, path.split_last()?.1)?.is_list() {
                return None;
            }
            operation["value"].clone()
        }
        "remove" => return remove(root, &path).map(drop),
        "move" => remove(root, &from?)?,
        "copy" => descend(root, &from?)?.clone(),
        "test" => return Some(()),
        _ => return None,
    };
    let (last, above) = path.split_last()?;
    let parent = descend(root, above)?;
    if parent.is_list() {
        let length = parent.items().len();
        let index = if last == "-" {
            length
        } else {
            last.parse().ok().filter(|&index| index <= length)?
        };
        parent.items_mut().insert(index, value);
    } else {
        parent.is_map().then(|| {
            parent.set(Entry {
                key: Text::new(last.as_str(), at),
                value,
            })
        })?;
    }
    Some(())
}

fn pointer(node: &Node) -> Option<Vec<String>> {
    let parts = node
        .str()?
        .split('/')
        .skip(1)
        .map(|part| part.replace("~1", "/").replace("~0", "~"));
    Some(parts.collect::<Vec<_>>()).filter(|parts| parts.len() < NESTING_LIMIT)
}

fn descend<'a>(root: &'a mut Node, path: &[String]) -> Option<&'a mut Node> {
    path.iter().try_fold(root, |node, part| {
        if node.is_list() {
            node.items_mut().get_mut(part.parse::<usize>().ok()?)
        } else {
            node.get_mut(part)
        }
    })
}

fn remove(root: &mut Node, path: &[String]) -> Option<Node> {
    let (last, above) = path.split_last()?;
    let parent = descend(root, above)?;
    if !parent.is_list() {
        return parent.remove(last);
    }
    let index = last
        .parse()
        .ok()
        .filter(|&index: &usize| index < parent.items().len())?;
    Some(parent.items_mut().remove(index))
}
