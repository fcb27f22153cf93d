//! Health groups: which URLs there are, and which indicators each one checks.

use super::Boot;
use super::actuator::Shape;
use super::indicators::Indicator;
use crate::runtime::endpoints::bare;
use crate::runtime::jvm::config::{Setting, boolean, canonical};
use crate::runtime::{Endpoints, Health, Remedy, SettingFault, SettingFaultKind};
use crate::source::{Label, Span, UNKNOWN};

const GROUPS: &str = "management.endpoint.health.group.";
const GROUP_LIMIT: usize = 100;
/// Each probe group, its only member by default, and its additional path.
const PROBES: [(&str, &str, &str); 2] = [
    ("liveness", "livenessState", "/livez"),
    ("readiness", "readinessState", "/readyz"),
];

/// Where the management server puts the health endpoint.
pub(super) struct Mount {
    pub port: Option<i64>,
    /// What precedes every path on that port.
    pub root: String,
    pub path: String,
}

struct Group<'c> {
    name: &'c str,
    /// Any setting of it. `None` for a probe group that is left as it is.
    at: Option<Span>,
    include: Option<(Vec<String>, Setting)>,
    exclude: Option<(Vec<String>, Setting)>,
}

impl Boot<'_, '_> {
    pub(super) fn health_urls(
        &self,
        shape: &mut Shape,
        endpoints: &mut Endpoints,
        mount: &Mount,
        faults: &mut Vec<SettingFault>,
    ) {
        let has_probes = self.has_probes(shape);
        let adds_paths = shape
            .text(
                &["management.endpoint.health.probes.add-additional-paths"],
                "",
            )
            .eq_ignore_ascii_case("true");
        let mut all = self.indicators(has_probes);
        all.sort_by(|a, b| a.id.cmp(&b.id));
        let health = |group: &str, members: Vec<&Indicator>, defined_by| {
            let mut shared: Vec<_> = members
                .iter()
                .filter_map(|member| member.shared.clone())
                .collect();
            if !shared.is_empty() && !self.fails_when_down(group) {
                shared.clear();
            }
            let path = if group.is_empty() {
                mount.path.clone()
            } else {
                format!("{}/{group}", mount.path)
            };
            Health {
                port: mount.port,
                path,
                group: group.into(),
                indicators: members.iter().map(|member| member.id.clone()).collect(),
                shared,
                defined_by,
            }
        };
        endpoints
            .health
            .push(health("", all.iter().collect(), None));

        let Some(groups) = self.groups(has_probes) else {
            return shape.give_up();
        };
        for group in groups {
            faults.extend(self.invalid_additional_path(&group));
            faults.extend(
                group
                    .include
                    .iter()
                    .chain(&group.exclude)
                    .filter_map(|list| self.unknown_member(list, &all)),
            );
            let members: Vec<&Indicator> = all
                .iter()
                .filter(|own| self.holds(&group, &own.id))
                .collect();
            if members.is_empty() && self.sees_all_indicators() {
                continue;
            }
            let by_include = group.include.as_ref().map(|(_, setting)| {
                Label::new(setting.value.span, format!("the {} group", group.name))
            });
            let by_omission = || {
                group.at.map(|at| {
                    Label::new(
                        at,
                        "a group with any setting and no `include` holds every indicator",
                    )
                })
            };
            let own = health(group.name, members, by_include.or_else(by_omission));

            let stated = group
                .at
                .map(|_| shape.text(&[&format!("{GROUPS}{}.additional-path", group.name)], ""))
                .filter(|path| !path.is_empty());
            let usual = PROBES.iter().find(|(name, ..)| {
                *name == group.name && adds_paths && has_probes && !self.release.is_before(&[2, 6])
            });
            let additional = stated.or(usual.map(|(.., path)| format!("server:{path}")));
            let additional = additional
                .as_ref()
                .and_then(|path| path.split_once(':'))
                .map(|(server, path)| match server {
                    "server" => Health {
                        port: endpoints.port,
                        path: endpoints.context_path.clone() + &bare(path),
                        ..own.clone()
                    },
                    _ => Health {
                        path: mount.root.clone() + &bare(path),
                        ..own.clone()
                    },
                });
            endpoints.health.extend([own].into_iter().chain(additional));
        }
        let shows = [
            "management.endpoint.health.show-components",
            "management.endpoint.health.show-details",
        ]
        .iter()
        .find_map(|key| self.config.get(key));
        if shows.is_some_and(|shows| !shows.value.eq_ignore_ascii_case("never")) {
            endpoints
                .health
                .extend(all.iter().map(|own| health(&own.id, vec![own], None)));
        }
        endpoints
            .health
            .retain(|own| own.port.is_none_or(|port| port >= 0));
    }

    /// In a pod they are on unless turned off. Through 3.5 only the word `false` does that.
    fn has_probes(&self, shape: &mut Shape) -> bool {
        let is_4 = self.release.since(&[4]) == Some(true);
        let keys = [
            "management.endpoint.health.probes.enabled",
            "management.health.probes.enabled",
        ];
        let is_elsewhere = || {
            self.config
                .get("spring.main.cloud-platform")
                .is_some_and(|own| {
                    own.unknown.is_none() && !own.value.eq_ignore_ascii_case("kubernetes")
                })
        };
        match shape.text(&keys[..if is_4 { 1 } else { 2 }], "").as_str() {
            _ if self.release.is_before(&[2, 3]) => false,
            "" => is_4 || !is_elsewhere(),
            stated if is_4 => boolean(stated) != Some(false),
            stated => !stated.eq_ignore_ascii_case("false"),
        }
    }

