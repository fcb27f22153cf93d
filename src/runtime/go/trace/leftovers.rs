//! Looks through the whole program for handlers and drains that the walk from `main` did not reach.
//!
//! Any of them may run in a manner that was not understood, so none may be left for a server to be
//! called faulty. What is found goes into the plan's gaps.

use rustc_hash::FxHashSet;

use super::library::names_side_port;
use super::sources::Sources;
use super::tracer::Tracer;
use crate::runtime::go::libraries::AfterSignal;
use crate::runtime::go::package::{Import, SourceFile};
use crate::runtime::go::plan::{Action, OpenQuestion, Plan, collect_among, servings};
use crate::runtime::go::program::{OutsideHandler, PackageId};
use crate::runtime::go::servers::ServerKind;
use crate::scan::{Kind, Node, Role};
use crate::source::Span;
use crate::syntax::contains;

/// The functions of `os/signal` after which a signal no longer ends the process.
const HANDLER_FUNCTIONS: [&str; 3] = ["Notify", "NotifyContext", "Ignore"];

/// What shows, in lower case, that a `Shutdown` is that of a tracer or the like.
const TELEMETRY_MARKS: [&str; 7] = [
    "export",
    "meter",
    "otel",
    "provider",
    "telemetry",
    "trace",
    "tracing",
];

/// The code that the walk has accounted for, and that is therefore no leftover.
#[derive(Default)]
pub(super) struct Coverage {
    calls: FxHashSet<Span>,
    unused_functions: Vec<Span>,
    libraries: Vec<&'static str>,
    /// The libraries whose handler another subcommand installs.
    unused_libraries: Vec<&'static str>,
    imports: Vec<String>,
}

impl Coverage {
    /// Records a call that is named like one that serves or drains, and has turned out to be something else.
    pub(super) fn add_call(&mut self, call: Span) {
        self.calls.insert(call);
    }

    /// Records a function that this container does not run, such as that of another subcommand.
    pub(super) fn add_unused_function(&mut self, function: Span) {
        self.unused_functions.push(function);
    }

    /// Records a library whose handler is in the plan.
    pub(super) fn add_library(&mut self, library: &'static str) {
        self.libraries.push(library);
    }

    /// Records the libraries that a walk through the other subcommands has accounted for.
    pub(super) fn add_unused_libraries(&mut self, of_other_commands: Self) {
        self.unused_libraries = of_other_commands.libraries;
    }

    /// Records a package from elsewhere whose handler is in the plan.
    pub(super) fn add_import(&mut self, path: &str) {
        self.imports.push(path.to_owned());
    }

    /// Records the handlers, the serving calls and the drains among some actions.
    pub(super) fn add_actions(&mut self, actions: &[Action]) {
        let served = servings(actions);
        let is_served = |server| served.iter().any(|serving| serving.server == server);
        self.calls
            .extend(collect_among(actions, |action| match action {
                Action::Notify(handler) => Some(handler.at),
                Action::Serve(serving) => Some(serving.at),
                // A drain of a server that never serves shows that the walk has mixed up two servers.
                Action::Drain { server, at, .. } if is_served(*server) => Some(*at),
                _ => None,
            }));
    }

    /// Records all that is in a plan.
    fn add_plan(&mut self, plan: &Plan) {
        self.add_actions(&plan.main);
        let other_handlers = plan.other_handlers.iter().map(|handler| handler.at);
        self.calls.extend(other_handlers);
    }

    /// Whether a call is accounted for.
    pub(super) fn covers(&self, call: Span) -> bool {
        let mut unused = self.unused_functions.iter();
        self.calls.contains(&call) || unused.any(|function| function.contains(call))
    }
}

/// Searches every file of the program, and records the first handler and drain that are left.
pub(super) fn search(tracer: &mut Tracer) {
    tracer.coverage.add_plan(tracer.plan.so_far());
    // With no handler in the plan, no drain can start.
    let has_handler = !tracer.plan.so_far().handlers().is_empty();

    for (package, file) in tracer.sources.program.files() {
        if let Some(import) = file.import_of("os/signal") {
            search_handlers(tracer, package, file, import);
        }
        let gaps = tracer.plan.gaps_mut();
        if has_handler && gaps.drain.is_none() {
            gaps.drain = drain_left_in(&mut tracer.sources, &tracer.coverage, file);
        }
    }
}

