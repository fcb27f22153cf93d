//! Expands the `strategy.matrix` of a GitHub job into its runs.

use super::scope::Binding;
use crate::build::recipes::documents;
use crate::syntax::yaml::{Entry, Node};

/// GitHub refuses a matrix with more runs than this.
const ROW_LIMIT: usize = 256;

/// Returns the `matrix.*` values of each run: every combination of the axes, then each entry of
/// `include` as a row by itself. `exclude` is ignored, so some rows may never run.
pub(super) fn rows(matrix: &Node) -> Vec<Vec<Binding>> {
    let mut rows = vec![Vec::new()];

    for axis in matrix.entries() {
        if axis.value.is_list() && !matches!(axis.key.as_str(), "include" | "exclude") {
            rows = cross(&rows, axis);
        }
    }

    let included = matrix["include"].items().iter().take(ROW_LIMIT);
    rows.extend(included.map(|row| bindings("matrix", row)));
    rows
}

/// Combines each row with each value of a further axis.
fn cross(rows: &[Vec<Binding>], axis: &Entry) -> Vec<Vec<Binding>> {
    let name = format!("matrix.{}", axis.key);
    let mut crossed = Vec::new();

    for row in rows {
        for value in axis.value.items() {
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
