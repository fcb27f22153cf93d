//! The actuator's URLs, and what each health URL checks.

use super::Boot;
use super::indicators::Indicator;
use crate::app::config::{Setting, canonical};
use crate::app::endpoints::bare;
use crate::app::{Endpoints, Flaw, Health, Remedy, SettingFault, ShutdownEndpoint};
use crate::source::{Fact, Label, Text, UNKNOWN};

const GROUPS: &str = "management.endpoint.health.group.";
const PROBES: [(&str, &str, &str); 2] =
    [("liveness", "livenessState", "/livez"), ("readiness", "readinessState", "/readyz")];

/// The settings that shape the URLs, as they are read.
struct Shape<'b> {
    boot: &'b Boot<'b, 'b>,
    labels: Vec<Label>,
    is_known: bool,
}

impl Shape<'_> {
    fn note(&mut self, setting: &Setting) {
        self.is_known &= setting.unknown.is_none();
        self.labels.push(Label::new(setting.value.span, setting.key.to_string()));
    }

    fn text(&mut self, keys: &[&str], default: &str) -> String {
        let setting = keys.iter().find_map(|key| self.boot.config.get(key));
        setting.iter().for_each(|setting| self.note(setting));
        setting.map_or(default.into(), |setting| setting.value.to_string())
    }

    fn prefix(&mut self, keys: &[&str], default: &str) -> String {
        let text = self.text(keys, default);
        // Without the source, the usual URLs are the only ones that we can speak of.
        bare(if text.contains(UNKNOWN) { default } else { &text }).trim_end_matches('/').into()
    }

    fn is_exposed(&mut self, id: &str) -> bool {
        let mut names = |key| {
            self.boot
                .config
                .list(key)
                .map(|(names, setting)| (self.note(&setting), names).1)
                .filter(|names| !names.is_empty())
        };
        let holds = |names: Vec<String>| {
            names.iter().any(|name| {
                name == "*" || name.eq_ignore_ascii_case(id) || (id == "health" && name.contains(UNKNOWN))
            })
        };
        let included = names("management.endpoints.web.exposure.include").map_or(id == "health", holds);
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
            .replace(['-', '_'], "")
            .as_str()
        {
            "none" | "false" => Some(0),
            "readonly" => Some(1),
            "unrestricted" | "true" => Some(2),
            _ => None,
        };
        let own = level(&[
            &format!("management.endpoint.{id}.access"),
            &format!("management.endpoint.{id}.enabled"),
        ]);
        let given = own
            .or_else(|| {
                level(&["management.endpoints.access.default", "management.endpoints.enabled-by-default"])
            })
            .unwrap_or(default);
        given.min(level(&["management.endpoints.access.max-permitted"]).unwrap_or(2))
    }
}

impl Boot<'_, '_> {
    /// The management server's port, if it is not the app's.
    pub(super) fn management_port(&self) -> Option<Fact<i64>> {
        let own = self.config.fact("management.server.port", |text| text.parse().ok())?;
        own.value().is_some_and(|port| Some(port) != self.port()).then_some(own)
    }

    fn port(&self) -> Option<i64> {
        self.config.fact("server.port", |text| text.parse().ok()).map_or(Some(8080), |port| port.value())
    }

    pub(super) fn endpoints(&self, faults: &mut Vec<SettingFault>) -> Endpoints {
        let classpath = &self.evidence.classpath;
        let mut shape =
            Shape { boot: self, labels: Vec::new(), is_known: self.release.since(&[2]) == Some(true) };
        ["server.port", "management.server.port"].iter().for_each(|key| drop(shape.text(&[key], "")));
        let is_reactive = classpath.has(&[
            "spring-boot-starter-webflux",
            "spring-cloud-starter-gateway",
            "*gateway-server-webflux",
        ]) && !classpath.has(&["spring-boot-starter-web", "spring-boot-starter-webmvc"]);
        let context_path = match is_reactive {
            true => shape.prefix(&["spring.webflux.base-path"], ""),
            false => {
                shape.prefix(&["server.servlet.context-path"], "")
                    + &shape.prefix(&["spring.mvc.servlet.path"], "")
            }
        };
        // Unseen config often moves the ports, and the path is evidence enough.
        let is_fixed = |key| self.doubt.is_none() || self.config.get(key).is_some();
        let (port, own_port) = (self.port(), self.management_port().and_then(|port| port.value()));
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
                &["management.endpoints.web.base-path"],
                if self.release.is_before(&[2]) { "" } else { "/actuator" },
            );
        let actuator_port = own_port.or(port.filter(|_| {
            is_fixed("server.port")
                && self.config.get("management.server.port").is_none_or(|own| own.unknown.is_none())
        }));
        let mut endpoints = Endpoints { port, context_path, ..Endpoints::default() };
        let has_actuator =
            classpath.has(&["spring-boot-starter-actuator", "spring-boot-actuator-autoconfigure"]);

