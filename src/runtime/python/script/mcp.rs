//! A server of the Model Context Protocol, made with FastMCP or the protocol's own SDK.
//!
//! Both run uvicorn, but answer with streams of events, which they end as soon as the signal comes.

use super::handling::Handling;
use crate::image::launch::Process;
use crate::runtime::python::RUNTIME;
use crate::runtime::python::code::{Code, Reach, Site, Value};
use crate::runtime::python::commands::{TIMEOUT_STEP, undecided_unless_sigterm};
use crate::runtime::{App, Failure, FailureKind, Remedy};
use crate::scan::{Kind, Role};
use crate::source::Fact;

const JSON_SETTING: &str = "json_response";
const JSON_VARIABLE: &str = "FASTMCP_JSON_RESPONSE";
const TIMEOUT_SETTING: &str = "timeout_graceful_shutdown";

/// The methods that turn a server into an app for uvicorn.
const ASGI_APP_METHODS: [&str; 3] = ["http_app", "sse_app", "streamable_http_app"];

/// The limit that the advice sets for FastMCP, in seconds.
const ADVISED_TIMEOUT: f64 = 20.0;

/// The package that a server comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Package {
    /// It gives uvicorn a limit of a few seconds at most.
    FastMcp,
    /// It gives uvicorn no limit.
    Sdk,
}

/// Describes the server that a call starts.
pub(super) fn describe(
    package: Package,
    call: Site,
    process: &Process,
    handling: &Handling,
) -> App {
    let undecided = |why| App::undecided(RUNTIME, why, Some(call.name_span()));
    if handling.in_own_code().is_some() {
        return undecided("its code sets a handler that may replace that of uvicorn");
    }
    if let Some(app) = undecided_unless_sigterm(process) {
        return app;
    }

    if answers_with_streams(call.code, process) {
        return cutting(call, process, remedy(package));
    }
    let Some(setting) = json_setting(call).filter(|value| value.truth() == Some(true)) else {
        return undecided("it is not clear whether its MCP server answers with streams");
    };

    let at = Some(call.name_span());
    let limit = match package {
        Package::Sdk => Fact::default_of(f64::INFINITY, "uvicorn", at),
        Package::FastMcp => match stated_timeout(call) {
            Some(timeout) => timeout.seconds(),
            None => return undecided("FastMCP's own limit depends on its version"),
        },
    };
    let graceful = Fact::stated(true, setting.span());
    App::draining(RUNTIME, graceful, TIMEOUT_STEP, limit)
}

/// Describes an app under uvicorn, if it is or mounts an MCP server which ends its own streams.
pub(super) fn describe_asgi_app(code: &Code, process: &Process) -> Option<App> {
    let mut imports = code.foreign_imports();
    let uses_mcp = imports.any(|(_, import)| matches!(import.package(), "mcp" | "fastmcp"));
    if !uses_mcp || !answers_with_streams(code, process) {
        return None;
    }

    let call = code
        .roots_with(&ASGI_APP_METHODS)
        .flat_map(|root| root.calls_with(&ASGI_APP_METHODS))
        .filter(|call| ASGI_APP_METHODS.contains(&call.node.name()))
        .max_by_key(|call| call.reach())?;
    match call.reach() {
        Reach::Never => return None,
        Reach::Certain => {}
        Reach::Untraced | Reach::Conditional => {
            let why = "it may serve an MCP server, which ends its streams on the signal";
            return Some(App::undecided(RUNTIME, why, Some(call.name_span())));
        }
    }

    let advice = format!(
        "answer with plain JSON: give `{JSON_SETTING}=True` to `http_app`, or with version 1 of \
         the MCP SDK to `FastMCP`"
    );
    undecided_unless_sigterm(process)
        .or_else(|| Some(cutting(call, process, Remedy::advice(advice))))
}

fn answers_with_streams(code: &Code, process: &Process) -> bool {
    process.environment.get(JSON_VARIABLE).is_none() && !code.mentions(&[JSON_SETTING])
}

/// Whether the server uses HTTP, and not its standard input. One whose transport is chosen at run
/// time is taken to, if its pod is sent requests.
pub(super) fn serves_http(call: Site) -> bool {
    let Some(transport) = call.argument(0, "transport") else {
        return false;
    };
    match transport.value().get() {
        Some(Value::String(name)) => name != "stdio",
        _ => call.code.evidence.is_sent_requests(),
    }
}

/// The value of `json_response`, which belongs to the start or to the server, by version.
fn json_setting(call: Site) -> Option<Site> {
    let of_server = || {
        let server = call.part(Role::Receiver)?.construction()?;
        server.keyword(JSON_SETTING)
    };
    call.keyword(JSON_SETTING).or_else(of_server)
}

/// The timeout among the settings that FastMCP is to pass on to uvicorn.
fn stated_timeout(call: Site) -> Option<Site> {
    let mut entries = call.keyword("uvicorn_config")?.all(Kind::NamedArgument);
    let entry = entries.find(|entry| entry.node.strings().next() == Some(TIMEOUT_SETTING))?;
    entry.part(Role::Value)
}

fn remedy(package: Package) -> Remedy {
    match package {
        Package::FastMcp => Remedy {
            adds: ADVISED_TIMEOUT,
            ..Remedy::advice(format!(
                "answer with plain JSON, as in `run(transport=\"http\", {JSON_SETTING}=True, \
                 uvicorn_config={{\"{TIMEOUT_SETTING}\": {ADVISED_TIMEOUT}}})`"
            ))
        },
        Package::Sdk => Remedy::advice(format!(
            "answer with plain JSON: use the transport `streamable-http`, and give \
             `{JSON_SETTING}=True` to `run`, or before version 2 to `FastMCP`"
        )),
    }
}

fn cutting(call: Site, process: &Process, remedy: Remedy) -> App {
    let reason = "its MCP server answers with streams of events, which it ends on SIGTERM";
    let failure = Failure::new(
        FailureKind::Cuts,
        reason,
        call.label("answers with streams"),
    );
    App::failing(RUNTIME, failure, remedy).depending_on(&process.environment)
}
