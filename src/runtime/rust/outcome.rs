//! Says from the calls in a Rust binary what its server does on SIGTERM.

use super::code::Code;
use crate::scan::{Kind, Node, Role};
use crate::source::{Fact, Phrase, Span, only_one};

const ACTIX: &str = "actix-web";
const ACTIX_DEFAULT_SECONDS: f64 = 30.0;

/// The crates whose servers start with a call of `serve`, and leave all signals to the app.
const PLAIN_SERVERS: [&str; 5] = ["axum", "axum-server", "hyper", "tonic", "warp"];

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

/// What the container shows about a server that is not started in `main` itself.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Presumption {
    None,
    /// It is sent requests, so it does start the server that is in its code.
    Serves,
}

impl Outcome {
    fn unknown(why: impl Into<Phrase>, at: Option<Span>) -> Self {
        let why = why.into();
        Self::Unknown { why, at }
    }
}

/// Judges the server of a binary.
pub(super) fn of(code: &Code, presumption: Presumption) -> Outcome {
    if let Some(gap) = code.first_gap() {
        return Outcome::unknown(
            "a file that may handle the signal cannot be parsed",
            Some(gap),
        );
    }

    let depends_on = |name: &str| code.binary.published.iter().any(|other| other == name);
    let runs = |call: &Node| {
        let function = call.enclosing(Kind::Function);
        presumption == Presumption::Serves
            || function.is_some_and(|function| function.name() == "main")
    };
    let mut constructors = code.named(Kind::Call, &["new"]).into_iter().filter(runs);
    let actix = constructors.find(|call| receiver_text(*call).ends_with("HttpServer"));
    let plain = code.named(Kind::Call, &["serve"]).into_iter().find(runs);

    match (
        actix.filter(|_| depends_on(ACTIX)),
        plain.filter(|_| PLAIN_SERVERS.into_iter().any(depends_on)),
    ) {
        (Some(server), None) => of_actix(code, server),
        (None, Some(server)) => of_plain_server(code, server),
        (Some(_), Some(other)) => {
            Outcome::unknown("it may start servers of several kinds", Some(other.span()))
        }
        (None, None) => Outcome::unknown("its code starts no server that gracelint knows", None),
    }
}

/// Judges Actix Web, which has a handler of its own.
fn of_actix(code: &Code, server: Node) -> Outcome {
    let mut overrides = code.named(Kind::Call, &["disable_signals", "shutdown_signal"]);
    overrides.extend(code.named(Kind::Name, &HANDLER_NAMES));
    if let Some(other) = overrides.first() {
        let why = "its code may handle the signal in place of Actix Web";
        return Outcome::unknown(why, Some(other.span()));
    }

    let at = server.span_from_name();
    let limit = match code.named(Kind::Call, &["shutdown_timeout"])[..] {
        [] => Fact::default_of(ACTIX_DEFAULT_SECONDS, "Actix Web", Some(at)),
        [setting] => amount_given_to(setting),
        [first, ..] => Fact::unknown("it is set in several places", Some(first.span())),
    };
    let delay = None;
    Outcome::Drains { at, delay, limit }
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

    let binary = code.binary;
    let may_handle = |name: &&String| HANDLER_CRATE_MARKS.iter().any(|mark| name.contains(mark));
    let mut suspects = binary
        .published
        .iter()
        .filter(may_handle)
        .chain(&binary.private);
    if let Some(name) = suspects.next() {
        return Outcome::unknown(format!("the crate `{name}` may handle the signal"), None);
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
/// catches SIGTERM, and there is no other server of axum.
fn drain_of(code: &Code, drains: &[Node], handlers: &[Node]) -> Option<Outcome> {
    let &drain = only_one(drains)?;
    let stop = stop_future(code, drain)?;
    let mut servers = code.named(Kind::Call, &["serve"]).into_iter();
    let has_other_server =
        servers.any(|other| receiver_text(other) == "axum" && !drain.contains(other));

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

/// How long such a future sleeps, if it does.
fn sleep_in(stop: Node) -> Option<Fact<f64>> {
    let mut mentions = stop.all(Kind::Name).filter(|name| name.text() == "sleep");
    let sleep = mentions.next()?.named_node();

    // Only a statement of the future's own body is sure to run, and to run once.
    let is_plain = mentions.next().is_none() && sleep.ancestors().nth(2) == Some(stop);
    Some(match sleep.only_argument() {
        Some(duration) if is_plain && duration.name() == "from_secs" => amount_given_to(duration),
        _ => Fact::unknown("it is not a constant in the code", Some(sleep.span())),
    })
}

/// The number that a call is given.
fn amount_given_to(call: Node) -> Fact<f64> {
    let literal = call
        .only_argument()
        .filter(|argument| argument.is(Kind::Number));
    match literal.and_then(|literal| literal.text().parse().ok()) {
        Some(amount) => Fact::stated(amount, call.span_from_name()),
        None => Fact::unknown(
            "it is not a constant in the code",
            Some(call.span_from_name()),
        ),
    }
}

/// The `a` of `a::b()`, as it is written.
fn receiver_text(call: Node<'_>) -> &str {
    call.part(Role::Receiver).map_or("", Node::text)
}
