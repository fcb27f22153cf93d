//! Spring Boot, from 2.0 to 4.x.

mod actuator;
mod files;
mod health;
mod indicators;
mod keys;
mod libraries;
mod locations;
mod pools;
mod profiles;
mod shutdown;
mod sources;
mod stack;
mod unread;

use super::command_line::CommandLine;
use super::config::Config;
use crate::build::{Jvm, Version};
use crate::runtime::{App, Evidence};
use crate::source::{Doubt, Fact, Span};

const STARTERS: [&str; 3] = [
    "*spring-boot*",
    "spring-cloud-starter*",
    "spring-cloud-config-server",
];

/// A Boot app with its effective config.
struct Boot<'e, 'a> {
    evidence: &'e Evidence<'a>,
    release: Release,
    config: Config<'a>,
    profiles: profiles::Profiles,
    command_line: CommandLine,
    doubt: Option<Doubt>,
}

/// The Boot version and where it is written, if known.
#[derive(Clone)]
struct Release(Option<(Version, Span)>);

impl Release {
    /// `None` if the version is not known.
    fn since(&self, version: &[u32]) -> Option<bool> {
        self.0.as_ref().map(|(own, _)| own.at_least(version))
    }

    fn is_before(&self, version: &[u32]) -> bool {
        self.since(version) == Some(false)
    }

    fn name(&self) -> String {
        self.0
            .as_ref()
            .map_or("Spring Boot".into(), |(version, _)| {
                format!("Spring Boot {version}")
            })
    }

    fn default<T>(&self, value: T) -> Fact<T> {
        Fact::default_of(value, self.name(), self.0.as_ref().map(|(_, at)| *at))
    }
}

pub(crate) fn describe(evidence: &Evidence) -> Option<App> {
    let release = Release(
        evidence
            .classpath
            .modules
            .iter()
            .filter_map(|module| module.jvm.as_ref())
            .find_map(Jvm::boot_version),
    );
    let jvm = evidence.module.and_then(|module| module.jvm.as_ref());
    let is_built = evidence.classpath.has(&STARTERS)
        || jvm.is_some_and(|jvm| jvm.plugin(&Jvm::BOOT_PLUGINS).is_some());
    let is_other = evidence.classpath.has(&[
        "micronaut-*",
        "helidon-*",
        "dropwizard-*",
        "ktor-*",
        "vertx-*",
    ]) || (evidence.module.is_some() && jvm.is_none());
    if !is_built && (is_other || (evidence.classpath.is_complete && release.0.is_none())) {
        return None;
    }
    let boot = sources::load(evidence, release);
    if !is_built && !boot.is_suggested() {
        return None;
    }
    let mut app = App {
        version: boot.release.0.clone().map(|(version, _)| version),
        is_jvm: true,
        doubt: boot.doubt.clone(),
        ..App::new("spring-boot")
    };
    let unseen = boot
        .config
        .layers
        .iter()
        .filter(|layer| layer.properties.is_empty())
        .find_map(|layer| layer.doubt.as_ref());
    let unread = [keys::SHUTDOWN, keys::PHASE_TIMEOUT]
        .iter()
        .find_map(|key| boot.config.get(key)?.unknown);
    app.unknown = unread.or_else(|| Some(format!("it needs {}", unseen?.what).into()));
    app.endpoints = boot.endpoints(&mut app.setting_faults);
    boot.shutdown(&mut app);
    boot.check_keys(&mut app);
    Some(app)
}

impl Boot<'_, '_> {
    /// Whether the config or the probes show Spring where no build file does.
    fn is_suggested(&self) -> bool {
        let mut probes = self.evidence.probes().iter();
        self.config.properties().any(|(own, _)| {
            own.name.starts_with("spring.")
                || own.name == "server.shutdown"
                || own.name.starts_with("management.endpoint")
        }) || probes.any(|probe| {
            probe
                .request
                .iter()
                .map(|request| &request.path)
                .chain(&probe.command)
                .any(|text| text.contains("/actuator/"))
        })
    }
}