        let mut other = Shape { boot: self, labels: Vec::new(), is_known: true };
        if has_actuator
            && own_port.is_none_or(|port| port >= 0)
            && other.access("shutdown", 0) == 2
            && other.is_exposed("shutdown")
            && other.is_known
        {
            let path = format!(
                "{base}{}",
                other.prefix(&["management.endpoints.web.path-mapping.shutdown"], "shutdown")
            );
            let is_secured = classpath.has(&["*security*", "*oauth2*", "*keycloak*", "*shiro*", "sa-token*"])
                || !classpath.is_complete;
            endpoints.shutdown =
                Some(ShutdownEndpoint { port: own_port.or(port), path, labels: other.labels, is_secured });
        }
        let cause = match () {
            () if !has_actuator && !self.may_hide_starters() => Some("the app has no actuator"),
            () if own_port.is_some_and(|port| port < 0) => Some("the management server is off"),
            () if shape.access("health", 2) == 0 => Some("the health endpoint is disabled"),
            () if !shape.is_exposed("health") => Some("the health endpoint is not exposed"),
            () => None,
        };
        if cause.is_none() {
            let path = base + &shape.prefix(&["management.endpoints.web.path-mapping.health"], "health");
            self.health_urls(&mut shape, &mut endpoints, (actuator_port, path), root, faults);
        }
        faults.extend(self.conflicting_access().filter(|_| has_actuator));
        endpoints.closed = shape.is_known.then_some((shape.labels, cause));
        endpoints
    }

    fn health_urls(
        &self,
        shape: &mut Shape,
        endpoints: &mut Endpoints,
        (port, path): (Option<i64>, String),
        root: String,
        faults: &mut Vec<SettingFault>,
    ) {
        let switches = ["management.endpoint.health.probes.enabled", "management.health.probes.enabled"];
        let switch = shape.text(&switches[..if self.release.since(&[4]) == Some(true) { 1 } else { 2 }], "");
        let is_elsewhere = self
            .config
            .get("spring.main.cloud-platform")
            .is_some_and(|own| own.unknown.is_none() && !own.value.eq_ignore_ascii_case("kubernetes"));
        let has_probes = !self.release.is_before(&[2, 3])
            && !switch.eq_ignore_ascii_case("false")
            && (!switch.is_empty() || !is_elsewhere || self.release.since(&[4]) == Some(true));
        let adds_paths = shape
            .text(&["management.endpoint.health.probes.add-additional-paths"], "")
            .eq_ignore_ascii_case("true")
            && !self.release.is_before(&[2, 6]);
        let all = self.indicators(has_probes);
        let health = |group: &str, members: Vec<&Indicator>, defined_by| {
            let fails = self.fails_when_down(group);
            let shared =
                members.iter().filter_map(|member| member.shared.clone()).filter(|_| fails).collect();
            let path = if group.is_empty() { path.clone() } else { format!("{path}/{group}") };
            Health {
                port,
                path,
                group: group.into(),
                indicators: members.iter().map(|member| member.id.clone()).collect(),
                shared,
                defined_by,
            }
        };
        endpoints.health.push(health("", all.iter().collect(), None));

        let mut groups: Vec<(&str, Option<&Text>)> = Vec::new();
        for (property, _) in self.config.properties().filter(|_| !self.release.is_before(&[2, 2])) {
            let name = property
                .name
                .strip_prefix(GROUPS)
                .and_then(|rest| rest.split_once('.'))
                .map(|(name, _)| name);
            // A name keeps its dashes, which the canonical form drops.
            let name =
                name.map(|name| property.key.split('.').find(|part| canonical(part) == name).unwrap_or(name));
            groups.extend(
                name.filter(|name| groups.iter().all(|(known, _)| known != name))
                    .map(|name| (name, Some(&property.key))),
            );
        }
        groups.extend(
            PROBES
                .iter()
                .filter(|(name, ..)| has_probes && groups.iter().all(|(known, _)| known != name))
                .map(|(name, ..)| (*name, None))
                .collect::<Vec<_>>(),
        );
        for (name, key) in groups {
            let probe = PROBES.iter().find(|(own, ..)| *own == name);
            let [include, exclude] = ["include", "exclude"].map(|list| {
                key.and_then(|_| self.config.list(&format!("{GROUPS}{name}.{list}")))
                    .filter(|(names, _)| !names.is_empty())
            });
            let holds = |(names, _): &(Vec<String>, Setting), id: &str| {
                names.iter().any(|name| name == "*" || name.split('/').next() == Some(id))
            };
            let is_member = |own: &&Indicator| match key {
                None => probe.is_some_and(|(_, state, _)| *state == own.id),
                Some(_) => {
                    include.as_ref().map_or(!self.release.is_before(&[2, 4]), |list| holds(list, &own.id))
                        && !exclude
                            .as_ref()
                            .is_some_and(|list| holds(list, &own.id) || list.1.unknown.is_some())
                }
            };
            let defined_by = include
                .as_ref()
                .map(|(_, setting)| Label::new(setting.value.span, format!("the {name} group")));
            let defined_by = defined_by.or(key.map(|key| {
                Label::new(key.span, "a group with any setting and no `include` holds every indicator")
            }));
            let group = health(name, all.iter().filter(is_member).collect(), defined_by);
            faults.extend(include.iter().chain(&exclude).filter_map(|list| self.unknown_member(list, &all)));

            let extra = key
                .map(|_| shape.text(&[&format!("{GROUPS}{name}.additional-path")], ""))
                .filter(|extra| !extra.is_empty());
            let extra = extra
                .or(probe.filter(|_| adds_paths && has_probes).map(|(.., path)| format!("server:{path}")));
            let extra =
                extra.as_ref().and_then(|extra| extra.split_once(':')).map(|(server, path)| match server {
                    "server" => Health {
                        port: endpoints.port,
                        path: endpoints.context_path.clone() + &bare(path),
                        ..group.clone()
                    },
                    _ => Health { path: root.clone() + &bare(path), ..group.clone() },
                });
            endpoints.health.extend([group].into_iter().chain(extra));
        }
        let shows = ["show-components", "show-details"]
            .iter()
            .find_map(|key| self.config.get(&format!("management.endpoint.health.{key}")));
        if shows.is_some_and(|shows| !shows.value.eq_ignore_ascii_case("never")) {
            endpoints
                .health
                .extend(all.iter().map(|own| health(&own.id, vec![own], None)).collect::<Vec<_>>());
        }
    }

    /// Any entry in a status mapping discards the default ones.
    fn fails_when_down(&self, group: &str) -> bool {
        let mapping = |prefix: String| {
            let name = canonical(&prefix);
            let is_set = self.config.properties().any(|(own, _)| own.name.starts_with(name.as_str()));
            is_set.then(|| {
                self.config
                    .get(&format!("{prefix}down"))
                    .is_some_and(|status| !status.value.starts_with(['2', '3']))
            })
        };
        let of_group =
            (!group.is_empty()).then(|| mapping(format!("{GROUPS}{group}.status.http-mapping."))).flatten();
        of_group.or_else(|| mapping("management.endpoint.health.status.http-mapping.".into())).unwrap_or(true)
    }

    /// From Boot 3.1, a group that names an indicator which does not exist stops the app.
    fn unknown_member(
        &self,
        (names, setting): &(Vec<String>, Setting),
        all: &[Indicator],
    ) -> Option<SettingFault> {
        let validates = self.release.since(&[3, 1]) == Some(true)
            && !self.config.is("management.endpoint.health.validate-group-membership", false);
        let sees_all = || {
            !self.may_hide_starters()
                && !self.evidence.code.mentions_indicators
                && self.evidence.pod.is_some()
                && self.evidence.classpath.has(&["spring-boot-starter-actuator"])
        };
        let is_miscased = |name: &str| {
            ["livenessState", "readinessState"].iter().any(|id| id.eq_ignore_ascii_case(name) && *id != name)
        };
        let is_missing = |name: &&String| {
            *name != "*"
                && !name.contains(UNKNOWN)
                && all.iter().all(|own| Some(own.id.as_str()) != name.split('/').next())
        };
        let name = names
            .iter()
            .filter(|_| validates && self.doubt.is_none())
            .filter(is_missing)
            .find(|name| is_miscased(name) || sees_all())?;
        let known: Vec<&str> = all.iter().map(|own| own.id.as_str()).collect();
        Some(SettingFault {
            flaw: Flaw::Invalid,
            message: format!("does not start: a health group names `{name}`, and it has no such indicator"),
            labels: setting.labels("validated at start-up"),
            remedy: Remedy::advice(format!("name only these, with their letter case: {}", known.join(", "))),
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
            flaw: Flaw::Invalid,
            message: format!("does not start: `{}` and `{}` exclude each other", access.key, enabled.key),
            labels: [enabled.labels("the older key"), access.labels("the newer key")].concat(),
            remedy: Remedy::advice("keep only `access`"),
        })
    }
}
