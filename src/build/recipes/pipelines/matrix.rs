//! Expands the `strategy.matrix` of a GitHub job into its runs.

use std::collections::BTreeSet;

use super::scope::{Binding, Scope};
use crate::build::recipes::documents;
use crate::source::only_one;
use crate::syntax::yaml::Node;

/// GitHub refuses a matrix with more runs than this.
const ROW_LIMIT: usize = 256;

/// Returns the `matrix.*` values of each run: every combination of the axes, with what `include`
/// adds. `exclude` is ignored, so some rows may never run.
pub(super) fn rows(scope: &Scope, matrix: &Node) -> Vec<Vec<Binding>> {
    let matrix = written_out(scope, matrix);
    let mut rows = vec![Vec::new()];

    for axis in matrix.entries() {
        let values = written_out(scope, &axis.value);
        if !values.items().is_empty() && !matches!(axis.key.as_str(), "include" | "exclude") {
            rows = cross(&rows, &axis.key, values.items());
        }
    }
    include(&mut rows, written_out(scope, &matrix["include"]).items());

    // What only other runs have is empty, and not unknown.
    let names = BTreeSet::from_iter(rows.iter().flatten().map(|binding| binding.name.clone()));
    for row in &mut rows {
        let empty = names.iter().map(|name| Binding {
            name: name.clone(),
            value: String::new(),
        });
        row.splice(..0, empty);
    }
    rows
}

/// Returns a part of a matrix. For a `fromJSON(…)`, that is the one JSON file which the pipeline
/// names, since an earlier job mostly just prints that.
fn written_out(scope: &Scope, part: &Node) -> Node {
    let store = scope.store;
    let is_computed = part
        .str()
        .is_some_and(|text| text.to_ascii_lowercase().contains("fromjson("));
    if !is_computed {
        return part.clone();
    }

    let pipeline = part.span.file;
    let words = store.text(pipeline).split([' ', '\n', '"', '\'', '(', ')']);
    let files = words
        .filter(|word| word.ends_with(".json"))
        .filter_map(|path| {
            let mut folders = [scope.checkout, store.folder(pipeline)].into_iter();
            folders.find_map(|folder| store.find_in(folder, path))
        });
    let roots = only_one(BTreeSet::from_iter(files)).map(|file| documents::read(store, file));
    roots.into_iter().flatten().next().unwrap_or_default()
}

/// Adds each entry to the combinations of whose own values it changes none. One that fits no
/// combination is a run by itself.
fn include(rows: &mut Vec<Vec<Binding>>, entries: &[Node]) {
    let combinations = rows.clone();
    for entry in entries.iter().take(ROW_LIMIT) {
        let added = bindings("matrix", entry);
        let is_kept = |own: &Binding| {
            let mut added = added.iter();
            added.all(|new| new.name != own.name || new.value == own.value)
        };

        let mut has_fitted = false;
        for (combination, row) in combinations.iter().zip(rows.iter_mut()) {
            if !combination.is_empty() && combination.iter().all(is_kept) {
                row.extend(added.iter().cloned());
                has_fitted = true;
            }
        }
        if !has_fitted {
            rows.push(added);
        }
    }
    // With no axis, the entries are all the runs.
    if !entries.is_empty() {
        rows.retain(|row| !row.is_empty());
    }
}

/// Combines each row with each value of a further axis.
fn cross(rows: &[Vec<Binding>], axis: &str, values: &[Node]) -> Vec<Vec<Binding>> {
    let name = format!("matrix.{axis}");
    let mut crossed = Vec::new();

    for row in rows {
        for value in values {
            if crossed.len() == ROW_LIMIT {
                return crossed;
            }
            let mut longer_row = row.clone();
            longer_row.extend(bindings(&name, value));
            crossed.push(longer_row);
        }
    }

    crossed
}

/// Binds a scalar to `name`, or each field of a mapping to `name.field`.
fn bindings(name: &str, value: &Node) -> Vec<Binding> {
    if let Some(scalar) = value.str() {
        return vec![Binding {
            name: name.into(),
            value: scalar.into(),
        }];
    }

    documents::variables(value)
        .into_iter()
        .map(|(field, value)| Binding {
            name: format!("{name}.{field}"),
            value,
        })
        .collect()
}
