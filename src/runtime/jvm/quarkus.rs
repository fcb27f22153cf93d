//! Quarkus. From its `ShutdownConfig` and `ShutdownBuildTimeConfig`.

use super::command_line::CommandLine;
use super::config::{Config, Kind, Layer};
use crate::build::Version;
use crate::runtime::{App, Evidence, Remedy, SettingFault, SettingFaultKind, Step, Tier};
use crate::shell::Machine;
use crate::source::{Change, Doubt, Fact, Text, paths};
use crate::syntax::yaml::{Entry, Node};
use crate::syntax::{duration, settings};

const TIMEOUT: &str = "quarkus.shutdown.timeout";
const DELAY: &str = "quarkus.shutdown.delay";
const SUGGESTED_TIMEOUT: f64 = 20.0;
const SERVERS: [&str; 7] = [
    "quarkus-rest",
    "quarkus-rest-jackson",
    "quarkus-rest-jsonb",
    "quarkus-resteasy*",
    "quarkus-vertx-http",
    "quarkus-undertow",
    "quarkus-reactive-routes",
];

pub(crate) fn describe(evidence: &Evidence) -> Option<App> {
    let extension = evidence
        .classpath
        .dependencies
        .iter()
        .copied()
        .find(|dependency| dependency.group.starts_with("io.quarkus"))?;
    let (config, doubt) = load(evidence);
    let boms = evidence
        .module
        .iter()
        .flat_map(|module| &module.jvm)
        .flat_map(|jvm| &jvm.boms)
        .filter(|bom| bom.artifact.starts_with("quarkus"));
    let version = boms
        .chain([extension])
        .find_map(|own| Version::parse(own.version.as_ref()?));
    let mut app = App {
        version,
        is_jvm: true,
        doubt,
        ..App::new("quarkus")
    };

    if let Some(delay) = config.fact(DELAY, duration::quarkus) {
        if config.is("quarkus.shutdown.delay-enabled", true) {
            app.steps.push(Step {
                keeps_serving: true,
                ..Step::new("shutdown delay", Tier::Certain, delay)
            });
        } else if delay.get().is_some() {
            let remedy = Remedy::advice(
                "set `quarkus.shutdown.delay-enabled=true` in application.properties: it is fixed at build time",
            );
            let message = format!("ignores `{DELAY}`, because the delay is not enabled");
            app.setting_faults.push(SettingFault {
                flaw: SettingFaultKind::Ignored,
                message,
                labels: delay.labels("never waited for"),
                remedy,
            });
        }
    }
    let timeout = config.fact(TIMEOUT, duration::quarkus);
    if let Some(server) = evidence
        .classpath
        .find(&SERVERS)
        .or(timeout.as_ref().map(|_| extension))
    {
        app.drain_timeout =
            timeout
                .clone()
                .unwrap_or(Fact::default_of(0.0, "Quarkus", Some(server.at)));
        app.graceful = app.drain_timeout.clone().map(|seconds| seconds > 0.0);
        app.steps
            .extend(timeout.map(|timeout| Step::new("shutdown timeout", Tier::Drain, timeout)));
        let value = format!("{SUGGESTED_TIMEOUT}s");
        let added = config.main_file().map(|near| Change::AddSetting {
            near,
            key: TIMEOUT,
            value: value.clone(),
        });
        let changes = app
            .graceful
            .stated_at()
            .map(|at| Change::set(at, &value))
            .or(added)
            .into_iter()
            .collect();
        app.drain_remedy = Remedy {
            advice: format!("set `{TIMEOUT}={value}`"),
            changes,
            adds: SUGGESTED_TIMEOUT,
        };
    }
    Some(app)
}

/// A packaged app runs the `prod` profile unless others are named, of which the last wins.
fn load<'a>(evidence: &Evidence<'a>) -> (Config<'a>, Option<Doubt>) {
    let (store, options) = (evidence.context.store, CommandLine::read(evidence));
    let plain = layered(evidence, &options, &[]);
    let (named, setting) = plain.list("quarkus.profile").unzip();
    let mut profiles = named
        .filter(|names| !names.is_empty())
        .unwrap_or(vec!["prod".into()]);
    profiles.reverse();
    profiles.extend(
        plain
            .get("quarkus.config.profile.parent")
            .map(|parent| parent.value.to_string()),
    );
    let unnamed = setting.filter(|own| own.unknown.is_some());
    let doubt = (evidence.environment().unseen.clone())
        .or(unnamed.map(|own| Doubt::new("a profile that these files do not name", own.value.span)))
        .or(options.unseen(evidence))
        .or_else(|| evidence.module?.unsure_resources(store));
    (layered(evidence, &options, &profiles), doubt)
}

/// `profiles` are in order of priority. In each source, their `%name.` keys beat the plain ones.
fn layered<'a>(evidence: &Evidence<'a>, options: &CommandLine, profiles: &[String]) -> Config<'a> {
    let store = evidence.context.store;
    let stems = profiles
        .iter()
        .map(|profile| format!("application-{profile}"))
        .chain(["application".into()]);
    let names: Vec<String> = stems
        .flat_map(|stem| {
            ["yaml", "yml", "properties"].map(|extension| format!("{stem}.{extension}"))
        })
        .collect();
    let external = names.iter().filter_map(|name| {
        Some((
            name,
            Kind::External,
            evidence.files.read(&paths::join(
                evidence.directory(),
                &format!("config/{name}"),
            ))?,
        ))
    });
    let packaged = |name: &str| {
        evidence
            .module?
            .resource_folders()
            .find_map(|folder| store.find_in(&folder, name))
    };
    let packaged = names
        .iter()
        .filter_map(|name| Some((name, Kind::Packaged, store.whole(packaged(name)?))));
    let files = external.chain(packaged).map(|(name, kind, text)| {
        let parsed = settings::parse(name, &text, &store.locator(&text))
            .map_err(|error| evidence.context.malformed("this config", &error));
        (kind, parsed.unwrap_or_default().documents.concat())
    });
    let variables = evidence.environment().iter();
    let variables = variables.map(|var| Entry {
        key: var.name.clone(),
        value: Node::string(&var.value),
    });

    let mut layers = Vec::new();
    let outer = [
        (Kind::Arguments, options.system_properties()),
        (Kind::Environment, variables.collect()),
    ];
    for (kind, entries) in outer.into_iter().chain(files) {
        for profile in profiles {
            layers.push(Layer::new(
                kind,
                entries
                    .iter()
                    .filter_map(|entry| for_profile(entry, profile)),
            ));
        }
        layers.push(Layer::new(
            kind,
            entries
                .into_iter()
                .filter(|entry| !entry.key.starts_with(['%', '_'])),
        ));
    }
    Config {
        layers,
        jvm: evidence.module.and_then(|module| module.jvm.as_ref()),
        is_open: true,
    }
}

/// `%prod,staging.key` or the variable `_PROD_KEY`, without its profiles.
fn for_profile(entry: &Entry, profile: &str) -> Option<Entry> {
    let (names, key) = match entry.key.strip_prefix('%') {
        Some(rest) => rest.split_once('.')?,
        None => entry.key.strip_prefix('_')?.split_once('_')?,
    };
    let is_it = names
        .split(',')
        .any(|name| name.trim().eq_ignore_ascii_case(profile));
    is_it.then(|| Entry {
        key: Text::new(key, entry.key.span),
        ..entry.clone()
    })
}
