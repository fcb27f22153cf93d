//! Which health indicators an app has. From Boot's `*HealthContributorAutoConfiguration` classes.

use super::Boot;
use crate::app::SharedDependency;
use crate::app::config::boolean;
use crate::source::UNKNOWN;

struct Row {
    id: &'static str,
    /// What fails it on every replica at once.
    what: &'static str,
    starters: &'static [&'static str],
    /// The start of the auto-configuration whose exclusion removes it.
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
    Row { id, what, starters, auto_configuration, needs: None }
}

#[rustfmt::skip]
const SHARED: &[Row] = &[
    row("db", "the database", "DataSource", &["spring-boot-starter-jdbc", "spring-boot-starter-data-jpa", "spring-boot-starter-data-jdbc", "spring-boot-starter-jooq", "mybatis*-starter", "dynamic-datasource-*-starter"]),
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
    Row { needs: Some("spring.mail.host"), ..row("mail", "the mail server", "MailSender", &["spring-boot-starter-mail"]) },
];

const EMBEDDED_URLS: [&str; 7] = [":h2:mem", ":h2:file", ":h2:.", ":h2:~", ":hsqldb:", ":derby:", ":sqlite:"];
const EMBEDDED_DRIVERS: [&str; 5] = ["h2", "hsqldb", "derby", "sqlite-jdbc", "r2dbc-h2"];

pub(super) struct Indicator {
    pub id: String,
    pub shared: Option<SharedDependency>,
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
            setting.unknown.is_none().then(|| boolean(&setting.value) == Some(true))
        })
    }

    pub(super) fn indicators(&self, has_probes: bool) -> Vec<Indicator> {
        let (classpath, code) = (&self.evidence.classpath, self.evidence.code);
        let local = ["diskSpace", "ping", "ssl"]
            .into_iter()
            .filter(|id| *id != "ssl" || self.release.since(&[3, 4]) == Some(true));
        let states = ["livenessState", "readinessState"]
            .into_iter()
            .filter(|id| has_probes || self.config.is(&format!("management.health.{id}.enabled"), true));
        let mut all: Vec<_> = local
            .filter(|id| self.is_enabled(id) != Some(false))
            .chain(states)
            .map(|id| Indicator { id: id.into(), shared: None })
            .collect();

        let excluded = [
            self.config.list("spring.autoconfigure.exclude").map(|(names, _)| names).unwrap_or_default(),
            code.excluded.clone(),
        ]
        .concat();
        for row in SHARED {
            // A URL shows a database even where a library that we cannot see into brings the starter.
            let by_url = || {
                self.config.get("spring.datasource.url").filter(|url| {
                    row.id == "db" && url.value.starts_with("jdbc:") && self.may_hide_starters()
                })
            };
            // From Boot 4.2 that starter is plain AMQP 1.0, with no indicator.
            let is_generic_amqp = |artifact: &str| {
                artifact == "spring-boot-starter-amqp" && self.release.since(&[4, 2]) == Some(true)
            };
            let starters: Vec<&str> =
                row.starters.iter().copied().filter(|artifact| !is_generic_amqp(artifact)).collect();
            let starter = classpath.find(&starters).map(|starter| starter.at);
            let Some(at) = starter.or_else(|| by_url().map(|url| url.key.span)) else { continue };
            let is_excluded = excluded
                .iter()
                .any(|name| name.ends_with(&format!("{}AutoConfiguration", row.auto_configuration)));
            let enabled = self.is_enabled(row.id);
            if is_excluded
                || enabled == Some(false)
                || row.needs.is_some_and(|key| self.config.get(key).is_none())
                || (row.id == "consul" && self.config.is("spring.cloud.consul.enabled", false))
            {
                continue;
            }
            let is_remote = self.is_remote(row.id);
            let is_proven =
                starter.is_some() && enabled.is_some() && is_remote.is_some() && row.id != "binders";
            let shared = (is_remote != Some(false)).then(|| SharedDependency {
                indicator: row.id.into(),
                what: row.what,
                at,
                is_proven,
            });
            all.push(Indicator { id: row.id.into(), shared });
        }
        // Nacos has an indicator by default up to Spring Cloud Alibaba 2023.0.3.3.
        let nacos = classpath.find(&["spring-cloud-starter-alibaba-nacos-discovery"]).filter(|starter| {
            let is_old = classpath
                .version_of(starter, "spring-cloud-alibaba-dependencies")
                .is_some_and(|version| !version.at_least(&[2023, 0, 3, 4]));
            (is_old || self.config.is("spring.cloud.nacos.discovery.health-indicator.enabled", true))
                && self.is_enabled("nacos-discovery") == Some(true)
                && !self.config.is("spring.cloud.nacos.discovery.enabled", false)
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
            all.retain(|other| other.id != own.id);
            all.push(Indicator { id: own.id.clone(), shared });
        }
        all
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
