//! `kustomize build` in process, so that every merged value keeps its own span.

mod generate;
mod json_patch;
mod merge;
mod patch;
mod replace;
mod select;
mod transform;
mod transformers;

use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::manifest::{self, Reading};
use super::{Object, Variant};
use crate::context::{Context, ProblemKind};
use crate::source::{Doubt, FileId, FileKind, Span, Text, paths};
use crate::syntax::yaml::Node;

const DEPTH_LIMIT: usize = 64;
/// Objects and kustomizations that one variant may pull in.
const SIZE_LIMIT: usize = 100_000;

/// Keys whose work is done by a plugin or a program.
const UNSUPPORTED: [&str; 3] = ["generators", "helmCharts", "helmChartInflationGenerator"];

/// Each kustomization that no other one refers to, and all the files that any of them uses.
pub fn variants(context: &Context) -> (Vec<Variant>, FxHashSet<FileId>) {
    let store = context.store;
    let files: Vec<FileId> = store.of_kind(FileKind::Kustomization).collect();
    let read = |&file: &FileId| {
        let node = context.read_yaml(file).unwrap_or_default();
        // Flux has a resource of the same name.
        let is_flux = node["apiVersion"]
            .str()
            .is_some_and(|version| version.contains("fluxcd"));
        let in_chart = store.path(file).contains("/templates/") && store.text(file).contains("{{");
        (!is_flux && !in_chart).then(|| {
            (
                store.folder(file),
                Kustomization {
                    file,
                    folder: store.folder(file),
                    node,
                },
            )
        })
    };
    let all: FxHashMap<&str, Kustomization> = files.par_iter().filter_map(read).collect();
    let claimed: FxHashSet<FileId> = all.values().flat_map(|own| own.files(context)).collect();
    let tree = Tree {
        context,
        parsed: claimed
            .iter()
            .map(|&file| (file, OnceLock::new()))
            .collect(),
        all,
    };

    let mut order: Vec<&Kustomization> = tree
        .all
        .values()
        .filter(|own| !own.node["kind"].is("Component"))
        .collect();
    let referenced: FxHashSet<FileId> = tree
        .all
        .values()
        .flat_map(|own| tree.children(own))
        .map(|child| child.file)
        .collect();
    order.sort_by_key(|own| (referenced.contains(&own.file), own.file));
    // Members of a cycle are all referred to, so one of them is built too, which reports it.
    let mut reached = FxHashSet::default();
    order.retain(|own| tree.reach(own, &mut reached));
    let variants = order.par_iter().map(|own| {
        let mut build = Build {
            tree: &tree,
            stack: Vec::new(),
            size: 0,
            doubt: None,
            lacks_objects: false,
            variables: Vec::new(),
        };
        let mut objects = build.kustomization(own, Vec::new());
        for object in &mut objects {
            object.doubt = object.doubt.take().or_else(|| build.doubt.clone());
            if !build.variables.is_empty() {
                replace::make_unknown(&mut object.node, &build.variables);
            }
        }
        Variant {
            name: Some(store.rooted(own.folder)),
            home: Some(own.folder.into()),
            is_overlay: true,
            objects,
        }
    });
    (variants.collect(), claimed)
}

struct Kustomization<'a> {
    file: FileId,
    folder: &'a str,
    node: Node,
}

impl Kustomization<'_> {
    fn listed(&self, keys: &[&str]) -> Vec<Text> {
        keys.iter().flat_map(|key| self.node[key].texts()).collect()
    }

    /// Every file that it names anywhere.
    fn files(&self, context: &Context) -> Vec<FileId> {
        let mut names = Vec::new();
        let mut pending = vec![&self.node];
        while let Some(node) = pending.pop() {
            pending.extend(
                node.items()
                    .iter()
                    .chain(node.entries().iter().map(|entry| &entry.value)),
            );
            names.extend(
                node.str()
                    .filter(|text| text.len() < 500)
                    .and_then(|text| text.rsplit('=').next()),
            );
        }
        names
            .into_iter()
            .filter_map(|name| context.store.find_in(self.folder, name))
            .collect()
    }
}

struct Tree<'a> {
    context: &'a Context<'a>,
    all: FxHashMap<&'a str, Kustomization<'a>>,
    parsed: FxHashMap<FileId, OnceLock<Vec<Object>>>,
}

impl<'a> Tree<'a> {
    fn at(&self, from: &Kustomization, path: &str) -> Option<&Kustomization<'a>> {
        self.all.get(
            self.context
                .store
                .resolve(&paths::join(from.folder, path))
                .as_str(),
        )
    }

    fn children(&self, own: &Kustomization) -> Vec<&Kustomization<'a>> {
        own.listed(&[
            "resources",
            "bases",
            "components",
            "transformers",
            "generators",
        ])
        .iter()
        .filter_map(|path| self.at(own, path))
        .collect()
    }

    /// Marks all that a kustomization leads to. False if it was marked itself.
    fn reach(&self, own: &Kustomization<'a>, reached: &mut FxHashSet<FileId>) -> bool {
        let is_new = !reached.contains(&own.file);
        let mut pending = vec![own];
        while let Some(next) = pending.pop() {
            if reached.insert(next.file) {
                pending.extend(self.children(next));
            }
        }
        is_new
    }

    /// Two threads may parse the same file: waiting for a parallel parse could deadlock the pool.
    fn objects(&self, file: FileId) -> Vec<Object> {
        let cell = self.parsed.get(&file);
        cell.and_then(OnceLock::get).cloned().unwrap_or_else(|| {
            let objects = manifest::objects(self.context, file, Reading::Whole);
            cell.map(|cell| cell.set(objects.clone()));
            objects
        })
    }
}

