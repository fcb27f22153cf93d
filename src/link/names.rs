//! Links an image to the module or the Dockerfile that has its name.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::conventions::{dockerfile_qualifier, is_generic_folder};
use super::deployed_image::DeployedImage;
use super::evidence::{Evidence, Link};
use super::source::Source;
use super::sources::Sources;
use crate::build::Module;
use crate::build::recipes::DockerBuild;
use crate::image::public;
use crate::source::{FileId, FileKind, Locator, Store, Text, paths};
use crate::syntax::settings;

/// The setting by which an app names itself.
const APPLICATION_NAME_KEY: &str = "spring.application.name";

/// Something that an image may be named after.
#[derive(Clone, Copy)]
pub(super) enum Candidate<'a> {
    Module(&'a Module<'a>),
    Dockerfile(FileId),
}

impl<'a> Candidate<'a> {
    pub(super) fn folder(self, store: &'a Store) -> &'a str {
        match self {
            Self::Module(module) => module.folder,
            Self::Dockerfile(file) => store.folder(file),
        }
    }

    fn module(self) -> Option<&'a Module<'a>> {
        match self {
            Self::Module(module) => Some(module),
            Self::Dockerfile(_) => None,
        }
    }
}

/// The modules and Dockerfiles, by each [`normalised`] name that they go by.
pub(super) struct NameIndex<'s, 'a> {
    pub(super) sources: &'s Sources<'a>,
    by_name: FxHashMap<String, Vec<Candidate<'a>>>,
}

impl<'s, 'a> NameIndex<'s, 'a> {
    /// Indexes the names of artifacts, folders and Dockerfiles, for which no file has to be read.
    pub(super) fn new(sources: &'s Sources<'a>) -> Self {
        let store = sources.store();
        let mut index = Self {
            sources,
            by_name: FxHashMap::default(),
        };

        for module in &sources.modules.all {
            if module.is_aggregate() {
                continue;
            }
            if let Some(jvm) = &module.jvm {
                index.add_module(&jvm.artifact, module);
            }
            index.add_module(paths::name(module.folder), module);
            index.add_module(specific_folder_name(module.folder), module);
        }

        for &file in &sources.dockerfiles {
            let name = dockerfile_qualifier(store.name(file))
                .unwrap_or_else(|| specific_folder_name(store.folder(file)));
            let namesakes = index.by_name.entry(normalised(name)).or_default();
            namesakes.push(Candidate::Dockerfile(file));
        }
        index
    }

    /// Adds the names that apps give themselves, which takes reading every module's config.
    pub(super) fn add_application_names(&mut self) {
        let store = self.sources.store();
        let modules = self.sources.modules.all.par_iter();
        let named: Vec<_> = modules
            .filter_map(|module| Some((application_name(store, module)?, module)))
            .collect();

        for (name, module) in named {
            self.add_module(&name, module);
        }
    }

    /// Indexes a module under one of its names.
    fn add_module(&mut self, name: &str, module: &'a Module<'a>) {
        let namesakes = self.by_name.entry(normalised(name)).or_default();

        // A module's names are often all the same, and it must not count as its own rival.
        let last_module = namesakes.last().and_then(|last| last.module());
        if !last_module.is_some_and(|last| std::ptr::eq(last, module)) {
            namesakes.push(Candidate::Module(module));
        }
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(String::as_str)
    }

    /// Returns what goes by a name, which has to be normalised already.
    pub(super) fn named(&self, name: &str) -> &[Candidate<'a>] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// Links an image to what has its very name.
    pub(super) fn link(&self, image: &DeployedImage) -> Option<Link<'a>> {
        let namesakes = self.named(&normalised(image.name.as_ref()?));
        // A folder named `redis` does not make the public `redis` image ours.
        if namesakes.is_empty() || public::is_public(image.reference()) {
            return None;
        }

        let source = self.choose(image, namesakes)?;
        Some(image.inferred_link(source, Evidence::SameName))
    }

    /// Makes a source of the candidates that lie nearest to an image's workload. Returns `None` if
    /// several are equally near and nothing decides between them.
    pub(super) fn choose(
        &self,
        image: &DeployedImage,
        candidates: &[Candidate<'a>],
    ) -> Option<Source<'a>> {
        let store = self.sources.store();
        let nearest = paths::best_by(candidates.iter().copied(), |candidate| {
            image.nearness(candidate.folder(store))
        });

        let mut modules = Vec::new();
        let mut dockerfiles = Vec::new();
        for candidate in nearest {
            match candidate {
                Candidate::Module(module) => modules.push(module),
                Candidate::Dockerfile(file) => dockerfiles.push(file),
            }
        }

        match (modules.as_slice(), dockerfiles.as_slice()) {
            ([module], _) => Some(self.source_of_module(image, module, &dockerfiles)),
            ([], [file]) => Some(self.source_of_dockerfile(*file, candidates)),
            _ => None,
        }
    }

    /// Pairs a module with its own builder. If it has none, a single Dockerfile of the same name
    /// serves, unless that one builds another module.
    fn source_of_module(
        &self,
        image: &DeployedImage,
        module: &'a Module<'a>,
        namesake_dockerfiles: &[FileId],
    ) -> Source<'a> {
        let source = self.sources.of_folder(module.folder, image.reference());

        if source.builder.is_none()
            && let &[file] = namesake_dockerfiles
        {
            let built = self.sources.of_dockerfile(DockerBuild::of(file)).module;
            if built.is_none_or(|built| std::ptr::eq(built, module)) {
                return Source::with_dockerfile(Some(module), DockerBuild::of(file));
            }
        }
        source
    }

    /// Pairs a Dockerfile with its module. One that is kept with the manifests may not show which
    /// that is, and then a single module of the same name serves, however far off it lies.
    fn source_of_dockerfile(&self, file: FileId, namesakes: &[Candidate<'a>]) -> Source<'a> {
        let mut source = self.sources.of_dockerfile(DockerBuild::of(file));

        let mut modules = namesakes.iter().filter_map(|namesake| namesake.module());
        if source.module.is_none()
            && let (only, None) = (modules.next(), modules.next())
        {
            source.module = only;
        }
        source
    }
}

/// Returns a name in lower case, with `-` between its words.
pub(super) fn normalised(name: &str) -> String {
    name.to_ascii_lowercase().replace(['_', '.'], "-")
}

/// Returns the `orders` of the folder `orders/src/docker`.
fn specific_folder_name(folder: &str) -> &str {
    paths::ancestors(folder)
        .map(paths::name)
        .find(|name| !is_generic_folder(name))
        .unwrap_or("")
}

/// Reads the name that a module's app gives itself in its packaged config.
fn application_name(store: &Store, module: &Module) -> Option<Text> {
    // A file with a dash in its name, such as `application-test.yml`, is for one profile only.
    let config_files = store
        .under(&format!("{}/src/main/resources", module.folder))
        .filter(|&file| store.kind(file) == FileKind::AppConfig && !store.name(file).contains('-'));

    let entry = config_files
        .filter_map(|file| {
            settings::parse(store.name(file), store.text(file), &Locator::file(file)).ok()
        })
        .flat_map(|parsed| parsed.documents.into_iter().flatten())
        .find(|entry| entry.key.as_str() == APPLICATION_NAME_KEY)?;
    entry.value.text()
}
