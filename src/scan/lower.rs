//! Parses a file with tree-sitter, and turns the grammar's tree into the model's.

use std::cell::RefCell;
use std::sync::OnceLock;

use tree_sitter::Parser;

use super::kind::{Kind, Role};
use super::language::{Language, Part, Shape};
use super::tree::{Entry, Tree};
use crate::source::FileId;

/// Lowering recurses, so nodes below this depth are left out to keep the stack safe. A chain of
/// calls or of `else if` takes a level or two for each link.
const DEPTH_LIMIT: usize = 400;
/// A longer file is generated, and would take seconds to parse.
const LENGTH_LIMIT: usize = 2 << 20;

/// The index of the file's own node among a tree's entries.
const ROOT_INDEX: usize = 0;

/// The parts of a node that gives none of its children a role.
const NO_PARTS: &[Part] = &[];

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new(Parser::new());
}

impl Tree {
    /// Parses a file. This never fails: what cannot be read is left out, and [`Tree::first_gap`]
    /// says where. A file with unbalanced brackets is left out as a whole.
    pub(crate) fn parse(file: FileId, source: &str, language: &'static Language) -> Self {
        Self::parse_section(file, 0, source, language)
    }

    /// Parses some whole declarations, which start at `offset` in their file.
    pub(crate) fn parse_section(
        file: FileId,
        offset: usize,
        source: &str,
        language: &'static Language,
    ) -> Self {
        let mut tree = Self {
            file,
            offset,
            language,
            source: source.into(),
            entries: vec![Entry {
                kind: Kind::File,
                role: Role::Other,
                range: 0..source.len(),
                parent: None,
                end: 1,
            }],
            first_gap: language.unbalanced_bracket(source),
            names: OnceLock::new(),
        };
        if source.len() > LENGTH_LIMIT {
            tree.first_gap.get_or_insert(0);
        }
        if tree.first_gap.is_none() {
            lower_file(&mut tree, source);
        }
        tree
    }
}

/// Adds all that follows the header of a file to a tree that has only its root.
fn lower_file(tree: &mut Tree, source: &str) {
    let header_end = tree.language.header_end(source);
    let body = source.get(header_end..).unwrap_or_default();
    let adapted = tree.language.adapt.map(|adapt| adapt(body));
    let (text, prefix_length) = match &adapted {
        Some(adapted) => (adapted.text.as_str(), adapted.prefix_length),
        None => (body, 0),
    };

    let parsed = PARSER.with_borrow_mut(|parser| {
        parser
            .set_language(&(tree.language.grammar)())
            .expect("the grammar is built for this version of tree-sitter");
        parser.parse(text, None)
    });
    let Some(parsed) = parsed else {
        tree.first_gap = Some(header_end);
        return;
    };

    let mut lowering = Lowering {
        tree,
        text,
        header_end,
        prefix_length,
    };
    let top = Place {
        parent: ROOT_INDEX,
        role: Role::Other,
        depth: 0,
    };
    lowering.add_children(parsed.root_node(), NO_PARTS, top);
    lowering.close(top.parent);
}

/// Where in the model a node of the grammar goes.
#[derive(Clone, Copy)]
struct Place {
    parent: usize,
    role: Role,
    /// How deep the node is in the grammar's tree.
    depth: usize,
}

/// A child in the grammar's tree, with all that a [`Part`] may ask about it.
struct Child<'t> {
    node: tree_sitter::Node<'t>,
    kind: &'t str,
    field: Option<&'t str>,
    previous_kind: Option<&'t str>,
    next_kind: Option<&'t str>,
}

/// The state of turning one file into the model.
struct Lowering<'a> {
    tree: &'a mut Tree,
    /// What was parsed: a prefix, and then the source from `header_end` on.
    text: &'a str,
    header_end: usize,
    prefix_length: usize,
}

