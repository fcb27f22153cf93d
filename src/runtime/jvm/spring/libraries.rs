//! Registries and other libraries that take part in a Boot app's shutdown.

use super::Boot;
use super::locations::Places;
use crate::runtime::jvm::config::{Config, Kind, Layer};
use crate::runtime::{App, Registry, Remedy, SettingFault, SettingFaultKind, Step, Tier};
use crate::source::{Change, Fact, Label};
use crate::syntax::{duration, properties};

pub(super) const NACOS_WAIT: &str = "spring.cloud.nacos.discovery.graceful-shutdown-wait-time";

/// Dubbo's wait under each of its names, with seconds per unit. The first that is set counts.
pub(super) const DUBBO_WAITS: [(&str, f64); 4] = [
    ("dubbo.service.shutdown.wait", 1e-3),
    ("dubbo.application.shutwait", 1e-3),
    ("dubbo.registry.wait", 1e-3),
    ("dubbo.service.shutdown.wait.seconds", 1.0),
];

/// Each registry's starters, and the keys that keep an app out of it. The last one leaves its shutdown steps in place.
const REGISTRIES: [(&str, &[&str], &[&str]); 3] = [
    (
        "Eureka",
        &[
            "spring-cloud-starter-netflix-eureka-client",
            "spring-cloud-starter-eureka",
        ],
        &[
            "eureka.client.enabled",
            "eureka.client.register-with-eureka",
        ],
    ),
    (
        "Nacos",
        &["spring-cloud-starter-alibaba-nacos-discovery"],
        &[
            "spring.cloud.nacos.discovery.enabled",
            "spring.cloud.nacos.discovery.register-enabled",
        ],
    ),
    (
        "Consul",
        &[
            "spring-cloud-starter-consul-discovery",
            "spring-cloud-starter-consul-all",
        ],
        &[
            "spring.cloud.consul.enabled",
            "spring.cloud.consul.discovery.enabled",
            "spring.cloud.consul.discovery.register",
        ],
    ),
];
const ANY_REGISTRY: [&str; 2] = [
    "spring.cloud.discovery.enabled",
    "spring.cloud.service-registry.auto-registration.enabled",
];

fn milliseconds(text: &str) -> Option<f64> {
    text.trim()
        .parse::<i32>()
        .ok()
        .map(|millis| f64::from(millis) / 1e3)
}

impl Boot<'_, '_> {
    /// What runs on `ContextClosedEvent`, outside the phase timeout.
    pub(super) fn before_phases(&self, app: &mut App) {
        self.registry(app);
        let Some(dubbo) = self
            .evidence
            .classpath
            .find(&["dubbo", "dubbo-spring-boot-starter*"])
        else {
            return;
        };
        let mut wait = Fact::default_of(10.0, "Dubbo", Some(dubbo.at));
        let stated = |config: &Config| {
            DUBBO_WAITS
                .iter()
                .find_map(|(key, unit)| Some((config.get(key)?, unit)))
        };
        if let Some((setting, unit)) =
            stated(&self.config).or_else(|| stated(&self.dubbo_properties()?))
        {
            if setting.unknown.is_some() || milliseconds(&setting.value).is_some() {
                wait = setting.fact(|text| Some(milliseconds(text)? * (unit * 1e3)));
            } else {
                let meant = duration::spring(&setting.value);
                let value = meant.map_or("10000".into(), |seconds| {
                    (seconds / unit).round().to_string()
                });
                let changes = meant
                    .map(|_| Change::set(setting.value.span, &value))
                    .into_iter()
                    .collect();
                app.setting_faults.push(SettingFault {
                    flaw: SettingFaultKind::Ignored,
                    message: format!(
                        "ignores `{}`: Dubbo takes a bare number there, so its 10s stand",
                        setting.key
                    ),
                    labels: setting.labels("not a bare number"),
                    remedy: Remedy {
                        advice: format!("write {value}"),
                        changes,
                        adds: meant.unwrap_or(10.0) - 10.0,
                    },
                });
            }
        }
        app.steps.push(Step::new(
            "wait for Dubbo calls",
            Tier::Configured,
            wait.clone(),
        ));
        // Before 3.2.5 its waits share no deadline, and closing the server spends the time twice.
        if self
            .evidence
            .classpath
            .version_of(dubbo, "dubbo-bom")
            .is_some_and(|version| !version.at_least(&[3, 2, 5]))
        {
            app.steps
                .push(Step::new("second wait for Dubbo", Tier::WorstCase, wait));
        }
    }

