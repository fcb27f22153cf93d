//! One Kubernetes object, and access to the fields that all kinds share.

use compact_str::CompactString;

use super::kinds::{self, WorkloadKind};
use crate::source::{Doubt, FileId, Span};
use crate::syntax::yaml::{Node, template};

/// A Kubernetes object, with a record of what overlays did to it.
#[derive(Clone, Debug)]
pub(crate) struct Object {
    pub node: Node,
    /// The place that stands for the object in a report, which is its name if it has one.
    pub at: Span,
    /// The names that it had before an overlay renamed it. References may still use them.
    pub former_names: Vec<CompactString>,
    /// The namespaces that it was in before an overlay moved it.
    pub former_namespaces: Vec<CompactString>,
    /// The prefixes and suffixes that overlays gave its name, which tell copies of one base apart.
    pub affixes: CompactString,
    /// The patches, kustomizations, templates and values that shaped it.
    pub shaped_by: Vec<FileId>,
    /// Something that may add fields which we do not see, such as an unfilled template action.
    pub doubt: Option<Doubt>,
}

impl Object {
    pub(crate) fn new(node: Node) -> Self {
        let landmarks = [&node["metadata"]["name"], &node["kind"]];
        let landmark = landmarks.into_iter().find(|part| !part.is_null());
        Self {
            at: landmark.unwrap_or(&node).span,
            node,
            former_names: Vec::new(),
            former_namespaces: Vec::new(),
            affixes: CompactString::default(),
            shaped_by: Vec::new(),
            doubt: None,
        }
    }

    pub(crate) fn kind(&self) -> &str {
        self.node["kind"].str().unwrap_or("")
    }

    pub(crate) fn api_version(&self) -> &str {
        self.node["apiVersion"].str().unwrap_or("")
    }

    /// Its API group, such as `apps`. That of `apiVersion: v1` is empty.
    pub(crate) fn group(&self) -> &str {
        let parts = self.api_version().split_once('/');
        parts.map_or("", |(group, _)| group)
    }

    /// Its name, or else the prefix from which the API server makes one.
    pub(crate) fn name(&self) -> &str {
        let metadata = &self.node["metadata"];
        let name = metadata["name"].str();
        name.or_else(|| metadata["generateName"].str())
            .unwrap_or("")
    }

    /// Its name, and then its former ones.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        let former = self.former_names.iter().map(CompactString::as_str);
        std::iter::once(self.name()).chain(former)
    }

    pub(crate) fn namespace(&self) -> Option<&str> {
        self.node["metadata"]["namespace"].str()
    }

    /// Its namespace, which is `default` if it states none, and then its former ones.
    pub(crate) fn namespaces(&self) -> impl Iterator<Item = &str> {
        let former = self.former_namespaces.iter().map(CompactString::as_str);
        std::iter::once(self.namespace().unwrap_or("default")).chain(former)
    }

    /// Whether two objects may end up in the same namespace.
    pub(crate) fn shares_namespace(&self, other: &Self) -> bool {
        // An object with no namespace goes wherever it is applied.
        let (Some(ours), Some(theirs)) = (self.namespace(), other.namespace()) else {
            return true;
        };
        ours == theirs || template::has_placeholder(ours) || template::has_placeholder(theirs)
    }

    pub(crate) fn annotations(&self) -> &Node {
        &self.node["metadata"]["annotations"]
    }

    /// Whether it is a bare Pod that Helm runs as a hook, as a chart's test is.
    pub(crate) fn is_helm_hook_pod(&self) -> bool {
        self.kind() == "Pod" && !self.annotations()["helm.sh/hook"].is_null()
    }

    pub(crate) fn spec(&self) -> &Node {
        &self.node["spec"]
    }

    /// The names or numbers of the container ports that a Service sends to.
    pub(crate) fn target_ports(&self) -> impl Iterator<Item = &str> {
        let service_ports = self.spec()["ports"].items();
        // Flagger's Canary describes the one port of the Service that it creates.
        let canary_port = &self.spec()["service"];

        let ports = service_ports.iter().chain([canary_port]);
        ports.filter_map(|port| port["targetPort"].str().or(port["port"].str()))
    }

    /// What kind of workload it is, if it runs pods.
    pub(crate) fn workload_kind(&self) -> Option<&'static WorkloadKind> {
        kinds::workload_kind(self.group(), self.kind())
    }

    /// The node that holds the pod's `metadata` and `spec`, if it runs pods.
    pub(crate) fn pod_template(&self) -> Option<&Node> {
        match self.workload_kind()?.template {
            "" => Some(&self.node),
            path => Some(self.node.at(path)),
        }
    }
}
