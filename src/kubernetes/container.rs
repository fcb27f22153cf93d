//! One container of a pod spec, with its references to ConfigMaps and Secrets followed.

use compact_str::CompactString;

use super::cluster::{Cluster, Placed};
use super::config_data::{ConfigReference, DataReader, DataTables};
use super::environment::{self, Imports};
use super::expansion::expand;
use super::hook::PreStop;
use super::mount::{Mount, WholeMounts};
use super::probe::{self, Probe, ProbeKind};
use super::values::first_present;
use crate::shell::Environment;
use crate::source::{Doubt, Span, Text, UNKNOWN};
use crate::syntax::yaml::{Node, template};

/// Only Knative lets a container go without a name, and it gives it this one.
const DEFAULT_NAME: &str = "user-container";

/// What has been made of ConfigMaps so far. Containers share it, since all may use one large one.
#[derive(Default)]
pub(super) struct SharedConfig {
    tables: DataTables,
    imports: Imports,
    mounts: WholeMounts,
}

/// A container as the manifest describes it, without anything that its image adds.
pub(crate) struct Container {
    pub name: CompactString,
    /// The place of its name, or failing that of its image.
    pub at: Span,
    /// The container as it is written.
    pub node: Node,
    /// The image's name, with `UNKNOWN` for the parts that a pipeline fills in.
    pub image: Text,
    /// The words of `command`, with `$(NAME)` expanded.
    pub command: Vec<Text>,
    /// The words of `args`, with `$(NAME)` expanded.
    pub args: Vec<Text>,
    pub environment: Environment,
    pub pre_stop: Option<PreStop>,
    pub probes: Vec<Probe>,
    pub mounts: Vec<Mount>,
    /// Whether it is an init container that keeps running, which the kubelet stops last.
    pub is_native_sidecar: bool,
}

impl Container {
    /// Describes `node` as a regular container of `pod_spec`. `doubt` is what may add fields to
    /// the workload that we do not see.
    pub(super) fn describe<'a>(
        cluster: &Cluster<'a>,
        shared: &SharedConfig,
        workload: Placed<'a>,
        pod_spec: &Node,
        node: &Node,
        doubt: Option<&Doubt>,
    ) -> Self {
        let at = first_present([&node["name"], &node["image"]]).map_or(node.span, |part| part.span);
        let image = match node["image"].text() {
            Some(image) => Text::new(template::blank_placeholders(image.trim()), image.span),
            None => Text::new(UNKNOWN.to_string(), at),
        };

        let reader = DataReader {
            cluster,
            workload,
            tables: &shared.tables,
        };
        let environment = environment::read(reader, &shared.imports, node, doubt);
        let mounts = node["volumeMounts"]
            .items()
            .iter()
            .filter_map(|mount| Mount::describe(reader, &shared.mounts, pod_spec, mount))
            .collect();

        Self {
            name: node["name"].str().unwrap_or(DEFAULT_NAME).into(),
            at,
            node: node.clone(),
            image,
            command: expand_words(&node["command"], &environment),
            args: expand_words(&node["args"], &environment),
            environment,
            pre_stop: PreStop::read(pod_spec, node, doubt),
            probes: Probe::read_all(node, doubt),
            mounts,
            is_native_sidecar: false,
        }
    }

    pub(crate) fn probe(&self, kind: ProbeKind) -> Option<&Probe> {
        self.probes.iter().find(|probe| probe.kind == kind)
    }

    /// Iterates over the references by which it gets variables from ConfigMaps and Secrets.
    pub(super) fn variable_sources(&self) -> impl Iterator<Item = ConfigReference<'_>> {
        let imports = self.node["envFrom"].items().iter();
        let variables = self.node["env"].items().iter();
        imports
            .map(ConfigReference::in_env_from)
            .chain(variables.map(|variable| ConfigReference::in_value_from(&variable["valueFrom"])))
    }

    /// Whether it declares the port that a Service targets, by name or by number.
    pub(crate) fn declares_port(&self, target: &str) -> bool {
        let mut ports = self.node["ports"].items().iter();
        ports.any(|port| port["name"].is(target) || port["containerPort"].is(target))
    }

    /// The number of the port that a Service's target gives by name or by number.
    pub(crate) fn port_number(&self, target: &str) -> Option<i64> {
        probe::port_number(target, &self.node)
    }

    /// Whether a Service's target is the name of a port that it surely does not declare.
    pub(crate) fn lacks_port_name(&self, target: &str) -> bool {
        probe::lacks_port_name(target, &self.node)
    }

    /// Returns the place of the `command` key of its preStop hook, if that is an `exec` hook.
    pub(crate) fn hook_command(&self) -> Option<Span> {
        self.node.at("lifecycle.preStop.exec").key_span("command")
    }

    /// Returns a key beside which a fix can add another. A patch may have replaced some keys, so
    /// this is one that is still in the file that defines the container.
    pub(crate) fn key_for_additions(&self) -> Span {
        ["image", "name"]
            .into_iter()
            .filter_map(|key| self.node.key_span(key))
            .find(|key| key.file == self.at.file)
            .unwrap_or(self.at)
    }
}

fn expand_words(list: &Node, environment: &Environment) -> Vec<Text> {
    // A scalar in place of the list is a placeholder or a slip, and neither means "no words".
    if list.str().is_some_and(|text| !text.is_empty()) {
        return vec![Text::new(UNKNOWN.to_string(), list.span)];
    }
    let words = list.texts();
    words.iter().map(|word| expand(word, environment)).collect()
}
