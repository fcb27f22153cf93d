//! The servers that the builds of Nuxt and SvelteKit write.

use super::doubt_about_own_code;
use crate::build::npm::lowest_version;
use crate::runtime::node::analysis::Scope;
use crate::runtime::node::process::NodeProcess;
use crate::runtime::node::program::source_file;
use crate::runtime::node::shutdown::{Drain, Outcome};
use crate::runtime::options::{milliseconds, whole_seconds};
use crate::source::{Fact, FileId, Text};

/// The limit of both built servers, unless a variable sets another.
const DEFAULT_LIMIT_SECONDS: f64 = 30.0;

/// A framework whose build writes a server that drains.
struct Framework {
    name: &'static str,
    /// The paths by which that server is started, from the app's folder.
    scripts: &'static [&'static str],
    /// The packages of which the app has to depend on one.
    packages: &'static [Releases],
    limit_variable: &'static str,
    read_limit: fn(&Text) -> Fact<f64>,
    /// The variables that switch the drain off, or move it to other signals.
    other_variables: &'static [&'static str],
    /// The files of the app that the server loads when it starts, without their endings.
    startup_files: &'static [&'static str],
}

/// The releases of a package that are known to drain.
struct Releases {
    package: &'static str,
    first: [u32; 2],
    first_unknown_major: u32,
}

const FRAMEWORKS: [Framework; 2] = [
    Framework {
        name: "Nitro",
        scripts: &["/.output/server/index.mjs"],
        packages: &[
            Releases {
                package: "nuxt",
                first: [3, 7],
                first_unknown_major: 5,
            },
            Releases {
                package: "nitropack",
                first: [2, 6],
                first_unknown_major: 3,
            },
        ],
        limit_variable: "NITRO_SHUTDOWN_TIMEOUT",
        read_limit: milliseconds,
        other_variables: &["NITRO_SHUTDOWN_DISABLED", "NITRO_SHUTDOWN_SIGNALS"],
        startup_files: &[],
    },
    Framework {
        name: "SvelteKit",
        scripts: &["/build", "/build/index", "/build/index.js"],
        packages: &[Releases {
            package: "@sveltejs/adapter-node",
            first: [5, 0],
            first_unknown_major: 7,
        }],
        limit_variable: "SHUTDOWN_TIMEOUT",
        read_limit: whole_seconds,
        other_variables: &[],
        startup_files: &["src/hooks.server"],
    },
];

/// What a script does on SIGTERM, if it is the server that a framework builds.
pub(super) fn outcome(node: NodeProcess, script: &str) -> Option<Outcome> {
    let places = node.checkout_paths(script);
    FRAMEWORKS.iter().find_map(|framework| {
        let mut folders = places.iter().filter_map(|path| framework.folder_of(path));
        folders.find_map(|folder| framework.outcome(node, folder))
    })
}

impl Framework {
    /// The app's folder, if a path is that of this server.
    fn folder_of<'p>(&self, path: &'p str) -> Option<&'p str> {
        self.scripts
            .iter()
            .find_map(|script| path.strip_suffix(script))
    }

    /// The outcome for an app that sets a handler at start-up which exits at once.
    fn cut_by_own_handler(&self, node: NodeProcess, folder: &str) -> Option<Outcome> {
        let startup: Vec<FileId> = (self.startup_files.iter())
            .filter_map(|name| source_file(node.store(), &format!("{folder}/{name}.js")))
            .collect();
        let own = node
            .analyse(&startup, "SIGTERM", Scope::OwnHandlers)
            .outcome;
        matches!(own, Outcome::Cuts(_)).then_some(own)
    }

    /// What the server does, if the app in a folder uses this framework.
    fn outcome(&self, node: NodeProcess, folder: &str) -> Option<Outcome> {
        let checkout = node.checkout();
        checkout.store.find_in(folder, "package.json")?;
        let (releases, range) = self.packages.iter().find_map(|releases| {
            let version = checkout.installed_version(folder, releases.package, &releases.first)?;
            Some((releases, version))
        })?;

        let is_known = lowest_version(&range).is_some_and(|lowest| {
            lowest.at_least(&releases.first) && !lowest.at_least(&[releases.first_unknown_major])
        });
        if !is_known {
            let why = format!(
                "it may use a version of {} whose shutdown is not known",
                self.name
            );
            return Some(Outcome::undecided(why, range.span));
        }

        let environment = node.environment();
        let mut others = self.other_variables.iter();
        if let Some(value) = others.find_map(|name| environment.value(name)) {
            let why = format!("a variable changes how {} stops", self.name);
            return Some(Outcome::undecided(why, value.span));
        }
        if let Some(undecided) = doubt_about_own_code(node, folder) {
            return Some(self.cut_by_own_handler(node, folder).unwrap_or(undecided));
        }

        let limit = match environment.value(self.limit_variable) {
            Some(stated) => (self.read_limit)(stated),
            None => Fact::default_of(DEFAULT_LIMIT_SECONDS, self.name, Some(range.span)),
        };
        Some(Outcome::Drains(Drain::at_once(range.span, limit)))
    }
}
