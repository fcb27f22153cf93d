use super::cluster::Placed;
use super::{
    Cluster, Container, Mesh, Misplaced, Object, Outage, Role, Traffic, fields, mesh, rollout,
};
use crate::context::Context;
use crate::deploy::Variant;
use crate::deploy::kinds::WorkloadKind;
use crate::source::{Doubt, Fact, FileId, Span, Text, paths};
use crate::syntax::SyntaxError;
use crate::syntax::yaml::Node;

/// Node labels that mean a spot machine, and the seconds that its pods get when it is taken back.
/// From the GKE, EKS and AKS documentation on spot nodes.
const SPOT_LABELS: [(&str, &str, f64); 5] = [
    ("cloud.google.com/gke-spot", "true", 15.0),
    ("cloud.google.com/gke-preemptible", "true", 15.0),
    ("kubernetes.azure.com/scalesetpriority", "spot", 30.0),
    ("karpenter.sh/capacity-type", "spot", 120.0),
    ("eks.amazonaws.com/capacityType", "SPOT", 120.0),
];

pub struct Workload<'a> {
    pub placed: Placed<'a>,
    pub variant: &'a Variant,
    pub kind: &'static WorkloadKind,
    pub name: &'a str,
    /// The folder that it is deployed from.
    pub home: &'a str,
    /// The pod's `metadata` and `spec`.
    pub template: &'a Node,
    pub grace: Fact<f64>,
    pub containers: Vec<Container>,
    pub traffic: Traffic<'a>,
    pub mesh: Option<Mesh>,
    pub outage: Option<Outage>,
    /// How many times a rollout waits for old pods to stop, if the files say.
    pub rollout_waits: Option<u32>,
    pub misplaced: Vec<Misplaced>,
    /// The limit that a spot node puts on the grace period.
    pub node_limit: Option<(f64, Span)>,
    pub doubt: Option<&'a Doubt>,
}

impl<'a> Workload<'a> {
    /// `holder` has the pod template: it is the workload itself, unless that borrows one.
    /// Gives `None` for a patch, which lacks what every whole workload has.
    pub(super) fn describe(
        context: &Context,
        cluster: &Cluster<'a>,
        placed: Placed<'a>,
        holder: &'a Object,
    ) -> Option<Self> {
        let (object, kind, template) = (
            placed.object,
            placed.object.workload_kind()?,
            holder.pod_template()?,
        );
        let spec = &template["spec"];
        let regular = spec["containers"].items();
        if let Some(at) = fields::stray_containers(holder, spec) {
            let why = format!(
                "`containers` must be a list in the pod spec of this {}",
                kind.name
            );
            context.malformed("this manifest", &SyntaxError::new(at, why));
        }
        // An image trigger fills in a DeploymentConfig's images.
        let has_images = regular
            .iter()
            .all(|container| !container["image"].is_null())
            || !object.spec()["triggers"].is_null();
        let is_beside_overlay = || {
            let folders = paths::ancestors(context.store.folder(object.at.file)).take(2);
            folders
                .flat_map(|folder| {
                    context
                        .store
                        .starting_with(&format!("{folder}/kustomization."))
                })
                .next()
                .is_some()
        };
        let is_patch = !has_images
            || (kind.name != "Pod"
                && kind.role == Role::LongRunning
                && template["metadata"]["labels"].is_null()
                && is_beside_overlay());
        if regular.is_empty() || (is_patch && cluster.variants[placed.variant].name.is_none()) {
            return None;
        }
        let native = spec["initContainers"]
            .items()
            .iter()
            .filter(|container| container["restartPolicy"].is("Always"));
        let all = regular
            .iter()
            .filter(|node| !mesh::is_plain_override(node))
            .map(|node| (node, false))
            .chain(native.map(|node| (node, true)));
        let doubt = holder.doubt.as_ref();
        let containers = all
            .map(|(node, native)| Container::describe(cluster, placed, spec, node, native, doubt))
            .collect();
        let replicas = rollout::replicas(cluster, placed);
        Some(Self {
            placed,
            variant: &cluster.variants[placed.variant],
            kind,
            name: object.name(),
            home: cluster.home_of(placed),
            template,
            grace: grace(spec, kind.role, doubt),
            containers,
            traffic: Traffic::describe(cluster, placed, template),
            mesh: Mesh::describe(context, cluster, placed, template),
            outage: rollout::outage(cluster, placed, spec, replicas),
            rollout_waits: rollout::waits(object, replicas),
            misplaced: fields::misplaced(holder, spec),
            node_limit: node_limit(spec),
            doubt,
        })
    }

    /// As in `Deployment/orders`.
    pub fn id(&self) -> String {
        format!("{}/{}", self.kind.name, self.name)
    }

    pub fn at(&self) -> Span {
        self.placed.object.at
    }

    pub fn namespace(&self) -> Option<&'a str> {
        self.placed.object.namespace()
    }

    pub fn receives_traffic(&self) -> bool {
        self.kind.role == Role::Knative || !self.traffic.services.is_empty()
    }

    /// Whether a container's first process is an ordinary one, and so not PID 1.
    pub fn shares_processes(&self) -> bool {
        ["shareProcessNamespace", "hostPID"]
            .iter()
            .any(|key| self.template["spec"][key].boolean() == Some(true))
    }

    /// A key of the pod spec, beside which another can be added.
    pub fn pod_spec_key(&self) -> Option<Span> {
        self.template["spec"].key_span("containers")
    }

    /// The files that define it.
    pub fn files(&self) -> impl Iterator<Item = FileId> {
        [self.at().file, self.template.span.file]
            .into_iter()
            .chain(self.placed.object.shaped_by.iter().copied())
    }

    /// The `gracelint/ignore` annotations of the workload and of its pod template.
    pub fn ignore_annotations(&self) -> Vec<Text> {
        let both = [
            self.placed.object.annotations(),
            &self.template["metadata"]["annotations"],
        ];
        both.iter()
            .filter_map(|annotations| annotations["gracelint/ignore"].text())
            .collect()
    }
}

fn grace(spec: &Node, role: Role, doubt: Option<&Doubt>) -> Fact<f64> {
    let (key, default, whose) = match role {
        Role::Knative => ("timeoutSeconds", 300.0, "Knative"),
        _ => (fields::GRACE, 30.0, "Kubernetes"),
    };
    let node = &spec[key];
    match (fields::whole_number(node), doubt) {
        (Some(seconds), _) => {
            Fact::stated(if seconds < 0 { 1.0 } else { seconds as f64 }, node.span)
        }
        _ if fields::is_unfilled(node) => {
            Fact::unknown("it is filled in at deploy time", Some(node.span))
        }
        (_, Some(doubt)) => Fact::unknown(format!("{} may set it", doubt.what), Some(doubt.at)),
        _ => Fact::default_of(default, whose, None),
    }
}

fn node_limit(spec: &Node) -> Option<(f64, Span)> {
    let terms = spec.at(
        "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms",
    );
    let required = || {
        terms
            .items()
            .iter()
            .flat_map(|term| term["matchExpressions"].items())
            .filter(|rule| rule["operator"].is("In"))
    };
    SPOT_LABELS.iter().find_map(|&(key, value, seconds)| {
        let by_affinity = required()
            .filter(|rule| rule["key"].is(key))
            .flat_map(|rule| rule["values"].items());
        std::iter::once(&spec["nodeSelector"][key])
            .chain(by_affinity)
            .find(|node| node.is(value))
            .map(|node| (seconds, node.span))
    })
}
