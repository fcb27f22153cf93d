//! Reads `package.json`: a package's scripts, its dependencies and its place in a monorepo.

mod lock;

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub(crate) use self::lock::installed_version;
use super::Version;
use crate::source::{FileId, FileKind, Store, Text, paths};
use crate::syntax::yaml::{self, Node};

const FILE_NAME: &str = "package.json";

/// The sections in which a package names the packages that it loads. Bundlers make even the
/// development ones part of the app.
const DEPENDENCY_SECTIONS: [&str; 4] = [
    "dependencies",
    "devDependencies",
    "optionalDependencies",
    "peerDependencies",
];

/// The conditions in `exports` that hold when Node loads a module.
const NODE_CONDITIONS: [&str; 4] = ["node", "import", "require", "default"];

/// One `package.json`.
pub(crate) struct Package {
    json: Node,
}

impl Package {
    pub(crate) fn parse(store: &Store, text: &Text) -> Option<Self> {
        // JSON is read as YAML, whose parser keeps the place of each value.
        let json = yaml::parse_first(text, &store.locator(text)).ok()?;
        Some(Self { json })
    }

    pub(crate) fn read(store: &Store, file: FileId) -> Option<Self> {
        Self::parse(store, &store.whole(file))
    }

    /// The `package.json` files in a folder and in those above it, innermost first.
    pub(crate) fn files_around<'a>(
        store: &'a Store,
        folder: &'a str,
    ) -> impl Iterator<Item = FileId> {
        paths::ancestors(folder).filter_map(|folder| store.find_in(folder, FILE_NAME))
    }

    pub(crate) fn name(&self) -> Option<&str> {
        self.json["name"].str()
    }

    /// The release of Yarn that it asks Corepack for.
    pub(crate) fn yarn_version(&self) -> Option<Version> {
        Version::parse(self.json["packageManager"].str()?.strip_prefix("yarn@")?)
    }

    pub(crate) fn script(&self, name: &str) -> Option<Text> {
        self.json["scripts"][name].text()
    }

    /// The version, or range of versions, that is asked of a dependency.
    pub(crate) fn dependency(&self, name: &str) -> Option<Text> {
        let mut sections = DEPENDENCY_SECTIONS.iter();
        sections.find_map(|&section| self.json[section][name].text())
    }

    /// The file that is loaded for the package as a whole, if it names one.
    pub(crate) fn main(&self) -> Option<&str> {
        let exports = &self.json["exports"];
        let main = self.json["main"].str();
        main.or_else(|| file_in(exports))
            .or_else(|| file_in(&exports["."]))
    }

    /// The file that its `exports` give for a path such as `./server`.
    pub(crate) fn export(&self, path: &str) -> Option<String> {
        mapped_file(&self.json["exports"], path)
    }

    /// The file that its `imports` give for a name such as `#server`.
    pub(crate) fn import(&self, name: &str) -> Option<String> {
        mapped_file(&self.json["imports"], name)
    }
}

/// The `package.json` files of the checkouts, by the names of their packages.
pub(crate) struct Workspaces(FxHashMap<String, Vec<FileId>>);

impl Workspaces {
    pub(crate) fn of(store: &Store) -> Arc<Self> {
        store.index(Self::read)
    }

    fn read(store: &Store) -> Self {
        let build_files = store.of_kind(FileKind::OtherBuild);
        let files = Vec::from_iter(build_files.filter(|&file| store.name(file) == FILE_NAME));
        let named: Vec<(String, FileId)> = files
            .into_par_iter()
            .filter_map(|file| Some((Package::read(store, file)?.name()?.to_owned(), file)))
            .collect();

        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for (name, file) in named {
            by_name.entry(name).or_default().push(file);
        }
        Self(by_name)
    }

    /// Yields the folder of each package that has this name, in path order.
    pub(crate) fn folders<'a>(
        &self,
        store: &'a Store,
        name: &str,
    ) -> impl Iterator<Item = &'a str> {
        let files = self.0.get(name).into_iter().flatten();
        files.map(|&file| store.folder(file))
    }
}

/// Looks a name up in `exports` or `imports`, whose keys may hold one `*`.
fn mapped_file(map: &Node, name: &str) -> Option<String> {
    if let Some(file) = file_in(&map[name]) {
        return Some(file.to_owned());
    }
    map.entries().iter().find_map(|entry| {
        let (prefix, suffix) = entry.key.split_once('*')?;
        let matched = name.strip_prefix(prefix)?.strip_suffix(suffix)?;
        Some(file_in(&entry.value)?.replace('*', matched))
    })
}

/// The file that a value of `exports` gives to Node. It may name one for each kind of importer.
fn file_in(value: &Node) -> Option<&str> {
    let conditions = value.entries().iter();
    let mut for_node = conditions.filter(|entry| NODE_CONDITIONS.contains(&entry.key.as_str()));
    value
        .str()
        .or_else(|| for_node.find_map(|entry| file_in(&entry.value)))
}

/// The range of versions that a catalog of the pnpm workspace around a folder gives a package. The
/// default catalog has an empty name.
pub(crate) fn in_catalog(store: &Store, folder: &str, catalog: &str, name: &str) -> Option<Text> {
    let mut folders = paths::ancestors(folder);
    let file = folders.find_map(|folder| store.find_in(folder, "pnpm-workspace.yaml"))?;
    let text = store.whole(file);
    let workspace = yaml::parse_first(&text, &store.locator(&text)).ok()?;

    match catalog {
        "" | "default" => workspace["catalog"][name].text(),
        _ => workspace["catalogs"][catalog][name].text(),
    }
}

/// The lowest version that a range such as `^15` or `~4.2.x` allows.
pub(crate) fn lowest_version(range: &str) -> Option<Version> {
    let numbers = range.trim_start_matches(['^', '~', '>', '=']);
    // The zero makes a version of a lone major number.
    Version::parse(&format!("{}.0", numbers.trim_end_matches(".x")))
}
