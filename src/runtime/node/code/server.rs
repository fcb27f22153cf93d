//! The kinds of server that have been recorded, and how to tell that an app starts one.

use super::Code;
use super::value::{Foreign, Value};
use crate::runtime::node::program::Topic;
use crate::scan::{Kind, Node, Role};

/// The kinds of server, each of which closes in a way of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ServerKind {
    /// Node's own `http.Server`, which Express, Koa and Hono also use.
    Http,
    Fastify,
    Nest,
    Hapi,
    Grpc,
    /// Bun's own server, which Elysia also uses.
    Bun,
}

/// A function or class that makes a server.
struct Factory {
    packages: &'static [&'static str],
    names: &'static [&'static str],
    kind: ServerKind,
}

/// A server whose origin cannot be traced is taken to come from the first of these that is loaded.
const FACTORIES: [Factory; 9] = [
    Factory {
        packages: &["@nestjs/core"],
        names: &["create"],
        kind: ServerKind::Nest,
    },
    Factory {
        packages: &["fastify"],
        names: &["fastify", "Fastify"],
        kind: ServerKind::Fastify,
    },
    Factory {
        packages: &[
            "express",
            "koa",
            "express-ws",
            "polka",
            "connect",
            "routing-controllers",
            "@feathersjs/express",
        ],
        names: &["listen"],
        kind: ServerKind::Http,
    },
    Factory {
        packages: &["http", "https"],
        names: &["createServer", "Server"],
        kind: ServerKind::Http,
    },
    Factory {
        packages: &["restify"],
        names: &["createServer"],
        kind: ServerKind::Http,
    },
    Factory {
        packages: &["@hono/node-server"],
        names: &["serve"],
        kind: ServerKind::Http,
    },
    Factory {
        packages: &["@hapi/hapi"],
        names: &["server", "Server"],
        kind: ServerKind::Hapi,
    },
    Factory {
        packages: &["@grpc/grpc-js"],
        names: &["Server"],
        kind: ServerKind::Grpc,
    },
    Factory {
        packages: &["Bun", "bun", ELYSIA],
        names: &["serve", "Elysia"],
        kind: ServerKind::Bun,
    },
];

pub(crate) const ELYSIA: &str = "elysia";

/// The package that gives a server the method `stop`.
pub(crate) const STOPPABLE: &str = "stoppable";

/// The calls that open a server's port.
const STARTS: [&str; 4] = ["listen", "bindAsync", "start", "serve"];

/// The methods that return their server, so that calls can be chained.
const CHAINED_METHODS: [&str; 5] = ["listen", "on", "once", "register", "withTypeProvider"];

/// The names that are taken for the app's server, where their value cannot be traced.
const SERVER_NAMES: [&str; 4] = ["server", "_server", "httpServer", "grpcServer"];
/// The further names for a server that is its framework's app as well.
const APP_NAMES: [&str; 2] = ["app", "fastify"];

/// A server object of the app.
#[derive(Clone, Copy)]
pub(crate) struct Server<'a> {
    pub kind: ServerKind,
    /// The call that makes it. There is none if only its name says that it is the server.
    pub creation: Option<Node<'a>>,
}

impl<'a> Server<'a> {
    /// The server that a call into a package returns, if it returns one.
    pub(super) fn made_by(result: &Foreign<'a>) -> Option<Self> {
        let factory = FACTORIES.iter().find(|factory| {
            factory.packages.contains(&result.package) && factory.names.contains(&result.name())
        })?;
        Some(Self {
            kind: factory.kind,
            creation: result.calls.last().copied(),
        })
    }

    /// A property of the server, which is a method unless it is the HTTP server inside.
    pub(super) fn member(self, name: &'a str) -> Value<'a> {
        match (self.kind, name) {
            (ServerKind::Fastify | ServerKind::Http, "server") | (ServerKind::Hapi, "listener") => {
                self.inner_server()
            }
            _ => Value::ServerMethod(self, name),
        }
    }

    /// What a method of the server returns.
    pub(super) fn result_of(self, method: &str) -> Value<'a> {
        match (self.kind, method) {
            (ServerKind::Nest, "listen" | "getHttpServer") => self.inner_server(),
            // Elysia adds its routes and plugins in a chain.
            (ServerKind::Bun, _) if method != "stop" => Value::Server(self),
            _ if CHAINED_METHODS.contains(&method) => Value::Server(self),
            _ => Value::Unknown,
        }
    }

    /// The `http.Server` inside a framework's server.
    fn inner_server(self) -> Value<'a> {
        Value::Server(Self {
            kind: ServerKind::Http,
            ..self
        })
    }
}

impl<'a> Code<'a> {
    /// Finds the server that the app starts, and the call that starts it. From then on, a name
    /// such as `server` that cannot be traced stands for it.
    pub(crate) fn find_server(&self) -> Option<(ServerKind, Node<'a>)> {
        // A plain server beside a framework's is usually the one for metrics.
        let started = self
            .starts()
            .min_by_key(|&(kind, _)| kind == ServerKind::Http);
        let (kind, call) = started
            .or_else(|| self.made_hapi_server())
            .or_else(|| self.exported_server())?;
        self.main_server.set(Some(kind));
        Some((kind, call))
    }

