//! Settings that are put over a chart or overlay at deploy time, and that a lint does not apply.

use super::helm::Charts;
use crate::context::{Context, ProblemKind};
use crate::source::{FileId, FileKind, Span};
use crate::syntax::{contains, range_of};

/// Most overrides set only an image, a host or a size, and are not worth a word.
const TELLING_WORDS: [&str; 7] = [
    "grace",
    "lifecycle",
    "prestop",
    "liveness",
    "maxunavailable",
    "recreate",
    "shutdown",
];

/// The kinds that deploy a path with overrides of their own, by API group.
const DEPLOYERS: [(&str, &str, &str); 3] = [
    ("argoproj.io/", "Application", "Argo CD"),
    ("argoproj.io/", "ApplicationSet", "Argo CD"),
    ("kustomize.toolkit.fluxcd.io/", "Kustomization", "Flux"),
];

/// The first line that has one outside a comment. `part` lies in the text of `file`.
fn telling_line(context: &Context, file: FileId, part: &str) -> Option<Span> {
    let mut lines = part.lines().filter_map(|line| line.split('#').next());
    let line = lines.find(|line| {
        let lower = line.to_ascii_lowercase();
        TELLING_WORDS.iter().any(|word| lower.contains(word))
    })?;
    Some(Span::new(
        file,
        range_of(line.trim(), context.store.text(file)),
    ))
}

pub(super) fn check_deployer(context: &Context, file: FileId, kind: &str, document: &str) {
    let deployer = DEPLOYERS
        .iter()
        .find(|(group, name, _)| *name == kind && contains(document, group));
    if let Some(((.., tool), at)) =
        deployer.and_then(|own| Some((own, telling_line(context, file, document)?)))
    {
        let message = format!("what {tool} overrides here was not checked");
        context.complain(
            ProblemKind::Unavailable,
            at,
            message,
            "pipe what it deploys into `gracelint - .`",
        );
    }
}

/// Further values files beside a chart's own.
pub(super) fn check_values(context: &Context, charts: &Charts) {
    let store = context.store;
    for file in store
        .of_kind(FileKind::Data)
        .filter(|&file| charts.leaves_out(store, file))
    {
        if let Some(at) = telling_line(context, file, store.text(file)) {
            let help = "pass it with `--values`, or name it in a `[[chart]]` in gracelint.toml";
            context.complain(
                ProblemKind::Unavailable,
                at,
                "the chart was not checked with these values",
                help,
            );
        }
    }
}
