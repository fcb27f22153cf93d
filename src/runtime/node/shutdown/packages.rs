//! What is known about packages: which may handle signals by themselves, and which never do.

use super::outcome::Outcome;
use super::plugins;
use crate::build::npm::lowest_version;
use crate::runtime::node::code::{Code, STOPPABLE, Value, declaration_of};
use crate::runtime::node::program::{Program, Topic, is_built_in};
use crate::scan::{Kind, Node, Role};
use crate::source::{Span, paths};

/// Packages that set handlers by themselves, or run the app in other processes. What they then do
/// has not been recorded. A `*` stands for any text.
const MAY_HANDLE_SIGNALS: &[&str] = &[
    // Frameworks and workers.
    "@adonisjs/*",
    "@backstage/backend-*",
    "@colyseus/*",
    "@hocuspocus/server",
    "@loopback/*",
    "@medusajs/*",
    "@sap/cds",
    "@strapi/*",
    "@temporalio/worker",
    "actionhero",
    "colyseus",
    "egg",
    "graphile-worker",
    "moleculer*",
    "nitropack",
    "nuxt",
    "sails",
    // Browsers, whose drivers close them on a signal.
    "playwright*",
    "puppeteer*",
    // Supervisors.
    "pm2",
    "throng",
    // Packages that exist to handle signals, which private ones also show by their names.
    "*cleanup*",
    "*-exit*",
    "*/exit*",
    "*onexit*",
    "*graceful*",
    "*lifecycle*",
    "*shutdown*",
    "*sigterm*",
    "death",
    "exit*",
    "hapi-pulse",
    "lightship",
];

/// The forerunners of `@apollo/server`. Many apps take only error classes and plugins from them.
const OLD_APOLLO: &str = "apollo-server*";

/// The first release of Prisma's client that leaves signals alone.
const PASSIVE_PRISMA: [u32; 1] = [5];

/// Packages that the patterns above fit, but that set no handler or one that is followed.
const EXEMPT: [&str; 5] = [
    "apollo-server-core",
    "apollo-server-errors",
    "apollo-server-express",
    "graceful-fs",
    "http-graceful-shutdown",
];

/// Packages that are given the server for another purpose than to stop it, or whose way of
/// stopping it is followed.
const MAY_HOLD_THE_SERVER: &[&str] = &[
    "@apollo/server",
    "@fastify/*",
    "@godaddy/terminus",
    "@grpc/*",
    "@hapi/*",
    "@hono/*",
    "@nestjs/*",
    "@sentry/*",
    "@socket.io/*",
    "apollo-server-core",
    "apollo-server-express",
    "close-with-grace",
    "express-ws",
    "graphql-ws",
    "grpc-health-check",
    "http-graceful-shutdown",
    "http-terminator",
    "nest-*",
    "nestjs-*",
    "socket.io",
    STOPPABLE,
    "ws",
];

/// Clients and tools that leave signals alone, so that a worker with only these has no handler.
const LEAVE_SIGNALS_ALONE: &[&str] = &[
    "@aws-sdk/*",
    "amqplib",
    "axios",
    "bullmq",
    "dotenv",
    "ioredis",
    "kafkajs",
    "mongodb",
    "mongoose",
    "mysql2",
    "nats",
    "pg",
    "redis",
    "winston",
];

/// The words in the name of an argument that may be the server.
const SERVER_MARKS: [&str; 4] = ["server", "app", "fastify", "listen"];

/// The words in the name of a function that may set a handler.
const SETTER_MARKS: [&str; 5] = ["graceful", "shutdown", "signals", "sigterm", "termination"];

/// The first package of a program that may handle signals by itself, with its import.
pub(super) fn signal_handling_package<'a>(code: &Code<'a>) -> Option<(&'a str, Span)> {
    let plugins = plugins::find(code);
    let mut packages = code.program.packages.iter();
    let (name, at) = packages.find(|&(name, &import)| match name.as_str() {
        "@prisma/client" => is_old_prisma(code, import),
        name if EXEMPT.contains(&name) => false,
        name if plugins.iter().any(|plugin| plugin.package() == name) => false,
        _ if paths::wildcard(OLD_APOLLO, name) => makes_server_of(code, name),
        _ => may_handle_signals(name),
    })?;
    Some((name, *at))
}

