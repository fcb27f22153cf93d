//! Finds the files that the `helm` block of a source names.

use rustc_hash::FxHashSet;

use super::application::{Application, Assumption};
use super::gap::Gap;
use super::pattern::{self, Pattern, Star};
use crate::context::ProblemKind;
use crate::deploy::inventory::{Inventory, Located};
use crate::source::{Doubt, FileId, Span, Text, paths};
use crate::syntax::yaml::{Node, template};

/// Resolves the paths of one source, and remembers whether any of them could not be seen.
pub(super) struct ValueFiles<'a, 'run> {
    inventory: &'a Inventory<'run>,
    application: &'a Application<'a>,
    source: &'a Node,
    place: &'a Located,
    doubt: Option<Doubt>,
}

/// Where a path of a source leads.
struct Target {
    /// The top of its repository.
    root: String,
    /// The path or glob from there.
    path: Text,
}

impl<'a, 'run> ValueFiles<'a, 'run> {
    pub(super) fn new(
        inventory: &'a Inventory<'run>,
        application: &'a Application<'a>,
        source: &'a Node,
        place: &'a Located,
    ) -> Self {
        Self {
            inventory,
            application,
            source,
            place,
            doubt: None,
        }
    }

    /// The first file that could not be seen, and may have changed any value.
    pub(super) fn into_doubt(self) -> Option<Doubt> {
        self.doubt
    }

    /// The files of `valueFiles`, lowest priority first.
    pub(super) fn listed(&mut self) -> Result<Vec<FileId>, Gap> {
        let block = &self.source["helm"];
        let ignores_missing = block["ignoreMissingValueFiles"].boolean() == Some(true);

        let mut targets = Vec::new();
        for written in block["valueFiles"].texts() {
            targets.extend(self.resolve(&written)?);
        }

        // A file that is named keeps its place, even if an earlier glob matches it.
        let mut taken: FxHashSet<FileId> = targets
            .iter()
            .filter_map(|target| self.file(target))
            .collect();
        let mut files = Vec::new();
        for target in &targets {
            if let Some(file) = self.file(target) {
                files.push(file);
                continue;
            }

            let matches = self.matches(target)?;
            if matches.is_empty() && !ignores_missing {
                return Err(self.missing(target));
            }
            // The real cluster may have another name, for which the file does exist.
            if matches.is_empty() && self.rests_on_assumed_cluster(target) {
                self.add_doubt(target.path.span);
            }
            files.extend(matches.into_iter().filter(|&file| taken.insert(file)));
        }
        Ok(files)
    }

    /// A file that has to exist. It is `None` if it is not on this machine.
    pub(super) fn required(&mut self, written: &Text) -> Result<Option<FileId>, Gap> {
        let Some(target) = self.resolve(written)? else {
            return Ok(None);
        };
        self.file(&target)
            .map(Some)
            .ok_or_else(|| self.missing(&target))
    }

    /// Where a path leads. One whose file cannot be seen is reported, and gives `None`.
    fn resolve(&mut self, written: &Text) -> Result<Option<Target>, Gap> {
        match self.target_of(written) {
            Err(gap) if gap.kind == ProblemKind::Unavailable => {
                gap.report(self.inventory.context, "this values file");
                self.add_doubt(written.span);
                Ok(None)
            }
            target => target.map(Some),
        }
    }

    /// Where a path leads. One that starts with `/` starts at the top of its repository.
    fn target_of(&self, written: &Text) -> Result<Target, Gap> {
        let store = self.inventory.context.store;
        let at = written.span;
        let (start, path) = self.start_of(written)?;

        let folder = if path.starts_with('/') {
            &start.root
        } else {
            &start.folder
        };
        let absolute = paths::join(folder, path.trim_start_matches('/'));
        let Some(from_root) = paths::below(&absolute, &start.root) else {
            let reason = format!("its values file `{written}` is outside the repository");
            return Err(Gap::broken(at, reason));
        };

        if store.find(&absolute).is_none() {
            if template::has_placeholder(&path) {
                let reason =
                    "its path depends on a cluster or a variable that the files do not show";
                return Err(Gap::unavailable(at, reason));
            }
            if store.disk().is_file(&absolute) {
                let help = "commit it, or take it out of `exclude` in gracelint.toml";
                return Err(Gap::unavailable(at, "it is ignored or excluded").with_help(help));
            }
        }
        Ok(Target {
            path: Text::new(from_root, at),
            root: start.root,
        })
    }

