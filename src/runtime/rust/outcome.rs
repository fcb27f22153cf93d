//! Says from the calls in a Rust binary what its server does on SIGTERM.

use super::code::{Code, is_called};
use crate::scan::{Kind, Node, Role};
use crate::source::{Fact, Phrase, Span, only_one};

const ACTIX: &str = "actix-web";
const ACTIX_DEFAULT_SECONDS: f64 = 30.0;

/// The crates whose servers start with a call of `serve`, and leave all signals to the app.
const PLAIN_SERVERS: [&str; 5] = ["axum", "axum-server", "hyper", "tonic", "warp"];

/// How the receiver of a `serve` starts, if that is the one of such a crate.
const SERVER_PATHS: [&str; 6] = [
    "axum",
    "hyper",
    "tonic",
    "warp",
    "Server::bind",
    "Server::builder",
];

/// What shows in the name of a crate that it may catch SIGTERM.
const HANDLER_CRATE_MARKS: [&str; 13] = [
    "actix",
    "apalis",
    "ctrlc",
    "daemon",
    "elegant-departure",
    "graceful",
    "loco",
    "ntex",
    "pingora",
    "rocket",
    "shutdown",
    "signal",
    "trillium",
];

/// What shows in the name of a function that it may wait for SIGTERM, or be given what does.
const HANDLER_CALL_MARKS: [&str; 4] = ["graceful", "shutdown", "signal", "terminat"];

/// The functions with such a name that are judged by themselves, or that only flush telemetry.
const EXPLAINED_CALLS: [&str; 4] = [
    "shutdown",
    "shutdown_timeout",
    "shutdown_tracer_provider",
    "with_graceful_shutdown",
];

/// How the methods of Actix Web's own `HttpServer` start.
const ACTIX_METHODS: [&str; 11] = [
    "backlog",
    "bind",
    "client_",
    "expect",
    "keep_alive",
    "listen",
    "max_connection",
    "on_connect",
    "shutdown_timeout",
    "unwrap",
    "worker",
];

/// The calls that take no time in a future that waits for the signal, or that are that wait.
const INSTANT_CALLS: &[&str] = &[
    "cancel",
    "cancelled",
    "cfg",
    "clone",
    "ctrl_c",
    "expect",
    "from_millis",
    "from_secs",
    "hangup",
    "interrupt",
    "not",
    "ok",
    "pending",
    "quit",
    "recv",
    "send",
    "signal",
    "store",
    "terminate",
    "unwrap",
];

/// The names without which an app's own code cannot catch SIGTERM.
const HANDLER_NAMES: [&str; 4] = ["SignalKind", "SIGTERM", "ctrlc", "sigaction"];

/// What a Rust binary does on SIGTERM.
#[derive(Clone)]
pub(super) enum Outcome {
    Drains {
        at: Span,
        /// How long it goes on taking requests first, if it does.
        delay: Option<Fact<f64>>,
        limit: Fact<f64>,
    },
    NoHandler {
        server: Span,
        /// Where it waits for SIGINT, if it does.
        interrupt: Option<Span>,
    },
    Unknown {
        why: Phrase,
        at: Option<Span>,
    },
}

impl Outcome {
    fn unknown(why: impl Into<Phrase>, at: Option<Span>) -> Self {
        let why = why.into();
        Self::Unknown { why, at }
    }
}

/// Judges the server of a binary, which is taken to start the one that is in its code.
pub(super) fn of(code: &Code) -> Outcome {
    if let Some(gap) = code.first_gap() {
        return Outcome::unknown(
            "a file that may handle the signal cannot be parsed",
            Some(gap),
        );
    }

    if let Some(module) = code.outside_module() {
        let why = "a module from another folder may handle the signal";
        return Outcome::unknown(why, Some(module));
    }

    match (actix_server(code), plain_server(code)) {
        (Some(server), None) => of_actix(code, server),
        (None, Some(server)) => of_plain_server(code, server),
        (Some(_), Some(other)) => {
            Outcome::unknown("it may start servers of several kinds", Some(other.span()))
        }
        (None, None) => Outcome::unknown("its code starts no server that gracelint knows", None),
    }
}

