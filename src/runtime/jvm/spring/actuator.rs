//! The actuator's ports and paths, and which of its endpoints are served.

use super::Boot;
use super::health::Mount;
use super::stack::Stack;
use crate::runtime::endpoints::bare;
use crate::runtime::jvm::config::{Setting, boolean};
use crate::runtime::{Endpoints, Remedy, SettingFault, SettingFaultKind, ShutdownEndpoint};
use crate::source::{Fact, Label, UNKNOWN};

const CONTEXT_PATH: &str = "server.servlet.context-path";
const BASE_PATH: &str = "management.endpoints.web.base-path";
/// Endpoints besides health that probes and hooks are pointed at.
const CALLED_ENDPOINTS: [&str; 4] = ["serviceregistry", "info", "metrics", "prometheus"];

/// The settings that shape the URLs, as they are read.
pub(super) struct Shape<'b> {
    boot: &'b Boot<'b, 'b>,
    labels: Vec<Label>,
    is_known: bool,
}

impl Shape<'_> {
    fn note(&mut self, setting: &Setting) {
        self.is_known &= setting.unknown.is_none();
        self.labels
            .push(Label::new(setting.value.span, setting.key.to_string()));
    }

    pub fn give_up(&mut self) {
        self.is_known = false;
    }

    pub fn text(&mut self, keys: &[&str], default: &str) -> String {
        let setting = keys.iter().find_map(|key| self.boot.config.get(key));
        setting.iter().for_each(|setting| self.note(setting));
        setting.map_or(default.into(), |setting| setting.value.to_string())
    }

    fn prefix(&mut self, keys: &[&str], default: &str) -> String {
        let text = self.text(keys, default);
        // Without the source, the usual URLs are the only ones that we can speak of.
        bare(if text.contains(UNKNOWN) {
            default
        } else {
            text.trim()
        })
        .trim_end_matches('/')
        .into()
    }

    /// What precedes the actuator's paths on the app's own port.
    fn context_path(&mut self, stack: Stack) -> String {
        // Tomcat names the context after the WAR or its own config, and only a probe shows the result.
        if self.boot.is_war() {
            self.give_up();
            let probes = self.boot.evidence.probes().iter();
            let mut paths =
                probes.filter_map(|probe| probe.request.as_ref()?.path.split_once("/actuator"));
            return paths.next().map_or("", |(context, _)| context).into();
        }
        if stack == Stack::Jersey {
            self.is_known &= self.boot.evidence.code.mark(&["ApplicationPath"]).is_none();
            return self.prefix(&[CONTEXT_PATH], "")
                + self
                    .prefix(&["spring.jersey.application-path"], "")
                    .trim_end_matches("/*");
        }
        let servlet = |shape: &mut Self| {
            shape.prefix(&[CONTEXT_PATH], "") + &shape.prefix(&["spring.mvc.servlet.path"], "")
        };
        if !matches!(stack, Stack::Reactive | Stack::LikelyReactive) {
            return servlet(self);
        }
        let path = self.prefix(&["spring.webflux.base-path"], "");
        if stack == Stack::LikelyReactive && servlet(self) != path {
            self.give_up();
        }
        path
    }

    fn is_exposed(&mut self, id: &str) -> bool {
        let by_default = id == "health" || (id == "info" && self.boot.release.is_before(&[2, 5]));
        let mut names = |key| {
            self.boot
                .config
                .list(key)
                .map(|(names, setting)| (self.note(&setting), names).1)
                .filter(|names| !names.is_empty())
        };
        let holds = |names: Vec<String>| {
            names.iter().any(|name| {
                name == "*"
                    || name.eq_ignore_ascii_case(id)
                    || (id == "health" && name.contains(UNKNOWN))
            })
        };
        let included = names("management.endpoints.web.exposure.include").map_or(by_default, holds);
        included
            && !names("management.endpoints.web.exposure.exclude")
                .is_some_and(|names| !names[0].contains(UNKNOWN) && holds(names))
    }

    /// The access that an endpoint is given: 0 none, 1 read-only, 2 unrestricted.
    fn access(&mut self, id: &str, default: u8) -> u8 {
        let has_access = !self.boot.release.is_before(&[3, 4]);
        let mut level = |keys: &[&str]| match self
            .text(&keys[usize::from(!has_access)..], "")
            .to_ascii_lowercase()
            .replace(['-', '_', ' '], "")
            .as_str()
        {
            "none" => Some(0),
            "readonly" => Some(1),
            "unrestricted" => Some(2),
            flag => boolean(flag).map(|is_on| 2 * u8::from(is_on)),
        };
        let own = level(&[
            &format!("management.endpoint.{id}.access"),
            &format!("management.endpoint.{id}.enabled"),
        ]);
        let given = own
            .or_else(|| {
                level(&[
                    "management.endpoints.access.default",
                    "management.endpoints.enabled-by-default",
                ])
            })
            .unwrap_or(default);
        given.min(level(&["management.endpoints.access.max-permitted"]).unwrap_or(2))
    }
}

