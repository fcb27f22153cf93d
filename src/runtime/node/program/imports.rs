//! Works out what an import loads: a file of the app, of another workspace, or a package.

use std::sync::Arc;

use super::aliases::Aliases;
use super::outline::Outline;
use super::source_file::{EXTENSIONS, source_file};
use crate::build::npm::{self, Package, Workspaces};
use crate::source::{FileId, Store, Text, TypedMemo, paths};

const BUILT_IN_MODULES: &str = "assert async_hooks buffer bun child_process cluster console constants \
    crypto dgram diagnostics_channel dns domain events fs http http2 https inspector module net os \
    path perf_hooks process punycode querystring readline stream string_decoder timers tls tty url \
    util v8 vm worker_threads zlib";

/// What shows in the path of a module that a tool writes it.
const GENERATED_MARKS: [&str; 3] = ["generated", "prisma/client", "_pb"];

/// What an import loads.
pub(crate) enum Target {
    File(FileId),
    Package {
        name: String,
        /// Whether it is part of Node, or a `package.json` asks for it.
        is_declared: bool,
    },
    /// A file that holds no code, such as JSON.
    Data,
    /// Code that a tool writes from a schema. It sets no handler, and loads no other file of the app.
    Generated,
    /// Any other file of the app that is not in the checkout, such as built output.
    Missing,
}

/// The source files of a run, with what has been worked out about them so far.
#[derive(Clone, Copy)]
pub(crate) struct Checkout<'a> {
    pub store: &'a Store,
    pub memo: &'a TypedMemo,
}

/// What holds for all the files of one package.
struct PackageScope {
    /// Its `package.json`, and then those of the monorepo around it.
    packages: Vec<Package>,
    aliases: Aliases,
}

impl<'a> Checkout<'a> {
    /// The outline of a file, which is made once in a run.
    pub(super) fn outline(self, file: FileId) -> Arc<Outline> {
        let store = self.store;
        self.memo
            .get_or_compute(store.path(file), || Outline::of(store, file))
    }

    /// What each import of a file's outline loads.
    pub(super) fn targets(self, file: FileId) -> Arc<Vec<Target>> {
        self.memo.get_or_compute(self.store.path(file), || {
            let outline = self.outline(file);
            let imports = outline.imports.iter();
            imports.map(|module| self.resolve(file, module)).collect()
        })
    }

