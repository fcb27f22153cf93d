//! The ports and the path prefixes under which an app and its actuator are reached.

use super::url_settings::UrlSettings;
use crate::runtime::jvm::code::Mark;
use crate::runtime::jvm::spring::boot::Boot;
use crate::runtime::jvm::spring::stack::Stack;
use crate::runtime::jvm::spring::{faults, keys};
use crate::runtime::{Evidence, SettingFault};

const CONTEXT_PATH: &str = "server.servlet.context-path";
const BASE_PATH: &str = "management.endpoints.web.base-path";
const ADD_SLASH: &str = "start it with `/`";

/// Where an app listens. No prefix ends in a slash, so the root is the empty string.
pub(super) struct Routes {
    /// The port that takes traffic, if it is known.
    pub app_port: Option<i64>,
    /// The port of a separate management server, if there is one.
    pub management_port: Option<i64>,
    /// The port that serves the actuator, if we can be sure of it.
    pub actuator_port: Option<i64>,
    /// What precedes every path on the app's port.
    pub context_path: String,
    /// What precedes every path on the actuator's port.
    pub management_root: String,
    /// What precedes the name of an endpoint, such as `/api/actuator`.
    pub base_path: String,
}

impl Routes {
    pub(super) fn read(settings: &mut UrlSettings) -> Self {
        let boot = settings.boot;

        settings.cite(keys::SERVER_PORT);
        settings.cite(keys::MANAGEMENT_PORT);
        let app_port = boot.port();
        let management_port = boot.management_port().and_then(|port| port.value());
        let actuator_port = match management_port {
            Some(port) => Some(port),
            None if may_be_on_another_port(boot) => None,
            None => app_port,
        };

        let context_path = context_path(settings);
        // A separate management server has a prefix of its own, whose key Boot 2.4 renamed.
        let management_root = match management_port {
            Some(_) if boot.release.is_before(&[2, 4]) => {
                settings.prefix("management.server.servlet.context-path")
            }
            Some(_) => settings.prefix("management.server.base-path"),
            None => context_path.clone(),
        };

        let is_boot_1 = boot.release.is_before(&[2]);
        let default_base = if is_boot_1 { "" } else { "/actuator" };
        let base_path = management_root.clone() + &settings.path(BASE_PATH, default_base);

        Self {
            app_port,
            management_port,
            actuator_port,
            context_path,
            management_root,
            base_path,
        }
    }

    /// Returns the whole path of the endpoint `id`, which the config may give another name.
    pub(super) fn endpoint_path(&self, settings: &mut UrlSettings, id: &str) -> String {
        let mapping_key = format!("management.endpoints.web.path-mapping.{id}");
        self.base_path.clone() + &settings.path(&mapping_key, id)
    }
}

/// Whether config that we cannot see may move the actuator off the port that we take for the
/// app's. It often does, and then a probe is matched by its path alone.
fn may_be_on_another_port(boot: &Boot) -> bool {
    let config = &boot.config;
    let default_port_is_in_doubt = boot.doubt.is_some() && config.get(keys::SERVER_PORT).is_none();
    let management_port_is_unknown = config
        .get(keys::MANAGEMENT_PORT)
        .is_some_and(|port| !port.is_known());

    default_port_is_in_doubt || management_port_is_unknown
}

/// Works out what precedes every path on the app's port. Each stack has its own keys for it.
fn context_path(settings: &mut UrlSettings) -> String {
    let boot = settings.boot;

    // Tomcat names the context after the WAR or by its own config. Only a probe shows the result.
    if boot.web.is_war {
        settings.give_up();
        return context_in_probes(boot.evidence).unwrap_or("").into();
    }

    match boot.web.stack {
        Stack::Mvc | Stack::None => mvc_path(settings),
        Stack::Jersey => jersey_path(settings),
        Stack::Reactive => webflux_path(settings),
        Stack::LikelyReactive => {
            // Which stack runs matters only if the two give different paths.
            let path = webflux_path(settings);
            if mvc_path(settings) != path {
                settings.give_up();
            }
            path
        }
    }
}

fn mvc_path(settings: &mut UrlSettings) -> String {
    settings.prefix(CONTEXT_PATH) + &settings.prefix("spring.mvc.servlet.path")
}

fn webflux_path(settings: &mut UrlSettings) -> String {
    settings.prefix("spring.webflux.base-path")
}

fn jersey_path(settings: &mut UrlSettings) -> String {
    // The annotation sets the path too, and we do not read its value.
    if settings.boot.evidence.code.uses(Mark::ApplicationPath) {
        settings.give_up();
    }

    let context_path = settings.prefix(CONTEXT_PATH);
    let application_path = settings.prefix("spring.jersey.application-path");
    context_path + application_path.trim_end_matches("/*")
}

/// Returns what precedes `/actuator` in the first probe that calls it.
fn context_in_probes<'e>(evidence: &'e Evidence) -> Option<&'e str> {
    evidence.probes().iter().find_map(|probe| {
        let (context, _) = probe.request.as_ref()?.path.split_once("/actuator")?;
        Some(context)
    })
}

/// Reports a base path of the actuator that does not start with a slash.
pub(super) fn invalid_base_path(boot: &Boot) -> Option<SettingFault> {
    if boot.web.stack == Stack::None || !boot.release.is_at_least(&[2]) {
        return None;
    }

    let is_valid = |path: &str| path.starts_with('/');
    faults::invalid_path(&boot.config, BASE_PATH, is_valid, ADD_SLASH)
}

/// Reports a servlet context path that does not start with a slash. Boot trims this one first.
pub(super) fn invalid_context_path(boot: &Boot) -> Option<SettingFault> {
    let classpath = &boot.evidence.classpath;
    if !boot.release.is_at_least(&[2]) || !boot.web.is_proven_servlet_server(classpath) {
        return None;
    }

    let is_valid = |path: &str| path.trim().starts_with('/');
    faults::invalid_path(&boot.config, CONTEXT_PATH, is_valid, ADD_SLASH)
}
