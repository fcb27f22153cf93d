//! Keeps a plan finite: it ends cycles of charts, and caps the number of deployments.

use rustc_hash::{FxHashMap, FxHashSet};

use super::deployers::Authority;
use super::deployment::Deployment;
use super::plan::Planned;
use super::{Variant, VariantKind};
use crate::context::{Context, ProblemKind};
use crate::source::{FileId, Span, Store};

/// How many different deployments the deployers in the files may declare.
pub(super) const DEPLOYMENT_LIMIT: usize = 5_000;

/// How many releases of a chart may stand above another release of it. One chart of Applications
/// may well serve for clusters, teams and apps in turn.
const RECURSION_LIMIT: usize = 4;

/// Which release has printed each output of Helm, and so has declared what is written there.
///
/// Only charts need this. What is written in files on disk is finite, so a cycle among folders and
/// overlays comes back to a deployment that is planned already, and ends there by itself.
#[derive(Default)]
pub(super) struct Ancestry {
    by_output: FxHashMap<FileId, Deployment>,
}

impl Ancestry {
    /// Notes the release behind the output of each chart among the rendered variants.
    pub(super) fn learn(&mut self, rendered: &[Variant]) {
        for variant in rendered {
            if variant.kind == VariantKind::Chart
                && let Some(object) = variant.objects.first()
            {
                let release = self.by_output.entry(object.node.span.file);
                release.or_insert_with(|| variant.deployment.clone());
            }
        }
    }

    /// The deployment to plan for a declared one. That is the release above it which it merely
    /// repeats, or none if its chart keeps deploying itself in new ways, which is reported.
    pub(super) fn end_cycle(
        &self,
        context: &Context,
        deployment: Deployment,
    ) -> Option<Deployment> {
        let Some(at) = deployment.declared_at else {
            return Some(deployment);
        };

        let ancestors = std::iter::successors(self.parent(&deployment), |child| self.parent(child));
        // Parents may form a loop, so no more are followed than there are releases.
        let of_same_chart: Vec<&Deployment> = ancestors
            .take(self.by_output.len())
            .filter(|ancestor| ancestor.source == deployment.source)
            .collect();

        for &ancestor in &of_same_chart {
            if is_repeat(context.store, ancestor, &deployment) {
                return Some(ancestor.clone());
            }
        }
        if of_same_chart.len() < RECURSION_LIMIT {
            return Some(deployment);
        }

        context.complain(
            ProblemKind::NotBuilt,
            at,
            format!(
                "this was not checked: it is in a cycle, in which a chart deploys itself more \
                 than the limit of {RECURSION_LIMIT} times"
            ),
            "give the chart values with which it stops deploying itself",
        );
        None
    }

    /// The release whose output declares a deployment, if a chart's does.
    fn parent(&self, deployment: &Deployment) -> Option<&Deployment> {
        self.by_output.get(&deployment.declared_at?.file)
    }
}

/// Whether two releases of a chart are declared by the same words, in outputs that are the same.
fn is_repeat(store: &Store, first: &Deployment, second: &Deployment) -> bool {
    let (Some(first_at), Some(second_at)) = (first.declared_at, second.declared_at) else {
        return false;
    };
    first.release_name == second.release_name
        && first.namespace == second.namespace
        && first_at.range() == second_at.range()
        && store.text(first_at.file) == store.text(second_at.file)
}

/// Cuts a plan down to the limit, and reports the places that declare what is left out.
pub(super) fn cap(context: &Context, mut plan: Vec<Planned>) -> Vec<Planned> {
    if plan.len() <= DEPLOYMENT_LIMIT {
        return plan;
    }
    // The limit is only for what the deployers in the files declare.
    let is_declared = |planned: &mut Planned| planned.authority == Authority::Files;
    let mut declared: Vec<Planned> = plan.extract_if(.., is_declared).collect();

    // The place that declares the most goes last, so that one generator cannot crowd out the rest.
    let mut counts = FxHashMap::<Option<Span>, usize>::default();
    for planned in &declared {
        *counts.entry(planned.deployment.declared_at).or_default() += 1;
    }
    declared.sort_by_key(|planned| counts.get(&planned.deployment.declared_at));

    let left_out = declared.split_off(DEPLOYMENT_LIMIT.min(declared.len()));
    let cause = format!("there are more than the limit of {DEPLOYMENT_LIMIT} deployments");
    report_left_out(context, &left_out, &cause);

    plan.append(&mut declared);
    plan
}

/// Reports deployments that a limit has left out, once for each file that declares any.
pub(super) fn report_left_out<'p>(
    context: &Context,
    left_out: impl IntoIterator<Item = &'p Planned>,
    cause: &str,
) {
    let mut reported = FxHashSet::default();
    for planned in left_out {
        if let Some(at) = planned.deployment.declared_at
            && reported.insert(at.file)
        {
            context.complain(
                ProblemKind::NotBuilt,
                at,
                format!("some of what is deployed from here on was not checked: {cause}"),
                "check a part at a time, by listing the other parts under `exclude` in \
                 gracelint.toml",
            );
        }
    }
}
