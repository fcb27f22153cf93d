//! Spring's property sources, in their order.

use super::files::{Loader, refuse};
use super::profiles::Profiles;
use super::{Boot, Release};
use crate::runtime::Evidence;
use crate::runtime::jvm::command_line::{CommandLine, assignment};
use crate::runtime::jvm::config::{Config, Kind, Layer};
use crate::source::{Doubt, Text};
use crate::syntax::settings;
use crate::syntax::yaml::{Entry, Node};

/// Clients that fetch config at start-up, and the key that turns each off.
const REMOTE_CONFIG: [(&str, &str, &str); 6] = [
    (
        "spring-cloud-starter-config spring-cloud-config-client",
        "spring.cloud.config.enabled",
        "a config server",
    ),
    (
        "*nacos-config*",
        "spring.cloud.nacos.config.enabled",
        "Nacos config",
    ),
    (
        "spring-cloud-starter-consul-config spring-cloud-starter-consul-all",
        "spring.cloud.consul.config.enabled",
        "Consul config",
    ),
    (
        "spring-cloud-starter-zookeeper-config",
        "spring.cloud.zookeeper.config.enabled",
        "ZooKeeper config",
    ),
    (
        "spring-cloud-starter-vault-config",
        "spring.cloud.vault.enabled",
        "Vault",
    ),
    ("apollo-client*", "apollo.bootstrap.enabled", "Apollo"),
];

const KUBERNETES_CONFIG: [&str; 2] = [
    "spring-cloud*-kubernetes*-config",
    "spring-cloud-starter-kubernetes*-all",
];

pub(super) fn load<'e, 'a>(evidence: &'e Evidence<'a>, release: Release) -> Boot<'e, 'a> {
    let (environment, command_line) = (evidence.environment(), CommandLine::read(evidence));
    let jvm = evidence.module.and_then(|module| module.jvm.as_ref());
    let is_open = environment.open || environment.unseen.is_some() || !command_line.is_complete;
    let layers = vec![
        arguments(&command_line),
        Layer::new(Kind::Arguments, command_line.system_properties()),
        Layer::of_environment(environment),
    ];
    let mut outer = Config {
        layers,
        jvm,
        is_open,
    };
    if let Some(json) = outer.layers.iter().find_map(|layer| {
        layer
            .find("spring.application.json", "spring.application.json")?
            .value
            .text()
    }) {
        outer.layers.insert(1, application_json(evidence, &json));
    }

    let mut loader = Loader::new(evidence, &release, &outer);
    let with = |layers: Vec<Layer>| Config {
        layers: [outer.layers.clone(), layers].concat(),
        jvm,
        is_open,
    };
    let mut profiles = Profiles::decide(&with(loader.load(None)), evidence);
    if loader.is_legacy {
        // There, a profile's own file may include further profiles.
        profiles = Profiles::decide(&with(loader.load(Some(&profiles))), evidence);
    }
    let mut config = with(loader.load(Some(&profiles)));

    let in_code = evidence
        .code
        .mark(&[
            "setDefaultProperties",
            "PropertySource",
            "WebServerFactoryCustomizer",
            "addAdditionalTomcatConnectors",
            "addAdditionalConnectors",
        ])
        .map(|at| Doubt::new("the app's own code", at));
    let mut doubt = loader
        .doubt
        .take()
        .or(environment.unseen.clone())
        .or(command_line.unseen(evidence));
    if let Some(client) = evidence.classpath.find(&KUBERNETES_CONFIG).filter(|_| {
        !config.is("spring.cloud.kubernetes.config.enabled", false)
            && !config.is("spring.cloud.kubernetes.enabled", false)
    }) {
        let name = [
            "spring.cloud.kubernetes.config.sources[0].name",
            "spring.cloud.kubernetes.config.name",
            "spring.application.name",
        ]
        .iter()
        .find_map(|key| config.get(key));
        match name.and_then(|name| loader.config_map(&name.value, &profiles)) {
            // Through bootstrap it goes on top; as an import, just above the files.
            Some(layers) => drop(config.layers.splice(
                if loader.uses_bootstrap {
                    0..0
                } else {
                    outer.layers.len()..outer.layers.len()
                },
                layers,
            )),
            None => {
                doubt = Some(Doubt::new(
                    "a ConfigMap that Spring Cloud Kubernetes reads",
                    client.at,
                ))
            }
        }
    }
    let remote = REMOTE_CONFIG
        .iter()
        .filter(|_| loader.uses_bootstrap || evidence.classpath.has(&["apollo-client*"]))
        .find_map(|(artifacts, switch, what)| {
            let client = evidence
                .classpath
                .find(&artifacts.split(' ').collect::<Vec<_>>())
                .filter(|_| !config.is(switch, false))?;
            Some(Doubt::new(*what, client.at))
        });
    let doubt = doubt
        .or(remote)
        .or(in_code)
        .or_else(|| evidence.module?.unsure_resources(evidence.context.store));
    config.is_open |= doubt.is_some();
    if jvm.is_none() {
        let at = evidence
            .pod
            .map_or(evidence.files.image.base.name.span, |(_, _, container)| {
                container.image.span
            });
        config.layers.push(Layer::opaque(Doubt::new(
            "config in the image, whose source is not here",
            at,
        )));
    }
    Boot {
        evidence,
        release,
        config,
        profiles,
        command_line,
        doubt,
    }
}

/// An option that is given twice has both values, joined by a comma.
fn arguments(command_line: &CommandLine) -> Layer {
    let mut entries: Vec<Entry> = Vec::new();
    for entry in command_line
        .arguments
        .iter()
        .filter_map(|word| assignment(word, "--"))
    {
        match entries
            .iter_mut()
            .find(|earlier| earlier.key.value == entry.key.value)
        {
            Some(earlier) => {
                let both = [&earlier.value, &entry.value]
                    .map(|value| value.str().unwrap_or(""))
                    .join(",");
                earlier.value = Node::string(&Text::new(both, entry.value.span));
            }
            None => entries.push(entry),
        }
    }
    Layer::new(Kind::Arguments, entries)
}

fn application_json(evidence: &Evidence, json: &Text) -> Layer {
    match settings::parse("json", json, &evidence.context.store.locator(json))
        .ok()
        .filter(|_| json.trim_start().starts_with('{') || json.is_empty())
    {
        Some(parsed) => Layer::new(
            Kind::Json,
            parsed
                .documents
                .concat()
                .into_iter()
                .filter(|entry| !entry.value.is_null()),
        ),
        None => {
            if json.is_known() && !json.contains('$') {
                refuse(
                    evidence,
                    json,
                    "SPRING_APPLICATION_JSON is not a JSON object",
                );
            }
            Layer::opaque(Doubt::new(
                "a SPRING_APPLICATION_JSON that cannot be read here",
                json.span,
            ))
        }
    }
}
