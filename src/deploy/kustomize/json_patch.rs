//! Applies JSON patches (RFC 6902) as Kustomize does.

use crate::source::{Span, Text};
use crate::syntax::yaml::{Entry, Node};
use crate::syntax::{NESTING_LIMIT, SyntaxError};

/// Each `copy` can double the object, so only a few are allowed.
const COPY_LIMIT: usize = 16;

/// Applies a list of operations in order. Those before a failing one stay applied.
pub(in crate::deploy) fn apply(root: &mut Node, operations: &Node) -> Result<(), SyntaxError> {
    // Kustomize keeps notes of its own in the annotations, so a patch can always add to them.
    root.slot("metadata", root.span)
        .slot("annotations", operations.span)
        .entries_mut();

    let mut copies = 0;
    for operation in operations.items() {
        let path = &operation["path"];
        let at = if path.is_null() {
            operation.span
        } else {
            path.span
        };

        if operation["op"].is("copy") {
            copies += 1;
        }
        if copies > COPY_LIMIT {
            let why = format!("a patch has more than {COPY_LIMIT} `copy` operations");
            return Err(SyntaxError::new(at, why));
        }

        if apply_operation(root, operation, at).is_none() {
            let why = "this patch's path is not in its target";
            return Err(SyntaxError::new(at, why));
        }
    }
    Ok(())
}

/// Applies one operation, or returns `None` if it does not fit. A new key is located at `at`.
fn apply_operation(root: &mut Node, operation: &Node, at: Span) -> Option<()> {
    let path = parse_pointer(&operation["path"])?;

    match operation["op"].str()? {
        "add" => add(root, &path, operation["value"].clone(), at),
        "remove" => remove(root, &path).map(drop),
        "replace" => {
            // Kustomize lets `replace` add a key to a mapping, but not an item to a list.
            let existed = remove(root, &path).is_some();
            let (parent, _) = find_parent(root, &path)?;
            if !existed && parent.is_list() {
                return None;
            }
            add(root, &path, operation["value"].clone(), at)
        }
        "move" => {
            let value = remove(root, &parse_pointer(&operation["from"])?)?;
            add(root, &path, value, at)
        }
        "copy" => {
            let value = find(root, &parse_pointer(&operation["from"])?)?.clone();
            add(root, &path, value, at)
        }
        // A test changes nothing, and is taken to pass.
        "test" => Some(()),
        _ => None,
    }
}

/// Splits a JSON pointer (RFC 6901) into keys and indexes. One that goes deeper than YAML may nest
/// is refused.
fn parse_pointer(pointer: &Node) -> Option<Vec<String>> {
    // A pointer starts with a slash, and nothing stands before that.
    let segments = pointer.str()?.split('/').skip(1);
    let path: Vec<String> = segments
        .map(|segment| segment.replace("~1", "/").replace("~0", "~"))
        .collect();

    (path.len() < NESTING_LIMIT).then_some(path)
}

/// Inserts an item into a list, where `-` means its end, or sets a key of a mapping.
fn add(root: &mut Node, path: &[String], value: Node, at: Span) -> Option<()> {
    let (parent, last) = find_parent(root, path)?;

    if parent.is_map() {
        let key = Text::new(last, at);
        parent.set(Entry { key, value });
        return Some(());
    }
    if !parent.is_list() {
        return None;
    }

    let items = parent.items_mut();
    let index = match last {
        "-" => items.len(),
        number => number.parse().ok()?,
    };
    if index > items.len() {
        return None;
    }
    items.insert(index, value);
    Some(())
}

/// Takes the value at a path out of its list or mapping.
fn remove(root: &mut Node, path: &[String]) -> Option<Node> {
    let (parent, last) = find_parent(root, path)?;
    if !parent.is_list() {
        return parent.remove(last);
    }

    let index: usize = last.parse().ok()?;
    if index >= parent.items().len() {
        return None;
    }
    Some(parent.items_mut().remove(index))
}

/// Returns the node that holds the end of a path, and the key or index of that end.
fn find_parent<'n, 'p>(root: &'n mut Node, path: &'p [String]) -> Option<(&'n mut Node, &'p str)> {
    let (last, above) = path.split_last()?;
    Some((find(root, above)?, last))
}

fn find<'n>(root: &'n mut Node, path: &[String]) -> Option<&'n mut Node> {
    let mut node = root;
    for segment in path {
        node = if node.is_list() {
            let index: usize = segment.parse().ok()?;
            node.items_mut().get_mut(index)?
        } else {
            node.get_mut(segment)?
        };
    }
    Some(node)
}
