//! The workload and container that a finding is about.

use crate::kubernetes::ProbeKind;
use crate::model::{ContainerModel, Headroom, Pod};
use crate::source::{Fact, FileId, Span, Text};

/// What ignores, baselines and fixes need to know of a finding's workload once its model is gone.
#[derive(Clone)]
pub(crate) struct Target {
    /// The kind and name, as in `Deployment/orders`.
    pub workload: String,
    /// The name that a message starts with.
    pub subject: String,
    pub namespace: Option<String>,
    pub variant: Option<String>,
    /// The folder of the variant's overlay or chart.
    pub home: Option<String>,
    /// `None` for a finding on the pod as a whole.
    pub container: Option<String>,
    /// Where the workload is defined.
    pub at: Span,
    /// The patches, kustomizations, templates and values that shaped the workload.
    pub shaped_by: Vec<FileId>,
    /// Those of `preStop`, `readinessProbe` and `terminationGracePeriodSeconds` that are not set.
    pub absent_fields: Vec<&'static str>,
    /// The values of its `gracelint/ignore` annotations.
    pub ignore_annotations: Vec<Text>,
    /// The container's room in the grace period, for a fix that takes time.
    pub headroom: Option<Headroom>,
}

impl Target {
    pub(super) fn of_workload(pod: &Pod) -> Self {
        let workload = pod.workload;
        let mut absent_fields = Vec::new();
        if matches!(workload.grace, Fact::Default { .. }) {
            absent_fields.push("terminationGracePeriodSeconds");
        }

        Self {
            workload: workload.id(),
            subject: workload.display_name(),
            namespace: workload.namespace().map(str::to_owned),
            variant: workload.variant.name.clone(),
            home: workload.variant.home.clone(),
            container: None,
            at: workload.at(),
            shaped_by: workload.files().collect(),
            absent_fields,
            ignore_annotations: workload.ignore_annotations(),
            headroom: None,
        }
    }

    pub(super) fn of_container(pod: &Pod, container: &ContainerModel) -> Self {
        let name = container.spec.name.as_str();
        let mut target = Self::of_workload(pod);
        target.container = Some(name.to_owned());
        target.headroom = Some(pod.headroom(container));

        if container.spec.pre_stop.is_none() {
            target.absent_fields.push("preStop");
        }
        if container.spec.probe(ProbeKind::Readiness).is_none() {
            target.absent_fields.push("readinessProbe");
        }

        // The workload's name is enough for its only container, or for the one named after it.
        if pod.containers.len() > 1 && name != pod.workload.name {
            target.subject = format!("{} (container {name})", target.subject);
        }
        target
    }
}
