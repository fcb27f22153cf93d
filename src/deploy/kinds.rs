//! The kinds that run pods. A new one is one row.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    LongRunning,
    Job,
    /// Knative adds its own hook and drains by itself.
    Knative,
}

/// How old pods make way for new ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    /// `maxSurge` and `maxUnavailable` are at this path, and default to 25%.
    Surging(&'static str),
    /// A pod stops before its successor starts.
    InTurn,
    PerNode,
    CloneSet,
    None,
}

#[derive(Debug)]
pub struct WorkloadKind {
    pub groups: &'static [&'static str],
    pub name: &'static str,
    /// The path of what holds the pod's `metadata` and `spec`.
    pub template: &'static str,
    pub role: Role,
    pub update: Update,
}

const fn row(
    groups: &'static [&'static str],
    name: &'static str,
    template: &'static str,
    role: Role,
    update: Update,
) -> WorkloadKind {
    WorkloadKind {
        groups,
        name,
        template,
        role,
        update,
    }
}

const APPS: &[&str] = &["apps", "extensions"];
const TEMPLATE: &str = "spec.template";

/// From the Kubernetes API reference and each project's own type definitions.
#[rustfmt::skip]
const WORKLOAD_KINDS: &[WorkloadKind] = &[
    row(&[""],                    "Pod",                   "",       Role::LongRunning, Update::None),
    row(&[""],                    "PodTemplate",           "template", Role::LongRunning, Update::None),
    row(&[""],                    "ReplicationController", TEMPLATE, Role::LongRunning, Update::None),
    row(APPS,                     "Deployment",            TEMPLATE, Role::LongRunning, Update::Surging("strategy.rollingUpdate")),
    row(APPS,                     "ReplicaSet",            TEMPLATE, Role::LongRunning, Update::None),
    row(APPS,                     "StatefulSet",           TEMPLATE, Role::LongRunning, Update::InTurn),
    row(APPS,                     "DaemonSet",             TEMPLATE, Role::LongRunning, Update::PerNode),
    row(&["batch"],               "Job",                   TEMPLATE, Role::Job, Update::None),
    row(&["batch"],               "CronJob",               "spec.jobTemplate.spec.template", Role::Job, Update::None),
    row(&["argoproj.io"],         "Rollout",               TEMPLATE, Role::LongRunning, Update::Surging("strategy.canary")),
    row(&["apps.openshift.io", ""], "DeploymentConfig",    TEMPLATE, Role::LongRunning, Update::Surging("strategy.rollingParams")),
    row(&["serving.knative.dev"], "Service",               TEMPLATE, Role::Knative, Update::None),
    row(&["serving.knative.dev"], "Configuration",         TEMPLATE, Role::Knative, Update::None),
    row(&["keda.sh"],             "ScaledJob",             "spec.jobTargetRef.template", Role::Job, Update::None),
    row(&["apps.kruise.io"],      "CloneSet",              TEMPLATE, Role::LongRunning, Update::CloneSet),
    row(&["apps.kruise.io"],      "StatefulSet",           TEMPLATE, Role::LongRunning, Update::InTurn),
    row(&["apps.kruise.io"],      "DaemonSet",             TEMPLATE, Role::LongRunning, Update::PerNode),
];

/// Kinds that run no pods but say something about those that do.
const SUPPORTING_KINDS: [&str; 18] = [
    "Service",
    "ConfigMap",
    "Secret",
    "Namespace",
    "Ingress",
    "HTTPRoute",
    "GRPCRoute",
    "Gateway",
    "VirtualService",
    "BackendConfig",
    "TargetGroupBinding",
    "HorizontalPodAutoscaler",
    "ScaledObject",
    "PersistentVolumeClaim",
    "HelmRelease",
    "IstioOperator",
    "Canary",
    "Template",
];

pub fn workload_kind(group: &str, name: &str) -> Option<&'static WorkloadKind> {
    WORKLOAD_KINDS
        .iter()
        .find(|kind| kind.name == name && kind.groups.contains(&group))
}

/// Letter case is ignored so that a misspelt kind is reported, not skipped.
pub fn relevant_kind(name: &str) -> Option<&'static str> {
    let mut all = WORKLOAD_KINDS
        .iter()
        .map(|kind| kind.name)
        .chain(SUPPORTING_KINDS)
        .chain(["List"]);
    let bare = name.strip_suffix("List").filter(|bare| !bare.is_empty());
    all.find(|kind| kind.eq_ignore_ascii_case(bare.unwrap_or(name)))
}
