//! Decides whether the main thread of a Python process gets to a piece of code.

use rustc_hash::FxHashMap;

use super::files::{Code, Entry};
use super::site::Site;
use crate::image::PythonCommand;
use crate::scan::{Kind, Role};
use crate::source::Span;

/// How many functions are followed back from one piece of code.
const FUNCTION_LIMIT: usize = 32;

/// How sure it is that code runs, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reach {
    /// It stands in a branch that is not taken.
    Never,
    /// No chain of plain calls leads to it. It may be unused, or run in a thread or as a callback.
    Untraced,
    /// Calls lead to it, under a condition that cannot be worked out.
    Conditional,
    Certain,
}

impl Site<'_> {
    pub(crate) fn reach(self) -> Reach {
        Search::default().reach(self)
    }

    /// The calls of this function.
    pub(crate) fn calls_of_function(self) -> Vec<Self> {
        calls_of(self)
    }
}

impl Code<'_> {
    /// Whether the start command gives the app any arguments.
    pub(crate) fn has_arguments(&self) -> bool {
        let process = self.evidence.process();
        process.is_some_and(|process| match PythonCommand::of(&process.argv) {
            Some(command) => !command.arguments.is_empty(),
            None => !process.arguments().is_empty(),
        })
    }
}

/// One search from a piece of code back to the top level of a file.
#[derive(Default)]
struct Search {
    functions: FxHashMap<Span, Reach>,
}

impl Search {
    fn reach(&mut self, site: Site) -> Reach {
        let within_scope = match site.is_taken() {
            Some(false) => return Reach::Never,
            Some(true) => Reach::Certain,
            None => Reach::Conditional,
        };

        let scope = site.scope();
        let of_scope = match scope.node.kind() {
            Kind::File => Reach::Certain,
            Kind::Function => self.reach_of_function(scope),
            _ => Reach::Untraced,
        };
        within_scope.min(of_scope).min(past_returns(site))
    }

    fn reach_of_function(&mut self, function: Site) -> Reach {
        if let Some(&known) = self.functions.get(&function.span()) {
            return known;
        }
        if is_named_by_command(function) {
            return Reach::Certain;
        }
        if self.functions.len() >= FUNCTION_LIMIT {
            return Reach::Untraced;
        }

        // A function that calls itself finds this entry, and gains nothing from that call.
        self.functions.insert(function.span(), Reach::Untraced);
        let calls = calls_of(function).into_iter();
        let reach = calls.fold(Reach::Untraced, |best, call| best.max(self.reach(call)));
        self.functions.insert(function.span(), reach);
        reach
    }
}

/// How sure it is that no `return` before a node leaves its function. One under an unknown
/// condition mostly handles an error, unless the command has arguments that may choose a role.
fn past_returns(site: Site) -> Reach {
    let has_arguments = site.code.has_arguments();
    let scope = site.scope();
    if scope.node.is(Kind::File) {
        return Reach::Certain;
    }
    let earlier = scope.all(Kind::Return).filter(|statement| {
        statement.node.end() <= site.node.start() && statement.scope().node == scope.node
    });
    let reaches = earlier.map(|statement| match statement.is_taken() {
        Some(true) => Reach::Untraced,
        None if has_arguments && statement.node.enclosing(Kind::Catch).is_none() => {
            Reach::Conditional
        }
        _ => Reach::Certain,
    });
    reaches.min().unwrap_or(Reach::Certain)
}

/// Whether the start command runs this very function: as an installed command, or as a subcommand
/// of Click or Typer.
fn is_named_by_command(function: Site) -> bool {
    let name = function.node.name();
    let is_entry = matches!(&function.code.entry, Entry::Function(entry) if entry == name);
    if is_entry && function.is_in_entry_file() {
        return true;
    }

    let Some(decorator) = function.node.annotation("command") else {
        return false;
    };
    let own_name = function.at(decorator).argument(0, "name");
    let own_name = own_name.and_then(|argument| argument.node.string());
    let subcommand = own_name.unwrap_or(name).replace('_', "-");

    let process = function.code.evidence.process();
    let mut words = process.iter().flat_map(|process| process.arguments());
    words.any(|word| word.replace('_', "-") == subcommand)
}

/// Finds the calls of a function, in its own file and in those that can import it.
fn calls_of(function: Site) -> Vec<Site> {
    let mut calls = Vec::new();
    let name = function.node.name();

    // The constructor of a class is called by the name of the class.
    let callee = match name {
        "__init__" => function.scope(),
        _ => function,
    };
    let name = callee.node.name();

    for file in function.code.files.using(name, function.file) {
        let root = function.code.root(file);
        let candidates = root.calls_with(&[name]).into_iter();
        calls.extend(candidates.filter(|&call| runs(call, callee)));
    }
    calls
}

/// Whether a call runs a function, itself or as `typer.run(main)` does.
fn runs(call: Site, function: Site) -> bool {
    let name = function.node.name();
    let is_function = |site: Site| {
        let import = site.file.imports.last_named(site.node.name());
        let is_imported_as_another = import.is_some_and(|import| import.last_part() == name);
        (site.node.name() == name || is_imported_as_another)
            && site
                .definition()
                .is_some_and(|found| found.node == function.node)
    };
    if is_function(call) {
        return true;
    }

    if function.scope().node.is(Kind::Type) {
        return call.node.name() == name && is_called_on(call, function.scope());
    }
    let passed = call.node.only_argument().map(|argument| call.at(argument));
    call.refers_to(&["typer.run", "anyio.run"]) && passed.is_some_and(is_function)
}

/// Whether the receiver of a call is a class, or is made by calling that class.
fn is_called_on(call: Site, class: Site) -> bool {
    let own_class = call.part(Role::Receiver).and_then(Site::own_class);
    own_class.is_some_and(|own_class| own_class.node == class.node)
}
