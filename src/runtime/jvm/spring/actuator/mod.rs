//! The actuator's ports and paths, and which of its endpoints are served.

mod exposure;
mod groups;
mod health;
mod indicators;
mod retired;
mod routes;
mod url_settings;

use self::exposure::{Access, EXPOSURE_INCLUDE, access, conflicting_access, is_exposed};
use self::routes::Routes;
use self::url_settings::UrlSettings;
use super::boot::Boot;
use super::keys;
use super::stack::{Stack, Starters};
use crate::runtime::{
    CompleteList, Endpoints, Evidence, LoopbackPort, Protection, SettingFault, ShutdownEndpoint,
};
use crate::source::Label;

const ACTUATOR_ARTIFACTS: [&str; 2] = [
    "spring-boot-starter-actuator",
    "spring-boot-actuator-autoconfigure",
];

/// Libraries that may ask for credentials before a request reaches an endpoint.
const SECURITY_ARTIFACTS: [&str; 5] = [
    "*security*",
    "*oauth2*",
    "*keycloak*",
    "*shiro*",
    "sa-token*",
];

/// The endpoints besides health that probes and hooks are pointed at.
const CALLED_ENDPOINTS: [&str; 4] = ["serviceregistry", "info", "metrics", "prometheus"];

/// What an app serves, and the settings for it that stop the app from starting.
pub(super) struct Actuator {
    pub endpoints: Endpoints,
    pub faults: Vec<SettingFault>,
}

/// Works out the URLs that the app's probes and hooks can call.
pub(super) fn describe(boot: &Boot) -> Actuator {
    let has_actuator = boot.evidence.classpath.has(&ACTUATOR_ARTIFACTS);
    let mut settings = UrlSettings::new(boot);
    // Boot 1 has other URLs, so without a version we cannot say that one is not served.
    if !boot.release.is_at_least(&[2]) {
        settings.give_up();
    }

    let routes = Routes::read(&mut settings);
    let mut endpoints = Endpoints {
        port: routes.app_port,
        context_path: routes.context_path.clone(),
        health_is_assumed: !has_actuator,
        hidden: unexposed_paths(boot, &routes),
        loopback: loopback_ports(boot, &routes),
        ..Endpoints::default()
    };
    if has_actuator {
        endpoints.shutdown = shutdown_endpoint(boot, &routes);
    }

    let mut faults = Vec::new();
    // A library that we cannot see into may bring the actuator, so only a build that hides no
    // starter proves that there is none.
    let why_no_health = if !has_actuator && boot.starters != Starters::MayBeHidden {
        Some("the app has no actuator")
    } else {
        why_health_is_off(&mut settings)
    };
    if why_no_health.is_none() {
        let health = health::describe(&mut settings, &routes);
        endpoints.health = health.urls;
        faults = health.faults;
    }
    endpoints.complete = settings.finish().map(|labels| CompleteList {
        labels,
        why_empty: why_no_health,
    });

    if endpoints.complete.is_some() {
        endpoints.retired = retired::health_path(boot, &routes, probe_texts(boot.evidence));
    }

    if has_actuator {
        faults.extend(conflicting_access(boot));
        faults.extend(routes::invalid_base_path(boot));
    }
    faults.extend(routes::invalid_context_path(boot));

    Actuator { endpoints, faults }
}

/// Iterates over the paths and the command words of the container's probes.
pub(super) fn probe_texts<'e>(evidence: &'e Evidence) -> impl Iterator<Item = &'e str> {
    evidence.probes().iter().flat_map(|probe| {
        let path = probe.request.iter().map(|request| &request.path);
        path.chain(&probe.command).map(|text| text.as_str())
    })
}

