//! Builds one overlay: it follows the paths in each kustomization, and runs its steps in
//! Kustomize's order. The steps themselves are methods of [`Build`] in the files beside this one.

use super::kustomization::Kustomization;
use super::replace;
use super::tree::Tree;
use crate::context::ProblemKind;
use crate::deploy::Object;
use crate::source::{Doubt, FileId, Span, Store, Text, paths};

/// How deep kustomizations may nest.
const DEPTH_LIMIT: usize = 64;

/// How many objects and kustomizations one overlay may pull in. Bases that each name the next one
/// twice would otherwise double it at every level.
const SIZE_LIMIT: usize = 100_000;

/// The keys whose work is done by a plugin or another program.
const UNSUPPORTED_KEYS: [&str; 3] = ["generators", "helmCharts", "helmChartInflationGenerator"];

/// The help for whatever only the real Kustomize can build.
pub(super) const PIPE_IT: &str = "to check it, run `kustomize build DIR | gracelint - .`";

/// The state of building one overlay.
pub(super) struct Build<'t, 'a> {
    pub tree: &'t Tree<'a>,
    /// A step that was skipped, and that might have changed any object.
    pub doubt: Option<Doubt>,
    /// Whether objects are missing, so that a patch which finds no target proves nothing.
    pub lacks_objects: bool,
    /// The kustomizations that are being built, outermost first.
    stack: Vec<FileId>,
    /// What has been pulled in so far, for [`SIZE_LIMIT`].
    size: usize,
    /// The references to the `vars` seen so far, as in `$(NAME)`.
    variables: Vec<String>,
}

impl<'t, 'a> Build<'t, 'a> {
    /// The objects that `kustomize build` would print for an overlay.
    pub fn objects_of(tree: &'t Tree<'a>, overlay: &Kustomization) -> Vec<Object> {
        let mut build = Self {
            tree,
            doubt: None,
            lacks_objects: false,
            stack: Vec::new(),
            size: 0,
            variables: Vec::new(),
        };
        let mut objects = Vec::new();
        build.apply_kustomization(overlay, &mut objects);

        for object in &mut objects {
            if object.doubt.is_none() {
                object.doubt.clone_from(&build.doubt);
            }
            // Kustomize fills in `vars` last of all. We do not, so their values are unknown.
            if !build.variables.is_empty() {
                replace::make_unknown(&mut object.node, &build.variables);
            }
        }
        objects
    }

    /// Runs every step of one kustomization. `objects` starts empty, except for a component, which
    /// works on the objects of the kustomization that uses it.
    fn apply_kustomization(&mut self, kustomization: &Kustomization, objects: &mut Vec<Object>) {
        self.stack.push(kustomization.file);
        // One that does not parse might have listed anything.
        self.lacks_objects |= kustomization.node.is_null();

        self.add_resources(kustomization, objects);
        self.size += objects.len() + 1;
        self.report_unsupported_keys(kustomization);
        self.generate(kustomization, objects);
        self.apply_components(kustomization, objects);
        self.transform(kustomization, objects);
        self.run_transformers(kustomization, objects);

        for variable in kustomization.node["vars"].items() {
            if let Some(name) = variable["name"].str() {
                self.variables.push(format!("$({name})"));
            }
        }
        for object in objects {
            object.shaped_by.push(kustomization.file);
        }
        self.stack.pop();
    }

    /// Adds the objects of each file and base that a kustomization lists.
    fn add_resources(&mut self, kustomization: &Kustomization, objects: &mut Vec<Object>) {
        let store = self.tree.context.store;
        for path in kustomization.listed(&["resources", "bases"]) {
            if let Some(file) = store.find_in(kustomization.folder, &path) {
                objects.extend(self.tree.objects(file));
            } else if let Some(base) = self.enter(kustomization, &path) {
                let mut base_objects = Vec::new();
                self.apply_kustomization(base, &mut base_objects);
                objects.append(&mut base_objects);
            } else {
                self.lacks_objects = true;
            }
        }
    }