    /// `None` if there are too many.
    fn groups(&self, has_probes: bool) -> Option<Vec<Group<'_>>> {
        let stated = self
            .config
            .properties()
            .filter(|_| !self.release.is_before(&[2, 2]))
            .filter_map(|(property, _)| {
                let name = property.name.strip_prefix(GROUPS)?.split_once('.')?.0;
                // A name keeps its dashes, which the canonical form drops.
                Some((
                    property
                        .key
                        .split('.')
                        .find(|part| canonical(part) == name)
                        .unwrap_or(name),
                    Some(property.key.span),
                ))
            });
        let mut groups: Vec<Group> = Vec::new();
        for (name, at) in stated.chain(
            PROBES
                .iter()
                .filter(|_| has_probes)
                .map(|(name, ..)| (*name, None)),
        ) {
            if groups.iter().all(|known| known.name != name) {
                let list = |key: &str| {
                    at.and_then(|_| self.config.list(&format!("{GROUPS}{name}.{key}")))
                        .filter(|(names, _)| !names.is_empty())
                };
                groups.push(Group {
                    name,
                    at,
                    include: list("include"),
                    exclude: list("exclude"),
                });
            }
            if groups.len() > GROUP_LIMIT {
                return None;
            }
        }
        Some(groups)
    }

    /// From Boot's `AdditionalHealthEndpointPath`.
    fn invalid_additional_path(&self, group: &Group) -> Option<SettingFault> {
        group
            .at
            .filter(|_| self.release.since(&[2, 6]) == Some(true))?;
        let is_valid = |text: &str| {
            text.split_once(':').is_some_and(|(server, path)| {
                ["server", "management"]
                    .iter()
                    .any(|own| own.eq_ignore_ascii_case(server))
                    && (!self.release.is_before(&[4])
                        || !path.trim_start_matches('/').contains('/'))
            })
        };
        let key = format!("{GROUPS}{}.additional-path", group.name);
        self.invalid_path(
            &key,
            is_valid,
            "write `server:` or `management:` and one segment, as in `server:/livez`",
        )
    }

    fn holds(&self, group: &Group, id: &str) -> bool {
        let names = |(names, _): &(Vec<String>, Setting)| {
            names
                .iter()
                .any(|name| name == "*" || name.split('/').next() == Some(id))
        };
        // From 4.2 a probe group keeps its usual member until it is given a list.
        let is_untouched = group.at.is_none()
            || (group.include.is_none()
                && group.exclude.is_none()
                && self.release.since(&[4, 2]) != Some(false));
        match PROBES
            .iter()
            .find(|(name, ..)| *name == group.name && is_untouched)
        {
            Some((_, state, _)) => *state == id,
            None => {
                group
                    .include
                    .as_ref()
                    .map_or(!self.release.is_before(&[2, 4]), names)
                    && !group
                        .exclude
                        .as_ref()
                        .is_some_and(|list| names(list) || list.1.unknown.is_some())
            }
        }
    }

    fn sees_all_indicators(&self) -> bool {
        let evidence = self.evidence;
        self.knows_all_starters()
            && !evidence.code.mentions_indicators
            && evidence.pod.is_some()
            && evidence.classpath.has(&["spring-boot-starter-actuator"])
    }

    /// Any entry in a status mapping discards the default ones.
    fn fails_when_down(&self, group: &str) -> bool {
        let mapping = |prefix: String| {
            let name = canonical(&prefix);
            let is_set = self
                .config
                .properties()
                .any(|(own, _)| own.name.starts_with(name.as_str()));
            is_set.then(|| {
                self.config
                    .get(&format!("{prefix}down"))
                    .is_some_and(|status| !status.value.starts_with(['2', '3']))
            })
        };
        let of_group = (!group.is_empty())
            .then(|| mapping(format!("{GROUPS}{group}.status.http-mapping.")))
            .flatten();
        of_group
            .or_else(|| mapping("management.endpoint.health.status.http-mapping.".into()))
            .unwrap_or(true)
    }

    /// From Boot 3.1, a group that names an indicator which does not exist stops the app.
    fn unknown_member(
        &self,
        (names, setting): &(Vec<String>, Setting),
        all: &[Indicator],
    ) -> Option<SettingFault> {
        let validates = self.release.since(&[3, 1]) == Some(true)
            && !self.config.is(
                "management.endpoint.health.validate-group-membership",
                false,
            );
        let is_miscased = |name: &str| {
            let known = all
                .iter()
                .filter(|_| !self.evidence.code.mentions_indicators)
                .map(|own| own.id.as_str());
            known
                .chain(PROBES.map(|(_, state, _)| state))
                .any(|id| id.eq_ignore_ascii_case(name) && id != name)
        };
        let is_missing = |name: &&String| {
            *name != "*"
                && !name.contains(UNKNOWN)
                && all
                    .iter()
                    .all(|own| Some(own.id.as_str()) != name.split('/').next())
        };
        let name = names
            .iter()
            .filter(|_| validates && self.doubt.is_none())
            .filter(is_missing)
            .find(|name| is_miscased(name) || self.sees_all_indicators())?;
        let known: Vec<&str> = all.iter().map(|own| own.id.as_str()).collect();
        Some(SettingFault {
            flaw: SettingFaultKind::Invalid,
            message: format!(
                "does not start: a health group names `{name}`, and it has no such indicator"
            ),
            labels: setting.labels("validated at start-up"),
            remedy: Remedy::advice(format!(
                "name only these, with their letter case: {}",
                known.join(", ")
            )),
        })
    }
}
