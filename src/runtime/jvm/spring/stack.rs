//! Which web stack an app runs on, and how much of that its build file shows.

use super::{keys, services};
use crate::build::{Classpath, Dependency};
use crate::runtime::Evidence;
use crate::runtime::jvm::config::Config;
use crate::runtime::jvm::servlet_container;
use crate::source::paths;

const MVC_STARTERS: &[&str] = &[
    "spring-boot-starter-web",
    "spring-boot-starter-webmvc",
    "spring-boot-starter-websocket",
    "spring-boot-starter-data-rest",
    "spring-boot-starter-hateoas",
    "spring-boot-starter-web-services",
    "spring-boot-starter-webservices",
    "spring-boot-starter-*oauth2-authorization-server",
    "spring-cloud-starter-gateway*mvc",
    "spring-cloud-config-server",
    "spring-cloud-starter-netflix-eureka-server",
];
const JERSEY_STARTERS: &[&str] = &["spring-boot-starter-jersey"];
const WEBFLUX_STARTERS: &[&str] = &["spring-boot-starter-webflux"];

/// These gateways do not start on any stack but the reactive one.
const REACTIVE_GATEWAYS: &[&str] = &["spring-cloud-starter-gateway", "*gateway-server-webflux"];

const SERVER_STARTERS: &[&str] = &[
    "spring-boot-starter-tomcat",
    "spring-boot-starter-jetty",
    "spring-boot-starter-undertow",
];

/// Every starter that brings a web server.
const WEB_STARTERS: &[&[&str]] = &[
    MVC_STARTERS,
    JERSEY_STARTERS,
    WEBFLUX_STARTERS,
    REACTIVE_GATEWAYS,
    SERVER_STARTERS,
];

const BOOT_GROUP: &str = "org.springframework.boot";

/// The prefixes of groups whose libraries bring no starter that the build file does not name.
const TRANSPARENT_GROUPS: &[&str] = &[
    BOOT_GROUP,
    "org.springframework.kafka",
    "org.postgresql",
    "com.mysql",
    "mysql",
    "com.h2database",
    "org.projectlombok",
    "io.micrometer",
    "com.fasterxml",
    "org.jetbrains",
    "org.apache.commons",
    "org.flywaydb",
];

/// Boot's artifacts that bring neither a server nor a health indicator.
const PLAIN_STARTERS: &[&str] = &[
    "*-starter",
    "*-actuator",
    "*-validation",
    "*-security*",
    "*-oauth2-*",
    "*-json",
    "*-jackson",
    "*-logging",
    "*-log4j2",
    "*-aop",
    "*-aspectj",
    "*-cache",
    "*-kafka",
    "*-micrometer-metrics",
    "*-devtools",
    "*-configuration-processor",
];

/// How much the build file shows of an app's starters. It names only direct dependencies.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Starters {
    /// A parent or a library that we cannot see into may bring in any starter.
    MayBeHidden,
    /// The build names every starter, but one of them is in none of our tables.
    SomeUnfamiliar,
    /// The build names every starter, and we know what each one brings.
    AllKnown,
}

impl Starters {
    pub(super) fn of(classpath: &Classpath) -> Self {
        let dependencies = || classpath.dependencies.iter().copied();

        if !classpath.is_complete || dependencies().any(may_hide_starters) {
            Self::MayBeHidden
        } else if dependencies().any(is_unfamiliar_starter) {
            Self::SomeUnfamiliar
        } else {
            Self::AllKnown
        }
    }
}

fn may_hide_starters(dependency: &Dependency) -> bool {
    !TRANSPARENT_GROUPS
        .iter()
        .any(|prefix| dependency.group.starts_with(prefix))
}

fn is_unfamiliar_starter(dependency: &Dependency) -> bool {
    if dependency.group != BOOT_GROUP {
        return false;
    }

    !PLAIN_STARTERS
        .iter()
        .chain(WEB_STARTERS.iter().copied().flatten())
        .chain(services::all_starters())
        .any(|pattern| paths::wildcard(pattern, &dependency.artifact))
}

