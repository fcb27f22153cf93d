//! Looks for servers that the walk from `main` did not reach, as when a library calls a command by
//! reflection.
//!
//! In a program that cannot catch a signal, it does not matter how `main` gets to its server.

use super::heap::ObjectType;
use super::sources::Declared;
use super::tracer::Tracer;
use crate::runtime::go::package::SourceFile;
use crate::runtime::go::plan::{Action, Port, Trigger, servings};
use crate::runtime::go::servers::{HTTP, ServerKind};
use crate::scan::{Kind, Node, Role};
use crate::syntax::contains;

/// The number of functions that are walked by themselves.
const FUNCTION_LIMIT: usize = 8;

/// Notes a server that is left if the plan has none for the app's traffic, and presumes that it runs
/// if no handler can matter.
pub(super) fn search(tracer: &mut Tracer) {
    let main = &tracer.plan.so_far().main;
    let reached = servings(main);
    if reached.iter().any(|serving| serving.port != Port::Side) {
        return;
    }
    tracer.coverage.add_actions(main);

    let functions = serving_functions(tracer);
    tracer.plan.gaps_mut().server = functions.first().map(|function| function.node.span());

    // A worker with a port for its metrics may well import a server that it never starts.
    if reached.is_empty() && !tracer.sources.program.may_catch_signals() {
        presume_one_of(tracer, &functions);
    }
}

/// Makes the plan that of the first function which, taken by itself, starts a server for the app.
fn presume_one_of<'a>(tracer: &mut Tracer<'a>, functions: &[Declared<'a>]) {
    for &function in functions {
        let receiver_type = function
            .node
            .part(Role::Receiver)
            .and_then(Node::declared_type);
        let receiver = receiver_type.map(|written| {
            let of_type = ObjectType::Declared(function.package, written.name());
            tracer.heap.new_object(of_type)
        });
        let actions = tracer.capture(|tracer| {
            tracer.enter_declared(function, receiver, &[]);
        });

        if servings(&actions)
            .iter()
            .any(|serving| serving.port != Port::Side)
        {
            let run_for_ever = Action::receive(Trigger::Untraced, function.node.span());
            return tracer
                .plan
                .presume(vec![Action::Spawn(actions), run_for_ever]);
        }
    }
}

/// The functions with a call that is named like one that serves, and is not accounted for.
fn serving_functions<'a>(tracer: &mut Tracer<'a>) -> Vec<Declared<'a>> {
    let mut functions = Vec::new();
    for (package, file) in tracer.sources.program.files() {
        if !file.has_lifecycle_words || functions.len() >= FUNCTION_LIMIT {
            continue;
        }
        let methods = serving_methods_in(file, tracer.sources.store.text(file.id));
        if methods.is_empty() {
            continue;
        }

        let root = tracer.sources.root(file.id);
        for node in root.into_iter().flat_map(Node::children) {
            let mut calls = node.all(Kind::Call);
            if calls
                .any(|call| methods.contains(&call.name()) && !tracer.coverage.covers(call.span()))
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
