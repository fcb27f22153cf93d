//! How a Quarkus app shuts down. From its `ShutdownConfig` and `ShutdownBuildTimeConfig`.

mod loading;

use super::config::{Config, LayerKind, files};
use super::steps;
use crate::build::{Dependency, Version};
use crate::runtime::{App, Evidence, Remedy, SettingFault, SettingFaultKind, Step, Tier};
use crate::source::Fact;
use crate::syntax::duration;

const TIMEOUT: &str = "quarkus.shutdown.timeout";
const DELAY: &str = "quarkus.shutdown.delay";
const DELAY_ENABLED: &str = "quarkus.shutdown.delay-enabled";

/// The drain that a fix sets, in seconds. It leaves room in the default grace period of 30.
const SUGGESTED_TIMEOUT: f64 = 20.0;

/// The extensions that start an HTTP server.
const SERVER_EXTENSIONS: [&str; 14] = [
    "camel-quarkus-platform-http",
    "quarkus-rest",
    "quarkus-rest-jaxb",
    "quarkus-rest-kotlin*",
    "quarkus-rest-qute",
    "quarkus-smallrye-graphql",
    "quarkus-spring-web",
    "quarkus-websockets",
    "quarkus-rest-jackson",
    "quarkus-rest-jsonb",
    "quarkus-resteasy*",
    "quarkus-vertx-http",
    "quarkus-undertow",
    "quarkus-reactive-routes",
];

/// The extensions that fetch config from a server.
const REMOTE_CONFIG_EXTENSIONS: [&str; 3] = [
    "quarkus-kubernetes-config",
    "quarkus-spring-cloud-config-client",
    "quarkus-config-consul",
];

/// Describes the app if it depends on any Quarkus extension.
pub(crate) fn describe(evidence: &Evidence) -> Option<App> {
    let classpath = &evidence.classpath;
    let extension = classpath
        .dependencies
        .iter()
        .find(|dependency| dependency.group.starts_with("io.quarkus"))?;
    let (config, doubt) = loading::load(evidence);

    let mut app = App {
        version: version(evidence, extension),
        doubt,
        has_selectable_config: classpath.has(&REMOTE_CONFIG_EXTENSIONS)
            || files::any_mentions(evidence, "shutdown"),
        steps: steps::of_hooks(evidence.code),
        ..App::new("quarkus")
    };
    if let Some(yaml) = loading::unread_yaml(evidence, &config) {
        app.setting_faults.extend(ignored_yaml(&yaml));
    }

    if let Some(delay) = config.fact(DELAY, duration::quarkus) {
        if is_delay_built_in(&config) {
            app.steps.push(Step::delay("shutdown delay", delay));
        } else if delay.get().is_some() {
            app.setting_faults.push(delay_not_enabled(&delay));
        }
    }

    // A stated timeout shows that there is a server, even where we do not know its extension.
    if let Some(timeout) = config.fact(TIMEOUT, duration::quarkus) {
        let step = Step::new("shutdown timeout", Tier::Drain, timeout.clone());
        app.steps.push(step);
        app.drain_timeout = timeout;
    } else if let Some(server) = classpath.find(&SERVER_EXTENSIONS) {
        app.drain_timeout = Fact::default_of(0.0, "Quarkus", Some(server.at));
    }
    app.steps.extend(steps::of_lazy_beans(evidence.code));

    // With no sign of a server, the timeout is unknown, and so is the drain.
    app.graceful = app.drain_timeout.clone().map(|seconds| seconds > 0.0);
    app.drain_remedy = drain_remedy(&config, &app.drain_timeout);
    Some(app)
}

/// Returns the version of the Quarkus BOM, or else that of the extension.
fn version(evidence: &Evidence, extension: &Dependency) -> Option<Version> {
    let build = evidence.module.and_then(|module| module.jvm.as_ref());
    build
        .iter()
        .flat_map(|build| &build.boms)
        .filter(|bom| bom.artifact.starts_with("quarkus"))
        .chain([extension])
        .find_map(|dependency| Version::parse(dependency.version.as_ref()?))
}

/// Whether the build turns the delay on. The flag is fixed at build time, so what the pod or a
/// mounted file says of it counts for nothing.
fn is_delay_built_in(config: &Config) -> bool {
    let in_pom = config
        .build
        .and_then(|build| build.properties.get(DELAY_ENABLED));
    if let Some(flag) = in_pom {
        return flag.as_str() == "true";
    }

    let mut packaged = config.layers.clone();
    packaged.retain(|layer| layer.kind == LayerKind::Packaged);
    config.with_layers(packaged).is_true(DELAY_ENABLED)
}

/// Reports a shutdown setting in a YAML file that the app does not read.
fn ignored_yaml(yaml: &Config) -> Option<SettingFault> {
    let setting = yaml.first_of(&[TIMEOUT, DELAY])?;
    Some(SettingFault {
        kind: SettingFaultKind::Ignored,
        message: format!("ignores `{}`, because it reads no YAML", setting.key),
        labels: setting.labels("never read"),
        remedy: Remedy::advice("add the extension `quarkus-config-yaml`"),
    })
}

fn delay_not_enabled(delay: &Fact<f64>) -> SettingFault {
    SettingFault {
        kind: SettingFaultKind::Ignored,
        message: format!("ignores `{DELAY}`, because the delay is not enabled"),
        labels: delay.labels("never waited for"),
        remedy: Remedy::advice(format!(
            "set `{DELAY_ENABLED}=true` in application.properties: it is fixed at build time"
        )),
    }
}

/// Says how to turn the drain on, which any timeout above zero does.
fn drain_remedy(config: &Config, timeout: &Fact<f64>) -> Remedy {
    let value = format!("{SUGGESTED_TIMEOUT}s");
    Remedy {
        advice: format!("set `{TIMEOUT}={value}`"),
        changes: config.change_to(TIMEOUT, &value, timeout),
        adds: SUGGESTED_TIMEOUT,
    }
}
