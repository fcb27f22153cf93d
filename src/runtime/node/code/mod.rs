//! Works out what the names in an app's code stand for, across its files.

mod bindings;
mod callers;
mod conditions;
mod exports;
mod lists;
mod options;
mod server;
mod value;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

pub(super) use self::bindings::{declaration_of, variable_of};
pub(super) use self::lists::{Item, mentions_of};
pub(super) use self::options::{LimitOption, Setting};
pub(super) use self::server::{ELYSIA, STOPPABLE, Server, ServerKind, makes_servers};
pub(super) use self::value::{Foreign, Value, is_function, property};
use super::program::{Checkout, Program, Topic};
use crate::scan::{Kind, Node, Role};
use crate::shell::Environment;
use crate::source::FileId;
use crate::syntax::words::Variable;

/// How many steps are taken for one app, and how deep they nest. Names may refer to each other in
/// a circle, and functions may call each other without end.
const STEP_LIMIT: u32 = 50_000;
const DEPTH_LIMIT: u32 = 80;

/// How many files are parsed to see whether a function is used. A name in more files surely is.
const USE_SEARCH_LIMIT: usize = 8;

/// The code of one program, in the environment of one container.
pub(super) struct Code<'a> {
    pub checkout: Checkout<'a>,
    pub program: &'a Program,
    environment: &'a Environment,
    /// The variables that have been looked up there.
    variables_read: RefCell<BTreeMap<String, Variable>>,
    /// Gives the root of a file's tree.
    parse: &'a dyn Fn(FileId) -> Node<'a>,
    /// The server that the app starts, once that has been found.
    main_server: Cell<Option<ServerKind>>,
    /// What each parameter was given by the calls that have been followed, the latest last.
    arguments: RefCell<Vec<(Node<'a>, Value<'a>)>>,
    /// The classes that have been instantiated, each with its latest `new`.
    constructions: RefCell<Vec<(Node<'a>, Node<'a>)>>,
    /// The functions whose calls have been looked for, with those calls.
    calls: RefCell<Vec<(Node<'a>, Vec<Node<'a>>)>>,
    steps: Cell<u32>,
    depth: Cell<u32>,
}

impl<'a> Code<'a> {
    /// Starts to read a program. `parse` gives the root of a file's tree.
    pub(super) fn new(
        checkout: Checkout<'a>,
        program: &'a Program,
        environment: &'a Environment,
        parse: &'a dyn Fn(FileId) -> Node<'a>,
    ) -> Self {
        Self {
            checkout,
            program,
            environment,
            variables_read: RefCell::default(),
            parse,
            main_server: Cell::default(),
            arguments: RefCell::default(),
            constructions: RefCell::default(),
            calls: RefCell::default(),
            steps: Cell::default(),
            depth: Cell::default(),
        }
    }

    /// Looks a variable up, and notes that the answers depend on it.
    fn variable(&self, name: &str) -> Variable {
        let variable = self.environment.lookup(name);
        let mut read = self.variables_read.borrow_mut();
        read.insert(name.to_owned(), variable.clone());
        variable
    }

    /// The variables that the answers so far depend on. They hold wherever these are the same.
    pub(super) fn variables_read(&self) -> Vec<(String, Variable)> {
        self.variables_read.borrow().clone().into_iter().collect()
    }

    /// The roots of the files that may deal with a topic.
    pub(super) fn files_about(&self, topic: Topic) -> impl Iterator<Item = Node<'a>> {
        self.program.files_about(topic).map(self.parse)
    }

    /// Takes one step of a recursion, unless too many have been taken.
    pub(super) fn step<T>(&self, take: impl FnOnce() -> T) -> Option<T> {
        if self.steps.get() >= STEP_LIMIT || self.depth.get() >= DEPTH_LIMIT {
            return None;
        }

        self.steps.set(self.steps.get() + 1);
        self.depth.set(self.depth.get() + 1);
        let result = take();
        self.depth.set(self.depth.get() - 1);
        Some(result)
    }

    /// Whether the limit on steps was reached, so that answers since then mean nothing.
    pub(super) fn is_exhausted(&self) -> bool {
        self.steps.get() >= STEP_LIMIT
    }

    /// Whether a node lies in a branch that the container's variables rule out, or in a function
    /// that nothing uses. Shared packages export functions that start a server or set a handler, and
    /// only some of their users call them.
    pub(super) fn is_dead(&self, node: Node<'a>) -> bool {
        let mut names = node.ancestors().filter_map(name_of_plain_function);
        let mut guards = node.guards(node.file()).into_iter();
        guards.any(|guard| self.is_taken(guard) == Some(false))
            || names.any(|name| !self.is_used(name))
    }

    /// Whether any file names a function, other than to import or export it.
    fn is_used(&self, declared: Node<'a>) -> bool {
        let name = declared.text();
        let Some(files) = self.few_files_with(name) else {
            return true;
        };

        files.into_iter().map(self.parse).any(|root| {
            let mut mentions = root.all(Kind::Name).filter(|other| other.text() == name);
            // A file that could not be parsed has no nodes, and may use anything.
            root.children().next().is_none()
                || mentions.any(|mention| mention != declared && !is_only_passed_on(mention))
        })
    }

    /// The files whose text holds a name, unless they are too many to parse.
    fn few_files_with(&self, name: &str) -> Option<Vec<FileId>> {
        let store = self.checkout.store;
        let files: Vec<FileId> = (self.program.files.iter().copied())
            .filter(|&file| store.text(file).contains(name))
            .take(USE_SEARCH_LIMIT)
            .collect();
        (files.len() < USE_SEARCH_LIMIT).then_some(files)
    }
}

/// The name of a function that can only be called by that name, unlike a method or a default export.
fn name_of_plain_function(function: Node<'_>) -> Option<Node<'_>> {
    let parent = function.parent()?;
    let declaration = match function.kind() {
        Kind::Function if parent.is(Kind::File) => function,
        Kind::Function if parent.is(Kind::Export) && parent.operator() != "default" => function,
        Kind::Lambda if parent.is(Kind::Variable) && parent.parent()?.is(Kind::Declaration) => {
            parent
        }
        _ => return None,
    };
    declaration.part(Role::Name)
}

/// Whether a name only stands in a list of imports or exports, under that same name.
fn is_only_passed_on(name: Node) -> bool {
    let Some(list) = name.parent().filter(|parent| parent.is(Kind::Object)) else {
        return false;
    };
    list.parent()
        .is_some_and(|statement| match statement.kind() {
            Kind::Import | Kind::Export => true,
            Kind::Assignment => exports::assigned_target(statement) == "module.exports",
            _ => false,
        })
}
