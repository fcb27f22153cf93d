//! The tools that serve an app during its development, and that some images run all the same. None
//! of them drains.

use std::ops::RangeInclusive;

use crate::build::npm::lowest_version;
use crate::runtime::node::RUNTIME;
use crate::runtime::node::process::NodeProcess;
use crate::runtime::node::stop::StopContext;
use crate::runtime::{App, Failure, FailureKind, Remedy};
use crate::source::{Label, Text};

/// One such tool.
pub(in crate::runtime::node) struct DevelopmentServer {
    program: &'static str,
    package: &'static str,
    /// The first arguments with which it serves. It always does if there are none, and the empty one
    /// stands for no subcommand.
    subcommands: &'static [&'static str],
    /// The major versions that are known to do as `on_signal` says.
    majors: RangeInclusive<u32>,
    on_signal: OnSignal,
    advice: &'static str,
}

/// What a tool does on SIGTERM.
enum OnSignal {
    Exits,
    /// It has no handler, so the signal never gets to the child that serves.
    Nothing,
}

const SERVE_BUILT_FILES: &str =
    "build the site when the image is built, and serve its files with nginx or `serve`";

static SERVERS: [DevelopmentServer; 4] = [
    DevelopmentServer {
        program: "nodemon",
        package: "nodemon",
        subcommands: &[],
        majors: 2..=3,
        on_signal: OnSignal::Exits,
        advice: "start the app with `node` in place of nodemon",
    },
    DevelopmentServer {
        program: "vite",
        package: "vite",
        subcommands: &["", "dev", "serve", "preview"],
        majors: 6..=8,
        on_signal: OnSignal::Exits,
        advice: SERVE_BUILT_FILES,
    },
    DevelopmentServer {
        program: "react-scripts",
        package: "react-scripts",
        subcommands: &["start"],
        majors: 3..=5,
        on_signal: OnSignal::Nothing,
        advice: SERVE_BUILT_FILES,
    },
    DevelopmentServer {
        program: "nest",
        package: "@nestjs/cli",
        subcommands: &["start"],
        majors: 7..=11,
        on_signal: OnSignal::Nothing,
        advice: "run `nest build` when the image is built, and start the app with `node dist/main`",
    },
];

impl DevelopmentServer {
    /// The tool whose program has a name.
    pub(in crate::runtime::node) fn named(program: &str) -> Option<&'static Self> {
        SERVERS.iter().find(|server| server.program == program)
    }

    /// Describes the tool on SIGTERM.
    pub(super) fn describe(
        &self,
        node: NodeProcess,
        arguments: &[Text],
        stop: &StopContext,
    ) -> App {
        let first = arguments.first().filter(|word| !word.starts_with('-'));
        let subcommand = first.map_or("", Text::as_str);
        if !self.subcommands.is_empty() && !self.subcommands.contains(&subcommand) {
            return node.undecided("its command starts no server");
        }

        // Before they had a handler these tools died of the signal, unless they were PID 1.
        let exits_in_any_version =
            matches!(self.on_signal, OnSignal::Exits) && stop.with_no_handler == FailureKind::Cuts;
        if !exits_in_any_version && !self.has_known_version(node) {
            return node
                .undecided("it may run a version of its server whose shutdown is not known");
        }

        let (kind, predicate) = match self.on_signal {
            OnSignal::Exits => (FailureKind::Cuts, "exits at once on SIGTERM"),
            OnSignal::Nothing => (stop.with_no_handler, "has no handler for SIGTERM"),
        };
        let reason = format!("`{}` {predicate}", self.program);
        let label = Label::new(stop.command, "is meant for development");
        App::failing(
            RUNTIME,
            Failure::new(kind, reason, label),
            Remedy::advice(self.advice),
        )
    }

    /// Whether the app depends on one of the major versions that are known.
    fn has_known_version(&self, node: NodeProcess) -> bool {
        let folder = node.package_folder(".");
        let range = folder.and_then(|folder| node.checkout().version_range(folder, self.package));
        range
            .and_then(|range| lowest_version(&range))
            .is_some_and(|lowest| {
                lowest.at_least(&[*self.majors.start()])
                    && !lowest.at_least(&[self.majors.end() + 1])
            })
    }
}
