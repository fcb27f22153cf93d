use compact_str::CompactString;

use super::kinds::{self, WorkloadKind};
use crate::source::{Doubt, FileId, Span};
use crate::syntax::yaml::{Node, template};

/// One Kubernetes object, with what overlays did to it.
#[derive(Clone, Debug)]
pub struct Object {
    pub node: Node,
    /// Where it is defined.
    pub at: Span,
    /// Names that it had before an overlay renamed it. References may still use them.
    pub former_names: Vec<CompactString>,
    pub former_namespaces: Vec<CompactString>,
    /// The prefixes and suffixes of those overlays, which tell copies of one base apart.
    pub affixes: CompactString,
    /// The patches, kustomizations and values that shaped it.
    pub shaped_by: Vec<FileId>,
    /// Something that may add fields which we do not see.
    pub doubt: Option<Doubt>,
}

impl Object {
    pub fn new(node: Node) -> Self {
        let at = [&node["metadata"]["name"], &node["kind"]]
            .into_iter()
            .find(|part| !part.is_null())
            .unwrap_or(&node)
            .span;
        Self {
            node,
            at,
            former_names: Vec::new(),
            former_namespaces: Vec::new(),
            affixes: CompactString::default(),
            shaped_by: Vec::new(),
            doubt: None,
        }
    }

    pub fn kind(&self) -> &str {
        self.node["kind"].str().unwrap_or("")
    }

    pub fn group(&self) -> &str {
        self.node["apiVersion"]
            .str()
            .and_then(|version| version.split_once('/'))
            .map_or("", |(group, _)| group)
    }

    pub fn name(&self) -> &str {
        let metadata = &self.node["metadata"];
        metadata["name"]
            .str()
            .or(metadata["generateName"].str())
            .unwrap_or("")
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.name()).chain(self.former_names.iter().map(CompactString::as_str))
    }

    pub fn namespace(&self) -> Option<&str> {
        self.node["metadata"]["namespace"].str()
    }

    pub fn namespaces(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.namespace().unwrap_or("default"))
            .chain(self.former_namespaces.iter().map(CompactString::as_str))
    }

    /// An object with no namespace goes wherever it is applied, so it may meet any other.
    pub fn shares_namespace(&self, other: &Self) -> bool {
        let pair = self.namespace().zip(other.namespace());
        pair.is_none_or(|(a, b)| {
            a == b || template::has_placeholder(a) || template::has_placeholder(b)
        })
    }

    pub fn annotations(&self) -> &Node {
        &self.node["metadata"]["annotations"]
    }

    pub fn spec(&self) -> &Node {
        &self.node["spec"]
    }

    /// The names or numbers of the container ports that a Service sends to.
    pub fn target_ports(&self) -> impl Iterator<Item = &str> {
        let of_canary = &self.spec()["service"];
        self.spec()["ports"]
            .items()
            .iter()
            .chain([of_canary])
            .filter_map(|port| port["targetPort"].str().or(port["port"].str()))
    }

    pub fn workload_kind(&self) -> Option<&'static WorkloadKind> {
        kinds::workload_kind(self.group(), self.kind())
    }

    /// What holds the pod's `metadata` and `spec`.
    pub fn pod_template(&self) -> Option<&Node> {
        self.workload_kind().map(|kind| {
            if kind.template.is_empty() {
                &self.node
            } else {
                self.node.at(kind.template)
            }
        })
    }
}
