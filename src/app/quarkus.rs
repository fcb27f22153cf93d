//! Quarkus. From its `ShutdownConfig` and `ShutdownBuildTimeConfig`.

use super::config::{Config, Kind, Layer};
use super::jvm::CommandLine;
use super::{App, Evidence, Flaw, Remedy, SettingFault, Step, Tier};
use crate::build::Version;
use crate::shell::Machine;
use crate::source::{Change, Fact, Text, paths};
use crate::syntax::yaml::Entry;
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

pub(super) fn describe(evidence: &Evidence) -> Option<App> {
    let extension = evidence
        .classpath
        .dependencies
        .iter()
        .copied()
        .find(|dependency| dependency.group.starts_with("io.quarkus"))?;
    let config = load(evidence);
    let boms = evidence
        .module
        .iter()
        .flat_map(|module| &module.jvm)
        .flat_map(|jvm| &jvm.boms)
        .filter(|bom| bom.artifact.starts_with("quarkus"));
    let version = boms.chain([extension]).find_map(|own| Version::parse(own.version.as_ref()?));
    let mut app =
        App { version, is_jvm: true, doubt: evidence.environment().unseen.clone(), ..App::new("quarkus") };

    if let Some(delay) = config.fact(DELAY, duration::quarkus) {
        if config.is("quarkus.shutdown.delay-enabled", true) {
            app.steps.push(Step { keeps_serving: true, ..Step::new("shutdown delay", Tier::Certain, delay) });
        } else if delay.get().is_some() {
            let remedy = Remedy::advice(
                "set `quarkus.shutdown.delay-enabled=true` in application.properties: it is fixed at build time",
            );
            let message = format!("ignores `{DELAY}`, because the delay is not enabled");
            app.setting_faults.push(SettingFault {
                flaw: Flaw::Ignored,
                message,
                labels: delay.labels("never waited for"),
                remedy,
            });
        }
    }
    let timeout = config.fact(TIMEOUT, duration::quarkus);
    if let Some(server) = evidence.classpath.find(&SERVERS).or(timeout.as_ref().map(|_| extension)) {
        app.drain_timeout = timeout.clone().unwrap_or(Fact::default_of(0.0, "Quarkus", Some(server.at)));
        app.graceful = app.drain_timeout.clone().map(|seconds| seconds > 0.0);
        app.steps.extend(timeout.map(|timeout| Step::new("shutdown timeout", Tier::Drain, timeout)));
        let value = format!("{SUGGESTED_TIMEOUT}s");
        let added =
            config.main_file().map(|near| Change::AddSetting { near, key: TIMEOUT, value: value.clone() });
        let changes =
            app.graceful.stated_at().map(|at| Change::set(at, &value)).or(added).into_iter().collect();
        app.drain_remedy =
            Remedy { advice: format!("set `{TIMEOUT}={value}`"), changes, adds: SUGGESTED_TIMEOUT };
    }
    Some(app)
}

/// A packaged app runs the `prod` profile, whose `%prod.` keys beat the plain ones of the same source.
fn load<'a>(evidence: &Evidence<'a>) -> Config<'a> {
    let store = evidence.context.store;
    let profile = evidence.environment().value("QUARKUS_PROFILE").map_or("prod", Text::as_str);
    let stems = [format!("application-{profile}"), "application".into()];
    let names = stems
        .iter()
        .flat_map(|stem| ["yaml", "yml", "properties"].map(|extension| format!("{stem}.{extension}")))
        .collect::<Vec<_>>();
    let external = names.iter().filter_map(|name| {
        Some((
            name,
            Kind::External,
            evidence.files.read(&paths::join(evidence.directory(), &format!("config/{name}")))?,
        ))
    });
    let packaged = |name: &str| store.find_in(evidence.module?.folder, &format!("src/main/resources/{name}"));
    let packaged = names.iter().filter_map(|name| Some((name, Kind::Packaged, store.whole(packaged(name)?))));

    let mut layers = vec![
        Layer::new(Kind::Arguments, CommandLine::read(evidence).system_properties()),
        Layer::of_environment(evidence.environment()),
    ];
    for (name, kind, text) in external.chain(packaged) {
        let parsed = settings::parse(name, &text, &store.locator(&text))
            .map_err(|error| evidence.context.malformed("this config", &error));
        let (entries, prefix) = (parsed.unwrap_or_default().documents.concat(), format!("%{profile}."));
        let own = entries.iter().filter_map(|entry| {
            Some(Entry { key: Text::new(entry.key.strip_prefix(&prefix)?, entry.key.span), ..entry.clone() })
        });
        layers.extend([
            Layer::new(kind, own),
            Layer::new(kind, entries.iter().filter(|entry| !entry.key.starts_with('%')).cloned()),
        ]);
    }
    Config { layers, jvm: evidence.module.and_then(|module| module.jvm.as_ref()), is_open: true }
}