/// The building of one variant.
struct Build<'t, 'a> {
    tree: &'t Tree<'a>,
    stack: Vec<FileId>,
    size: usize,
    /// A step that was skipped, and might have changed any object.
    doubt: Option<Doubt>,
    /// Whether objects are missing, so that a patch with no target proves nothing.
    lacks_objects: bool,
    /// The references to its `vars`, as in `$(NAME)`.
    variables: Vec<String>,
}

impl<'t, 'a> Build<'t, 'a> {
    /// A component works on the `objects` of the kustomization that uses it.
    fn kustomization(&mut self, own: &Kustomization, mut objects: Vec<Object>) -> Vec<Object> {
        self.stack.push(own.file);
        self.lacks_objects |= own.node.is_null();
        for path in own.listed(&["resources", "bases"]) {
            match self.tree.context.store.find_in(own.folder, &path) {
                Some(file) => objects.extend(self.tree.objects(file)),
                None if let Some(base) = self.enter(own, &path) => {
                    objects.extend(self.kustomization(base, Vec::new()))
                }
                None => self.lacks_objects = true,
            }
        }
        self.size += objects.len() + 1;
        for (key, at) in UNSUPPORTED.iter().filter_map(|&key| {
            Some((
                key,
                own.node
                    .key_span(key)
                    .filter(|_| !own.node[key].items().is_empty())?,
            ))
        }) {
            let message = format!("`{key}` was not applied: it needs the real Kustomize");
            self.tree
                .context
                .complain(ProblemKind::Unavailable, at, message, PIPE_IT);
            self.lacks_objects = true;
        }
        self.generate(own, &mut objects);
        for path in own.listed(&["components"]) {
            match self.enter(own, &path) {
                Some(component) => objects = self.kustomization(component, objects),
                None => self.doubt = Some(Doubt::new("a component that is not here", path.span)),
            }
        }
        self.transform(own, &mut objects);
        self.run_transformers(own, &mut objects);
        self.variables.extend(
            own.node["vars"]
                .items()
                .iter()
                .filter_map(|var| Some(format!("$({})", var["name"].str()?))),
        );
        objects
            .iter_mut()
            .for_each(|object| object.shaped_by.push(own.file));
        self.stack.pop();
        objects
    }

    fn fail(&mut self, at: Span, cause: &str) {
        let message = format!("this kustomization does not build: {cause}");
        self.tree.context.complain(
            ProblemKind::NotBuilt,
            at,
            message,
            "repair it; until then its workloads are judged without this part",
        );
    }

    /// Reports a path that leads nowhere.
    fn missing(&mut self, own: &Kustomization, path: &Text) {
        let context = self.tree.context;
        let absolute = paths::join(own.folder, path);
        let first = path.split('/').next().unwrap_or("");
        let is_host = path.contains('/')
            && !first.starts_with('.')
            && first.contains('.')
            && context
                .store
                .under(&paths::join(own.folder, first))
                .next()
                .is_none();
        let cause = if path.contains("://") || path.starts_with("git@") || is_host {
            "it is remote, and nothing is fetched"
        } else if !context.store.is_inside_roots(&absolute) {
            "it lies outside the root (see `--root`)"
        } else if std::path::Path::new(&absolute).is_file() {
            "it is ignored, excluded or a link that leaves the root"
        } else {
            return self.fail(
                path.span,
                &format!("`{path}` is neither a file nor a folder with a kustomization"),
            );
        };
        context.complain(
            ProblemKind::Unavailable,
            path.span,
            format!("`{path}` was not checked: {cause}"),
            PIPE_IT,
        );
    }

    /// The text of a file that a kustomization names.
    fn read(&mut self, own: &Kustomization, path: &Text) -> Option<Text> {
        let context = self.tree.context;
        let Some(file) = context.store.find_in(own.folder, path) else {
            self.missing(own, path);
            return None;
        };
        Some(context.store.whole(file))
    }

    fn enter(&mut self, own: &Kustomization, path: &Text) -> Option<&'t Kustomization<'a>> {
        match self.tree.at(own, path) {
            None => self.missing(own, path),
            Some(child) if self.stack.contains(&child.file) => {
                self.fail(path.span, &format!("`{path}` leads back to it"))
            }
            Some(_) if self.stack.len() >= DEPTH_LIMIT || self.size > SIZE_LIMIT => {
                let cause =
                    format!("it passes the limit of {DEPTH_LIMIT} levels or {SIZE_LIMIT} objects");
                self.fail(Span::new(self.stack[0], 0..0), &cause);
            }
            child => return child,
        }
        None
    }
}

const PIPE_IT: &str = "to check it, run `kustomize build DIR | gracelint - .`";