    /// The folder of the package that a file belongs to, or else the file's own.
    pub(crate) fn package_folder(self, file: FileId) -> &'a str {
        let folder = self.store.folder(file);
        let package = Package::files_around(self.store, folder).next();
        package.map_or(folder, |package| self.store.folder(package))
    }

    /// The version that a package's folder, or the monorepo around it, asks of a dependency.
    pub(crate) fn dependency(self, folder: &str, name: &str) -> Option<Text> {
        let scope = self.package_scope(folder);
        let mut packages = scope.packages.iter();
        packages.find_map(|package| package.dependency(name))
    }

    /// The same, but a version that a catalog of pnpm holds is looked up there.
    pub(crate) fn version_range(self, folder: &str, name: &str) -> Option<Text> {
        let asked = self.dependency(folder, name)?;
        match asked.strip_prefix("catalog:") {
            Some(catalog) => npm::in_catalog(self.store, folder, catalog, name),
            None => Some(asked),
        }
    }

    /// The same, but a range that allows releases before `first` is settled by the lock file.
    pub(crate) fn installed_version(self, folder: &str, name: &str, first: &[u32]) -> Option<Text> {
        let range = self.version_range(folder, name)?;
        Some(npm::installed_version(self.store, name, range, first))
    }

    /// Whether the package in a folder surely has a release of a dependency from `first` on.
    pub(crate) fn has_release_from(self, folder: &str, name: &str, first: &[u32]) -> bool {
        let version = self.installed_version(folder, name, first);
        let lowest = version.and_then(|version| npm::lowest_version(&version));
        lowest.is_some_and(|lowest| lowest.at_least(first))
    }

    /// What `module` stands for in an import of `importer`.
    pub(crate) fn resolve(self, importer: FileId, module: &str) -> Target {
        if module.starts_with('.') {
            let path = paths::join(self.store.folder(importer), module);
            return self.own_file(&path).unwrap_or_else(|| absent(module));
        }

        let name = package_name(module);
        if is_built_in(name) {
            return Target::Package {
                name: name.to_owned(),
                is_declared: true,
            };
        }

        let folder = self.package_folder(importer);
        let version = self.dependency(folder, name);
        if version.is_none()
            && let Some(target) = self.resolve_alias(folder, module)
        {
            return target;
        }

        // A workspace called `redis` is not what `"redis": "^4.0.0"` asks for.
        let has_version_number = version
            .as_ref()
            .is_some_and(|version| !version.contains(':') && version.contains(char::is_numeric));
        if (name.starts_with('@') || !has_version_number)
            && let Some(workspace) = self.workspace(folder, name)
        {
            return self.resolve_in_workspace(workspace, module);
        }

        // A package that comes with another, as Express does with NestJS, is declared by its types.
        let has_types = || self.dependency(folder, &format!("@types/{name}")).is_some();
        let is_declared = version.is_some() || has_types();
        if !is_declared && is_generated(module) {
            return Target::Generated;
        }
        Target::Package {
            name: name.to_owned(),
            is_declared,
        }
    }

    /// Resolves a name such as `@/db` or `#db`, which `tsconfig.json` or `package.json` gives to a
    /// file of the package in `folder`.
    fn resolve_alias(self, folder: &str, module: &str) -> Option<Target> {
        let scope = self.package_scope(folder);
        let own_package = scope.packages.first();
        let subpath_import = own_package
            .and_then(|package| package.import(module))
            .map(|file| paths::join(folder, &file));

        let mut candidates = scope.aliases.expand(module).chain(subpath_import);
        candidates.find_map(|path| self.own_file(&path))
    }

    /// Resolves an import of the package in the folder `workspace`, by its `exports` or else by the
    /// usual layout.
    fn resolve_in_workspace(self, workspace: &str, module: &str) -> Target {
        let inside = module
            .strip_prefix(package_name(module))
            .unwrap_or_default();
        let scope = self.package_scope(workspace);
        let own_package = scope.packages.first();
        let exported = own_package
            .and_then(|package| package.export(&format!(".{inside}")))
            .map(|file| paths::join(workspace, &file));

        let usual = [
            format!("{workspace}{inside}"),
            format!("{workspace}/src{inside}"),
        ];
        let mut candidates = exported.into_iter().chain(usual);
        candidates
            .find_map(|path| self.own_file(&path))
            .unwrap_or_else(|| absent(module))
    }

    /// What an import loads, if its path leads to a file of the checkout.
    fn own_file(self, path: &str) -> Option<Target> {
        let Some(file) = source_file(self.store, path) else {
            return self
                .store
                .find(&format!("{path}.json"))
                .map(|_| Target::Data);
        };

        let name = self.store.name(file);
        let is_code = !name.contains('.') || EXTENSIONS.iter().any(|end| name.ends_with(end));
        Some(if is_code {
            Target::File(file)
        } else {
            Target::Data
        })
    }

    /// The scope of the package in a folder, which is read once in a run.
    fn package_scope(self, folder: &str) -> Arc<PackageScope> {
        let store = self.store;
        self.memo.get_or_compute(folder, || PackageScope {
            packages: Package::files_around(store, folder)
                .filter_map(|file| Package::read(store, file))
                .collect(),
            aliases: Aliases::around(store, folder),
        })
    }

    /// The folder of the package with a name that is nearest to the folder of another.
    fn workspace(self, near: &str, name: &str) -> Option<&'a str> {
        let workspaces = Workspaces::of(self.store);
        let folders = workspaces.folders(self.store, name);
        folders.max_by_key(|folder| paths::shared_depth(folder, near))
    }
}

/// What an import of the app's own code loads if its file is not in the checkout.
fn absent(module: &str) -> Target {
    if is_generated(module) {
        Target::Generated
    } else {
        Target::Missing
    }
}

/// Whether the path of a module suggests that a tool writes it.
fn is_generated(module: &str) -> bool {
    GENERATED_MARKS.iter().any(|mark| module.contains(mark))
}

/// The package in an import: `fs` for `node:fs/promises`, and `@nestjs/core` for itself.
pub(crate) fn package_name(module: &str) -> &str {
    let module = module.strip_prefix("node:").unwrap_or(module);
    let slashes_in_name = usize::from(module.starts_with('@'));
    match module.match_indices('/').nth(slashes_in_name) {
        Some((end, _)) => module.get(..end).unwrap_or(module),
        None => module,
    }
}

/// Whether a package is a part of Node.
pub(crate) fn is_built_in(package: &str) -> bool {
    BUILT_IN_MODULES
        .split_whitespace()
        .any(|name| name == package)
}
