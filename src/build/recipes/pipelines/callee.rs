//! The reusable workflows and composite actions of the same repository that a GitHub pipeline calls.

use std::sync::Arc;

use super::scope::{Binding, Scope};
use crate::build::recipes::documents;
use crate::source::paths;
use crate::syntax::yaml::Node;

/// The dotted paths at which a workflow and an action declare their inputs.
const DECLARED_INPUTS: [&str; 2] = ["on.workflow_call.inputs", "inputs"];

/// A workflow or an action that a job or a step calls.
pub(super) struct Callee {
    pub(super) root: Arc<Node>,
}

impl Callee {
    /// Reads what a job or a step names with `uses: ./PATH`.
    pub(super) fn of(caller: &Node, scope: &Scope) -> Option<Self> {
        let store = scope.store;
        let path = paths::join(scope.checkout, caller["uses"].str()?.strip_prefix("./")?);
        let file = store
            .find(&path)
            .or_else(|| store.find_in(&path, "action.yml"))
            .or_else(|| store.find_in(&path, "action.yaml"))?;

        // Each run of a matrix makes the same call, so the file is parsed only once.
        let root = store.derived(file, |_| {
            let mut roots = documents::read(store, file).into_iter();
            roots.next().unwrap_or_default()
        });
        Some(Self { root })
    }

    /// Returns the value of each of its inputs: the caller's, or else the default.
    pub(super) fn inputs(&self, caller: &Node, scope: &Scope) -> Vec<Binding> {
        let declared = DECLARED_INPUTS
            .iter()
            .flat_map(|path| self.root.at(path).entries());
        let defaults = declared.map(|input| (&input.key, &input.value["default"]));
        let given = caller["with"].entries().iter();

        defaults
            .chain(given.map(|input| (&input.key, &input.value)))
            .map(|(name, value)| Binding {
                name: format!("inputs.{}", name.as_str()),
                value: scope.fill(value.str().unwrap_or("")),
            })
            .collect()
    }
}
