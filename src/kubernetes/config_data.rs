//! Follows a pod's reference to a ConfigMap or a Secret, and reads the data in it.

use super::cluster::{Cluster, Placed};
use crate::deploy::Object;
use crate::source::{Text, UNKNOWN};
use crate::syntax::yaml::{Entry, Node};

/// One key of a ConfigMap or a Secret.
pub(super) struct DataEntry {
    pub(super) key: Text,
    /// This is `UNKNOWN` in a Secret, and where equally near ConfigMaps of one name disagree.
    pub(super) value: Text,
}

/// The part of a pod spec that names a ConfigMap or a Secret.
pub(super) struct ConfigReference<'n> {
    /// The Kubernetes kind that it refers to.
    pub(super) kind: &'static str,
    /// The mapping with the name and any options. It is null if neither kind is referred to.
    pub(super) node: &'n Node,
    pub(super) name: &'n Node,
}

impl<'n> ConfigReference<'n> {
    /// Reads the reference in an item of `envFrom`.
    pub(super) fn in_env_from(source: &'n Node) -> Self {
        Self::either(&source["configMapRef"], &source["secretRef"])
    }

    /// Reads the reference in a variable's `valueFrom`.
    pub(super) fn in_value_from(source: &'n Node) -> Self {
        Self::either(&source["configMapKeyRef"], &source["secretKeyRef"])
    }

    /// Reads the reference in a volume, or in one source of a projected volume.
    pub(super) fn in_volume(source: &'n Node) -> Self {
        let mut reference = Self::either(&source["configMap"], &source["secret"]);

        // A plain Secret volume is the one place where the name has another key.
        let secret_name = &reference.node["secretName"];
        if !secret_name.is_null() {
            reference.name = secret_name;
        }
        reference
    }

    /// Makes the reference from the two alternative fields, of which at most one is set.
    fn either(config_map: &'n Node, secret: &'n Node) -> Self {
        let (kind, node) = if secret.is_null() {
            ("ConfigMap", config_map)
        } else {
            ("Secret", secret)
        };
        Self {
            kind,
            node,
            name: &node["name"],
        }
    }

    /// Reads the data that `workload` gets by this reference, or returns `None` if the files do
    /// not show all of its keys.
    pub(super) fn data<'a>(
        &self,
        cluster: &Cluster<'a>,
        workload: Placed<'a>,
    ) -> Option<Vec<DataEntry>> {
        let namesakes = cluster.find(workload, self.kind, self.name.str()?);
        // An object with a doubt may get keys that we do not see, so it is as unknown as none.
        if namesakes.is_empty() || namesakes.iter().any(|object| object.doubt.is_some()) {
            return None;
        }

        let data = namesakes
            .iter()
            .flat_map(|object| object.node["data"].entries())
            .map(|entry| DataEntry {
                key: entry.key.clone(),
                value: agreed_value(entry, &namesakes)
                    .unwrap_or_else(|| Text::new(UNKNOWN.to_string(), self.name.span)),
            });
        Some(data.collect())
    }
}

/// Returns an entry's value if all the objects that may be meant have that same one.
fn agreed_value(entry: &Entry, namesakes: &[&Object]) -> Option<Text> {
    // Comparing takes a search for each key, which a single object can do without.
    let is_agreed = namesakes.len() == 1
        || namesakes
            .iter()
            .all(|object| object.node["data"][&entry.key].str() == entry.value.str());
    if is_agreed { entry.value.text() } else { None }
}
