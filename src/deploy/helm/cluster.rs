//! What a chart would learn from a real cluster: its version of Kubernetes, and its kinds.

use super::chart::Chart;
use super::version::{Range, Version};
use crate::context::Settings;
use crate::deploy::deployment::Deployment;

/// The minor version that stands for a current cluster, if a chart has to be told one.
const CURRENT_MINOR: u32 = 36;

/// The minor version that Helm 3.16, the oldest that is supported, assumes if it is told none.
const OLDEST_HELM_DEFAULT_MINOR: u32 = 31;

/// The version of Kubernetes for one release.
#[derive(Default)]
pub(super) struct KubernetesVersion {
    /// Helm's `--kube-version`, unless its default will do.
    pub for_helm: Option<String>,
    /// The minor version, if the files show that the cluster is not just any current one.
    pub minor: Option<u32>,
}

impl KubernetesVersion {
    /// Takes the version from the deployer, else from the user, else from the chart's range.
    pub(super) fn of(settings: &Settings, deployment: &Deployment, chart: &Chart) -> Self {
        if let Some(stated) = &deployment.kube_version {
            return Self {
                for_helm: Some(stated.clone()),
                minor: Version::parse(stated).map(|version| version.minor),
            };
        }

        let range = chart
            .metadata
            .kube_version
            .as_deref()
            .and_then(Range::parse);
        if let Some(minor) = settings.kubernetes_minor {
            let allowed = range.and_then(|range| release_of(&range, minor));
            return Self {
                for_helm: Some(allowed.unwrap_or(Version::new(1, minor, 0)).to_string()),
                minor: Some(minor),
            };
        }
        range.map_or_else(Self::default, |range| Self::allowed_by(&range))
    }

    /// A current version if the range has one, and else the newest that it has.
    fn allowed_by(range: &Range) -> Self {
        if let Some(current) = range.lowest_from(Version::new(1, CURRENT_MINOR, 0)) {
            // The default of every supported Helm is then in the range, so it need not be told.
            if range.allows(Version::new(1, OLDEST_HELM_DEFAULT_MINOR, 0)) {
                return Self::default();
            }
            return Self {
                for_helm: Some(current.to_string()),
                minor: None,
            };
        }

        let mut older = (0..CURRENT_MINOR).rev();
        let newest = older.find_map(|minor| release_of(range, minor));
        Self {
            for_helm: newest.map(|version| version.to_string()),
            minor: newest.map(|version| version.minor),
        }
    }

    /// The kinds that every cluster of this version serves, as `--api-versions` takes them. Left to
    /// itself, Helm knows `apps/v1` but not `apps/v1/Deployment`.
    pub(super) fn built_in_kinds(&self) -> impl Iterator<Item = String> {
        let minor = self.minor.unwrap_or(CURRENT_MINOR);
        let served = BUILT_IN.iter().filter(move |api| api.since_minor <= minor);
        served.flat_map(|api| {
            let kinds = api.kinds.split(' ');
            kinds.map(|kind| format!("{}/{kind}", api.version))
        })
    }
}

/// The first release of Kubernetes 1.`minor` that a range allows.
fn release_of(range: &Range, minor: u32) -> Option<Version> {
    let lowest = range.lowest_from(Version::new(1, minor, 0));
    lowest.filter(|version| version.major == 1 && version.minor == minor)
}

/// Stable kinds of one API version.
struct Api {
    version: &'static str,
    /// The kinds, separated by spaces.
    kinds: &'static str,
    /// The minor version that brought them, or zero if every supported cluster has them.
    since_minor: u32,
}

const BUILT_IN: &[Api] = &[
    Api {
        version: "v1",
        kinds: "ConfigMap Endpoints LimitRange Namespace PersistentVolume PersistentVolumeClaim \
                Pod ReplicationController ResourceQuota Secret Service ServiceAccount",
        since_minor: 0,
    },
    Api {
        version: "apps/v1",
        kinds: "DaemonSet Deployment ReplicaSet StatefulSet",
        since_minor: 0,
    },
    Api {
        version: "batch/v1",
        kinds: "Job",
        since_minor: 0,
    },
    Api {
        version: "batch/v1",
        kinds: "CronJob",
        since_minor: 21,
    },
    Api {
        version: "autoscaling/v1",
        kinds: "HorizontalPodAutoscaler",
        since_minor: 0,
    },
    Api {
        version: "autoscaling/v2",
        kinds: "HorizontalPodAutoscaler",
        since_minor: 23,
    },
    Api {
        version: "networking.k8s.io/v1",
        kinds: "NetworkPolicy",
        since_minor: 0,
    },
    Api {
        version: "networking.k8s.io/v1",
        kinds: "Ingress IngressClass",
        since_minor: 19,
    },
    Api {
        version: "policy/v1",
        kinds: "PodDisruptionBudget",
        since_minor: 21,
    },
    Api {
        version: "discovery.k8s.io/v1",
        kinds: "EndpointSlice",
        since_minor: 21,
    },
    Api {
        version: "rbac.authorization.k8s.io/v1",
        kinds: "ClusterRole ClusterRoleBinding Role RoleBinding",
        since_minor: 0,
    },
    Api {
        version: "scheduling.k8s.io/v1",
        kinds: "PriorityClass",
        since_minor: 0,
    },
    Api {
        version: "storage.k8s.io/v1",
        kinds: "CSIDriver StorageClass",
        since_minor: 0,
    },
    Api {
        version: "coordination.k8s.io/v1",
        kinds: "Lease",
        since_minor: 0,
    },
    Api {
        version: "node.k8s.io/v1",
        kinds: "RuntimeClass",
        since_minor: 20,
    },
    Api {
        version: "apiextensions.k8s.io/v1",
        kinds: "CustomResourceDefinition",
        since_minor: 0,
    },
    Api {
        version: "apiregistration.k8s.io/v1",
        kinds: "APIService",
        since_minor: 0,
    },
    Api {
        version: "admissionregistration.k8s.io/v1",
        kinds: "MutatingWebhookConfiguration ValidatingWebhookConfiguration",
        since_minor: 0,
    },
    Api {
        version: "admissionregistration.k8s.io/v1",
        kinds: "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding",
        since_minor: 30,
    },
];

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen_for(range: &str) -> KubernetesVersion {
        KubernetesVersion::allowed_by(&Range::parse(range).unwrap())
    }

    #[test]
    fn an_upper_bound_gives_the_newest_version_below_it() {
        assert_eq!(chosen_for(">=1.25.0-0 <1.29.0-0").minor, Some(28));
        assert_eq!(chosen_for("~1.27.3").for_helm.unwrap(), "1.27.3");
    }

    #[test]
    fn a_lower_bound_says_nothing_about_the_cluster() {
        assert_eq!(chosen_for(">=1.19.0-0").for_helm, None);
        assert_eq!(chosen_for(">=1.40").minor, None);
        assert_eq!(chosen_for(">=1.40").for_helm.unwrap(), "1.40.0");
    }
}
