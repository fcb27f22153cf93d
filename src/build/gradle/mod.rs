//! Gradle builds in Groovy or Kotlin, read for their declarations. Nothing is executed.

mod catalog;
mod dependencies;
mod image;
mod script;
mod values;

use rayon::prelude::*;

use self::catalog::Catalog;
use self::script::{Audience, Script};
use super::{Jvm, Module};
use crate::context::Context;
use crate::source::{FileId, FileKind, Locator, Span, Store, Text, paths};
use crate::syntax::properties;

/// Scripts that one module may pull in through `apply from` and convention plugins.
const SCRIPT_LIMIT: usize = 64;

pub(super) fn modules<'a>(context: &Context<'a>) -> Vec<Module<'a>> {
    let store = context.store;
    let is_build_logic = |file: FileId| {
        ["/buildSrc/", "/build-logic/"]
            .iter()
            .any(|folder| store.path(file).contains(folder))
    };
    let files: Vec<FileId> = store
        .of_kind(FileKind::Gradle)
        .filter(|&file| !is_build_logic(file))
        .collect();
    files
        .par_iter()
        .map(|&file| Module {
            folder: store.folder(file),
            file,
            jvm: Some(Project::read(context, file)),
        })
        .collect()
}

/// One module's build, as its scripts add to it.
struct Project<'a> {
    store: &'a Store,
    folder: &'a str,
    /// The folder of `settings.gradle`.
    root: &'a str,
    catalog: Catalog,
    jvm: Jvm,
    /// Versions that are declared for plugins, applied or not.
    plugin_versions: Vec<(String, Text)>,
    pending: Vec<(FileId, Audience)>,
    /// Patterns of group and artifact that the whole runtime classpath leaves out.
    exclusions: Vec<[String; 2]>,
}

fn script_in(store: &Store, folder: &str, stem: &str) -> Option<FileId> {
    ["gradle", "gradle.kts"]
        .iter()
        .find_map(|extension| store.find(&format!("{folder}/{stem}.{extension}")))
}

impl<'a> Project<'a> {
    fn read(context: &Context<'a>, file: FileId) -> Jvm {
        let (store, folder) = (context.store, context.store.folder(file));
        let settings = paths::ancestors(folder).find_map(|up| script_in(store, up, "settings"));
        let root = settings.map_or(folder, |settings| store.folder(settings));
        let lineage = || paths::ancestors(folder).take_while(|up| paths::is_within(up, root));
        let catalog = store
            .find_in(root, "gradle/libs.versions.toml")
            .map(|file| Catalog::read(context, file))
            .unwrap_or_default();
        let jvm = Jvm {
            is_complete: context.read(file).is_some(),
            ..Jvm::default()
        };
        let (plugin_versions, pending, exclusions) = Default::default();
        let mut project = Self {
            store,
            folder,
            root,
            catalog,
            jvm,
            plugin_versions,
            pending,
            exclusions,
        };

        for file in lineage().filter_map(|up| store.find_in(up, "gradle.properties")) {
            for entry in properties::parse(store.text(file), &Locator::file(file)).concat() {
                project
                    .jvm
                    .properties
                    .entry(entry.key.value)
                    .or_insert(entry.value.text().unwrap_or_default());
            }
        }
        let above = lineage()
            .skip(1)
            .filter_map(|up| script_in(store, up, "build"))
            .map(|file| (file, Audience::Below));
        let logic = ["buildSrc", "build-logic"]
            .into_iter()
            .filter_map(|logic| script_in(store, &format!("{root}/{logic}"), "build"));
        // Taken from the end, so that outer scripts define their variables first.
        project.pending = [(file, Audience::Own)]
            .into_iter()
            .chain(above)
            .chain(logic.chain(settings).map(|file| (file, Audience::Nobody)))
            .collect();
        project.name(&Text::new(paths::name(folder), Span::new(file, 0..0)));
        for _ in 0..SCRIPT_LIMIT {
            let Some((file, audience)) = project.pending.pop() else {
                break;
            };
            Script::new(store, file, audience).apply(&mut project);
        }

        let Self {
            mut jvm,
            plugin_versions,
            exclusions,
            ..
        } = project;
        for [group, artifact] in exclusions {
            jvm.dependencies.retain(|own| {
                !paths::wildcard(&group, &own.group) || !paths::wildcard(&artifact, &own.artifact)
            });
            // It holds for what sibling modules bring, too.
            jvm.dependencies
                .iter_mut()
                .filter(|own| own.sibling.is_some())
                .for_each(|own| own.exclusions.push(artifact.clone()));
        }
        for plugin in &mut jvm.plugins {
            plugin.version = plugin_versions
                .iter()
                .rfind(|(id, version)| *id == plugin.name && version.is_known())
                .map(|(_, version)| version.clone());
        }
        // A version that the root declares binds every module that uses Boot's libraries.
        let boot = plugin_versions
            .into_iter()
            .rfind(|(id, version)| id == Jvm::BOOT_PLUGINS[1] && version.is_known());
        jvm.boms
            .extend(boot.map(|(group, version)| super::Dependency {
                group: group.into(),
                at: version.span,
                version: Some(version),
                ..Default::default()
            }));
        let has_modules = store
            .under(folder)
            .any(|inner| inner != file && store.kind(inner) == FileKind::Gradle);
        jvm.is_aggregate =
            has_modules && store.under(&format!("{folder}/src/main")).next().is_none();
        jvm
    }

    fn name(&mut self, name: &Text) {
        self.jvm.artifact = name.to_string();
        self.jvm.properties.insert("name".into(), name.clone());
    }

    /// The script behind a plugin id, if the repository defines it.
    fn convention(&self, id: &str) -> Option<FileId> {
        let mut files = ["buildSrc", "build-logic"]
            .into_iter()
            .flat_map(|logic| self.store.under(&format!("{}/{logic}", self.root)));
        let is_it = |name: &str| {
            name.strip_prefix(id)
                .is_some_and(|rest| matches!(rest, ".gradle" | ".gradle.kts" | ".groovy" | ".kt"))
        };
        files.find(|&file| is_it(self.store.name(file)))
    }

    /// The folder of a project path such as `:libs:common`.
    fn sibling(&self, path: &str) -> Option<String> {
        let folder = paths::join(
            self.root,
            path.trim_start_matches(':').replace(':', "/").as_str(),
        );
        let name = paths::name(&folder);
        let moved = || {
            self.store.under(self.root).find(|&file| {
                self.store.kind(file) == FileKind::Gradle
                    && paths::name(self.store.folder(file)) == name
            })
        };
        script_in(self.store, &folder, "build")
            .or_else(moved)
            .map(|file| self.store.folder(file).to_owned())
    }
}