    /// The folder at which a path starts, and the path from there with its variables filled in.
    fn start_of(&self, written: &Text) -> Result<(Located, String), Gap> {
        let (lender, rest) = match self.lender_of(written) {
            Some((lender, rest)) => (Some(lender), rest),
            None => (None, written.as_str()),
        };
        let path = Text::new(
            self.application.expand_variables(self.source, rest),
            written.span,
        );

        if path.contains("://") {
            return Err(Gap::unavailable(written.span, "it is remote or encrypted"));
        }

        let start = match lender {
            Some(lender) => self.root_of(lender, &path)?,
            None => self.place.clone(),
        };
        Ok((start, path.to_string()))
    }

    /// For `$NAME/REST`, the source with `ref: NAME`, and the rest of the path.
    fn lender_of<'t>(&self, written: &'t str) -> Option<(&'a Node, &'t str)> {
        let (name, rest) = written.strip_prefix('$')?.split_once('/')?;
        let mut sources = self.application.sources().iter();
        let lender = sources.find(|source| source["ref"].is(name))?;
        Some((lender, rest))
    }

    /// The top of the repository of the source that lends a file.
    fn root_of(&self, lender: &Node, path: &Text) -> Result<Located, Gap> {
        // The file itself may be missing. A checkout that lacks even its first folder is taken for
        // another repository, so that `ignoreMissingValueFiles` does not pass over a real file.
        let fixed_folder = pattern::fixed_folder(path.trim_start_matches(['.', '/']));
        let first_folder = fixed_folder.split('/').next().unwrap_or("");

        let from = self.application.file();
        let url = lender["repoURL"].str();
        let found = [path.as_str(), first_folder]
            .into_iter()
            .find_map(|evidence| self.inventory.locate(from, url, evidence));

        let Some(Located { root, .. }) = found else {
            let gap = Gap::unavailable(path.span, "it is in another repository, or is missing");
            return Err(gap.with_help("pass a checkout of that repository with `--source`"));
        };
        Ok(Located {
            folder: root.clone(),
            root,
        })
    }

    fn file(&self, target: &Target) -> Option<FileId> {
        let store = self.inventory.context.store;
        store.find_in(&target.root, &target.path)
    }

    /// The files that a glob matches, with those of a folder before those of its subfolders.
    fn matches(&self, target: &Target) -> Result<Vec<FileId>, Gap> {
        if !pattern::is_glob(&target.path) {
            return Ok(Vec::new());
        }
        let glob = Pattern::new(&target.path, Star::WithinName)?;
        let folder = pattern::fixed_folder(&target.path);

        let store = self.inventory.context.store;
        let mut found = store.listing(&paths::join(&target.root, folder));
        found.retain(|(path, _)| glob.matches(format!("{folder}/{path}").trim_start_matches('/')));
        found.sort_by_key(|&(path, _)| (paths::parent(path), paths::name(path)));
        Ok(found.into_iter().map(|(_, file)| file).collect())
    }

    /// The gap for a file that is not there. It is the user's mistake only if the Application rests
    /// on no guess.
    fn missing(&self, target: &Target) -> Gap {
        let at = target.path.span;
        let reason = format!("its values file `{}` is missing", target.path);

        // A chart that renders Applications may be installed with values that we were not given,
        // and then the real Application names another file.
        if !self.inventory.context.store.is_on_disk(at.file) {
            return Gap::unavailable(at, reason).with_help(
                "add the file, or give the chart that renders this Application its values in a \
                 `[[chart]]` in gracelint.toml",
            );
        }
        if self.application.assumption.is_some() {
            return Gap::unavailable(at, reason);
        }
        Gap::broken(at, reason).with_help("add the file, or set `ignoreMissingValueFiles: true`")
    }

    /// Whether a path has the name of a cluster's Secret where Argo CD puts that of the cluster.
    fn rests_on_assumed_cluster(&self, target: &Target) -> bool {
        match &self.application.assumption {
            Some(Assumption::ClusterName(name)) => target.path.contains(name.as_str()),
            Some(Assumption::ClusterExists) | None => false,
        }
    }

    fn add_doubt(&mut self, at: Span) {
        let doubt = Doubt::new("a values file that was not read", at);
        self.doubt.get_or_insert(doubt);
    }
}
