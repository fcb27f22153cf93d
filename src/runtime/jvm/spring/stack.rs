//! Which web stack an app runs on, and how far its starters can be seen through.

use super::indicators::brings_indicator;
use super::{Boot, keys};
use crate::source::paths;

const MVC_STARTERS: [&str; 9] = [
    "spring-boot-starter-web",
    "spring-boot-starter-webmvc",
    "spring-boot-starter-websocket",
    "spring-boot-starter-data-rest",
    "spring-boot-starter-hateoas",
    "spring-boot-starter-web-services",
    "spring-cloud-starter-gateway*mvc",
    "spring-cloud-config-server",
    "spring-cloud-starter-netflix-eureka-server",
];
const JERSEY: [&str; 1] = ["spring-boot-starter-jersey"];
const WEBFLUX: [&str; 1] = ["spring-boot-starter-webflux"];
/// These do not start on any other stack.
const REACTIVE_GATEWAYS: [&str; 2] = ["spring-cloud-starter-gateway", "*gateway-server-webflux"];
const SERVERS: [&str; 3] = [
    "spring-boot-starter-tomcat",
    "spring-boot-starter-jetty",
    "spring-boot-starter-undertow",
];

/// Groups whose libraries bring no starter of Boot's.
const PLAIN_GROUPS: [&str; 12] = [
    "org.springframework.boot",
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
/// The endings of Boot's own artifacts that bring neither a server nor an indicator.
const PLAIN_STARTERS: [&str; 16] = [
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

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stack {
    Mvc,
    Jersey,
    Reactive,
    /// WebFlux, unless a library that we cannot see into brings MVC, which would win.
    LikelyReactive,
    None,
}

fn is_web_starter(artifact: &str) -> bool {
    let all = [
        &MVC_STARTERS[..],
        &JERSEY,
        &WEBFLUX,
        &REACTIVE_GATEWAYS,
        &SERVERS,
    ];
    all.into_iter()
        .flatten()
        .any(|pattern| paths::wildcard(pattern, artifact))
}

impl Boot<'_, '_> {
    /// As Boot's `WebApplicationType` decides it. With no sign of any, MVC is the likeliest.
    pub(super) fn stack(&self) -> Stack {
        let classpath = &self.evidence.classpath;
        let stated = self.config.get("spring.main.web-application-type");
        match stated
            .map(|kind| kind.value.trim().to_ascii_lowercase())
            .as_deref()
        {
            Some("none") => Stack::None,
            Some("reactive") => Stack::Reactive,
            _ if classpath.has(&MVC_STARTERS) || classpath.has(&["spring-webmvc"]) => Stack::Mvc,
            _ if classpath.has(&JERSEY) => Stack::Jersey,
            Some("servlet") => Stack::Mvc,
            _ if classpath.has(&REACTIVE_GATEWAYS) => Stack::Reactive,
            _ if classpath.has(&WEBFLUX) && self.may_hide_starters() => Stack::LikelyReactive,
            _ if classpath.has(&WEBFLUX) => Stack::Reactive,
            _ if self.knows_all_starters() && !classpath.has(&SERVERS) => Stack::None,
            _ => Stack::Mvc,
        }
    }

    pub(super) fn has_servlet_starter(&self) -> bool {
        self.evidence.classpath.has(&MVC_STARTERS) || self.evidence.classpath.has(&JERSEY)
    }

    pub(super) fn is_war(&self) -> bool {
        self.evidence
            .process()
            .is_some_and(|process| process.name() == "catalina.sh")
    }

    pub(super) fn has_web_server(&self) -> bool {
        let called_over_http = || {
            self.evidence
                .probes()
                .iter()
                .any(|probe| probe.request.is_some())
        };
        let is_suggested = || {
            self.may_hide_starters()
                && (called_over_http()
                    || ["server.port", keys::SHUTDOWN]
                        .iter()
                        .any(|key| self.config.get(key).is_some()))
        };
        let has_starter = self
            .evidence
            .classpath
            .dependencies
            .iter()
            .any(|own| is_web_starter(&own.artifact));
        self.stack() != Stack::None && !self.is_war() && (has_starter || is_suggested())
    }

    /// Whether a dependency that we cannot see into may bring in any starter.
    pub(super) fn may_hide_starters(&self) -> bool {
        let classpath = &self.evidence.classpath;
        !classpath.is_complete
            || classpath.dependencies.iter().any(|own| {
                !PLAIN_GROUPS
                    .iter()
                    .any(|group| own.group.starts_with(group))
            })
    }

    /// Whether, besides that, each of Boot's own starters is in one of our tables.
    pub(super) fn knows_all_starters(&self) -> bool {
        let is_known = |artifact: &str| {
            PLAIN_STARTERS
                .iter()
                .any(|pattern| paths::wildcard(pattern, artifact))
                || is_web_starter(artifact)
                || brings_indicator(artifact)
        };
        let mut of_boot = self
            .evidence
            .classpath
            .dependencies
            .iter()
            .filter(|own| own.group == PLAIN_GROUPS[0]);
        !self.may_hide_starters() && of_boot.all(|own| is_known(&own.artifact))
    }
}
