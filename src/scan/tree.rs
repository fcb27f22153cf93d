//! A parsed file, and the ways to move about in it.

use std::iter::successors;
use std::ops::Range;
use std::sync::OnceLock;

use super::kind::{Kind, Role};
use super::language::Language;
use super::lexer::WordKind;
use crate::source::{FileId, Span};

/// One file in the model, or one section of a file.
pub(crate) struct Tree {
    pub(super) file: FileId,
    /// Where `source` starts in the file. The entries' ranges and the gap count from there.
    pub(super) offset: usize,
    pub(super) language: &'static Language,
    pub(super) source: Box<str>,
    /// The nodes in the order written, each before its children. The first is the root.
    pub(super) entries: Vec<Entry>,
    pub(super) first_gap: Option<usize>,
    /// The indexes of the names, sorted by their text and then by their order. It is made when a
    /// name is first looked up.
    pub(super) names: OnceLock<Vec<usize>>,
}

/// What a tree stores about one node. The indexes point into the same tree's entries.
pub(super) struct Entry {
    pub kind: Kind,
    pub role: Role,
    pub range: Range<usize>,
    pub parent: Option<usize>,
    /// The index after that of its last descendant.
    pub end: usize,
}

impl Tree {
    /// The node of the whole file.
    pub(crate) fn root(&self) -> Node<'_> {
        self.node(0)
    }

    /// Where the first piece of source is that could not be read. The tree may lack it.
    pub(crate) fn first_gap(&self) -> Option<Span> {
        let gap = self.first_gap?;
        let character = self.source.get(gap..)?.chars().next();
        let start = self.offset + gap;
        let end = start + character.map_or(0, char::len_utf8);
        Some(Span::new(self.file, start..end))
    }

    /// The name that starts at an offset.
    pub(crate) fn name_at(&self, offset: usize) -> Option<Node<'_>> {
        let first = self
            .entries
            .partition_point(|entry| self.offset + entry.range.start < offset);
        (first..self.entries.len())
            .map(|index| self.node(index))
            .take_while(|node| node.start() == offset)
            .find(|node| node.is(Kind::Name))
    }

    fn sorted_names(&self) -> &[usize] {
        self.names.get_or_init(|| {
            let mut names = Vec::from_iter(self.root().all(Kind::Name).map(|name| name.index));
            names.sort_by_key(|&index| self.node(index).text());
            names
        })
    }

    fn node(&self, index: usize) -> Node<'_> {
        Node { tree: self, index }
    }
}

/// A piece of code in a [`Tree`]. Any question may be put to any node: where it does not apply,
/// the answer is empty.
#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    tree: &'a Tree,
    index: usize,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.tree, other.tree) && self.index == other.index
    }
}

