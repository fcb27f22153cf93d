//! Reads the checkout's `Cargo.toml` files: which binaries they make, and from which crates.

use toml::{Table, Value};

use crate::source::{FileId, FileKind, Store, only_one, paths};

/// All crates of the checkout.
pub(super) struct Workspace {
    crates: Vec<Crate>,
    /// The dependencies that any manifest takes from Git, a path or another registry, also by a patch.
    unpublished: Vec<String>,
}

/// One package of the checkout.
struct Crate {
    name: String,
    folder: String,
    /// The name and the path of each binary that has a `[[bin]]` table with both.
    binaries: Vec<(String, String)>,
    dependencies: Vec<String>,
}

/// A program, and what it is built from.
pub(super) struct Binary {
    /// The file that holds `main`.
    pub entry: FileId,
    /// The folder of its own crate, and of each crate of the checkout that this depends on.
    pub folders: Vec<String>,
    /// What those depend on from crates.io.
    pub published: Vec<String>,
    /// What they depend on from anywhere else. Nothing is known about those.
    pub private: Vec<String>,
}

impl Workspace {
    /// Reads every manifest. One that is not valid is left out.
    pub(super) fn read(store: &Store) -> Self {
        let (mut crates, mut unpublished) = (Vec::new(), Vec::new());
        let files = store.of_kind(FileKind::OtherBuild);
        for file in files.filter(|&file| store.name(file) == "Cargo.toml") {
            let Ok(manifest) = store.text(file).parse::<Table>() else {
                continue;
            };
            let manifest = Value::Table(manifest);
            crates.extend(Crate::of(&manifest, store.folder(file)));

            let owners = manifest.get("workspace").into_iter().chain([&manifest]);
            let patches = manifest.get("patch").and_then(Value::as_table);
            let patched = (patches.into_iter().flat_map(Table::values)).flat_map(sources_in);
            for (name, source) in owners.flat_map(dependencies_in).chain(patched) {
                if ["git", "path", "registry"]
                    .iter()
                    .any(|key| source.get(key).is_some())
                {
                    unpublished.push(name.to_owned());
                }
            }
        }
        Self {
            crates,
            unpublished,
        }
    }

    /// The one binary of this name that a crate at or below a folder makes.
    pub(super) fn binary(&self, store: &Store, top: &str, name: &str) -> Option<Binary> {
        let below = (self.crates.iter()).filter(|member| paths::is_within(&member.folder, top));
        let (own, entry) =
            only_one(below.filter_map(|member| Some((member, member.entry(store, name)?))))?;

        let mut binary = Binary {
            entry,
            folders: vec![own.folder.clone()],
            published: Vec::new(),
            private: Vec::new(),
        };
        let mut pending: Vec<&String> = own.dependencies.iter().collect();
        while let Some(dependency) = pending.pop() {
            if !self.unpublished.contains(dependency) {
                binary.published.push(dependency.clone());
                continue;
            }
            match only_one(
                self.crates
                    .iter()
                    .filter(|member| member.name == *dependency),
            ) {
                Some(member) if binary.folders.contains(&member.folder) => {}
                Some(member) => {
                    binary.folders.push(member.folder.clone());
                    pending.extend(&member.dependencies);
                }
                None => binary.private.push(dependency.clone()),
            }
        }
        Some(binary)
    }
}

impl Crate {
    /// Reads a manifest, unless it only declares a workspace.
    fn of(manifest: &Value, folder: &str) -> Option<Self> {
        let text = |table: &Value, key| Some(table.get(key)?.as_str()?.to_owned());
        let tables = manifest.get("bin").and_then(Value::as_array);
        let binaries = (tables.into_iter().flatten())
            .filter_map(|table| text(table, "name").zip(text(table, "path")));
        let dependencies = dependencies_in(manifest).map(|(name, _)| name.to_owned());

        Some(Self {
            name: text(manifest.get("package")?, "name")?,
            folder: folder.to_owned(),
            binaries: binaries.collect(),
            dependencies: dependencies.collect(),
        })
    }

    /// The file that holds `main`, if this crate makes a binary of that name.
    fn entry(&self, store: &Store, name: &str) -> Option<FileId> {
        let stated = self.binaries.iter().filter(|(binary, _)| binary == name);
        let mut places: Vec<String> = stated.map(|(_, path)| path.clone()).collect();
        if name == self.name {
            places.push("src/main.rs".to_owned());
        }
        places.extend([
            format!("src/bin/{name}.rs"),
            format!("src/bin/{name}/main.rs"),
        ]);

        let mut places = places.iter();
        places.find_map(|place| store.find(&paths::join(&self.folder, place)))
    }
}

/// The name and the source of each dependency of a manifest or a workspace, on any target.
fn dependencies_in(owner: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let targets = owner.get("target").and_then(Value::as_table);
    let owners = targets.into_iter().flat_map(Table::values).chain([owner]);
    let lists = owners.filter_map(|owner| owner.get("dependencies"));
    lists.flat_map(sources_in)
}

/// The name and the source of each crate in one table.
fn sources_in(list: &Value) -> impl Iterator<Item = (&str, &Value)> {
    list.as_table().into_iter().flatten().map(|(key, source)| {
        let renamed = source.get("package").and_then(Value::as_str);
        (renamed.unwrap_or(key), source)
    })
}