/// The call that makes a server of Actix Web.
fn actix_server<'c>(code: &'c Code) -> Option<Node<'c>> {
    if !depends_on(code, ACTIX) {
        return None;
    }
    let mut constructors = code.named(Kind::Call, &["new"]).into_iter();
    constructors.find(|call| call.receiver_text().ends_with("HttpServer"))
}

/// The call that starts a server of one of the [`PLAIN_SERVERS`].
fn plain_server<'c>(code: &'c Code) -> Option<Node<'c>> {
    if !PLAIN_SERVERS.iter().any(|name| depends_on(code, name)) {
        return None;
    }
    let mut calls = code.named(Kind::Call, &["serve"]).into_iter();
    calls.find(|&call| starts_plain_server(code, call))
}

fn depends_on(code: &Code, name: &str) -> bool {
    code.binary.published.iter().any(|other| other == name)
}

/// Whether a call of `serve` is that of a server's crate, and not just any function of that name.
fn starts_plain_server(code: &Code, call: Node) -> bool {
    let receiver = call.receiver_text();
    if receiver.is_empty() {
        let mut imports = call.file().all(Kind::Import);
        return imports
            .any(|import| import.mentions(&["axum", "warp"]) && import.mentions(&["serve"]));
    }

    // The router of tonic is often kept in a variable.
    let function = call.enclosing(Kind::Function);
    SERVER_PATHS.iter().any(|path| receiver.starts_with(path))
        || (function.is_some_and(|function| function.mentions(&["add_service"]))
            && !code.defines("serve"))
}

/// Says that the outcome is unknown, if code that was not read may catch SIGTERM. `understood` says
/// which of the published crates are known not to do so behind the server's back.
fn doubt_about_unread_code(code: &Code, understood: impl Fn(&str) -> bool) -> Option<Outcome> {
    let has_mark = |name: &str, marks: &[&str]| marks.iter().any(|mark| name.contains(mark));
    let mut suspects = (code.binary.published.iter())
        .filter(|name| has_mark(name, &HANDLER_CRATE_MARKS) && !understood(name))
        .chain(&code.binary.private);
    if let Some(name) = suspects.next() {
        let why = format!("the crate `{name}` may handle the signal");
        return Some(Outcome::unknown(why, None));
    }

    let marked = code.matching(Kind::Name, |name| {
        has_mark(name.text(), &HANDLER_CALL_MARKS) && is_called(name)
    });
    let is_explained = |name: &str| EXPLAINED_CALLS.contains(&name) || code.defines(name);
    let call = marked.into_iter().find(|name| !is_explained(name.text()))?;
    let why = format!("its call of `{}` may handle the signal", call.text());
    Some(Outcome::unknown(why, Some(call.span())))
}

/// Judges Actix Web, which has a handler of its own.
fn of_actix(code: &Code, server: Node) -> Outcome {
    let mut overrides = code.named(Kind::Call, &["disable_signals", "shutdown_signal"]);
    overrides.extend(code.named(Kind::Name, &HANDLER_NAMES));
    if let Some(other) = overrides.first() {
        let why = "its code may handle the signal in place of Actix Web";
        return Outcome::unknown(why, Some(other.span()));
    }

    if let Some(unknown) = doubt_about_unread_code(code, |name| name.contains("actix")) {
        return unknown;
    }

    let at = server.span_from_name();
    let limit = match code.named(Kind::Call, &["shutdown_timeout"])[..] {
        [] if !is_run_as_built(server) => {
            Fact::unknown("code that was not read may set it", Some(at))
        }
        [] => Fact::default_of(ACTIX_DEFAULT_SECONDS, "Actix Web", Some(at)),
        [setting] => amount_given_to(setting),
        [first, ..] => Fact::unknown("it is set in several places", Some(first.span())),
    };
    let delay = None;
    Outcome::Drains { at, delay, limit }
}

/// Whether only Actix Web's own methods lie between `HttpServer::new` and its `run`.
fn is_run_as_built(server: Node) -> bool {
    let is_receiver = |call: &Node| call.role() == Role::Receiver;
    let links = std::iter::once(server)
        .chain(server.ancestors())
        .take_while(is_receiver);
    let mut methods = links.filter_map(Node::parent).map(Node::name);
    let is_setting = |method: &str| ACTIX_METHODS.iter().any(|start| method.starts_with(start));
    methods.find(|method| !is_setting(method)) == Some("run")
}

