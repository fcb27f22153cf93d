//! The libraries that close a server for the app: which signals each handles, and what it does.

use super::calls::Invocation;
use super::flow::Flow;
use super::signal_names::{Signals, TERM_AND_INT, TERM_INT_QUIT_AND_HUP, string_of, strings_in};
use super::timeline::{Action, Promise};
use super::tracer::Tracer;
use crate::runtime::node::code::{Code, Foreign, LimitOption, STOPPABLE, Server, Setting, Value};
use crate::runtime::node::program::{APOLLO_DRAIN_PLUGIN, APOLLO_STANDALONE, Topic};
use crate::scan::{Kind, Node};
use crate::source::{Fact, Span};

/// Apollo Server, and its releases 2 and 3 for Express, which stop in the same way.
pub(super) const APOLLO_PACKAGES: [&str; 2] = ["@apollo/server", "apollo-server-express"];

pub(super) const APOLLO_LIMIT: LimitOption = LimitOption {
    library: "Apollo Server",
    key: "stopGracePeriodMillis",
    default_seconds: 10.0,
};
const CLOSE_WITH_GRACE_LIMIT: LimitOption = LimitOption {
    library: "close-with-grace",
    key: "delay",
    default_seconds: 10.0,
};
const HTTP_GRACEFUL_SHUTDOWN_LIMIT: LimitOption = LimitOption {
    library: "http-graceful-shutdown",
    key: "timeout",
    default_seconds: 30.0,
};
const HTTP_TERMINATOR_LIMIT: LimitOption = LimitOption {
    library: "http-terminator",
    key: "gracefulTerminationTimeout",
    default_seconds: 1.0,
};
const TERMINUS_LIMIT: LimitOption = LimitOption {
    library: "terminus",
    key: "timeout",
    default_seconds: 1.0,
};

/// A library that sets a signal handler of its own, and the call with which the app has it do so.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Library {
    /// `new ApolloServer(options)`, which stops itself and then sends the same signal again.
    Apollo,
    /// `closeWithGrace(options, function)`.
    CloseWithGrace,
    /// `gracefulShutdown(server, options)`.
    HttpGracefulShutdown,
    /// `createTerminus(server, options)`.
    Terminus,
}

impl Library {
    /// The library that sets a handler when this is called.
    pub(super) fn of(callee: &Foreign) -> Option<Self> {
        match callee.package {
            package if APOLLO_PACKAGES.contains(&package) && callee.name() == "ApolloServer" => {
                Some(Self::Apollo)
            }
            "close-with-grace" => Some(Self::CloseWithGrace),
            // The function that this library returns starts a shutdown, and sets no handler.
            "http-graceful-shutdown" if callee.calls.is_empty() => Some(Self::HttpGracefulShutdown),
            "@godaddy/terminus" => Some(Self::Terminus),
            _ => None,
        }
    }

    /// The signals for which a call of the library sets its handler.
    pub(super) fn signals<'a>(self, code: &Code<'a>, call: Node<'a>) -> Signals<'a> {
        let argument = |position| call.arguments().nth(position);
        Signals::from(match self {
            Self::Apollo => apollo_signals(code, argument(0)),
            Self::CloseWithGrace => Some(TERM_INT_QUIT_AND_HUP.into()),
            Self::HttpGracefulShutdown => graceful_shutdown_signals(code, argument(1)),
            Self::Terminus => terminus_signals(code, argument(1)),
        })
    }
}

/// The signals of Apollo Server, whose handler one option switches on and off.
fn apollo_signals<'a>(code: &Code<'a>, options: Option<Node<'a>>) -> Option<Vec<&'a str>> {
    match code.option(options, "stopOnTerminationSignals") {
        Setting::Absent => Some(TERM_AND_INT.into()),
        Setting::Given(switch) if switch.text() == "true" => Some(TERM_AND_INT.into()),
        Setting::Given(switch) if switch.text() == "false" => Some(Vec::new()),
        Setting::Given(_) | Setting::Unknown => None,
    }
}

/// The signals of http-graceful-shutdown, which are the words of one string.
fn graceful_shutdown_signals<'a>(
    code: &Code<'a>,
    options: Option<Node<'a>>,
) -> Option<Vec<&'a str>> {
    // With `development` on, the library exits at once, so its drain counts only if that is off.
    if let Setting::Given(development) = code.option(options, "development")
        && development.text() != "false"
        && code.holds_by_variables(development) != Some(false)
    {
        return None;
    }

    match code.option(options, "signals") {
        Setting::Given(list) => Some(string_of(code, list)?.split(' ').collect()),
        Setting::Absent => Some(TERM_AND_INT.into()),
        Setting::Unknown => None,
    }
}

/// The signals of terminus, which adds `signal` to `signals`.
fn terminus_signals<'a>(code: &Code<'a>, options: Option<Node<'a>>) -> Option<Vec<&'a str>> {
    let mut signals = match code.option(options, "signals") {
        Setting::Given(list) => strings_in(code, list)?,
        Setting::Absent | Setting::Unknown => Vec::new(),
    };
    match code.option(options, "signal") {
        Setting::Given(signal) => signals.push(string_of(code, signal)?),
        Setting::Absent => signals.push("SIGTERM"),
        Setting::Unknown => return None,
    }
    Some(signals)
}

