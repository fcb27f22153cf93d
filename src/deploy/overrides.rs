//! Points out settings that are put over a chart or overlay when it is deployed, and that a lint
//! does not apply.

use rustc_hash::FxHashSet;

use crate::context::{Context, ProblemKind};
use crate::source::{FileId, FileKind, Span};
use crate::syntax::range_of;

/// Words that show that an override bears on shutdown. Most set only an image, a host or a size,
/// and are not worth a note.
const SHUTDOWN_WORDS: [&str; 7] = [
    "grace",
    "lifecycle",
    "prestop",
    "liveness",
    "maxunavailable",
    "recreate",
    "shutdown",
];

/// Reports further values files about shutdown beside charts that were rendered without any.
/// `chart_folders` are the folders of those charts.
pub(super) fn check_values(context: &Context, chart_folders: &FxHashSet<&str>) {
    let store = context.store;
    if chart_folders.is_empty() {
        return;
    }

    for file in store.of_kind(FileKind::Data) {
        let is_left_out = is_further_values(store.name(file))
            && chart_folders.contains(store.folder(file))
            && !is_named_by_user(context, store.path(file));

        if is_left_out && let Some(at) = line_about_shutdown(context, file, store.text(file)) {
            context.complain(
                ProblemKind::Unavailable,
                at,
                "the chart was not checked with these values",
                "pass it with `--values`, or name it in a `[[chart]]` in gracelint.toml",
            );
        }
    }
}

/// Whether a file name is like `values-prod.yaml`, as opposed to one that Helm reads by itself.
fn is_further_values(name: &str) -> bool {
    name.starts_with("values") && !matches!(name, "values.yaml" | "values.schema.json")
}

fn is_named_by_user(context: &Context, path: &str) -> bool {
    let settings = context.settings.charts.iter();
    let mut named = settings.flat_map(|setting| &setting.values);
    named.any(|named| named == path)
}

/// The first line that has one of the words outside a comment. `part` lies in the text of `file`.
fn line_about_shutdown(context: &Context, file: FileId, part: &str) -> Option<Span> {
    let mut without_comments = part.lines().filter_map(|line| line.split('#').next());
    let line = without_comments.find(|line| {
        let lower_case = line.to_ascii_lowercase();
        SHUTDOWN_WORDS.iter().any(|word| lower_case.contains(word))
    })?;

    let range = range_of(line.trim(), context.store.text(file));
    Some(Span::new(file, range))
}
