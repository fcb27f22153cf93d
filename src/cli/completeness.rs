//! Fails a run that has not done its whole job, whatever it has found.

use std::path::Path;

use super::exit::Failure;
use crate::lint::Outcome;
use crate::policy::Judged;
use crate::report::place;
use crate::source::Store;
use crate::workspace::Workspace;

/// How many unchecked inputs `--strict` names. The JSON report has them all.
const NAMED_INPUT_LIMIT: usize = 10;

/// Fails if a folder or standard input held nothing to check, as that must not pass for a clean
/// run. A named file may well hold nothing, since a pre-commit hook passes any file that changed.
pub(super) fn require_input(workspace: &Workspace, outcome: &Outcome) -> Result<(), Failure> {
    let checked_something = !outcome.workloads.is_empty()
        || outcome.standalone > 0
        || !outcome.bugs.is_empty()
        || outcome.findings.iter().any(|finding| finding.is_selected);
    if checked_something {
        return Ok(());
    }

    let mut places = Vec::new();
    for path in &workspace.linter.scope.named {
        if Path::new(path).is_dir() {
            places.push(format!("`{}`", workspace.store.display(path)));
        }
    }
    if workspace.linter.stdin.is_some() {
        places.push("standard input".into());
    }

    if places.is_empty() {
        return Ok(());
    }
    let places = places.join(" or ");
    let message =
        format!("nothing to check: no workload, Dockerfile or application config in {places}");
    Err(message.into())
}

/// Fails if a bug has stopped the check of some workload or image.
pub(super) fn require_no_bug(outcome: &Outcome) -> Result<(), Failure> {
    if outcome.bugs.is_empty() {
        return Ok(());
    }
    Err(outcome.bugs.join("\n").into())
}

/// Fails if an input was not checked and has no excuse, as `--strict` asks. The inputs are named,
/// since `--diff` prints no findings and `--select` may leave theirs out.
pub(super) fn require_all_checked(store: &Store, judged: &Judged) -> Result<(), Failure> {
    if judged.unchecked == 0 {
        return Ok(());
    }

    let mut lines = vec!["some input was not checked, and `--strict` is set".to_owned()];
    let findings = judged.findings.iter().chain(&judged.unreported_inputs);
    let inputs = findings.filter(|finding| finding.rule.is_about_input());
    for input in inputs.take(NAMED_INPUT_LIMIT) {
        let at = place(store, input.primary.span);
        lines.push(format!("  {at}: {}", input.message.replace('\n', " ")));
    }

    if judged.unchecked > NAMED_INPUT_LIMIT {
        lines.push(format!(
            "  and {} more",
            judged.unchecked - NAMED_INPUT_LIMIT
        ));
    }
    Err(lines.join("\n").into())
}