    fn apply_components(&mut self, kustomization: &Kustomization, objects: &mut Vec<Object>) {
        for path in kustomization.listed(&["components"]) {
            match self.enter(kustomization, &path) {
                Some(component) => self.apply_kustomization(component, objects),
                None => self.doubt = Some(Doubt::new("a component that is not here", path.span)),
            }
        }
    }

    fn report_unsupported_keys(&mut self, kustomization: &Kustomization) {
        let context = self.tree.context;
        for key in UNSUPPORTED_KEYS {
            if !kustomization.node[key].items().is_empty()
                && let Some(at) = kustomization.node.key_span(key)
            {
                let message = format!("`{key}` was not applied: it needs the real Kustomize");
                context.complain(ProblemKind::Unavailable, at, message, PIPE_IT);
                self.lacks_objects = true;
            }
        }
    }

    /// The base or component at a path. If it is missing or cannot be built, that is reported.
    fn enter(&self, parent: &Kustomization, path: &Text) -> Option<&'t Kustomization<'a>> {
        let Some(child) = self.tree.child(parent, path) else {
            self.report_missing(parent, path);
            return None;
        };

        if self.stack.contains(&child.file) {
            self.fail(path.span, &format!("`{path}` leads back to it"));
            return None;
        }
        if self.stack.len() >= DEPTH_LIMIT || self.size > SIZE_LIMIT {
            // No single path is to blame, so the report is about the overlay as a whole.
            let overlay = self.stack.first().copied().unwrap_or(parent.file);
            let cause =
                format!("it passes the limit of {DEPTH_LIMIT} levels or {SIZE_LIMIT} objects");
            self.fail(Span::new(overlay, 0..0), &cause);
            return None;
        }
        Some(child)
    }

    /// The text of a file that a kustomization names. If it is missing, that is reported.
    pub fn read(&self, kustomization: &Kustomization, path: &Text) -> Option<Text> {
        let store = self.tree.context.store;
        let Some(file) = store.find_in(kustomization.folder, path) else {
            self.report_missing(kustomization, path);
            return None;
        };
        Some(store.whole(file))
    }

    /// Reports a mistake that would stop the real Kustomize too.
    pub fn fail(&self, at: Span, cause: &str) {
        self.tree.context.complain(
            ProblemKind::NotBuilt,
            at,
            format!("this kustomization does not build: {cause}"),
            "repair it; until then its workloads are judged without this part",
        );
    }

    /// Reports a path that leads to nothing in the store. That is the user's mistake only if the
    /// real Kustomize would find nothing there either.
    fn report_missing(&self, kustomization: &Kustomization, path: &Text) {
        let context = self.tree.context;
        let absolute = paths::join(kustomization.folder, path);

        let cause = if is_remote(context.store, kustomization.folder, path) {
            "it is remote, and nothing is fetched"
        } else if !context.store.is_inside_roots(&absolute) {
            "it lies outside the root (see `--root`)"
        } else if context.store.disk().is_file(&absolute) {
            "it is ignored, excluded or a link that leaves the root"
        } else {
            let cause = format!("`{path}` is neither a file nor a folder with a kustomization");
            self.fail(path.span, &cause);
            return;
        };

        let message = format!("`{path}` was not checked: {cause}");
        context.complain(ProblemKind::Unavailable, path.span, message, PIPE_IT);
    }
}

/// Whether a path in the kustomization of this folder is a URL.
fn is_remote(store: &Store, folder: &str, path: &str) -> bool {
    if path.contains("://") || path.starts_with("git@") {
        return true;
    }

    // Kustomize takes `github.com/org/repo` without a scheme, unless there is such a folder.
    let Some((first_part, _)) = path.split_once('/') else {
        return false;
    };
    let looks_like_host = first_part.contains('.') && !first_part.starts_with('.');
    looks_like_host
        && store
            .under(&paths::join(folder, first_part))
            .next()
            .is_none()
}
