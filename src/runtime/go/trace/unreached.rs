//! Looks for servers that the walk from `main` did not reach, as when a library calls a command by
//! reflection.
//!
//! In a program that cannot catch a signal, it does not matter how `main` gets to its server.
//! Nor does it if one function catches the signal, serves and drains, all by itself.

use super::heap::ObjectType;
use super::sources::Declared;
use super::tracer::Tracer;
use crate::runtime::go::package::SourceFile;
use crate::runtime::go::plan::{Action, OpenQuestion, Port, Trigger, servings};
use crate::runtime::go::servers::{HTTP, ServerKind};
use crate::scan::{Kind, Node, Role};
use crate::syntax::contains;

/// The number of functions that are walked by themselves.
const FUNCTION_LIMIT: usize = 8;

/// Notes a server that is left if the plan has none for the app's traffic, and presumes that it runs
/// if the way to it cannot matter.
pub(super) fn search(tracer: &mut Tracer) {
    let plan = tracer.plan.so_far();
    if serves_app(&plan.main) {
        return;
    }
    // A worker with a port for its metrics may well import a server that it never starts.
    let has_nothing = servings(&plan.main).is_empty() && plan.handlers().is_empty();
    tracer.coverage.add_actions(&plan.main);

    let functions = functions_calling(tracer, serving_methods_in);
    tracer.plan.gaps_mut().server = functions.first().map(|function| function.node.span());
    if !has_nothing || functions.is_empty() {
        return;
    }

    if tracer.sources.program.may_catch_signals() {
        presume_function_with_handler(tracer);
    } else {
        presume_one_of(tracer, &functions);
    }
}

/// Whether some actions start a server that is not on a side port.
fn serves_app(actions: &[Action]) -> bool {
    servings(actions)
        .iter()
        .any(|serving| serving.port != Port::Side)
}

/// Makes the plan that of the first function which, taken by itself, starts a server for the app.
fn presume_one_of<'a>(tracer: &mut Tracer<'a>, functions: &[Declared<'a>]) {
    for &function in functions {
        let actions = walk_alone(tracer, function);
        if serves_app(&actions) {
            let run_for_ever = Action::receive(Trigger::Untraced, function.node.span());
            return tracer
                .plan
                .presume(vec![Action::Spawn(actions), run_for_ever]);
        }
    }
}

/// Makes the plan that of the one function which catches signals, if that starts every server.
fn presume_function_with_handler(tracer: &mut Tracer) {
    let [function] = functions_calling(tracer, handler_functions_in)[..] else {
        return;
    };
    let mut actions = walk_alone(tracer, function);
    tracer.coverage.add_actions(&actions);
    if !serves_app(&actions) || !functions_calling(tracer, serving_methods_in).is_empty() {
        return;
    }

    let why = "it is not clear what it waits for once this function has returned";
    actions.push(Action::MayWait(OpenQuestion::new(
        why,
        function.node.span(),
    )));
    tracer.plan.presume(actions);
}

/// The actions of a function whose arguments are not known.
fn walk_alone<'a>(tracer: &mut Tracer<'a>, function: Declared<'a>) -> Vec<Action> {
    let receiver_type = function
        .node
        .part(Role::Receiver)
        .and_then(Node::declared_type);
    let receiver = receiver_type.map(|written| {
        let of_type = ObjectType::Declared(function.package, written.name());
        tracer.heap.new_object(of_type)
    });
    tracer.capture(|tracer| {
        tracer.enter_declared(function, receiver, &[]);
    })
}

/// The functions with a call that is not accounted for, and has one of the names that `names_in`
/// gives for its file and that file's text.
fn functions_calling<'a>(
    tracer: &mut Tracer<'a>,
    names_in: fn(&SourceFile, &str) -> Vec<&'static str>,
) -> Vec<Declared<'a>> {
    let mut functions = Vec::new();
    for (package, file) in tracer.sources.program.files() {
        if !file.has_lifecycle_words || functions.len() >= FUNCTION_LIMIT {
            continue;
        }
        let names = names_in(file, tracer.sources.store.text(file.id));
        if names.is_empty() {
            continue;
        }

        let root = tracer.sources.root(file.id);
        for node in root.into_iter().flat_map(Node::children) {
            let mut calls = node.all(Kind::Call);
            if calls
                .any(|call| names.contains(&call.name()) && !tracer.coverage.covers(call.span()))
            {
                functions.push(Declared {
                    node,
                    package,
                    file,
                });
            }
        }
    }
    functions
}

/// The names of the functions with which a file may catch a signal.
fn handler_functions_in(file: &SourceFile, _text: &str) -> Vec<&'static str> {
    match file.import_of("os/signal") {
        Some(_) => vec!["Notify", "NotifyContext"],
        None => Vec::new(),
    }
}

/// The names of the serving methods that the text of a file calls, going by its imports.
fn serving_methods_in(file: &SourceFile, text: &str) -> Vec<&'static str> {
    let imported = file
        .imports
        .iter()
        .filter_map(|import| ServerKind::of_package(&import.path));
    let methods = imported.chain([&HTTP]).flat_map(|kind| kind.serves);
    let called = methods.filter(|method| contains(text, &format!(".{method}(")));
    called.copied().collect()
}
