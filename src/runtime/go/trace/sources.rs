//! Finds the declarations of a program, and parses the files that hold them.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::sections;
use crate::runtime::go::package::{Declaration, DeclarationKind, SourceFile};
use crate::runtime::go::program::{PackageId, Program};
use crate::runtime::source_code::WordSearch;
use crate::scan::{Kind, Node, Role, Tree};
use crate::source::{FileId, Span, Store};
use crate::syntax::contains;

/// The number of files that are parsed for one program.
const FILE_LIMIT: usize = 250;

/// How the types start of lists of functions that take nothing, or a context.
static CLEANUP_LISTS: WordSearch =
    WordSearch::new(&[".go"], &["[]func()", "[]func(context.", "[]func(ctx "]);

/// Gives the tree of a file.
pub(in crate::runtime::go) type Parse<'a> = &'a dyn Fn(FileId) -> Arc<Tree>;

/// The code of a program, which is parsed as far as the walk asks for it.
pub(super) struct Sources<'a> {
    pub store: &'a Store,
    pub program: &'a Program,
    parse: Parse<'a>,
    /// Keeps the trees alive. It only grows, so nodes can be held while more files are parsed.
    trees: &'a boxcar::Vec<Arc<Tree>>,
    roots: FxHashMap<FileId, Node<'a>>,
    /// The root of the section around each line that was asked for.
    sections: FxHashMap<Span, Node<'a>>,
    /// The files of which anything was parsed.
    opened: FxHashSet<FileId>,
}

/// A declaration at the top level of a file.
#[derive(Clone, Copy)]
pub(super) struct Declared<'a> {
    pub node: Node<'a>,
    pub package: PackageId,
    pub file: &'a SourceFile,
}

impl<'a> Sources<'a> {
    pub(super) fn new(
        store: &'a Store,
        parse: Parse<'a>,
        program: &'a Program,
        trees: &'a boxcar::Vec<Arc<Tree>>,
    ) -> Self {
        Self {
            store,
            program,
            parse,
            trees,
            roots: FxHashMap::default(),
            sections: FxHashMap::default(),
            opened: FxHashSet::default(),
        }
    }

    /// Whether no further file will be parsed.
    pub(super) fn is_exhausted(&self) -> bool {
        self.opened.len() >= FILE_LIMIT
    }

    /// Counts a file as parsed, and says whether the limit allows that.
    fn open(&mut self, file: FileId) -> bool {
        self.opened.contains(&file) || (!self.is_exhausted() && self.opened.insert(file))
    }

    /// The root of a file's tree.
    pub(super) fn root(&mut self, file: FileId) -> Option<Node<'a>> {
        if !self.roots.contains_key(&file) && self.open(file) {
            let index = self.trees.push((self.parse)(file));
            self.roots.insert(file, self.trees.get(index)?.root());
        }
        self.roots.get(&file).copied()
    }

    /// The root of the section of a file in which a line starts.
    fn section(&mut self, line: Span) -> Option<Node<'a>> {
        if !self.sections.contains_key(&line) && self.open(line.file) {
            let index = self.trees.push(sections::tree_around(self.store, line)?);
            self.sections.insert(line, self.trees.get(index)?.root());
        }
        self.sections.get(&line).copied()
    }

    /// Whether any file of the program holds a word. This parses nothing.
    pub(super) fn mentions(&self, word: &str) -> bool {
        let mut files = self.program.files();
        files.any(|(_, file)| contains(self.store.text(file.id), word))
    }

    /// Whether a type is another name for a channel. This parses nothing.
    pub(super) fn is_channel_type(&self, package: PackageId, name: &str) -> bool {
        let mut lines = self.lines(package, name).iter();
        lines.any(|line| self.store.slice(line.line).contains(" chan "))
    }

    /// The lines of a package that seem to declare a name. This parses nothing.
    pub(super) fn lines(&self, package: PackageId, name: &str) -> &'a [Declaration] {
        let package = self.program.package(package);
        package.map_or(&[], |package| package.declarations(self.store, name))
    }

    /// The line that declares a method of a type, or a function if there is no `receiver_type`.
    pub(super) fn function_line(
        &self,
        package: PackageId,
        name: &str,
        receiver_type: Option<&str>,
    ) -> Option<&'a Declaration> {
        let mut lines = self.lines(package, name).iter();
        lines.find(|line| match receiver_type {
            None => line.kind == DeclarationKind::Function,
            Some(type_name) => {
                let receiver = self.store.slice(line.line).split(')').next();
                let mut words = receiver.unwrap_or_default().split(['(', ' ', '*', '[']);
                line.kind == DeclarationKind::Method && words.any(|word| word == type_name)
            }
        })
    }

    /// Parses the declaration that starts in a line, unless the line is within a function, a comment
    /// or a string.
    pub(super) fn parse(&mut self, package: PackageId, line: &Declaration) -> Option<Declared<'a>> {
        let files = &self.program.package(package)?.files;
        let index = files.binary_search_by_key(&line.file, |file| file.id);
        let file = files.get(index.ok()?)?;
        let node = self
            .section(line.line)?
            .children()
            .find(|node| line.line.range().contains(&node.start()))?;
        Some(Declared {
            node,
            package,
            file,
        })
    }

    /// The declaration of a function that is no method.
    pub(super) fn function(&mut self, package: PackageId, name: &str) -> Option<Declared<'a>> {
        let line = self.function_line(package, name, None)?;
        self.parse(package, line)
    }

    /// Whether a file may declare a list of functions to call at the shutdown. Such a file seldom
    /// has lifecycle words, since its callers bring the drain. This parses nothing.
    pub(super) fn may_keep_cleanups(&self, file: FileId) -> bool {
        CLEANUP_LISTS.is_in(self.store.text(file))
    }

    /// The declaration of a struct type that may matter.
    pub(super) fn struct_type(&mut self, package: PackageId, name: &str) -> Option<Declared<'a>> {
        let leads_to_lifecycle = self.program.leads_to_lifecycle(package);
        let lines = self.lines(package, name).iter();
        lines
            .filter(|line| line.kind == DeclarationKind::Type)
            .find_map(|line| {
                if !leads_to_lifecycle && !self.may_keep_cleanups(line.file) {
                    return None;
                }
                self.parse(package, line)
            })
    }
}

/// One field of a struct type.
#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    pub name: &'a str,
    pub is_embedded: bool,
    pub declaration: Node<'a>,
}

impl<'a> Declared<'a> {
    /// The fields of a struct type, or of a variable whose struct type has no name, in order.
    pub(super) fn fields(self) -> Vec<Field<'a>> {
        let mut fields = Vec::new();
        let body = self
            .node
            .part(Role::Body)
            .or(self.node.part(Role::Type))
            .into_iter();
        for declaration in body.flat_map(Node::children) {
            if !declaration.is(Kind::Variable) {
                continue;
            }
            let is_embedded = declaration.part(Role::Name).is_none();
            let role = if is_embedded { Role::Type } else { Role::Name };
            fields.extend(declaration.parts(role).map(|name| Field {
                name: name.name(),
                is_embedded,
                declaration,
            }));
        }
        fields
    }
}
