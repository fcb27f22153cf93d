//! Finds the handlers that an app sets for one signal.

use super::libraries::Library;
use super::plugins::{self, Registered};
use super::signal_names::{self, Signals, TERM_INT_QUIT_AND_HUP, strings_in};
use crate::runtime::node::code::{Code, Server, ServerKind, Value, is_function};
use crate::runtime::node::program::Topic;
use crate::scan::{Guard, Kind, Node, Role};
use crate::source::Span;

/// The methods of `process` that set a handler.
const LISTENER_METHODS: [&str; 5] = [
    "on",
    "once",
    "addListener",
    "prependListener",
    "prependOnceListener",
];

/// The parts of the names, in lower case, under which apps call a library that sets a handler.
const LIBRARY_MARKS: [&str; 4] = ["shutdown", "terminus", "grace", "apolloserver"];

/// The conditions that only keep a file's code from running in its tests.
const MAIN_MODULE_TESTS: [&str; 5] = [
    "require.main === module",
    "require.main == module",
    "!module.parent",
    "process.env.NODE_ENV !== 'test'",
    "process.env.NODE_ENV !== \"test\"",
];

/// A handler for the signal.
pub(super) struct Handler<'a> {
    pub kind: HandlerKind<'a>,
    /// The call that sets it.
    pub call: Node<'a>,
    /// Whether it may not be set, or may be set for other signals only.
    pub is_conditional: bool,
}

/// Whose code a handler is.
pub(super) enum HandlerKind<'a> {
    /// This expression is given to `process.on`.
    Own(Node<'a>),
    /// `enableShutdownHooks()` on this app of NestJS.
    NestHooks(Server<'a>),
    /// The same call on something that is not known to be an HTTP app, such as a microservice.
    UntracedNestHooks,
    Library(Library),
    Plugin(Registered<'a>),
}

/// What a call that sets a handler says about it.
struct Registration<'a> {
    kind: HandlerKind<'a>,
    signals: Signals<'a>,
}

impl Handler<'_> {
    /// Whether this is the handler of Apollo Server.
    pub(super) fn is_apollo(&self) -> bool {
        matches!(self.kind, HandlerKind::Library(Library::Apollo))
    }
}

/// Finds the handlers for a signal such as `SIGTERM`. `start` is the call that starts the server.
pub(super) fn find<'a>(code: &Code<'a>, signal: &str, start: Option<Node<'a>>) -> Vec<Handler<'a>> {
    let nodes = code.files_about(Topic::Signals).flat_map(Node::walk);

    let by_calls = nodes
        .filter(|&node| may_set_handler(node))
        .filter_map(|call| Some((call, registration_by(code, call)?)));
    let by_plugins = plugins::find(code).into_iter().map(|registered| {
        let kind = HandlerKind::Plugin(registered);
        let signals = registered.signals(code);
        (registered.node, Registration { kind, signals })
    });

    let mut handlers = Vec::new();
    for (call, Registration { kind, signals }) in by_calls.chain(by_plugins) {
        let is_conditional = match signals {
            Signals::Known(names) if !names.contains(&signal) => continue,
            _ if code.is_dead(call) => continue,
            Signals::Known(_) => {
                is_under_a_condition(code, call, start) || is_of_one_mode(code, call)
            }
            Signals::Unknown => true,
        };
        handlers.push(Handler {
            kind,
            call,
            is_conditional,
        });
    }
    handlers
}

/// The first place where the code names a signal and does something with it that is not understood.
pub(super) fn unexplained_mention(code: &Code, signal: &str, handlers: &[Handler]) -> Option<Span> {
    let mention = code
        .files_about(Topic::Signals)
        .flat_map(Node::walk)
        .filter(|node| node.string() == Some(signal) || node.text() == signal)
        .find(|&mention| match mention.passed_to().map(Node::name) {
            Some("removeAllListeners") => true,
            // This sends the signal, usually to a child.
            Some("kill") => false,
            // With no handler found, any other mention may be one that was missed.
            _ => handlers.is_empty() && !code.is_dead(mention),
        })?;
    Some(mention.span())
}