    /// Each call that starts a server, with the kind of that server.
    pub(crate) fn starts(&self) -> impl Iterator<Item = (ServerKind, Node<'a>)> {
        let calls = self
            .files_about(Topic::Server)
            .flat_map(|file| file.all(Kind::Call));
        calls
            .filter(|call| STARTS.contains(&call.name()))
            .filter_map(|call| Some((self.server_started_by(call)?, call)))
            .filter(|&(_, call)| !self.is_dead(call))
    }

    /// The call that makes a server of hapi, whose `start` may be in a file that is not parsed.
    fn made_hapi_server(&self) -> Option<(ServerKind, Node<'a>)> {
        let mut nodes = self.files_about(Topic::Server).flat_map(Node::walk);
        let call = nodes.find(|&node| {
            matches!(node.kind(), Kind::Call | Kind::New)
                && node.name().eq_ignore_ascii_case("server")
                && matches!(self.value(node), Value::Server(made) if made.kind == ServerKind::Hapi)
                && !self.is_dead(node)
        })?;
        Some((ServerKind::Hapi, call))
    }

    /// The default export of an app of Hono that starts no server, since Bun does that for it.
    fn exported_server(&self) -> Option<(ServerKind, Node<'a>)> {
        if !self.program.loads("hono") {
            return None;
        }
        let mut statements = (self.parse)(*self.program.files.first()?).children();
        let export =
            statements.find(|node| node.is(Kind::Export) && node.operator() == "default")?;
        Some((ServerKind::Bun, export))
    }

    /// Whether NestJS runs the app, if only as a microservice or a worker.
    pub(crate) fn makes_nest_app(&self) -> bool {
        let files = self.files_about(Topic::Server);
        let mut calls = files.flat_map(|file| file.all(Kind::Call));
        calls.any(|call| {
            let receiver = call.part(Role::Receiver).map(Node::text);
            receiver == Some("NestFactory") && !self.is_dead(call)
        })
    }

    /// The kind of server that a call such as `listen` starts, if it starts one.
    fn server_started_by(&self, call: Node<'a>) -> Option<ServerKind> {
        let receiver = self.without_module(self.value_of_part(call, Role::Receiver));
        match (receiver, self.value(call)) {
            (Value::Server(server), _) | (_, Value::Server(server)) => Some(server.kind),
            _ if self.looks_like_listen(call) => self.kind_by_packages(),
            _ => None,
        }
    }

    /// Whether a call that cannot be traced is written like `app.listen()` or `it.listen(port)`.
    fn looks_like_listen(&self, call: Node<'a>) -> bool {
        if call.name() != "listen" || !matches!(self.callee(call), Value::Unknown) {
            return false;
        }
        let Some(receiver) = call.part(Role::Receiver) else {
            return false;
        };

        let name = receiver.name();
        let is_given_a_port = call.arguments().next().is_some_and(is_port);
        SERVER_NAMES.contains(&name) || APP_NAMES.contains(&name) || is_given_a_port
    }

    /// The kind of server that the packages of the program suggest.
    fn kind_by_packages(&self) -> Option<ServerKind> {
        let factory = FACTORIES.iter().find(|factory| {
            let mut packages = factory.packages.iter();
            packages.any(|package| self.program.loads(package))
        })?;
        Some(factory.kind)
    }

    /// The value of an expression that cannot be traced, such as a parameter.
    pub(super) fn server_by_name(&self, node: Node<'a>) -> Value<'a> {
        let (Some(kind), Some(name)) = (self.main_server.get(), node.value_name()) else {
            return Value::Unknown;
        };

        let is_app_the_server = matches!(kind, ServerKind::Fastify | ServerKind::Nest);
        if SERVER_NAMES.contains(&name) || (is_app_the_server && APP_NAMES.contains(&name)) {
            return Value::Server(Server {
                kind,
                creation: None,
            });
        }
        Value::Unknown
    }

    /// The value of a property of something foreign. Apps keep their server on such objects, as in
    /// `app.server` or `global.server`.
    pub(super) fn kept_on_foreign(&self, property: Node<'a>, foreign: Foreign<'a>) -> Value<'a> {
        let may_keep_it = makes_servers(foreign.package) || !self.program.loads(foreign.package);
        if may_keep_it && SERVER_NAMES.contains(&foreign.name()) {
            return self.server_by_name(property);
        }
        Value::Foreign(foreign)
    }

    /// Whether a call is given a server, by itself or among options.
    pub(crate) fn is_given_a_server(&self, call: Node<'a>) -> bool {
        let is_server = |node: Node<'a>| {
            let expression = match node.kind() {
                Kind::NamedArgument => node.part(Role::Value).unwrap_or(node),
                _ => node,
            };
            matches!(self.value(expression), Value::Server(_))
        };
        call.arguments().any(|argument| match argument.kind() {
            Kind::Object => argument.children().any(is_server),
            _ => is_server(argument),
        })
    }
}

/// Whether a package is one that servers come from.
pub(crate) fn makes_servers(package: &str) -> bool {
    FACTORIES
        .iter()
        .any(|factory| factory.packages.contains(&package))
}

/// Whether an argument is a port, by how it is written.
fn is_port(argument: Node) -> bool {
    let name = argument.value_name().unwrap_or_default();
    argument.is(Kind::Number) || name == "port" || name.ends_with("Port") || name.ends_with("PORT")
}