impl<'a> Node<'a> {
    fn entry(self) -> &'a Entry {
        // Only the tree makes nodes, and only from the indexes of its entries.
        &self.tree.entries[self.index]
    }

    pub(crate) fn kind(self) -> Kind {
        self.entry().kind
    }

    pub(crate) fn is(self, kind: Kind) -> bool {
        self.kind() == kind
    }

    pub(crate) fn role(self) -> Role {
        self.entry().role
    }

    pub(crate) fn is_written_in(self, language: &Language) -> bool {
        std::ptr::eq(self.tree.language, language)
    }

    pub(crate) fn span(self) -> Span {
        Span::new(self.tree.file, self.start()..self.end())
    }

    /// The offset of the node's first byte.
    pub(crate) fn start(self) -> usize {
        self.tree.offset + self.entry().range.start
    }

    /// The offset after the node's last byte.
    pub(crate) fn end(self) -> usize {
        self.tree.offset + self.entry().range.end
    }

    /// The node's source, as written.
    pub(crate) fn text(self) -> &'a str {
        let range = self.entry().range.clone();
        self.tree.source.get(range).unwrap_or_default()
    }

    /// Where the first piece of the node's file is that could not be read.
    pub(crate) fn first_gap(self) -> Option<Span> {
        self.tree.first_gap()
    }

    /// The root of the node's tree.
    pub(crate) fn file(self) -> Self {
        self.tree.root()
    }

    pub(crate) fn parent(self) -> Option<Self> {
        Some(self.tree.node(self.entry().parent?))
    }

    /// The nodes around this one, innermost first.
    pub(crate) fn ancestors(self) -> impl Iterator<Item = Self> {
        successors(self.parent(), |node| node.parent())
    }

    /// The innermost node of a kind around this one.
    pub(crate) fn enclosing(self, kind: Kind) -> Option<Self> {
        self.ancestors().find(|node| node.is(kind))
    }

    /// Whether `other` is this node or lies within it.
    pub(crate) fn contains(self, other: Self) -> bool {
        std::ptr::eq(self.tree, other.tree) && (self.index..self.entry().end).contains(&other.index)
    }

    /// The nodes directly within this one, in the order written.
    pub(crate) fn children(self) -> impl Iterator<Item = Self> {
        let mut next = self.index + 1;
        std::iter::from_fn(move || {
            if next >= self.entry().end {
                return None;
            }
            let child = self.tree.node(next);
            next = child.entry().end;
            Some(child)
        })
    }

    /// The children that have a role.
    pub(crate) fn parts(self, role: Role) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.role() == role)
    }

    /// The first child that has a role.
    pub(crate) fn part(self, role: Role) -> Option<Self> {
        self.parts(role).next()
    }

    /// This node and all within it, in the order written.
    pub(crate) fn walk(self) -> impl Iterator<Item = Self> {
        (self.index..self.entry().end).map(move |index| self.tree.node(index))
    }

    /// The nodes of a kind among this one and all within it.
    pub(crate) fn all(self, kind: Kind) -> impl Iterator<Item = Self> {
        self.walk().filter(move |node| node.is(kind))
    }

    /// Each place where a name occurs in the node, in the order written. Unlike a walk, this stays
    /// quick in a large file.
    pub(crate) fn occurrences(self, name: &str) -> impl Iterator<Item = Self> + use<'a> {
        let tree = self.tree;
        let names = tree.sorted_names();
        let position_of = |bound: usize| {
            names.partition_point(|&index| (tree.node(index).text(), index) < (name, bound))
        };
        let found = &names[position_of(self.index)..position_of(self.entry().end)];
        found.iter().map(|&index| tree.node(index))
    }

    /// Whether one of these names occurs anywhere in the node. Strings do not count.
    pub(crate) fn mentions(self, names: &[&str]) -> bool {
        self.all(Kind::Name)
            .any(|name| names.contains(&name.text()))
    }

    /// The simple name of what the node declares, calls or refers to: `c` in `a.b.c` and in
    /// `a.c()`, and `List` in `java.util.List<String>`.
    pub(crate) fn name_node(self) -> Option<Self> {
        let mut node = self;
        while !node.is(Kind::Name) {
            node = node.parts(Role::Name).last()?;
        }
        Some(node)
    }

    /// The text of [`Self::name_node`], or the empty string.
    pub(crate) fn name(self) -> &'a str {
        self.name_node().map_or("", Self::text)
    }

    /// The reverse of [`Self::name_node`]: the outermost node that this name is the name of.
    pub(crate) fn named_node(self) -> Self {
        let mut node = self;
        while node.role() == Role::Name
            && let Some(parent) = node.parent()
        {
            node = parent;
        }
        node
    }

    /// The text of the node's operator, or the empty string.
    pub(crate) fn operator(self) -> &'a str {
        self.part(Role::Operator).map_or("", Self::text)
    }

    /// The content of a string literal, as written between its quotes.
    pub(crate) fn string(self) -> Option<&'a str> {
        if !self.is(Kind::String) {
            return None;
        }
        // A prefix that the language does not list comes first, as a name.
        let mut words = self.tree.language.lex(self.text());
        let word = words.find(|word| word.kind == WordKind::String)?;
        Some(word.text)
    }

    /// The contents of all string literals in the node.
    pub(crate) fn strings(self) -> impl Iterator<Item = &'a str> {
        self.walk().filter_map(Self::string)
    }
}