    /// Dubbo's own file, which ranks below all that Spring reads.
    fn dubbo_properties(&self) -> Option<Config<'_>> {
        let text = Places::new(self.evidence).read(Kind::Packaged, "dubbo.properties")?;
        let entries =
            properties::parse(&text, &self.evidence.context.store.locator(&text)).concat();
        Some(Config {
            layers: vec![Layer::new(Kind::Packaged, entries)],
            is_open: true,
            ..self.config
        })
    }

    fn registry(&self, app: &mut App) {
        let (classpath, config) = (&self.evidence.classpath, &self.config);
        let may_be_off = |key: &&str| {
            config
                .flag(key)
                .is_some_and(|flag| flag.value() != Some(true))
        };
        let in_use = REGISTRIES.iter().find_map(|(name, starters, switches)| {
            Some((*name, classpath.find(starters)?, switches.split_last()?))
        });
        let Some((name, starter, (registers, switches))) = in_use else {
            return;
        };
        if switches.iter().chain(&ANY_REGISTRY).any(may_be_off)
            || self.evidence.code.mark(&["never registers"]).is_some()
        {
            return;
        }
        // The caches are the callers', but a fleet that tunes them tunes them everywhere.
        let tuned = |key, parse: fn(&str) -> Option<f64>, default| {
            config
                .fact(key, parse)
                .and_then(|fact| fact.value())
                .unwrap_or(default)
        };
        let cache = match config.is("spring.cloud.loadbalancer.cache.enabled", false) {
            true => 0.0,
            false => tuned(
                "spring.cloud.loadbalancer.cache.ttl",
                duration::spring,
                35.0,
            ),
        };
        let staleness = cache
            + if name == "Eureka" {
                30.0 + tuned(
                    "eureka.client.registry-fetch-interval-seconds",
                    duration::sleep,
                    30.0,
                )
            } else {
                0.0
            };
        let advice = format!(
            "in preStop, POST `{{\"status\":\"DOWN\"}}` to /actuator/serviceregistry (and expose that endpoint), then sleep {staleness}s"
        );
        let deregisters_on_close = name == "Eureka" || self.evidence.code.deregisters_on_close();
        let mut registry = Registry {
            name,
            at: starter.at,
            staleness,
            deregisters_on_close,
            advice,
        };

        let version = classpath.version_of(starter, "spring-cloud-alibaba-dependencies");
        if name == "Nacos"
            && version
                .as_ref()
                .map_or(!self.release.is_before(&[3, 2]), |version| {
                    version.at_least(&[2023, 0, 3, 3])
                })
        {
            let default = match version {
                Some(_) => Fact::default_of(10.0, "Nacos discovery", Some(starter.at)),
                None => Fact::unknown(
                    "the version of Spring Cloud Alibaba is not known",
                    Some(starter.at),
                ),
            };
            let sleep = config.fact(NACOS_WAIT, milliseconds).unwrap_or(default);
            app.steps.push(Step {
                keeps_serving: true,
                ..Step::new("sleep after leaving Nacos", Tier::Certain, sleep)
            });
            (registry.deregisters_on_close, registry.advice) =
                (true, format!("set `{NACOS_WAIT}={}`", staleness * 1e3));
        }
        app.registry = Some(registry).filter(|_| !may_be_off(registers) && self.has_web_server());
    }

    pub(super) fn destruction(&self, app: &mut App) {
        let (classpath, code) = (&self.evidence.classpath, self.evidence.code);
        let mut busy = |name, whose, seconds, at| {
            app.steps.push(Step::new(
                name,
                Tier::WorstCase,
                Fact::default_of(seconds, whose, Some(at)),
            ))
        };
        if let Some(at) = code.mark(&["RocketMQMessageListener"]) {
            busy(
                "RocketMQ listeners",
                "RocketMQ",
                code.count("RocketMQMessageListener") as f64,
                at,
            );
        }
        if let Some(streams) = classpath.find(&["kafka-streams"]) {
            busy("Kafka Streams", "Spring Kafka", 10.0, streams.at);
        }
        if let Some(xxl) = classpath.find(&["xxl-job-core"]) {
            busy("running XXL jobs", "XXL-JOB", f64::INFINITY, xxl.at);
            if classpath
                .version_of(xxl, "xxl-job")
                .is_some_and(|version| version.at_least(&[3, 3, 2]))
            {
                app.steps.push(Step::new(
                    "wait for XXL jobs",
                    Tier::Configured,
                    Fact::default_of(5.0, "XXL-JOB", Some(xxl.at)),
                ));
            }
        }
        let is_on = |key| {
            self.config
                .flag(key)
                .filter(|flag| flag.value() == Some(true))
        };
        if let Some(flag) = is_on("spring.quartz.wait-for-jobs-to-complete-on-shutdown") {
            app.steps.push(Step::new(
                "running Quartz jobs",
                Tier::WorstCase,
                flag.map(|_| f64::INFINITY),
            ));
        }
        if let Some(at) =
            is_on("spring.datasource.dynamic.grace-destroy").and_then(|flag| flag.span())
        {
            app.setting_faults.push(SettingFault {
                flaw: SettingFaultKind::IgnoredHarmlessly,
                message: "closes its pools at once on shutdown: `grace-destroy` acts only when a datasource is replaced at run time".into(),
                labels: vec![Label::new(at, "no effect at shutdown")],
                remedy: Remedy::advice("rely on `server.shutdown=graceful`: pools close after the web drain"),
            });
        }
    }
}
