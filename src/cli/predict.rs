//! Lints the files of a workload, so that `verify` can compare them with what really happens.

use super::completeness::require_no_bug;
use super::exit::Failure;
use crate::lint::{ContainerSummary, Outcome, WorkloadSummary};
use crate::rules::Finding;
use crate::runtime::Tier;
use crate::verify::{self, PredictedContainer, PredictedFinding, Prediction};
use crate::workspace::{Options, Workspace};

/// What the files say about the workload that is to be verified.
pub(super) fn from_files(args: &verify::Args) -> Result<Prediction, Failure> {
    let workspace = Workspace::open(&Options {
        paths: args.paths.clone(),
        ..Options::default()
    })?;
    let outcome = workspace.linter.run(&workspace.store);
    require_no_bug(&outcome)?;
    let workload = find_workload(&outcome, args)?;

    let findings = outcome
        .findings
        .iter()
        .filter(|finding| is_about(finding, workload))
        .map(|finding| PredictedFinding {
            rule: finding.rule.id.into(),
            message: format!("{} {}", workload.name, finding.message),
        });
    Ok(Prediction {
        grace_seconds: workload.grace.value(),
        containers: workload.containers.iter().map(predict_container).collect(),
        findings: findings.collect(),
    })
}

/// The one workload in the files that the arguments name.
fn find_workload<'a>(
    outcome: &'a Outcome,
    args: &verify::Args,
) -> Result<&'a WorkloadSummary, String> {
    let id = format!("{}/{}", args.kind(), args.name());
    let candidates: Vec<&WorkloadSummary> = outcome
        .workloads
        .iter()
        .filter(|workload| workload.id() == id && may_be_in(workload, args.namespace()))
        .collect();

    match candidates.as_slice() {
        [only] => Ok(only),
        [] => Err(format!("the given paths do not define {id}")),
        several => Err(format!(
            "the given paths define {id} {} times; \
             name the one overlay or manifest that is deployed",
            several.len()
        )),
    }
}

/// Whether a workload may be in a namespace. One that is not stated may be any.
fn may_be_in(workload: &WorkloadSummary, namespace: Option<&str>) -> bool {
    match (workload.namespace.as_deref(), namespace) {
        (Some(stated), Some(wanted)) => stated == wanted,
        _ => true,
    }
}

fn is_about(finding: &Finding, workload: &WorkloadSummary) -> bool {
    let target = finding.target.as_ref();
    target.is_some_and(|target| target.at == workload.at && target.variant == workload.variant)
}

fn predict_container(container: &ContainerSummary) -> PredictedContainer {
    let budget = &container.budget;
    // The totals count an unknown step as 0, so with one they give no upper limit.
    let worst_case_seconds = if budget.is_open_ended() {
        None
    } else {
        budget.worst_case()
    };

    PredictedContainer {
        name: container.name.clone(),
        prestop_seconds: container.prestop_seconds,
        certain_seconds: budget.total(Tier::Certain),
        drain_seconds: budget.total(Tier::Drain),
        worst_case_seconds,
    }
}