/// The uses of libraries that may install a handler which is not in the plan.
pub(super) fn libraries_left(tracer: &Tracer) -> Vec<OutsideHandler> {
    let (program, coverage) = (tracer.sources.program, &tracer.coverage);
    let belongs_to_other_command = |handler: &OutsideHandler| {
        // A second file may use the library for this command. One that exits may need no call at all.
        coverage.unused_libraries.contains(&handler.name.as_str())
            && handler.after_signal == AfterSignal::Returns
            && (program.outside_handlers())
                .all(|other| other.name != handler.name || other.at.file == handler.at.file)
    };

    let handlers = program.outside_handlers();
    handlers
        .filter(|handler| !coverage.libraries.contains(&handler.name.as_str()))
        .filter(|handler| !coverage.imports.contains(&handler.import_path))
        .filter(|handler| !belongs_to_other_command(handler))
        .collect()
}

/// Records a doubt for each of those.
pub(super) fn doubt_libraries_left(tracer: &mut Tracer) {
    for handler in libraries_left(tracer) {
        let why = format!("{} may handle the signal for it", handler.name);
        let doubt = OpenQuestion::new(why, handler.at);
        // One that only waits cannot spoil a drain that the program's own code carries out.
        if handler.after_signal == AfterSignal::MayExit {
            let guess = Action::Guess(doubt.clone());
            tracer.plan.actions_mut().insert(0, guess);
        }
        tracer.plan.gaps_mut().handover = Some(doubt);
    }
}

/// Records a handler that is left in a file, which has this import of `os/signal`.
fn search_handlers<'a>(
    tracer: &mut Tracer<'a>,
    package: PackageId,
    file: &'a SourceFile,
    import: &Import,
) {
    let package_name = import.alias.as_deref().unwrap_or("signal");
    let uses: Vec<Node> = selectors(tracer.sources.root(file.id))
        .filter(|node| node.receiver_text() == package_name)
        .collect();
    // Go does not compile an unused import, so this file could not be read.
    if uses.is_empty() {
        tracer.plan.gaps_mut().handler.get_or_insert(import.at);
    }

    for node in uses {
        if HANDLER_FUNCTIONS.contains(&node.name())
            && !tracer.coverage.covers(node.span())
            && !is_for_other_signals(tracer, package, file, node)
        {
            tracer.plan.gaps_mut().handler.get_or_insert(node.span());
        }
    }
}

/// Whether a call, taken by itself, names its signals and the stop signal is not among them.
fn is_for_other_signals<'a>(
    tracer: &mut Tracer<'a>,
    package: PackageId,
    file: &'a SourceFile,
    call: Node<'a>,
) -> bool {
    let known_before = tracer.plan.other_handlers_mut().len();
    let scope = tracer.scopes.new_for_file(package, file);
    tracer.capture(|tracer| {
        tracer.evaluate_in(scope, call);
    });

    // A handler that `main` does not reach is not one to blame, so it leaves the plan again.
    let found = tracer.plan.other_handlers_mut().split_off(known_before);
    found.iter().any(|handler| handler.at == call.span())
}

/// The first call in a file that is named like a drain and is not accounted for.
fn drain_left_in(sources: &mut Sources, coverage: &Coverage, file: &SourceFile) -> Option<Span> {
    let text = sources.store.text(file.id);
    let may_drain = file.has_lifecycle_words
        && (contains(text, ".Shutdown") || contains(text, ".GracefulStop"));
    // The drain of a side port saves no request that counts.
    if !may_drain || names_side_port(&file.package_name) {
        return None;
    }

    let root = sources.root(file.id);
    let is_unreadable = root.is_none_or(|root| root.children().next().is_none());
    if is_unreadable {
        return Some(Span::new(file.id, 0..0));
    }
    // Only the servers of Fiber and fasthttp have a `Shutdown` that takes no context.
    let may_be_servers = sources.program.imports_any(&["gofiber", "fasthttp"]);
    selectors(root)
        .filter(|node| ServerKind::is_drain(node.name()) && !is_telemetry(*node))
        .filter(|node| !names_side_port(node.receiver_text()))
        .filter(|node| may_be_servers || !is_bare_shutdown(*node))
        .map(Node::span)
        .find(|&call| !coverage.covers(call))
}

/// Whether a node calls `Shutdown()` with no arguments.
fn is_bare_shutdown(node: Node) -> bool {
    node.is(Kind::Call) && node.name() == "Shutdown" && node.arguments().next().is_none()
}

/// Each `a.b` in a file, whether it is called or not.
fn selectors(root: Option<Node<'_>>) -> impl Iterator<Item = Node<'_>> {
    let nodes = root.into_iter().flat_map(Node::walk);
    nodes.filter(|node| {
        (node.is(Kind::Call) || node.is(Kind::Member)) && node.part(Role::Receiver).is_some()
    })
}

/// Whether the `a` of `a.Shutdown` is named like a provider of traces, metrics or logs.
fn is_telemetry(selector: Node) -> bool {
    let receiver = selector.receiver_text().to_ascii_lowercase();
    matches!(receiver.as_str(), "tp" | "mp" | "lp")
        || TELEMETRY_MARKS.iter().any(|mark| receiver.contains(mark))
}