/// Says why an app that has the actuator serves no health URL, if it serves none.
fn why_health_is_off(settings: &mut UrlSettings) -> Option<&'static str> {
    if settings.boot.web.stack == Stack::None {
        settings.cite(keys::WEB_APPLICATION_TYPE);
        return Some("the app starts no web server");
    }
    if access(settings, "health", Access::Unrestricted) == Access::None {
        return Some("the health endpoint is disabled");
    }
    if !is_exposed(settings, "health") {
        return Some("the health endpoint is not exposed");
    }
    None
}

/// Returns the endpoint that shuts the app down, if it is sure to be served.
fn shutdown_endpoint(boot: &Boot, routes: &Routes) -> Option<ShutdownEndpoint> {
    // A negative port turns the management server off.
    if boot.web.stack == Stack::None || routes.management_port.is_some_and(|port| port < 0) {
        return None;
    }

    let mut settings = UrlSettings::new(boot);
    let is_served = access(&mut settings, "shutdown", Access::None) == Access::Unrestricted
        && is_exposed(&mut settings, "shutdown");
    if !is_served || !settings.are_known() {
        return None;
    }

    Some(ShutdownEndpoint {
        port: routes.management_port.or(routes.app_port),
        path: routes.endpoint_path(&mut settings, "shutdown"),
        labels: settings.into_labels(),
        protection: shutdown_protection(boot.evidence),
    })
}

fn shutdown_protection(evidence: &Evidence) -> Protection {
    let classpath = &evidence.classpath;
    if evidence.code.restricts_shutdown(evidence.context.store) {
        Protection::Credentials
    } else if classpath.has(&SECURITY_ARTIFACTS) || !classpath.is_complete {
        // A dependency that we cannot see may be a security library too.
        Protection::Possible
    } else {
        Protection::None
    }
}

/// Lists the paths of endpoints that a probe or the hook names, and that are surely not exposed.
fn unexposed_paths(boot: &Boot, routes: &Routes) -> Vec<String> {
    // With no base path, a URL such as `/info` may as well be one of the app's handlers.
    if routes.base_path.is_empty() {
        return Vec::new();
    }

    CALLED_ENDPOINTS
        .iter()
        .filter(|id| is_named_by_container(boot.evidence, id) && is_surely_unexposed(boot, id))
        .map(|id| format!("{}/{id}", routes.base_path))
        .collect()
}

/// Whether a probe or the preStop command has the name of an endpoint in it.
fn is_named_by_container(evidence: &Evidence, id: &str) -> bool {
    let Some(container) = evidence.container() else {
        return false;
    };

    let hook = container.node.at("lifecycle.preStop.exec.command");
    let hook_words = hook.items().iter().filter_map(|word| word.str());
    probe_texts(evidence)
        .chain(hook_words)
        .any(|text| text.contains(id))
}

fn is_surely_unexposed(boot: &Boot, id: &str) -> bool {
    // A company's starter often exposes more by default.
    if boot.starters == Starters::MayBeHidden && boot.config.list(EXPOSURE_INCLUDE).is_none() {
        return false;
    }

    let mut settings = UrlSettings::new(boot);
    !is_exposed(&mut settings, id) && settings.are_known()
}

/// Lists the ports that are bound to a loopback address, each with the line that binds it.
fn loopback_ports(boot: &Boot, routes: &Routes) -> Vec<LoopbackPort> {
    // A WAR listens where its Tomcat does, whatever the `server.*` settings say.
    if boot.web.is_war {
        return Vec::new();
    }

    let servers = [
        (routes.app_port, "server.address"),
        (routes.management_port, "management.server.address"),
    ];
    let mut ports = Vec::new();
    for (port, address_key) in servers {
        if let Some(port) = port
            && let Some(address) = boot.config.get(address_key)
            && is_loopback(&address.value)
        {
            let label = Label::new(address.value.span, "only the pod itself can connect");
            ports.push(LoopbackPort {
                port,
                address: label,
            });
        }
    }
    ports
}

fn is_loopback(address: &str) -> bool {
    address.starts_with("127.") || matches!(address.trim(), "localhost" | "::1")
}