impl Boot<'_, '_> {
    /// The management server's port, if it is not the app's.
    pub(super) fn management_port(&self) -> Option<Fact<i64>> {
        let own = self
            .config
            .fact("management.server.port", |text| text.trim().parse().ok())?;
        own.value()
            .is_some_and(|port| Some(port) != self.port())
            .then_some(own)
    }

    fn port(&self) -> Option<i64> {
        self.config
            .fact("server.port", |text| text.trim().parse().ok())
            .map_or(Some(8080), |port| port.value())
    }

    pub(super) fn endpoints(&self, faults: &mut Vec<SettingFault>) -> Endpoints {
        let classpath = &self.evidence.classpath;
        let mut shape = Shape {
            boot: self,
            labels: Vec::new(),
            is_known: self.release.since(&[2]) == Some(true),
        };
        ["server.port", "management.server.port"]
            .iter()
            .for_each(|key| drop(shape.text(&[key], "")));
        let stack = self.stack();
        let context_path = shape.context_path(stack);
        // Unseen config often moves the ports, and the path is evidence enough.
        let is_fixed = |key| self.doubt.is_none() || self.config.get(key).is_some();
        let (port, own_port) = (
            self.port(),
            self.management_port().and_then(|port| port.value()),
        );
        let root = match own_port {
            Some(_) => shape.prefix(
                &[if self.release.is_before(&[2, 4]) {
                    "management.server.servlet.context-path"
                } else {
                    "management.server.base-path"
                }],
                "",
            ),
            None => context_path.clone(),
        };
        let base = root.clone()
            + &shape.prefix(
                &[BASE_PATH],
                if self.release.is_before(&[2]) {
                    ""
                } else {
                    "/actuator"
                },
            );
        let actuator_port = own_port.or(port.filter(|_| {
            is_fixed("server.port")
                && self
                    .config
                    .get("management.server.port")
                    .is_none_or(|own| own.unknown.is_none())
        }));
        let mut endpoints = Endpoints {
            port,
            context_path,
            ..Endpoints::default()
        };
        let has_actuator = classpath.has(&[
            "spring-boot-starter-actuator",
            "spring-boot-actuator-autoconfigure",
        ]);

        let mut other = Shape {
            boot: self,
            labels: Vec::new(),
            is_known: true,
        };
        if has_actuator
            && stack != Stack::None
            && own_port.is_none_or(|port| port >= 0)
            && other.access("shutdown", 0) == 2
            && other.is_exposed("shutdown")
            && other.is_known
        {
            let path = format!(
                "{base}{}",
                other.prefix(
                    &["management.endpoints.web.path-mapping.shutdown"],
                    "shutdown"
                )
            );
            let is_secured = classpath.has(&[
                "*security*",
                "*oauth2*",
                "*keycloak*",
                "*shiro*",
                "sa-token*",
            ]) || !classpath.is_complete;
            endpoints.shutdown = Some(ShutdownEndpoint {
                port: own_port.or(port),
                path,
                labels: other.labels,
                is_secured,
            });
        }
        let cause = match () {
            () if !has_actuator && !self.may_hide_starters() => Some("the app has no actuator"),
            () if stack == Stack::None => {
                shape.text(&["spring.main.web-application-type"], "");
                Some("the app starts no web server")
            }
            () if shape.access("health", 2) == 0 => Some("the health endpoint is disabled"),
            () if !shape.is_exposed("health") => Some("the health endpoint is not exposed"),
            () => None,
        };
        if cause.is_none() {
            let path = base.clone()
                + &shape.prefix(&["management.endpoints.web.path-mapping.health"], "health");
            self.health_urls(
                &mut shape,
                &mut endpoints,
                &Mount {
                    port: actuator_port,
                    root,
                    path,
                },
                faults,
            );
        }
        faults.extend(self.conflicting_access().filter(|_| has_actuator));
        if stack != Stack::None && self.release.since(&[2]) == Some(true) {
            let (is_rooted, advice) = (|path: &str| path.starts_with('/'), "start it with `/`");
            faults.extend(
                self.invalid_path(BASE_PATH, is_rooted, advice)
                    .filter(|_| has_actuator),
            );
            let is_servlet = || {
                matches!(stack, Stack::Mvc | Stack::Jersey)
                    && self.has_web_server()
                    && self.has_servlet_starter()
            };
            faults.extend(
                self.invalid_path(CONTEXT_PATH, |path| is_rooted(path.trim()), advice)
                    .filter(|_| is_servlet()),
            );
        }
        endpoints.hidden = self.hidden_endpoints(&base);
        endpoints.loopback = [
            (port, "server.address"),
            (own_port, "management.server.address"),
        ]
        .into_iter()
        .filter_map(|(port, key)| Some((port?, self.loopback(key)?)))
        .collect();
        endpoints.closed = shape.is_known.then_some((shape.labels, cause));
        endpoints
    }