/// Judges a server that leaves all signals to the app.
fn of_plain_server(code: &Code, server: Node) -> Outcome {
    let handlers = code.named(Kind::Name, &HANDLER_NAMES);
    let drains = code.named(Kind::Call, &["with_graceful_shutdown"]);
    if let Some(handler) = handlers.first() {
        return drain_of(code, &drains, &handlers).unwrap_or_else(|| {
            let why = "its code handles the signal in a way that gracelint does not know";
            Outcome::unknown(why, Some(handler.span()))
        });
    }

    if let Some(unknown) = doubt_about_unread_code(code, |_| false) {
        return unknown;
    }

    let waits_for_interrupt =
        |drain| stop_future(code, drain).is_some_and(|stop| stop.mentions(&["ctrl_c"]));
    if let Some(drain) = drains
        .into_iter()
        .find(|&drain| !waits_for_interrupt(drain))
    {
        let why = "its drain waits for something that was not traced, and may be the signal";
        return Outcome::unknown(why, Some(drain.span_from_name()));
    }
    Outcome::NoHandler {
        server: server.span_from_name(),
        interrupt: code
            .named(Kind::Name, &["ctrl_c"])
            .first()
            .map(|name| name.span()),
    }
}

/// The drain of `serve(..).with_graceful_shutdown(stop()).await`, if `stop` is the only code that
/// catches SIGTERM, and there is no other server.
fn drain_of(code: &Code, drains: &[Node], handlers: &[Node]) -> Option<Outcome> {
    let &drain = only_one(drains)?;
    let stop = stop_future(code, drain)?;
    let mut servers = code.matching(Kind::Call, |call| {
        call.name() == "serve" || call.name().starts_with("serve_with_")
    });
    servers.retain(|&call| starts_plain_server(code, call) || !code.defines(call.name()));
    let has_other_server = servers.iter().any(|&other| !drain.contains(other));

    let waits_for_signal = stop.mentions(&["terminate"]) && stop.mentions(&["recv"]);
    let is_only_handler = handlers.iter().all(|&handler| stop.contains(handler));
    let may_end_otherwise = stop.mentions(&["abort", "exit", "spawn"]);
    if has_other_server
        || !waits_for_signal
        || !is_only_handler
        || may_end_otherwise
        || !code.is_awaited_by_main(drain)
    {
        return None;
    }

    let at = drain.span_from_name();
    Some(Outcome::Drains {
        at,
        delay: sleep_in(stop),
        limit: Fact::default_of(f64::INFINITY, "axum", Some(at)),
    })
}

/// The `async` block or the function whose end starts a drain.
fn stop_future<'c>(code: &'c Code, drain: Node<'c>) -> Option<Node<'c>> {
    let argument = drain.only_argument()?;
    match argument.kind() {
        Kind::Lambda => Some(argument),
        Kind::Call => only_one(code.named(Kind::Function, &[argument.name()])),
        _ => None,
    }
}

/// How long such a future sleeps, if it may. Any function that is not known may do so.
fn sleep_in(stop: Node) -> Option<Fact<f64>> {
    let mut calls = stop.body().all(Kind::Name).filter(|&name| {
        let is_variant = name.text().starts_with(char::is_uppercase);
        is_called(name) && !is_variant && !INSTANT_CALLS.contains(&name.text())
    });
    let sleep = calls.next()?.named_node();

    // Only a statement of the future's own body is sure to run, and to run once.
    let is_plain =
        sleep.name() == "sleep" && calls.next().is_none() && sleep.ancestors().nth(2) == Some(stop);
    if is_plain && let Some(duration) = sleep.only_argument() {
        match duration.name() {
            "from_secs" => return Some(amount_given_to(duration)),
            "from_millis" => return Some(amount_given_to(duration).map(|millis| millis / 1000.0)),
            _ => {}
        }
    }
    let why = "how long its code waits here was not worked out";
    Some(Fact::unknown(why, Some(sleep.span())))
}

/// The number that a call is given.
fn amount_given_to(call: Node) -> Fact<f64> {
    let at = call.span_from_name();
    let literal = call
        .only_argument()
        .filter(|argument| argument.is(Kind::Number));
    match literal.and_then(|literal| literal.text().replace('_', "").parse().ok()) {
        Some(amount) => Fact::stated(amount, at),
        None => Fact::unknown("it is not written as a plain number", Some(at)),
    }
}
