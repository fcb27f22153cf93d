//! The objects that are deployed together.

use std::fmt;

use super::Object;
use super::deployment::{Basis, Deployment, Inline, Layer};
use crate::source::FileId;
use crate::syntax::yaml::Node;

/// The objects of one overlay, of one chart with its values, or of all the plain files.
pub(crate) struct Variant {
    pub kind: VariantKind,
    /// What reports and baselines call it. The plain files have no name.
    pub name: Option<String>,
    /// The folder of the overlay or chart.
    pub home: Option<String>,
    /// Whether a deployer in the files, such as Argo CD, says that it is deployed.
    pub is_declared: bool,
    /// Whether it is a chart that is made for others to install, by what its `Chart.yaml` says.
    pub is_published: bool,
    /// The files that stand for the environments that it is deployed in, if the files say.
    pub(super) environments: Vec<FileId>,
    pub(super) deployment: Deployment,
    /// The minor version of Kubernetes that its chart or its deployer states, if either does.
    pub kubernetes_minor: Option<u32>,
    pub objects: Vec<Object>,
}

/// What a variant was made from. Variants are listed in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum VariantKind {
    Plain,
    /// A kustomization, or a folder of manifests that a deployer names.
    Overlay,
    Chart,
    /// Piped objects, which join the plain files once everything is rendered.
    Stream,
}

impl Variant {
    pub(crate) fn is_overlay(&self) -> bool {
        self.kind == VariantKind::Overlay
    }

    /// Whether any other variant may refer to its objects. Overlays that nothing declares are
    /// alternatives to one another, while all else may be applied side by side.
    pub(crate) fn shares_objects(&self) -> bool {
        !self.is_guessed_overlay() || !self.environments.is_empty()
    }

    /// Whether its objects may be in the cluster that runs those of `user`: they share an
    /// environment, or the files do not say and it is more than a guessed overlay.
    pub(crate) fn may_provide_for(&self, user: &Self) -> bool {
        let mut environments = self.environments.iter();
        if environments.any(|environment| user.environments.contains(environment)) {
            return true;
        }

        let is_unsaid = self.environments.is_empty() || user.environments.is_empty();
        is_unsaid && !self.is_guessed_overlay()
    }

    /// Whether it is a chart of which nothing says with what values it is deployed.
    pub(crate) fn has_only_defaults(&self) -> bool {
        let has_no_values = self.deployment.values.is_empty() || self.is_optional();
        self.kind == VariantKind::Chart && !self.is_declared && has_no_values
    }

    /// Whether it holds the workloads that its chart's defaults leave off.
    pub(crate) fn is_optional(&self) -> bool {
        self.deployment.basis == Basis::Optional
    }

    /// The last of the files that are put over a chart's own values.
    pub(crate) fn values_file(&self) -> Option<FileId> {
        let mut layers = self.deployment.values.iter().rev();
        layers.find_map(|layer| match layer {
            Layer::File(file) => Some(*file),
            _ => None,
        })
    }

    /// The items of `ignoreDifferences` in the Argo CD Application that declares it.
    pub(crate) fn ignored_differences(&self) -> &[Node] {
        match &self.deployment.ignored_differences {
            Some(Inline(list)) => list.items(),
            None => &[],
        }
    }

    fn is_guessed_overlay(&self) -> bool {
        self.is_overlay() && !self.is_declared
    }
}

impl fmt::Display for VariantKind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Plain => "plain",
            Self::Overlay => "overlay",
            Self::Chart => "chart",
            Self::Stream => "piped",
        })
    }
}
