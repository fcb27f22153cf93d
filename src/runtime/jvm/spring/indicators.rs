//! Which health indicators an app has. From Boot's `*HealthContributorAutoConfiguration` classes.

use super::Boot;
use crate::runtime::SharedDependency;
use crate::runtime::jvm::config::boolean;
use crate::source::{UNKNOWN, paths};

struct Row {
    id: &'static str,
    /// What fails it on every replica at once.
    what: &'static str,
    starters: &'static [&'static str],
    /// How the names of its auto-configurations start, which is also a part of its client's name.
    auto_configuration: &'static str,
    /// A key without which it does not exist.
    needs: Option<&'static str>,
}

const fn row(
    id: &'static str,
    what: &'static str,
    auto_configuration: &'static str,
    starters: &'static [&'static str],
) -> Row {
    Row {
        id,
        what,
        starters,
        auto_configuration,
        needs: None,
    }
}

#[rustfmt::skip]
const SHARED: &[Row] = &[
    row("db", "the database", "DataSource", &["spring-boot-starter-jdbc", "spring-boot-starter-data-jpa", "spring-boot-starter-jooq", "spring-boot-starter-batch", "spring-boot-starter-*-jdbc", "spring-boot-starter-flyway", "spring-boot-starter-liquibase", "mybatis*-starter", "dynamic-datasource-*-starter"]),
    row("r2dbc", "the database", "R2dbc", &["spring-boot-starter-data-r2dbc", "spring-boot-starter-r2dbc"]),
    row("redis", "Redis", "Redis", &["spring-boot-starter-data-redis*", "redisson-spring-boot-starter", "spring-boot-starter-session-data-redis"]),
    row("mongo", "MongoDB", "Mongo", &["spring-boot-starter-data-mongodb*", "spring-boot-starter-mongodb"]),
    row("rabbit", "RabbitMQ", "Rabbit", &["spring-boot-starter-amqp", "spring-boot-starter-rabbitmq", "spring-cloud-starter-bus-amqp"]),
    row("jms", "the JMS broker", "Jms", &["spring-boot-starter-activemq", "spring-boot-starter-artemis"]),
    row("elasticsearch", "Elasticsearch", "Elasticsearch", &["spring-boot-starter-data-elasticsearch", "spring-boot-starter-elasticsearch"]),
    row("cassandra", "Cassandra", "Cassandra", &["spring-boot-starter-data-cassandra*"]),
    row("couchbase", "Couchbase", "Couchbase", &["spring-boot-starter-data-couchbase*"]),
    row("neo4j", "Neo4j", "Neo4j", &["spring-boot-starter-data-neo4j"]),
    row("ldap", "the LDAP server", "Ldap", &["spring-boot-starter-data-ldap"]),
    row("binders", "the message broker", "Binders", &["spring-cloud-stream-binder-kafka", "spring-cloud-stream-binder-rabbit", "spring-cloud-starter-stream-*"]),
    row("consul", "Consul", "Consul", &["spring-cloud-starter-consul*"]),
    Row { needs: Some("spring.mail.host"), ..row("mail", "the mail server", "Mail", &["spring-boot-starter-mail"]) },
];

/// Starters that lose their indicator in some version: AMQP becomes plain AMQP 1.0, and Batch needs no database.
const SLIMMED: [(&str, [u32; 2]); 2] = [
    ("spring-boot-starter-amqp", [4, 2]),
    ("spring-boot-starter-batch", [4, 0]),
];

const EMBEDDED_URLS: [&str; 7] = [
    ":h2:mem", ":h2:file", ":h2:.", ":h2:~", ":hsqldb:", ":derby:", ":sqlite:",
];
const EMBEDDED_DRIVERS: [&str; 5] = ["h2", "hsqldb", "derby", "sqlite-jdbc", "r2dbc-h2"];

pub(super) struct Indicator {
    pub id: String,
    pub shared: Option<SharedDependency>,
}

pub(super) fn brings_indicator(artifact: &str) -> bool {
    SHARED
        .iter()
        .flat_map(|row| row.starters)
        .any(|pattern| paths::wildcard(pattern, artifact))
}

impl Boot<'_, '_> {
    /// `None` if the setting is not known.
    fn is_enabled(&self, id: &str) -> Option<bool> {
        let key = if id == "mongo" && self.release.since(&[4]) == Some(true) {
            "mongodb".into()
        } else {
            id.to_ascii_lowercase()
        };
        let setting = self
            .config
            .get(&format!("management.health.{key}.enabled"))
            .or_else(|| self.config.get("management.health.defaults.enabled"));
        setting.map_or(Some(true), |setting| {
            setting
                .unknown
                .is_none()
                .then(|| boolean(&setting.value) == Some(true))
        })
    }