/// The framework that handles an app's requests.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stack {
    Mvc,
    Jersey,
    Reactive,
    /// WebFlux, unless a library that we cannot see into brings MVC, which would win.
    LikelyReactive,
    /// The app is no web application.
    None,
}

impl Stack {
    /// Decides as Boot's `WebApplicationType` does.
    fn of(classpath: &Classpath, config: &Config, starters: Starters) -> Self {
        let stated = config
            .get(keys::WEB_APPLICATION_TYPE)
            .map(|setting| setting.value.trim().to_ascii_lowercase());

        match stated.as_deref() {
            Some("none") => Self::None,
            Some("reactive") => Self::Reactive,
            Some("servlet") => Self::servlet_stack(classpath).unwrap_or(Self::Mvc),
            _ => Self::servlet_stack(classpath)
                .unwrap_or_else(|| Self::without_servlet_stack(classpath, starters)),
        }
    }

    /// Returns the servlet stack on the classpath, which Boot prefers to a reactive one.
    fn servlet_stack(classpath: &Classpath) -> Option<Self> {
        if classpath.has(MVC_STARTERS) || classpath.has(&["spring-webmvc"]) {
            Some(Self::Mvc)
        } else if classpath.has(JERSEY_STARTERS) {
            Some(Self::Jersey)
        } else {
            None
        }
    }

    /// Decides for an app whose build names no servlet stack.
    fn without_servlet_stack(classpath: &Classpath, starters: Starters) -> Self {
        if classpath.has(REACTIVE_GATEWAYS) {
            return Self::Reactive;
        }
        if classpath.has(WEBFLUX_STARTERS) {
            return match starters {
                Starters::MayBeHidden => Self::LikelyReactive,
                Starters::SomeUnfamiliar | Starters::AllKnown => Self::Reactive,
            };
        }
        if starters == Starters::AllKnown && !classpath.has(SERVER_STARTERS) {
            return Self::None;
        }

        // Something may bring a stack that the build does not name, and MVC is the likeliest.
        Self::Mvc
    }
}

/// How an app serves HTTP.
pub(super) struct Web {
    pub stack: Stack,
    /// Whether the app is deployed into Tomcat or Jetty, where Boot's `server.*` settings do not apply.
    pub is_war: bool,
    /// Whether the app starts a web server itself, as far as the files show.
    pub has_embedded_server: bool,
}

impl Web {
    pub(super) fn of(evidence: &Evidence, config: &Config, starters: Starters) -> Self {
        let stack = Stack::of(&evidence.classpath, config, starters);
        let is_war = servlet_container::runs_app(evidence);
        let has_embedded_server =
            stack != Stack::None && !is_war && shows_web_server(evidence, config, starters);

        Self {
            stack,
            is_war,
            has_embedded_server,
        }
    }

    /// Whether the app starts a servlet container, and its build proves it.
    pub(super) fn is_proven_servlet_server(&self, classpath: &Classpath) -> bool {
        self.has_embedded_server
            && matches!(self.stack, Stack::Mvc | Stack::Jersey)
            && (classpath.has(MVC_STARTERS) || classpath.has(JERSEY_STARTERS))
    }
}

/// Whether the build names a web starter, or may hide one of which there are other signs.
fn shows_web_server(evidence: &Evidence, config: &Config, starters: Starters) -> bool {
    let classpath = &evidence.classpath;
    if WEB_STARTERS.iter().any(|patterns| classpath.has(patterns)) {
        return true;
    }
    if starters != Starters::MayBeHidden {
        return false;
    }

    let has_http_probe = evidence
        .probes()
        .iter()
        .any(|probe| probe.request.is_some());
    let server_keys = [keys::SERVER_PORT, keys::SHUTDOWN];
    has_http_probe || config.first_of(&server_keys).is_some()
}
