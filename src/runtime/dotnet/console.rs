//! What SIGTERM does to a .NET program that builds no host.

use super::clues::ClueKind;
use super::code::Code;
use super::projects::Projects;
use super::{RUNTIME, TIMEOUT_STEP};
use crate::build::dotnet::{Project, ProjectKind, Release};
use crate::image::launch::Process;
use crate::runtime::{App, Evidence, Failure, FailureKind, Remedy};
use crate::source::{Fact, Label};

/// The release from which the runtime no longer handles SIGTERM by itself.
const FIRST_WITHOUT_HANDLER: u32 = 10;

/// How the names of packages start that are known not to handle signals: clients, loggers and
/// formats. Any other package may build a host out of sight.
const PLAIN_PACKAGES: [&str; 20] = [
    "AWSSDK.",
    "Azure.",
    "Confluent.Kafka",
    "Dapper",
    "Google.Protobuf",
    "Grpc.",
    "Microsoft.Data.",
    "Microsoft.EntityFrameworkCore",
    "Microsoft.Extensions.Configuration",
    "Microsoft.Extensions.DependencyInjection",
    "Microsoft.Extensions.Logging",
    "Microsoft.VisualStudio.",
    "MongoDB.",
    "MySql",
    "Newtonsoft.Json",
    "Npgsql",
    "RabbitMQ.Client",
    "Serilog",
    "StackExchange.Redis",
    "System.Text.",
];

const ADVICE: &str = "run the work in a host, which handles SIGTERM: \
    \"var builder = Host.CreateApplicationBuilder(args); \
    builder.Services.AddHostedService<Worker>(); builder.Build().Run();\"";

/// Describes a program in whose code no host was found.
pub(super) fn describe(
    evidence: &Evidence,
    projects: &Projects,
    project: &Project,
    code: &Code,
    release: Option<Release>,
) -> App {
    let handler = code.find(|kind| {
        matches!(
            kind,
            ClueKind::OwnLifetime | ClueKind::ExitHandler | ClueKind::Unreadable
        )
    });
    if handler.is_some() {
        return App::undecided(RUNTIME, "its own code may handle the signal", handler);
    }
    // Whichever code builds the host of a web server, that host drains.
    if project.kind == ProjectKind::Web && evidence.is_sent_requests() {
        let at = evidence.process().map(Process::span);
        let graceful = Fact::default_of(true, "ASP.NET Core", at);
        let limit = Fact::unknown("its host is built by code that was not found", at);
        return App::draining(RUNTIME, graceful, TIMEOUT_STEP, limit);
    }
    if may_get_a_host_elsewhere(evidence, projects, project) {
        let why = "its code builds no host, but a package may do so";
        return App::undecided(RUNTIME, why, None);
    }

    let (Some(process), Some(release)) = (evidence.process(), release) else {
        return App::undecided(RUNTIME, "its version of .NET is not in these files", None);
    };
    if process.signal.likely() != Some("TERM") {
        return App::undecided_on_signal(RUNTIME, process);
    }

    let (kind, effect) = if release.major >= FIRST_WITHOUT_HANDLER {
        (FailureKind::with_no_handler(process), "has no handler")
    } else {
        (FailureKind::Cuts, "exits at once")
    };
    let reason = "its code builds no host, and nothing else in it handles SIGTERM";
    let by_release = format!("with no host, .NET {} {effect}", release.major);
    let failure = Failure::new(kind, reason, Label::new(process.span(), "builds no host"))
        .related([Label::new(release.at, by_release)]);
    App::failing(RUNTIME, failure, Remedy::advice(ADVICE))
}

/// Whether the program uses code that was not searched, and that may build a host.
fn may_get_a_host_elsewhere(evidence: &Evidence, projects: &Projects, project: &Project) -> bool {
    let is_plain = |name: &str| PLAIN_PACKAGES.iter().any(|start| name.starts_with(start));
    let has_other_package =
        |project: &Project| !project.packages.iter().all(|used| is_plain(&used.name));

    let libraries = projects.libraries_of(evidence.context.store, project);
    let has_unsearched_library = libraries.into_iter().any(|library| {
        library.is_none_or(|known| known.kind != ProjectKind::Library || has_other_package(known))
    });
    project.kind == ProjectKind::Web || has_other_package(project) || has_unsearched_library
}