    pub(super) fn indicators(&self, has_probes: bool) -> Vec<Indicator> {
        let (classpath, code) = (&self.evidence.classpath, self.evidence.code);
        let local = ["diskSpace", "ping", "ssl"]
            .into_iter()
            .filter(|id| *id != "ssl" || self.release.since(&[3, 4]) == Some(true));
        let states = ["livenessState", "readinessState"]
            .into_iter()
            .filter(|id| {
                has_probes
                    || self
                        .config
                        .is(&format!("management.health.{id}.enabled"), true)
            });
        let mut all: Vec<_> = local
            .filter(|id| self.is_enabled(id) != Some(false))
            .chain(states)
            .map(|id| Indicator {
                id: id.into(),
                shared: None,
            })
            .collect();

        let excluded = [
            self.config
                .list("spring.autoconfigure.exclude")
                .map(|(names, _)| names)
                .unwrap_or_default(),
            code.excluded.clone(),
        ]
        .concat();
        all.extend(SHARED.iter().filter_map(|row| self.of_row(row, &excluded)));
        // Nacos has an indicator by default up to Spring Cloud Alibaba 2023.0.3.3.
        let nacos = classpath
            .find(&["spring-cloud-starter-alibaba-nacos-discovery"])
            .filter(|starter| {
                let is_old = classpath
                    .version_of(starter, "spring-cloud-alibaba-dependencies")
                    .is_some_and(|version| !version.at_least(&[2023, 0, 3, 4]));
                (is_old
                    || self.config.is(
                        "spring.cloud.nacos.discovery.health-indicator.enabled",
                        true,
                    ))
                    && self.is_enabled("nacos-discovery") == Some(true)
                    && !self
                        .config
                        .is("spring.cloud.nacos.discovery.enabled", false)
            });
        all.extend(nacos.map(|starter| Indicator {
            id: "nacosDiscovery".into(),
            shared: Some(SharedDependency {
                indicator: "nacosDiscovery".into(),
                what: "Nacos",
                at: starter.at,
                is_proven: false,
            }),
        }));
        for own in &code.indicators {
            let shared = own.store.map(|(what, at)| SharedDependency {
                indicator: own.id.clone(),
                what,
                at,
                is_proven: false,
            });
            // A class and the `@Bean` method that makes it are one indicator.
            if shared.is_none()
                && code
                    .indicators
                    .iter()
                    .any(|other| other.id == own.id && other.store.is_some())
            {
                continue;
            }
            all.retain(|other| other.id != own.id);
            all.push(Indicator {
                id: own.id.clone(),
                shared,
            });
        }
        all
    }

    fn of_row(&self, row: &Row, excluded: &[String]) -> Option<Indicator> {
        let (evidence, name) = (self.evidence, row.auto_configuration);
        // A URL shows a database even where a library that we cannot see into brings the starter.
        let by_url = || {
            let url = (row.id == "db").then(|| self.config.get("spring.datasource.url"))??;
            (url.value.starts_with("jdbc:") && !self.knows_all_starters()).then_some(url.key.span)
        };
        let is_slimmed = |artifact: &str| {
            SLIMMED
                .iter()
                .any(|(own, since)| *own == artifact && self.release.since(since) == Some(true))
        };
        let starters: Vec<&str> = row
            .starters
            .iter()
            .copied()
            .filter(|artifact| !is_slimmed(artifact))
            .collect();
        let starter = evidence.classpath.find(&starters).map(|starter| starter.at);
        let at = starter.or_else(by_url)?;

        let excludes = |kind: &str| {
            excluded
                .iter()
                .any(|own| own.ends_with(&format!("{name}{kind}AutoConfiguration")))
        };
        // Lettuce brings Reactor, so Redis has the reactive indicator to fall back on.
        let is_removed = match ["HealthContributor", "ReactiveHealthContributor"].map(excludes) {
            [plain, reactive] if row.id == "redis" => plain && reactive,
            [plain, reactive] => plain || reactive || excludes("HealthIndicator"),
        };
        let enabled = self.is_enabled(row.id);
        if is_removed
            || enabled == Some(false)
            || (row.id == "consul" && self.config.is("spring.cloud.consul.enabled", false))
        {
            return None;
        }
        // Where Boot makes no client, the app may make its own.
        let is_boots = !excludes(if row.id == "mail" { "Sender" } else { "" })
            && row.needs.is_none_or(|key| self.config.get(key).is_some());
        let at = if is_boots {
            at
        } else {
            evidence
                .code
                .beans(evidence.context.store, &[name])
                .first()?
                .at
        };
        let is_remote = self.is_remote(row.id);
        let is_proven = is_boots
            && starter.is_some()
            && enabled.is_some()
            && is_remote.is_some()
            && row.id != "binders";
        let shared = (is_remote != Some(false)).then(|| SharedDependency {
            indicator: row.id.into(),
            what: row.what,
            at,
            is_proven,
        });
        Some(Indicator {
            id: row.id.into(),
            shared,
        })
    }

    /// Whether a store lives outside the pod, if the files say.
    fn is_remote(&self, id: &str) -> Option<bool> {
        let classpath = &self.evidence.classpath;
        let key = match id {
            "db" => "spring.datasource.url",
            "r2dbc" => "spring.r2dbc.url",
            "mongo" => return (!classpath.has(&["de.flapdoodle.embed.mongo*"])).then_some(true),
            "jms" => {
                return (!classpath.has(&["artemis-*server", "activemq-broker"])
                    && !self.release.is_before(&[3]))
                .then_some(true);
            }
            _ => return Some(true),
        };
        match self.config.get(key).filter(|url| !url.value.is_empty()) {
            Some(url) if url.value.starts_with(UNKNOWN) => {
                (!classpath.has(&EMBEDDED_DRIVERS)).then_some(true)
            }
            Some(url) => Some(!EMBEDDED_URLS.iter().any(|mark| url.value.contains(mark))),
            None => Some(!classpath.has(&EMBEDDED_DRIVERS)),
        }
    }
}
