//! How a Spring Boot app, from 2.0 to 4.x, shuts down and what its actuator serves.
//!
//! The work goes in four stages, and none imports a later one:
//!
//! 1. [`loading`] works out the effective config, which goes into a [`Boot`] together with the
//!    release and the web stack.
//! 2. [`actuator`] lists the URLs that probes and hooks can call.
//! 3. [`shutdown`] lists what happens after the signal, step by step.
//! 4. [`checks`] finds settings that do not have the effect that was meant.

mod actuator;
mod boot;
mod checks;
mod faults;
mod handlers;
mod keys;
mod loading;
mod profiles;
mod release;
mod release_signs;
mod services;
mod shutdown;
mod stack;
mod start;

use self::boot::Boot;
use self::release::Release;
use super::config::{Config, Layer};
use crate::build::Jvm;
use crate::runtime::{App, Evidence};
use crate::source::Phrase;

/// Dependencies that only a Boot app has.
const BOOT_ARTIFACTS: [&str; 3] = [
    "*spring-boot*",
    "spring-cloud-starter*",
    "spring-cloud-config-server",
];

/// Dependencies that show an app to be built on another framework.
const OTHER_FRAMEWORKS: [&str; 5] = [
    "micronaut-*",
    "helidon-*",
    "dropwizard-*",
    "ktor-*",
    "vertx-*",
];

/// Describes the app if its build, its config or its probes show that it is a Boot app.
pub(crate) fn describe(evidence: &Evidence) -> Option<App> {
    let release = Release::of(&evidence.classpath);
    let is_proven = build_shows_boot(evidence);
    if !is_proven && build_rules_out_boot(evidence, &release) {
        return None;
    }

    let mut loaded = loading::load(evidence, &release);
    if !is_proven && !has_spring_keys(&loaded.config) && !probes_call_actuator(evidence) {
        return None;
    }

    let loading_faults = std::mem::take(&mut loaded.faults);
    let mut app = describe_boot(&Boot::new(evidence, release, loaded));
    app.setting_faults.extend(loading_faults);
    Some(app)
}

/// Runs the three later stages, and puts their results together.
fn describe_boot(boot: &Boot) -> App {
    let actuator = actuator::describe(boot);
    let shutdown = shutdown::describe(boot);
    let checked = checks::run(boot, &shutdown.drain);

    let mut setting_faults = actuator.faults;
    setting_faults.extend(shutdown.effects.faults);
    setting_faults.extend(checked.faults);

    App {
        version: boot.release.version().cloned(),
        graceful: shutdown.drain.graceful,
        drain_timeout: shutdown.drain.timeout,
        drain_remedy: checked.drain_remedy,
        hook_disabled: shutdown.hook_disabled,
        steps: shutdown.effects.steps,
        setting_faults,
        endpoints: actuator.endpoints,
        registry: shutdown.registry,
        closed_early: shutdown.closed_early,
        has_selectable_config: loading::may_fetch_config(&boot.evidence.classpath, &boot.config),
        unawaited: shutdown.unawaited,
        streams: shutdown.streams,
        doubt: boot.doubt.clone(),
        unknown: why_shutdown_is_unknown(&boot.config),
        switched_off: shutdown.switched_off,
        start_cost: start::cost(boot),
        ..App::new("spring-boot")
    }
}

fn build_shows_boot(evidence: &Evidence) -> bool {
    let build = evidence.module.and_then(|module| module.jvm.as_ref());
    evidence.classpath.has(&BOOT_ARTIFACTS)
        || build.is_some_and(|build| build.plugin(&Jvm::BOOT_PLUGINS).is_some())
}

/// Whether a build that does not show Boot shows enough to be sure that the app is something else.
fn build_rules_out_boot(evidence: &Evidence, release: &Release) -> bool {
    let classpath = &evidence.classpath;
    let is_other_language = evidence.module.is_some_and(|module| module.jvm.is_none());
    // A Boot version that comes with no Boot dependency is still a sign of Boot.
    let hides_nothing = classpath.is_complete && release.version().is_none();

    is_other_language || hides_nothing || classpath.has(&OTHER_FRAMEWORKS)
}

fn has_spring_keys(config: &Config) -> bool {
    let mut properties = config.properties_under(&["spring.", "server.", "management."]);
    properties.any(|(property, _)| {
        property.name.starts_with("spring.")
            || property.name == keys::SHUTDOWN
            || property.name.starts_with("management.endpoint")
    })
}

fn probes_call_actuator(evidence: &Evidence) -> bool {
    actuator::probe_texts(evidence).any(|text| text.contains("/actuator/"))
}

/// Says why the settings that decide the drain cannot be read, if they cannot.
fn why_shutdown_is_unknown(config: &Config) -> Option<Phrase> {
    for key in [keys::SHUTDOWN, keys::PHASE_TIMEOUT] {
        if let Some(why) = config.get(key).and_then(|setting| setting.unknown) {
            return Some(why);
        }
    }

    let unseen = config.layers.iter().find_map(Layer::unseen)?;
    Some(format!("it needs {}", unseen.what).into())
}
