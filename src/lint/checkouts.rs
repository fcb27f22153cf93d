//! Keeps fixes out of the checkouts that a run reads but was not asked to work on.
//!
//! A submodule, a nested work tree or a `--source` folder belongs to another repository or branch.
//! An edit there would not be part of the user's next commit, and might become part of another.

use rustc_hash::FxHashMap;

use crate::model::GraceSlot;
use crate::rules::Finding;
use crate::source::{Change, FileId, Scope, Store, paths};

const IN_SOURCE: &str = "it lies in a `--source` folder; name that as a path to have it fixed";
const IN_CHECKOUT: &str =
    "it lies in another checkout, such as a submodule; name that as a path to have it fixed";

/// Marks the fixes that would edit such a checkout as impossible.
pub(super) fn refuse_foreign_fixes(store: &Store, scope: &Scope, findings: &mut [Finding]) {
    let mut territory = Territory {
        store,
        scope,
        by_folder: FxHashMap::default(),
    };

    for finding in findings {
        let Some(fix) = &mut finding.fix else {
            continue;
        };
        let mut places = fix.changes.iter().flatten().flat_map(Change::spans);
        if let Err(reason) = places.try_for_each(|at| territory.check(at.file)) {
            fix.changes = Err(reason);
        }

        if let Some(slot) = &fix.grace_value
            && territory.check(slot.key.file).is_err()
        {
            fix.grace_value = None;
        }
        if let Some(target) = &mut finding.target
            && let Some(headroom) = &mut target.headroom
            && let Ok(GraceSlot::Value(at) | GraceSlot::Beside(at)) = headroom.slot
            && let Err(reason) = territory.check(at.file)
        {
            headroom.slot = Err(reason);
        }
    }
}

/// Tells the files that the user has asked to work on from those that are only evidence.
struct Territory<'a> {
    store: &'a Store,
    scope: &'a Scope,
    /// The answers so far, since each takes a look at the disk.
    by_folder: FxHashMap<&'a str, Result<(), &'static str>>,
}

impl Territory<'_> {
    /// Returns the reason why a fix may not edit this file, if there is one.
    fn check(&mut self, file: FileId) -> Result<(), &'static str> {
        // A file that the user gave by name may be edited. Among the sources, those are the files
        // from `--values`.
        let path = self.store.path(file);
        let mut given = self.scope.named.iter().chain(&self.scope.sources);
        if !self.store.is_on_disk(file) || given.any(|given| given == path) {
            return Ok(());
        }

        let folder = self.store.folder(file);
        if let Some(&answer) = self.by_folder.get(folder) {
            return answer;
        }
        let answer = self.check_folder(folder);
        self.by_folder.insert(folder, answer);
        answer
    }

    /// Returns the reason why a fix may not edit the files in this folder, if there is one.
    fn check_folder(&self, folder: &str) -> Result<(), &'static str> {
        let scope = self.scope;
        let is_source = scope
            .sources
            .iter()
            .any(|source| paths::is_within(folder, source));
        let is_in_root = scope.root.iter().any(|root| paths::is_within(folder, root));
        if is_source && !is_in_root && !scope.names(folder) {
            return Err(IN_SOURCE);
        }

        // Only a checkout that holds neither the root nor a named path can be foreign.
        let mut unnamed = paths::ancestors(folder).take_while(|above| !self.holds_named(above));
        let Some(checkout) = unnamed.find(|above| self.store.is_checkout(above)) else {
            return Ok(());
        };

        // A checkout that is inside no other is one of several clones in a named folder, and the
        // user means those to be fixed.
        let mut outer = paths::ancestors(checkout).skip(1);
        if is_source || outer.any(|above| self.store.is_checkout(above)) {
            return Err(IN_CHECKOUT);
        }
        Ok(())
    }

    /// Whether a folder is or holds the root or a path that the user has named.
    fn holds_named(&self, folder: &str) -> bool {
        let mut named = self.scope.named.iter().chain(&self.scope.root);
        named.any(|path| paths::is_within(path, folder))
    }
}