/// Sorts calls out by their names, since to trace each would parse every file that is imported.
fn may_set_handler(node: Node) -> bool {
    if !matches!(node.kind(), Kind::Call | Kind::New) {
        return false;
    }

    // A call such as `require('close-with-grace')(stop)` has no name.
    let is_nameless = node.part(Role::Name).is_none();
    let name = node.name().to_ascii_lowercase();
    is_nameless
        || LISTENER_METHODS.contains(&node.name())
        || LIBRARY_MARKS.iter().any(|mark| name.contains(mark))
}

/// The handler that a call sets, if it sets one.
fn registration_by<'a>(code: &Code<'a>, call: Node<'a>) -> Option<Registration<'a>> {
    let argument = |position| call.arguments().nth(position);

    match code.callee(call) {
        Value::ServerMethod(server, "enableShutdownHooks") if server.kind == ServerKind::Nest => {
            Some(Registration {
                kind: HandlerKind::NestHooks(server),
                signals: nest_signals(code, argument(0)),
            })
        }
        // Prisma's method of this name is given the app, and sets no handler.
        _ if call.name() == "enableShutdownHooks" && !code.is_given_a_server(call) => {
            Some(Registration {
                kind: HandlerKind::UntracedNestHooks,
                signals: Signals::Unknown,
            })
        }
        Value::Foreign(callee)
            if callee.package == "process" && LISTENER_METHODS.contains(&callee.name()) =>
        {
            Some(Registration {
                kind: HandlerKind::Own(argument(1)?),
                signals: signal_names::named_by_event(code, argument(0)?),
            })
        }
        Value::Foreign(callee) => Library::of(&callee).map(|library| Registration {
            kind: HandlerKind::Library(library),
            signals: library.signals(code, call),
        }),
        _ => None,
    }
}

/// The signals of `enableShutdownHooks(list)`. No list, or an empty one, stands for its default.
fn nest_signals<'a>(code: &Code<'a>, list: Option<Node<'a>>) -> Signals<'a> {
    match list.map(|list| strings_in(code, list)) {
        Some(None) => Signals::Unknown,
        Some(Some(names)) if !names.is_empty() => Signals::Known(names),
        _ => Signals::Known(TERM_INT_QUIT_AND_HUP.into()),
    }
}

/// Whether a call is in a function that runs only under a condition and makes an app of its own, while
/// another file starts a server. That is how one entry file runs either a worker or the API.
fn is_of_one_mode<'a>(code: &Code<'a>, call: Node<'a>) -> bool {
    let Some(function) = call.ancestors().filter(|outer| is_function(*outer)).last() else {
        return false;
    };
    function.mentions(&["listen", "NestFactory"])
        && code.starts().any(|(_, start)| start.file() != call.file())
        && code
            .only_call_of(function)
            .is_some_and(|caller| is_under_a_condition(code, caller, None))
}

/// Whether a call may be skipped even though the server is started.
fn is_under_a_condition<'a>(code: &Code<'a>, call: Node<'a>, start: Option<Node<'a>>) -> bool {
    call.guards(call.file())
        .into_iter()
        .any(|guard| match guard {
            Guard::Branch { .. } if code.is_taken(guard) == Some(true) => false,
            Guard::Branch { choice, arm } => {
                let condition = choice.part(Role::Condition).map_or("", Node::text);
                let is_main_module =
                    arm.role() == Role::Then && MAIN_MODULE_TESTS.contains(&condition);
                !is_main_module && !start.is_some_and(|start| arm.contains(start))
            }
            Guard::ShortCircuit | Guard::Catch => true,
            Guard::Loop(_) | Guard::Callback(_) | Guard::PassedTo(_) => false,
        })
}
