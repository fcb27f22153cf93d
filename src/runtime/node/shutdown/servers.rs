//! How each kind of server closes.

use super::calls::Invocation;
use super::flow::Flow;
use super::libraries::APOLLO_LIMIT;
use super::timeline::{Action, Promise};
use super::tracer::Tracer;
use crate::runtime::node::code::{ELYSIA, LimitOption, STOPPABLE, Server, ServerKind, Setting};
use crate::runtime::node::program::Topic;
use crate::scan::{Kind, Node};
use crate::source::{Fact, Span};

const HAPI_LIMIT: LimitOption = LimitOption {
    library: "hapi",
    key: "timeout",
    default_seconds: 5.0,
};

/// The methods that NestJS awaits, one after another, before it closes its port.
const NEST_HOOKS_BEFORE_CLOSE: [&str; 2] = ["onModuleDestroy", "beforeApplicationShutdown"];

impl<'a> Tracer<'_, 'a> {
    /// Follows a call of a server's method.
    pub(super) fn call_server(
        &mut self,
        server: Server<'a>,
        method: &str,
        invocation: &Invocation<'a>,
        flow: &Flow,
    ) -> Option<Promise> {
        let at = invocation.at;
        let first_argument = invocation.written.first().copied();

        match (server.kind, method) {
            (ServerKind::Http, "close") | (ServerKind::Grpc, "tryShutdown") => {
                self.record(Action::Close, at, flow);
                self.call_back(invocation, &flow.after_drain());
                may_return_a_promise(server, method).then(|| flow.after_unclear(at).promise())
            }
            (ServerKind::Fastify | ServerKind::Nest, "close") => {
                let closed = self.close_framework(server, at, flow);
                self.call_back(invocation, &closed);
                Some(closed.promise())
            }
            (ServerKind::Http, "stop") if self.code.program.loads(STOPPABLE) => {
                self.stop_stoppable(server, invocation, flow);
                None
            }
            (ServerKind::Hapi, "stop") => {
                let limit = self.code.limit(&HAPI_LIMIT, first_argument, at);
                Some(self.close_within(limit, at, flow))
            }
            (ServerKind::Bun, "stop") if self.has_awaitable_stop() => {
                self.stop_bun(first_argument, at, flow)
            }
            (ServerKind::Http, "closeAllConnections") | (ServerKind::Grpc, "forceShutdown") => {
                self.record(Action::DropConnections, at, flow);
                None
            }
            (ServerKind::Http, "closeIdleConnections") => None,
            (_, "on" | "once") if first_argument.and_then(Node::string) == Some("close") => {
                self.call_back(invocation, &flow.after_drain());
                None
            }
            _ => self.call_unknown(method, invocation, flow),
        }
    }

    /// Follows `stop(force)` of Bun's server, whose promise settles once it has drained.
    fn stop_bun(&mut self, force: Option<Node>, at: Span, flow: &Flow) -> Option<Promise> {
        match force.map(Node::text) {
            None | Some("false") => {
                self.record(Action::Close, at, flow);
                Some(flow.after_drain().promise())
            }
            Some("true") => {
                self.record(Action::DropConnections, at, flow);
                Some(flow.promise())
            }
            Some(_) => self.give_up(at, flow),
        }
    }

    /// Whether `stop` is that of Bun itself, or of a release of Elysia that is known to await that.
    fn has_awaitable_stop(&self) -> bool {
        let checkout = self.code.checkout;
        self.code.program.packages.get(ELYSIA).is_none_or(|import| {
            checkout.has_release_from(checkout.package_folder(import.file), ELYSIA, &[1, 4])
        })
    }

    /// Closes a server, and drops the connections that are left after `limit`. The promise settles
    /// when it has drained, or else at that limit.
    pub(super) fn close_within(&mut self, limit: Fact<f64>, at: Span, flow: &Flow) -> Promise {
        let expired = flow.after(limit);
        self.record(Action::Close, at, flow);
        self.record(Action::DropConnections, at, &expired);
        Promise {
            settles: flow.now.after_drain().earliest(expired.now),
        }
    }

    /// Closes Fastify or NestJS, and returns the flow once that has drained.
    pub(super) fn close_framework(&mut self, server: Server<'a>, at: Span, flow: &Flow) -> Flow {
        let mut flow = flow.fork();
        if server.kind == ServerKind::Nest {
            self.run_nest_hooks(&mut flow);
        }
        self.record(Action::Close, at, &flow);

        // The Apollo driver of NestJS adds the plugin that drains, with its default limit.
        if server.kind == ServerKind::Nest
            && let Some(&import) = self.code.program.packages.get("@nestjs/apollo")
        {
            self.close_within(self.code.limit(&APOLLO_LIMIT, None, import), import, &flow);
        }
        if let Some(option) = self.forced_close(server) {
            self.record(Action::DropConnections, option, &flow);
        }
        flow.after_drain()
    }

    /// The place of `forceCloseConnections: true` among the options that a server is made with.
    fn forced_close(&self, server: Server<'a>) -> Option<Span> {
        server.creation?.arguments().find_map(|options| {
            match self.code.option(Some(options), "forceCloseConnections") {
                Setting::Given(value) if value.text() == "true" => {
                    Some(value.parent().unwrap_or(value).span())
                }
                _ => None,
            }
        })
    }

    /// Awaits all that NestJS runs before it closes its port.
    fn run_nest_hooks(&mut self, flow: &mut Flow) {
        let code = self.code;
        for node in code.files_about(Topic::Lifecycle).flat_map(Node::walk) {
            if node.is(Kind::Function) && NEST_HOOKS_BEFORE_CLOSE.contains(&node.name()) {
                let finished = code.step(|| self.enter(node, Vec::new(), flow));
                flow.wait_for(finished.flatten());
            }

            // The terminus module of NestJS sleeps this long in a hook of its own.
            if node.is(Kind::Object)
                && let Setting::Given(delay) = code.option(Some(node), "gracefulShutdownTimeoutMs")
            {
                flow.now = flow.now.after(code.seconds(delay));
            }
        }
    }
}

/// Whether a method that takes a callback may not be the server's own. What is only called `server`
/// may be a wrapper, and some apps replace the method with a promisified one.
fn may_return_a_promise(server: Server, method: &str) -> bool {
    server
        .creation
        .is_none_or(|creation| creation.file().changes(method))
}
