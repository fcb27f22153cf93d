//! Finds a script of an image by its name, where a build step has moved it in a way that cannot be
//! followed. `turbo prune` does that, and so does a `RUN` that unpacks the project's own archive.

use rustc_hash::FxHashMap;

use super::Files;
use crate::source::{FileId, FileKind, Store, Text, paths};

/// The checkout's scripts, by [`folder_and_name`]. The value is `None` where several are called so.
struct ScriptsByName(FxHashMap<String, Option<FileId>>);

impl ScriptsByName {
    fn of(store: &Store) -> Self {
        let mut scripts = FxHashMap::default();
        for file in store.of_kind(FileKind::Script) {
            let entry = scripts.entry(folder_and_name(store.path(file)));
            entry.and_modify(|only| *only = None).or_insert(Some(file));
        }
        Self(scripts)
    }
}

impl Files<'_> {
    /// Reads the one shell script in the checkout that has the name and the folder's name of a
    /// path. A name alone, such as `start.sh`, would say too little.
    pub(super) fn namesake_script(&self, path: &str) -> Option<Text> {
        if !path.ends_with(".sh") || self.is_mounted(path) {
            return None;
        }
        let scripts = self.store.index(ScriptsByName::of);
        let file = (*scripts.0.get(&folder_and_name(path))?)?;
        Some(self.store.whole(file))
    }
}

/// Returns the `bin/start.sh` of `/opt/shop/bin/start.sh`.
fn folder_and_name(path: &str) -> String {
    format!("{}/{}", paths::name(paths::parent(path)), paths::name(path))
}
