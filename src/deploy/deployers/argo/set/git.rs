//! The Git generator, which gives parameters for each folder or file that matches its patterns.

use std::collections::{BTreeMap, BTreeSet};

use super::budget::{self, Budget, NODE_COST};
use super::parameters::{Form, Parameters, normalize};
use crate::deploy::deployers::argo::gap::Gap;
use crate::deploy::deployers::argo::pattern::{self, Pattern, Star};
use crate::deploy::deployers::argo::tree::{empty_map, put, stated, string};
use crate::deploy::inventory::Inventory;
use crate::source::{FileId, Text, paths};
use crate::syntax::yaml::Node;

/// One Git generator.
pub(super) struct Git<'a, 'run> {
    pub inventory: &'a Inventory<'run>,
    /// The file that it is written in.
    pub file: FileId,
    pub generator: &'a Node,
    pub form: Form,
    pub budget: &'a Budget,
}

/// The patterns of a generator. An exclusion wins, wherever it stands in the list.
#[derive(Default)]
struct Selection {
    included: Vec<Pattern>,
    excluded: Vec<Pattern>,
    /// The files that the included patterns could match, by their paths in the repository.
    candidates: BTreeMap<String, FileId>,
}

impl Selection {
    fn has(&self, path: &str) -> bool {
        self.included.iter().any(|glob| glob.matches(path))
            && !self.excluded.iter().any(|glob| glob.matches(path))
    }
}

impl Git<'_, '_> {
    pub(super) fn run(&self) -> Result<Vec<Parameters>, Gap> {
        let sets = if self.generator["directories"].items().is_empty() {
            self.files()?
        } else {
            self.directories()?
        };

        if sets.is_empty() {
            Gap::unavailable(self.generator.span, "nothing here matches its paths")
                .with_help(
                    "pass a checkout of its repository with `--source`, or correct the paths",
                )
                .report(self.inventory.context, "what this generator deploys");
        }
        Ok(sets)
    }

    /// One set of parameters for each folder that matches. Argo CD passes over hidden folders.
    fn directories(&self) -> Result<Vec<Parameters>, Gap> {
        let selection = self.select(&self.generator["directories"], Star::WithinName)?;
        let files = selection.candidates.keys();
        let folders: BTreeSet<&str> = files
            .flat_map(|path| paths::ancestors(path).skip(1))
            .collect();

        let mut sets = Vec::new();
        for folder in folders {
            let is_hidden = folder.split('/').any(|name| name.starts_with('.'));
            if !is_hidden && selection.has(folder) {
                sets.push(self.with_path(empty_map(self.generator.span), folder, None));
            }
        }
        Ok(sets)
    }

    /// One set of parameters for each file that matches, or for each item if the file holds a list.
    fn files(&self) -> Result<Vec<Parameters>, Gap> {
        // By default Argo CD hands the pattern to `git ls-files`, whose `*` crosses folders.
        let selection = self.select(&self.generator["files"], Star::AcrossFolders)?;

        let mut sets = Vec::new();
        for (path, &file) in &selection.candidates {
            if !selection.has(path) {
                continue;
            }
            let Some(content) = self.inventory.context.read_yaml(file) else {
                continue;
            };
            self.budget
                .spend(budget::cost_of(&content), self.generator.span)?;

            let folder = match paths::parent(path) {
                "" => ".",
                folder => folder,
            };
            let objects = if content.is_list() {
                content.items()
            } else {
                std::slice::from_ref(&content)
            };
            for object in objects {
                sets.push(self.with_path(object.clone(), folder, Some(paths::name(path))));
            }
            budget::check_count(sets.len(), self.generator.span)?;
        }
        Ok(sets)
    }

    /// Compiles the patterns in `directories` or `files`, and lists the files that they could
    /// match.
    fn select(&self, items: &Node, star: Star) -> Result<Selection, Gap> {
        let mut selection = Selection::default();
        for item in items.items() {
            let Some(glob) = stated(&item["path"]) else {
                continue;
            };
            if !glob.is_known() {
                let reason = "its path depends on a cluster that the files do not name";
                return Err(Gap::unavailable(glob.span, reason));
            }

            let glob = Text::new(glob.trim_start_matches("./"), glob.span);
            if item["exclude"].boolean() == Some(true) {
                selection.excluded.push(Pattern::new(&glob, star)?);
            } else {
                selection.included.push(Pattern::new(&glob, star)?);
                self.add_candidates(&glob, &mut selection.candidates)?;
            }
        }
        Ok(selection)
    }

    /// Adds the files below the fixed start of a glob. If no checkout has that folder it adds none,
    /// and [`Self::run`] reports a generator that matches nothing.
    fn add_candidates(
        &self,
        glob: &Text,
        candidates: &mut BTreeMap<String, FileId>,
    ) -> Result<(), Gap> {
        let folder = pattern::fixed_folder(glob);
        let url = self.generator["repoURL"].str();
        let Some(place) = self.inventory.locate(self.file, url, folder) else {
            return Ok(());
        };

        for (path, file) in self.inventory.context.store.listing(&place.folder) {
            self.budget.spend(NODE_COST, glob.span)?;
            let from_root = format!("{folder}/{path}");
            candidates.insert(from_root.trim_start_matches('/').to_owned(), file);
        }
        Ok(())
    }

    /// Adds the parameters that describe a folder, and a file in it, to the content of that file.
    fn with_path(&self, mut tree: Node, folder: &str, file_name: Option<&str>) -> Parameters {
        let at = self.generator.span;
        let mut names = empty_map(at);
        for (key, name) in [
            ("basename", Some(paths::name(folder))),
            ("filename", file_name),
        ] {
            if let Some(name) = name {
                put(&mut names, key, string(name, at));
                put(
                    &mut names,
                    &format!("{key}Normalized"),
                    string(&normalize(name), at),
                );
            }
        }

        let holder = match stated(&self.generator["pathParamPrefix"]) {
            Some(prefix) => tree.slot(&prefix, at),
            None => &mut tree,
        };
        let segments = folder.split('/').map(|segment| string(segment, at));
        match self.form {
            Form::Go => {
                put(&mut names, "path", string(folder, at));
                names.slot("segments", at).items_mut().extend(segments);
                put(holder, "path", names);
            }
            Form::Flat => {
                put(holder, "path", string(folder, at));
                for entry in names.entries() {
                    put(holder, &format!("path.{}", entry.key), entry.value.clone());
                }
                for (index, segment) in segments.enumerate() {
                    put(holder, &format!("path[{index}]"), segment);
                }
            }
        }
        Parameters::new(tree)
    }
}
