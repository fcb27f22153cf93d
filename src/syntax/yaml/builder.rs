//! Assembles the tree of one document, given its scalars, its aliases and the starts and ends of
//! its collections in the order in which they are written.

use std::num::NonZeroUsize;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::mapping;
use super::node::{Node, Value};
use crate::source::{Span, Text};
use crate::syntax::{NESTING_LIMIT, SyntaxError};

/// The number of nodes that aliases may add to one document. An alias costs nothing here, but every
/// later walk of the tree visits all that it stands for, and a few lines can stand for billions.
const ALIAS_LIMIT: usize = 100_000;

/// One parsed document.
#[derive(Default)]
pub(crate) struct Parsed {
    pub root: Node,
    /// The keys that are written again in one mapping. kubectl accepts that; Spring does not.
    pub duplicate_keys: Vec<Text>,
    /// The places of all aliases and of the nodes that they stand for. An edit in one of these
    /// would change more than one part of the document.
    pub shared: Vec<Span>,
}

/// The number by which aliases refer to a node.
type Anchor = NonZeroUsize;

/// The kinds of node that hold other nodes.
#[derive(Clone, Copy)]
pub(super) enum Collection {
    List,
    Map,
}

/// How large a subtree is once its aliases are expanded.
#[derive(Clone, Copy)]
struct Size {
    nodes: usize,
    /// The number of nodes on the longest path from the subtree's root to a leaf.
    height: usize,
}

impl Size {
    /// The size of a scalar, or of a collection that has no children yet.
    const LEAF: Self = Self {
        nodes: 1,
        height: 1,
    };

    fn add_child(&mut self, child: Self) {
        self.nodes += child.nodes;
        self.height = self.height.max(child.height + 1);
    }
}

/// A finished node that has an anchor.
#[derive(Clone)]
struct Anchored {
    node: Node,
    size: Size,
}

/// A collection whose end has not been read yet.
struct OpenCollection {
    start: Span,
    anchor: Option<Anchor>,
    /// The index of its first child in `TreeBuilder::finished`.
    first_child: usize,
    size: Size,
}

/// A tree under construction. It is built without recursion, so no input can overflow the stack.
#[derive(Default)]
pub(super) struct TreeBuilder {
    /// The collections that enclose the next node, the outermost first.
    open: Vec<OpenCollection>,
    /// The children so far of all open collections. They share one stack, so that each collection
    /// allocates its children once and at the right size.
    finished: Vec<Node>,
    anchors: FxHashMap<Anchor, Anchored>,
    /// The number of nodes that aliases have added, which `ALIAS_LIMIT` bounds.
    aliased_nodes: usize,
    duplicate_keys: Vec<Text>,
    shared: Vec<Span>,
}

impl TreeBuilder {
    /// Adds a scalar, and remembers it for later aliases if it has an anchor.
    pub(super) fn add_scalar(&mut self, scalar: Node, anchor: Option<Anchor>) {
        self.add(scalar, Size::LEAF, anchor);
    }

    /// Adds the node that an alias stands for, unless that would make the tree too large to walk.
    pub(super) fn add_alias(
        &mut self,
        anchor: Option<Anchor>,
        span: Span,
    ) -> Result<(), SyntaxError> {
        // The parser refuses an anchor that it has not seen, so one that is missing is still open.
        let target = anchor.and_then(|anchor| self.anchors.get(&anchor));
        let Some(Anchored { node, size }) = target.cloned() else {
            let message = "an alias refers to the node that holds it";
            return Err(SyntaxError::new(span, message));
        };

        self.aliased_nodes += size.nodes;
        if self.aliased_nodes > ALIAS_LIMIT {
            let message = format!("its aliases expand past the limit of {ALIAS_LIMIT} nodes");
            return Err(SyntaxError::new(span, message));
        }
        if self.open.len() + size.height > NESTING_LIMIT {
            return Err(SyntaxError::too_deep(span));
        }

        self.shared.extend([span, node.span]);
        self.add(node, size, None);
        Ok(())
    }

    /// Starts a collection, which takes all nodes up to the matching `close` as its children.
    pub(super) fn open(&mut self, start: Span, anchor: Option<Anchor>) {
        self.open.push(OpenCollection {
            start,
            anchor,
            first_child: self.finished.len(),
            size: Size::LEAF,
        });
    }

    /// Ends the innermost open collection. `bracket` is the place of its `]` or `}`.
    pub(super) fn close(&mut self, kind: Collection, bracket: Span) {
        let Some(collection) = self.open.pop() else {
            return;
        };

        // A collection in block style has no bracket, so it ends with its last child.
        let end = if bracket.start < bracket.end {
            bracket
        } else {
            let last_child = self.finished.last();
            last_child.map_or(collection.start, |child| child.span)
        };

        let value = match kind {
            Collection::List => {
                Value::List(Arc::new(self.finished.split_off(collection.first_child)))
            }
            Collection::Map => {
                let children = self.finished.drain(collection.first_child..);
                let entries = mapping::entries(children, &mut self.duplicate_keys);
                Value::Map(Arc::new(entries))
            }
        };

        let span = collection.start.to(end);
        self.add(Node { span, value }, collection.size, collection.anchor);
    }

    /// Returns the document. An empty one has a null root.
    pub(super) fn finish(mut self) -> Parsed {
        Parsed {
            root: self.finished.pop().unwrap_or_default(),
            duplicate_keys: self.duplicate_keys,
            shared: self.shared,
        }
    }

    /// Adds a finished node to the innermost open collection, or as the root.
    fn add(&mut self, node: Node, size: Size, anchor: Option<Anchor>) {
        if let Some(anchor) = anchor {
            let node = node.clone();
            self.anchors.insert(anchor, Anchored { node, size });
        }
        if let Some(parent) = self.open.last_mut() {
            parent.size.add_child(size);
        }
        self.finished.push(node);
    }
}