impl Lowering<'_> {
    /// Adds the children of a node. One that no part picks out has the role in `place`.
    fn add_children(&mut self, node: tree_sitter::Node, parts: &[Part], place: Place) {
        let is_too_deep = place.depth >= DEPTH_LIMIT;
        // Both leave a gap, but what the grammar could read inside an error is still kept.
        if is_too_deep || node.is_error() {
            self.note_gap(node);
        }
        if is_too_deep {
            return;
        }

        let place = Place {
            depth: place.depth + 1,
            ..place
        };
        for child in children(node) {
            match parts.iter().find(|part| part.fits(&child)) {
                Some(Part::Absorb(_)) => self.add_children(child.node, parts, place),
                Some(
                    &(Part::Field(_, role)
                    | Part::Child(_, role)
                    | Part::After(_, role)
                    | Part::Before(_, role)),
                ) => self.add(child.node, Place { role, ..place }),
                None if child.node.is_named() => self.add(child.node, place),
                // Keywords and punctuation are kept only where a part asks for them.
                None => {}
            }
        }
    }

    /// Adds a node and all within it.
    fn add(&mut self, node: tree_sitter::Node, place: Place) {
        let shape = if node.start_byte() < self.prefix_length {
            // The node is not in the source, though some of its children may be.
            Shape::Wrapper
        } else if node.is_named() {
            let text = self.text.get(node.byte_range()).unwrap_or_default();
            (self.tree.language.shape)(node, text)
        } else {
            Shape::Node(Kind::Other, NO_PARTS)
        };
        let Shape::Node(kind, parts) = shape else {
            self.add_children(node, NO_PARTS, place);
            return;
        };

        let index = self.tree.entries.len();
        self.tree.entries.push(Entry {
            kind,
            role: place.role,
            range: self.offset(node.start_byte())..self.offset(node.end_byte()),
            parent: Some(place.parent),
            end: index + 1,
        });
        if !kind.is_leaf() {
            let inside = Place {
                parent: index,
                role: Role::Other,
                depth: place.depth,
            };
            self.add_children(node, parts, inside);
            self.close(index);
        }
    }

    /// Records that all nodes added since the one at `index` are its descendants.
    fn close(&mut self, index: usize) {
        let end = self.tree.entries.len();
        if let Some(entry) = self.tree.entries.get_mut(index) {
            entry.end = end;
        }
    }

    /// Records that a node could not be read, unless an earlier gap is recorded already.
    fn note_gap(&mut self, node: tree_sitter::Node) {
        let offset = self.offset(node.start_byte());
        self.tree.first_gap.get_or_insert(offset);
    }

    /// Turns an offset in the parsed text into one in the source.
    fn offset(&self, parsed: usize) -> usize {
        let offset = self.header_end + parsed.saturating_sub(self.prefix_length);
        offset.min(self.tree.source.len())
    }
}

/// The children of a node of the grammar, without comments.
fn children(node: tree_sitter::Node<'_>) -> Vec<Child<'_>> {
    let mut children: Vec<Child> = Vec::with_capacity(node.child_count() as usize);
    let mut cursor = node.walk();
    let mut has_child = cursor.goto_first_child();
    while has_child {
        let node = cursor.node();
        // tree-sitter flags both comments and the text that it skips after an error as extra.
        if !node.is_extra() || node.is_error() {
            let kind = node.kind();
            if let Some(previous) = children.last_mut() {
                previous.next_kind = Some(kind);
            }
            children.push(Child {
                node,
                kind,
                field: cursor.field_name(),
                previous_kind: children.last().map(|previous| previous.kind),
                next_kind: None,
            });
        }
        has_child = cursor.goto_next_sibling();
    }
    children
}

impl Part {
    /// Whether this part picks out the child.
    fn fits(self, child: &Child) -> bool {
        match self {
            Self::Field(field, _) => child.field == Some(field),
            Self::Child(kind, _) | Self::Absorb(kind) => child.kind == kind,
            Self::After(token, _) => child.node.is_named() && child.previous_kind == Some(token),
            Self::Before(token, _) => child.node.is_named() && child.next_kind == Some(token),
        }
    }
}