/// Whether the package with this import allows a release of Prisma's client that handles signals.
fn is_old_prisma(code: &Code, import: Span) -> bool {
    let folder = code.checkout.package_folder(import.file);
    let range = code.checkout.version_range(folder, "@prisma/client");
    let lowest = range.and_then(|range| lowest_version(&range));
    lowest.is_some_and(|version| !version.at_least(&PASSIVE_PRISMA))
}

/// Whether the app may use the class `ApolloServer` of a package.
fn makes_server_of(code: &Code, package: &str) -> bool {
    let nodes = code.files_about(Topic::Signals).flat_map(Node::walk);
    let mut mentions = nodes.filter(|node| node.text() == "ApolloServer");
    mentions.any(|mention| {
        let mut imported = mention.file().all(Kind::String);
        imported.any(|module| module.string() == Some(package))
    })
}

/// Whether a package may set a handler that is not followed.
pub(crate) fn may_handle_signals(package: &str) -> bool {
    is_among(package, MAY_HANDLE_SIGNALS) && !EXEMPT.contains(&package)
}

/// Whether all that a program loads is known, and known to set no handler.
pub(super) fn loads_only_passive_packages(program: &Program) -> bool {
    let mut packages = program.packages.keys();
    program.unfollowed_import.is_none()
        && packages.all(|name| is_built_in(name) || is_among(name, LEAVE_SIGNALS_ALONE))
}

/// Says that the outcome is unknown, if code that cannot be read is given the server or is asked to
/// handle the shutdown.
pub(super) fn doubt_about_unread_code(code: &Code) -> Option<Outcome> {
    let nodes = code.files_about(Topic::Server).flat_map(Node::walk);
    let mut calls = nodes.filter(|&node| {
        is_named_like_a_setter(node)
            || (may_be_given_the_server(node) && code.is_given_a_server(node))
    });

    calls.find_map(|call| {
        let why = match code.callee(call) {
            Value::Foreign(callee) if may_stop_a_server(code, callee.package) => {
                format!("`{}` may stop its server", callee.package)
            }
            Value::Unknown if is_imported(call) => {
                "code that is not in these files may stop its server".to_owned()
            }
            _ => return None,
        };
        Some(Outcome::undecided(why, call.span()))
    })
}

/// Whether a package that is given the server may use it for a shutdown that is not followed.
fn may_stop_a_server(code: &Code, package: &str) -> bool {
    // A name that no import leads to is a global, such as `console`.
    let is_package = code.program.loads(package) && !is_built_in(package);
    is_package && !is_among(package, MAY_HOLD_THE_SERVER)
}

/// Whether a call is of a function that an `import` statement names.
fn is_imported(call: Node) -> bool {
    let declared = call.part(Role::Name).and_then(declaration_of);
    call.part(Role::Receiver).is_none()
        && declared.is_some_and(|name| name.enclosing(Kind::Import).is_some())
}

/// Whether a node is a call such as `setUpGracefulShutdown()`. A plain `shutdown()` sets no handler.
fn is_named_like_a_setter(node: Node) -> bool {
    if !matches!(node.kind(), Kind::Call | Kind::New) {
        return false;
    }
    let name = node.name().to_ascii_lowercase();
    name != "shutdown" && SETTER_MARKS.iter().any(|mark| name.contains(mark))
}

/// Sorts calls out by the names in their arguments, since to trace those may parse other files.
fn may_be_given_the_server(node: Node) -> bool {
    let is_named_like_it = |node: Node| {
        let name = node.name().to_ascii_lowercase();
        SERVER_MARKS.iter().any(|mark| name.contains(mark))
    };
    node.arguments().any(|argument| match argument.kind() {
        Kind::Object => argument.children().any(is_named_like_it),
        _ => is_named_like_it(argument),
    })
}

/// Whether a package fits one of some patterns.
fn is_among(package: &str, patterns: &[&str]) -> bool {
    patterns
        .iter()
        .any(|pattern| paths::wildcard(pattern, package))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exit_counts_only_as_a_word_of_a_name() {
        for package in ["exit-hook", "async-exit-hook", "@shop/exit", "node-exit"] {
            assert!(may_handle_signals(package), "{package}");
        }
        assert!(!may_handle_signals("graphql-query-complexity"));
    }
}
