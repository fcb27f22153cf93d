//! Confines a bug in gracelint to the one workload or image that runs into it.

use crate::context::{Context, Problem, ProblemKind};
use crate::kubernetes::Workload;
use crate::link::Source;
use crate::lint::Outcome;
use crate::lint::panics::{self, Panic};
use crate::source::Span;

/// Judges a workload. If that panics, the workload is reported as not checked.
pub(super) fn workload(
    context: &Context,
    workload: &Workload,
    judge: impl FnOnce() -> Outcome,
) -> Outcome {
    panics::catch(judge).unwrap_or_else(|panic| {
        let problem = Problem {
            shaped_by: workload.files().collect(),
            ..bug_at(workload.at(), &workload.id(), &panic)
        };
        report(context, problem)
    })
}

/// Does the same for an image or app that no workload runs.
pub(super) fn standalone(
    context: &Context,
    source: &Source,
    judge: impl FnOnce() -> Outcome,
) -> Outcome {
    panics::catch(judge).unwrap_or_else(|panic| {
        let store = context.store;
        let build_file = source.module.map(|module| module.file);
        let file = source.dockerfile().or(build_file).unwrap_or_default();

        let name = format!("the image of {}", store.display(store.path(file)));
        report(context, bug_at(Span::new(file, 0..0), &name, &panic))
    })
}

/// Makes the problem which says that `name`, defined at `at`, was not checked because of a panic.
fn bug_at(at: Span, name: &str, panic: &Panic) -> Problem {
    let location = panic.location.as_deref().unwrap_or("?");
    Problem::new(
        ProblemKind::Bug,
        at,
        format!("{name} was not checked: gracelint has a bug, and stopped at {location}"),
        "report this; until it is fixed, list the file under `exclude` in gracelint.toml",
    )
}

/// Records the problem, which becomes a finding. The outcome carries it too, so that the run fails
/// even if the user ignores that finding.
fn report(context: &Context, problem: Problem) -> Outcome {
    let bugs = vec![problem.message.clone()];
    context.record([problem]);
    Outcome {
        bugs,
        ..Outcome::default()
    }
}
