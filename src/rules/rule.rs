//! What a rule is: an id, a page, and a function over one part of the model.

use super::{Finding, Level, missing_prestop, missing_readiness_probe};
use crate::context::Problem;
use crate::model::{ContainerModel, ImageModel, Pod, PodContainer};

/// One kind of fault that gracelint looks for.
pub(crate) struct Rule {
    /// Names the fault, not the cure. Users write it in ignores and baselines, so it never changes.
    pub id: &'static str,
    /// The highest level that it reports.
    pub level: Level,
    /// The Markdown that `gracelint explain` prints.
    pub page: &'static str,
    pub(super) check: Check,
}

/// A rule's function, by the part of the model that it judges.
pub(super) enum Check {
    /// An image or its app, in each container that runs it, or on its own if none does.
    App(fn(&ImageModel, Option<PodContainer>) -> Vec<Finding>),
    /// Each container of a pod.
    Container(fn(&Pod, &ContainerModel) -> Option<Finding>),
    /// A pod as a whole.
    Workload(fn(&Pod) -> Vec<Finding>),
    /// Input that could not be read or built.
    Input(fn(&Problem) -> Option<Finding>),
    /// Nothing in the model: its findings arise while ignores are applied.
    Policy,
}

impl Rule {
    /// Whether its findings say that something was not checked.
    pub(crate) fn is_about_input(&self) -> bool {
        matches!(self.check, Check::Input(_))
    }

    /// Whether its findings lie in an image or app, which many workloads may share.
    pub(crate) fn is_about_image(&self) -> bool {
        matches!(self.check, Check::App(_))
    }

    /// Whether its findings point at a container's name, since what they are about is not written.
    pub(crate) fn is_about_absence(&self) -> bool {
        [missing_prestop::RULE.id, missing_readiness_probe::RULE.id].contains(&self.id)
    }

    /// The first paragraph of its page, which follows the title.
    pub(crate) fn summary(&self) -> &'static str {
        let mut lines = self.page.lines().skip(1);
        lines.find(|line| !line.is_empty()).unwrap_or(self.id)
    }
}