/// The call that makes the plugin with which Apollo Server drains, if the app has one.
pub(super) fn apollo_drain_plugin<'a>(code: &Code<'a>) -> Option<Node<'a>> {
    code.files_about(Topic::Signals)
        .flat_map(|file| file.all(Kind::Call))
        .find(|&call| {
            [APOLLO_DRAIN_PLUGIN, APOLLO_STANDALONE].contains(&call.name()) && !code.is_dead(call)
        })
}

impl<'a> Tracer<'_, 'a> {
    /// Follows the handler that a library has set because of `call`.
    pub(super) fn run_library(&mut self, library: Library, call: Node<'a>, flow: Flow) {
        match library {
            Library::Apollo => {
                self.stop_apollo(call.span(), &flow);
            }
            Library::CloseWithGrace => self.run_close_with_grace(call, flow),
            Library::HttpGracefulShutdown => {
                self.close_after_hook(call, "preShutdown", &HTTP_GRACEFUL_SHUTDOWN_LIMIT, flow);
            }
            Library::Terminus => {
                self.close_after_hook(call, "beforeShutdown", &TERMINUS_LIMIT, flow)
            }
        }
    }

    /// Follows `stop()` of Apollo Server, which closes the app's server only through a plugin.
    pub(super) fn stop_apollo(&mut self, at: Span, flow: &Flow) -> Option<Promise> {
        let Some(plugin) = apollo_drain_plugin(self.code) else {
            return self.give_up(at, flow);
        };
        let at = plugin.span_from_name();
        let options = plugin
            .arguments()
            .nth(usize::from(plugin.name() == APOLLO_STANDALONE));
        let limit = self.code.limit(&APOLLO_LIMIT, options, at);
        Some(self.close_within(limit, at, flow))
    }

    /// Follows close-with-grace. It exits when the promise of the app's function settles, or else
    /// when that function calls back, or at its limit.
    fn run_close_with_grace(&mut self, call: Node<'a>, mut flow: Flow) {
        let at = call.span();
        let (options, function) = match call.arguments().collect::<Vec<_>>()[..] {
            [options, function] => (Some(options), self.code.value(function)),
            [function] => (None, self.code.value(function)),
            _ => (None, Value::Unknown),
        };

        let limit = self.code.limit(&CLOSE_WITH_GRACE_LIMIT, options, at);
        self.record(Action::Exit, at, &flow.after(limit));

        // The function is given the signal, and a callback to say that it is done.
        let done = self.new_promise();
        let arguments = vec![Value::Unknown, Value::Resolver(done)];
        let result = self.invoke(function, Invocation::of_callback(at, arguments), &flow);
        let finished = result.unwrap_or_else(|| self.promise_by_id(done, at, &flow));
        flow.wait_for(Some(finished));
        self.record(Action::Exit, at, &flow);
    }

    /// Follows a library that awaits the function in its option `hook`, and then drains the server.
    fn close_after_hook(
        &mut self,
        call: Node<'a>,
        hook: &str,
        limit: &LimitOption,
        mut flow: Flow,
    ) {
        let options = call.arguments().nth(1);
        if let Setting::Given(function) = self.code.option(options, hook) {
            let finished = self.run_callback(self.code.value(function), function.span(), &flow);
            flow.wait_for(finished);
        }

        let limit = self.code.limit(limit, options, call.span());
        self.close_within(limit, call.span(), &flow);
    }

    /// Follows `terminate()` of http-terminator, which the app's own handler calls.
    pub(super) fn terminate(
        &mut self,
        terminator: &Foreign<'a>,
        at: Span,
        flow: &Flow,
    ) -> Option<Promise> {
        let Some(creation) = terminator.calls.first() else {
            return self.give_up(at, flow);
        };
        let options = creation.arguments().next();
        let limit = self
            .code
            .limit(&HTTP_TERMINATOR_LIMIT, options, creation.span());
        Some(self.close_within(limit, at, flow))
    }

    /// Follows `stop(callback)` of a server that was made by `stoppable(server, limit)`.
    pub(super) fn stop_stoppable(
        &mut self,
        server: Server<'a>,
        invocation: &Invocation<'a>,
        flow: &Flow,
    ) {
        let at = invocation.at;
        let wrapper = server.creation.filter(|&call| {
            matches!(self.code.callee(call), Value::Foreign(callee) if callee.package == STOPPABLE)
        });
        let limit = match wrapper.map(|call| call.arguments().nth(1)) {
            Some(Some(milliseconds)) => self.code.seconds(milliseconds),
            Some(None) => Fact::default_of(f64::INFINITY, STOPPABLE, Some(at)),
            None => Fact::unknown("its code computes it", Some(at)),
        };

        let mut stopped = flow.fork();
        stopped.wait_for(Some(self.close_within(limit, at, flow)));
        self.call_back(invocation, &stopped);
    }
}