    /// The paths of endpoints that a probe or the hook names and that are not exposed.
    fn hidden_endpoints(&self, base: &str) -> Vec<String> {
        let probes = self.evidence.probes().iter();
        let hook = self.evidence.pod.iter().flat_map(|(_, _, container)| {
            container.node.at("lifecycle.preStop.exec.command").items()
        });
        let texts = probes.flat_map(|probe| {
            probe
                .request
                .iter()
                .map(|own| &own.path)
                .chain(&probe.command)
        });
        let texts = texts
            .map(|text| text.as_str())
            .chain(hook.filter_map(|word| word.str()));
        let hidden = |id: &&str| {
            texts.clone().find(|text| text.contains(id))?;
            // A company's own starter often exposes more by default.
            let is_decided = !self.may_hide_starters()
                || self
                    .config
                    .list("management.endpoints.web.exposure.include")
                    .is_some();
            let mut shape = Shape {
                boot: self,
                labels: Vec::new(),
                is_known: is_decided && !base.is_empty(),
            };
            (!shape.is_exposed(id) && shape.is_known).then(|| format!("{base}/{id}"))
        };
        CALLED_ENDPOINTS.iter().filter_map(hidden).collect()
    }

    fn loopback(&self, key: &str) -> Option<Label> {
        let address = self.config.get(key).filter(|_| !self.is_war())?;
        let is_local = address.value.starts_with("127.")
            || matches!(address.value.trim(), "localhost" | "::1");
        is_local.then(|| Label::new(address.value.span, "only the pod itself can connect"))
    }

    pub(super) fn invalid_path(
        &self,
        key: &str,
        is_valid: impl Fn(&str) -> bool,
        advice: &str,
    ) -> Option<SettingFault> {
        let setting = self
            .config
            .get(key)
            .filter(|own| own.unknown.is_none() && !own.value.trim().is_empty())?;
        (!is_valid(&setting.value)).then(|| SettingFault {
            flaw: SettingFaultKind::Invalid,
            message: format!("does not start: `{key}` is no valid path"),
            labels: setting.labels("refused at start-up"),
            remedy: Remedy::advice(advice),
        })
    }

    fn conflicting_access(&self) -> Option<SettingFault> {
        let both = |id: &&str| {
            let get = |key| {
                self.config
                    .get(&format!("management.endpoint.{id}.{key}"))
                    .filter(|own| own.unknown.is_none())
            };
            get("access").zip(get("enabled"))
        };
        let (access, enabled) = ["shutdown", "health"]
            .iter()
            .filter(|_| self.release.since(&[3, 4]) == Some(true))
            .find_map(both)?;
        Some(SettingFault {
            flaw: SettingFaultKind::Invalid,
            message: format!(
                "does not start: `{}` and `{}` exclude each other",
                access.key, enabled.key
            ),
            labels: [
                enabled.labels("the older key"),
                access.labels("the newer key"),
            ]
            .concat(),
            remedy: Remedy::advice("keep only `access`"),
        })
    }
}
